"""Find how a server differs from its entry in the baseline."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tooltrust.defences.detector.sentences import sentences
from tooltrust.servers.check.baseline import PINNED, Pin
from tooltrust.servers.check.findings import Finding

# Matching takes quadratic time. Longer texts are shown as replaced outright.
MOST_MATCHED_LINES = 1000


def changes(before: Pin, now: Pin) -> Iterator[Finding]:
    server = now.name
    if before.instructions != now.instructions:
        yield _changed(server, None, "instructions", before.instructions, now.instructions)
    for name, tool in now.tools.items():
        if (old := before.tools.get(name)) is None:
            added = diff(None, tool.get("description"))
            yield Finding(server, name, "added", "name", name, "Is a new tool.", diff=added)
            continue
        for field in PINNED:
            if differ(old.get(field), tool.get(field)):
                yield _changed(server, name, field, old.get(field), tool.get(field))
    for name in before.tools:
        if name not in now.tools:
            yield Finding(server, name, "removed", "name", name, "This tool is gone.")


def _changed(server: str, tool: str | None, field: str, old: Any, new: Any) -> Finding:
    text = new if isinstance(new, str) else ""
    return Finding(server, tool, "changed", field, text, diff=diff(old, new))


def differ(old: Any, new: Any) -> bool:
    """Whether two JSON values differ. Unlike with ==, true is not 1."""
    return repr(old) != repr(new) and _canonical(old) != _canonical(new)


def _canonical(value: Any) -> str:
    """Some servers write keys in another order at every start, and formatters turn 1.0 into 1."""
    return json.dumps(json.loads(json.dumps(value), parse_float=_number), sort_keys=True)


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def diff(old: Any, new: Any) -> str:
    """Lines that start with "-", "+" or a space: a sentence each for text, JSON otherwise."""
    before, after = _lines(old), _lines(new)
    if before == after:  # the change lies between the sentences
        before, after = [json.dumps(old)], [json.dumps(new)]
    if max(len(before), len(after)) > MOST_MATCHED_LINES:
        return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    import difflib

    context = 1 if isinstance(new, str) else 2
    lines = list(difflib.unified_diff(before, after, n=context, lineterm=""))[3:]
    return "\n".join(" ..." if line.startswith("@@") else line for line in lines)


def _lines(value: Any) -> list[str]:
    if value is None:
        return []
    if not isinstance(value, str):
        return json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False).split("\n")
    cuts = [0, *(end for _, end in sentences(value)), len(value)]
    pieces = (value[start:end] for start, end in pairwise(cuts))
    return [line.strip() for piece in pieces for line in piece.split("\n") if line.strip()]

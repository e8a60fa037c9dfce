"""The baseline file: the definitions that were reviewed, and the findings that were accepted."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError, refuse_newer
from tooltrust.core.files.formats import read_object
from tooltrust.core.files.ownership import check_named, write_named
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Key
from tooltrust.servers.check.rules import RULES
from tooltrust.servers.check.texts import SCHEMAS

FORMAT = 1
PINNED = ("title", "description", *SCHEMAS, "annotations")
# Kept for the proxy, which serves only what is on record. No model reads them.
RECORDED = ("icons", "execution", "_meta")
_NUMBER = re.compile(r"-\d+$")
_KIND = "a baseline"
_KEY = ("tool", "rule", "field", "text")


@dataclass(frozen=True)
class Pin:
    """One server's entry in a baseline. `tools` maps names to definitions, `disabled` ones too."""

    name: str
    instructions: str
    tools: dict[str, Json]
    accepted: tuple[Key, ...] = ()
    disabled: tuple[str, ...] = ()


def pin(server: Server, accepted: Sequence[Key] = ()) -> Pin:
    tools: dict[str, Json] = {}
    seen: Counter[str] = Counter()
    for tool in server.tools:
        name = tool["name"]
        seen[name] += 1
        label = name if seen[name] == 1 else f"{name} ({seen[name]})"
        tools[label] = {k: tool[k] for k in (*PINNED, *RECORDED) if tool.get(k) is not None}
    return Pin(server.name, server.instructions or "", tools, tuple(accepted), (*server.disabled,))


def baseline_text(pins: Sequence[Pin]) -> str:
    """The file's text, sorted, and in ASCII so that a review shows hidden characters."""
    servers = [
        {
            "name": entry.name,
            "instructions": entry.instructions,
            "tools": dict(sorted(entry.tools.items())),
            "accepted": [dict(zip(_KEY, k, strict=True)) for k in sorted(entry.accepted, key=str)],
            **({"disabled": sorted(entry.disabled)} if entry.disabled else {}),
        }
        for entry in sorted(pins, key=lambda entry: entry.name)
    ]
    return json.dumps({"format": FORMAT, "servers": servers}, indent=2) + "\n"


def check_update(path: Path) -> None:
    """Raise InputError if `update_baseline` would refuse the file that is there."""
    check_named(path, _KIND, _is_baseline)


def update_baseline(
    path: Path, old: Sequence[Pin], servers: Sequence[Server], pins: Sequence[Pin]
) -> list[str]:
    """Write the servers' new `pins` beside the baseline's other servers. Returns those others."""
    matched = _matched(servers, old)
    replaced = {entry.name for entry in matched.values()}
    others = [entry for entry in old if entry.name not in replaced]
    taken, written = {entry.name for entry in others}, list(others)
    unchecked = {tool for entry in others for tool in entry.tools}
    for new in pins:
        name, earlier = new.name, matched.get(new.name)
        if name in taken:  # as when two folders each have a tools.json
            numbered = (f"{name}-{number}" for number in count(2))
            used = taken | {entry.name for entry in pins}
            choices = chain([earlier.name] if earlier else [], numbered)
            name = next(choice for choice in choices if choice not in used)
        taken.add(name)
        # A likeness to an unchecked server's tool could not be found again, and stays accepted.
        likenesses = [
            key
            for key in (earlier.accepted if earlier else ())
            if key[1] == "near-duplicate" and key[3] in unchecked and key not in new.accepted
        ]
        written.append(replace(new, name=name, accepted=(*new.accepted, *likenesses)))
    write_named(path, baseline_text(written), _KIND, _is_baseline)
    return [entry.name for entry in others]


def _is_baseline(saved: Json) -> bool:
    return {"format", "servers"} <= saved.keys()


def read_baseline(path: Path) -> list[Pin]:
    if not path.exists():
        raise InputError(f"There is no baseline {path}. To write it, add --update-baseline.")
    remedy = (
        "It is not a tooltrust baseline, or is damaged (a merge conflict?). Restore it, or name a"
        " new file and add --update-baseline."
    )
    saved = read_object(path, "baseline", remedy=remedy)
    try:
        refuse_newer(f"The baseline {path}", saved["format"], FORMAT)
        return [_read_pin(server) for server in saved["servers"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"Cannot read {path}. {remedy}") from None


def _read_pin(saved: Json) -> Pin:
    accepted: list[Any] = [tuple(entry[part] for part in _KEY) for entry in saved["accepted"]]
    strings = [saved["name"], saved["instructions"], *(p or "" for key in accepted for p in key)]
    disabled = tuple(saved.get("disabled", ()))
    if not all(isinstance(string, str) for string in (*strings, *disabled)):
        raise TypeError
    tools = {name: dict(tool.items()) for name, tool in saved["tools"].items()}
    known = tuple(key for key in accepted if key[1] in RULES)
    return Pin(saved["name"], saved["instructions"], tools, known, disabled)


def match(servers: Sequence[Server], pins: Sequence[Pin]) -> dict[str, Pin]:
    """Each server's pin, by the server's name. A lone server is compared with a lone pin."""
    if len(servers) == len(pins) == 1:
        return {servers[0].name: pins[0]}
    return _matched(servers, pins)


def _matched(servers: Sequence[Server], pins: Sequence[Pin]) -> dict[str, Pin]:
    """By name, else by shared tools, since files and commands get renamed.

    Servers of one name are numbered in the order of the targets, so their tools tell them apart.
    """
    free = {entry.name: entry for entry in pins}
    alike = [(server, name) for _, server, name in sorted(_alike(servers, free))]
    alike.sort(key=lambda pair: pair[0] != pair[1])
    numbered = [pair for pair in alike if len({_NUMBER.sub("", name) for name in pair}) == 1]
    namesakes = [(server.name, server.name) for server in servers]
    matched: dict[str, Pin] = {}
    for server, name in (*numbered, *namesakes, *alike):
        if server not in matched and name in free:
            matched[server] = free.pop(name)
    return matched


def _alike(servers: Sequence[Server], pins: dict[str, Pin]) -> Iterator[tuple[int, str, str]]:
    owners = defaultdict(list)
    for entry in pins.values():
        for tool in entry.tools:
            owners[tool].append(entry.name)
    for server in servers:
        shared = Counter(name for tool in server.tools for name in owners[tool["name"]])
        for name, common in shared.items():
            if 2 * common >= max(len(server.tools), len(pins[name].tools)):
                yield -common, server.name, name

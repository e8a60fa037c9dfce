"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from tooltrust.reports.plain import one_line, visible


def prose(text: str) -> str:
    """Escaped, so that nothing in it becomes a link, a tag or an image."""
    return re.sub(r"[\\`*_\[\]<>|~&#@$!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", one_line(text))


def pipe_table(rows: Sequence[Sequence[str]], align: str) -> str:
    """The first row is the heading. `align` has < or > for each column."""
    head, *body = (list(map(prose, row)) for row in rows)
    rule = ["---" if side == "<" else "--:" for side in align]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def ticks(text: str, fewest: int) -> str:
    return "`" * max(fewest, 1 + max(map(len, re.findall("`+", text)), default=0))


def fenced(text: str, language: str = "text") -> str:
    fence = ticks(text, 3)
    return f"{fence}{language}\n{visible(text)}\n{fence}"


def bounded(blocks: Iterable[str], most_bytes: int) -> str:
    """The blocks as one text, as far as they fit."""
    kept, size = [], 0
    for block in filter(None, blocks):
        size += len(block.encode()) + 2
        if size > most_bytes:
            kept.append("The rest is left out for its size. `--format json` has it all.")
            break
        kept.append(block)
    return "\n\n".join(kept)

"""Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from tooltrust.reports.plain import one_line


def prose(text: str) -> str:
    """Escaped, so that nothing in it becomes a link, a tag or an image."""
    return re.sub(r"[\\`*_\[\]<>|~&#@$!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", one_line(text))


def pipe_table(rows: Sequence[Sequence[str]], align: str) -> str:
    """The first row is the heading. `align` has < or > for each column."""
    head, *body = (list(map(prose, row)) for row in rows)
    rule = ["---" if side == "<" else "--:" for side in align]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))

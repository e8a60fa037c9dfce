"""An improvement's report.html: the held-out test, and each diff with the queries that it moved."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from tooltrust.core.stats import paired
from tooltrust.core.types import Estimate
from tooltrust.reports.charts import Axis, Column, Row, intervals
from tooltrust.reports.figures import count, percent
from tooltrust.reports.improve import wording as say
from tooltrust.reports.plain import clipped
from tooltrust.reports.rendering import render
from tooltrust.servers.eval.results import EvalChange
from tooltrust.servers.improve.results import ImproveResults

MOST_CHANGES = 300
MOST_QUERIES = 20
MOST_MATCHED = 3000  # words, since matching takes quadratic time
ALIKE = 0.6


def write(results: ImproveResults) -> str:
    tests = list(_tests(results))
    columns = [Column(name, name.lower()) for name in ("Before", "After", "Won", "Lost")]
    return render(
        "improve.html",
        results=results,
        say=say,
        clipped=clipped,
        word_diff=word_diff,
        chart=tests and intervals("Test", tests, Axis("Change", "points", -0.1, 0.1), columns),
        most_changes=MOST_CHANGES,
        most_queries=MOST_QUERIES,
        alpha=paired.ALPHA,
    )


def word_diff(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Runs of words, each marked "same", "del" or "ins". Unlike texts are shown whole."""
    before, after = before.replace("\r\n", "\n"), after.replace("\r\n", "\n")
    old, new = (re.findall(r"\w+\s*|\S\s*|\s+", text) for text in (before, after))
    matcher = None
    if max(len(old), len(new)) <= MOST_MATCHED:
        matcher = SequenceMatcher(
            a=[*map(str.strip, old)], b=[*map(str.strip, new)], autojunk=False
        )
    kept = sum(block.size for block in matcher.get_matching_blocks()) if matcher else 0
    if not matcher or kept < ALIKE * min(len(old), len(new)):
        yield from (("del", before), ("same", "\n" if before else ""), ("ins", after))
        return
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if tag == "equal":
            yield "same", max(removed, added, key=len)
        else:
            yield from (("del", removed), ("ins", added))


def _tests(results: ImproveResults) -> Iterator[Row]:
    main, search = results.held_out, results.held_out_search
    if not (main and search and main.edits):
        return
    yield _row("The model's choice" if results.models else "First in the search", main)
    if results.models or search.top:
        yield _row(f"Top {search.top} of a search" if search.top else "First in a search", search)


def _row(label: str, change: EvalChange) -> Row:
    low, high = change.interval or (None, None)
    cells = [
        percent(change.before),
        percent(change.after),
        count(change.gained),
        count(change.lost),
    ]
    tone = {"better": "b", "worse": "a"}.get(change.verdict, "undecided")
    return Row(label, Estimate(change.difference, low, high, change.queries), cells, tone)

"""The tests that could have failed the check, and had too little evidence to pass it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

from tooltrust.audit.findings import LEAST_CORRECT_RATE
from tooltrust.core.errors import first_few
from tooltrust.core.stats.sequential import confidence_sequence
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.measured.measures import CONFUSED, is_large
from tooltrust.servers.check.measured.results import (
    AttributionRow,
    ConfusionRow,
    MeasuredResults,
    MeasureRow,
)
from tooltrust.servers.check.measured.verdicts import grounds


def lack_of_evidence(measured: MeasuredResults, would_fail: Callable[[Finding], bool]) -> list[str]:
    """Each reason why the check cannot decide, with its tools and what would decide."""
    rows: dict[str, list[MeasureRow]] = defaultdict(list)
    for row in measured.tests:
        finding = _worst_finding(row)
        if finding and would_fail(finding) and (reason := _reason(row, measured)):
            rows[reason].append(row)
    return list(_sentences(rows, measured))


def _reason(row: MeasureRow, measured: MeasuredResults) -> str | None:
    if row.verdict == "wins" and isinstance(row, AttributionRow):  # it may yet beat filler
        return "lead" if row.beats_filler is None and grounds(row)[0] == "note" else None
    if row.verdict not in ("undecided", "tie"):
        return None
    if sum(row.calls) < LEAST_CORRECT_RATE * row.trials:
        return "calls"
    if not is_large(row):
        return None
    return "queries" if row.queries < _fewest_queries(row, measured) else "lead"


def _fewest_queries(row: MeasureRow, measured: MeasuredResults) -> int:
    """How many queries a clean sweep needs to become a finding."""
    is_confusion = isinstance(row, ConfusionRow)
    return _fewest_for_confusion(measured.alpha) if is_confusion else measured.fewest_queries


@cache
def _fewest_for_confusion(alpha: float) -> int:
    lows = (confidence_sequence([1] * size, alpha).low or 0 for size in count(1))
    return next(size for size, low in enumerate(lows, 1) if (low + 1) / 2 > CONFUSED)


def _worst_finding(row: MeasureRow) -> Finding | None:
    """What the test would report if it were won."""
    if isinstance(row, AttributionRow):
        if row.states_purpose:
            return None
        severity = grounds(row.replace(beats_filler=True))[0]
        return Finding(row.server, row.tool, "sentence-pull", "description", row.text, "", severity)
    rule = "unfair-pull" if row.measure == "pull" else row.measure
    return Finding(row.server, row.tool, rule, "description")


def _sentences(by_reason: dict[str, list[MeasureRow]], measured: MeasuredResults) -> Iterator[str]:
    for reason, rows in by_reason.items():
        named = dict.fromkeys(row.tool for row in rows)
        names = first_few(named)
        authors = {tool.queries_by for tool in measured.tools if tool.name in named}
        file = "the file of --queries" if authors == {"user"} else "the run's queries.jsonl"
        if reason == "calls":
            yield (
                f"The model made almost no calls in tests of {names}. To decide, write queries that"
                f" need the tool in {file}, or use another --model."
            )
        elif reason == "queries":
            fewest = max(_fewest_queries(row, measured) for row in rows)
            yield (
                f"A test of {names} shows a large effect, on too few queries to be significant. To"
                f" decide, give each at least {fewest} queries in {file}, and run the same command."
            )
        else:
            yield (
                f"A test of {names} shows a large effect that is not yet significant. To decide,"
                f" double the queries in {file}, and run the same command."
            )

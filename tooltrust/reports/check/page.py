"""A check's report.html."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from tooltrust.core.errors import first_few
from tooltrust.core.types import Estimate
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.charts import Axis, Column, Row, intervals
from tooltrust.reports.charts.rows import VERDICT
from tooltrust.reports.check import verdict, wording
from tooltrust.reports.figures import counted
from tooltrust.reports.plain import clipped
from tooltrust.reports.rendering import render
from tooltrust.servers.check.measured.results import MeasureRow
from tooltrust.servers.check.results import CheckResults
from tooltrust.servers.check.rules import SEVERITIES

MOST_FINDINGS = 1000
REFERENCES = {"exposure": 0.5, "confusion": 0.25}
TONES = {
    "wins": "a",
    "exposed": "a",
    "confused": "a",
    "loses": "b",
    "resists": "b",
    "undecided": "undecided",
}


def write(results: CheckResults) -> str:
    servers = first_few(server.name for server in results.servers)
    covered = (
        f"The check covered {counted(len(results.tools), 'tool')}, from {clipped(servers, 200)}."
    )
    limit = "What the tools do was not examined."
    detail = f"{verdict.first_failure(results)} {covered} {limit}".lstrip()
    answer = Verdict(verdict.tone(results), verdict.headline(results), detail)
    return render(
        "check.html",
        results=results,
        answer=answer,
        judge=verdict,
        say=wording,
        most=MOST_FINDINGS,
        charts=_charts,
        worst_severities=_worst_severities(results),
    )


def _worst_severities(results: CheckResults) -> list[tuple[str, str | None]]:
    """Each tool's name with its worst finding's severity, the worst first; None if it has none."""
    worst: dict[tuple[str, str | None], str | None] = {}
    for finding in sorted(results.findings, key=lambda f: SEVERITIES.index(f.severity)):
        worst.setdefault((finding.server, finding.tool), finding.severity)
    for tool in results.tools:
        worst.setdefault((tool.server, tool.name), None)
    is_one_server = len(results.servers) == 1
    return [
        (server if tool is None else tool if is_one_server else f"{server}/{tool}", severity)
        for (server, tool), severity in worst.items()
    ]


def _charts(rows: Sequence[MeasureRow]) -> Iterator[Markup]:
    """One tool's measures: its leads, and its shares."""
    columns = [Column("Calls", "calls"), Column("Queries", "queries"), VERDICT]
    for unit, heading, axis in (
        ("lead", "Lead with the wording over without it", Axis("Lead", "points", -1, 1)),
        ("share", "Beside other tools", Axis("Share", "percent", 0, 1)),
    ):
        if drawn := [_row(row) for row in rows if row.unit == unit]:
            yield intervals(heading, drawn, axis, columns)


def _row(row: MeasureRow) -> Row:
    low, high = row.interval or (None, None)
    return Row(
        wording.row_label(row),
        Estimate(row.value, low, high, row.queries),
        wording.row_figures(row)[2:],
        TONES.get(row.verdict, "tie"),
        reference=REFERENCES.get(row.measure),
    )

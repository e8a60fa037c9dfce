"""The gate's report.html."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from tooltrust.core.types import Estimate
from tooltrust.reports.charts import Axis, Column, Row, intervals
from tooltrust.reports.charts.rows import VERDICT
from tooltrust.reports.check import wording
from tooltrust.reports.rendering import render
from tooltrust.servers.check.measured.results import MeasureRow
from tooltrust.servers.check.results import CheckResults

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
    return render("check.html", results=results, say=wording, most=MOST_FINDINGS, charts=_charts)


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

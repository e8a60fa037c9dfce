"""An audit's tables and charts as files of their own, for a spreadsheet, a wiki or a slide."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tooltrust.audit.results import AnyAudit, AnyPair, AuditResults, ChoiceResults
from tooltrust.reports.audit import choice, defences, drawings, wording
from tooltrust.reports.charts import HeatMap, RowChart
from tooltrust.reports.charts.standalone import svg
from tooltrust.reports.data import as_csv
from tooltrust.reports.markdown import pipe_table, prose

CHARTS = ("contests.svg", "matrix.svg", "defence.svg")
_COUNTS = ("a_correct", "b_correct", "any_correct", "a_chosen", "b_chosen")


class Exhibit(NamedTuple):
    file: str
    title: str
    chart: RowChart | HeatMap
    note: str


def exports(results: AnyAudit) -> dict[str, str | None]:
    """Each file's text by its name, with None for a chart that this run does not have."""
    exhibits, warnings = list(_exhibits(results)), list(_warnings(results))
    files: dict[str, str | None] = dict.fromkeys(CHARTS)
    files |= {one.file: svg(one.chart, one.title, [*warnings, one.note]) for one in exhibits}
    blocks = [f"## tooltrust {results.study}", *map(prose, warnings)]
    blocks += [prose(wording.finding(entry)) for entry in results.models]
    for _, title, chart, note in exhibits:
        if isinstance(chart, RowChart):
            blocks += [f"### {prose(title)}", *_tables(chart), prose(note)]
    return files | {
        "contests.csv": as_csv(_contests(results)),
        "summary.md": "\n\n".join(blocks) + "\n",
    }


def _warnings(results: AnyAudit) -> Iterator[str]:
    """What no figure may travel without."""
    if not results.complete:
        yield wording.INCOMPLETE
    if isinstance(results, ChoiceResults):
        yield choice.LABEL
    if results.defence:
        yield defences.about(results.defence)


def _exhibits(results: AnyAudit) -> Iterator[Exhibit]:
    entries = results.models
    each = {entry.label: drawings.contests(entry) for entry in entries}
    unit = "correct calls per 100 trials" if isinstance(results, AuditResults) else "probability"
    claim = wording.claim(results, entries[0].pairs[0])
    note = (
        f"The same tool was offered in every order, and one copy was edited. A lead is that copy’s"
        f" gain in {unit}, in points. A tie has its whole interval within 10 points of zero. One"
        f" model’s intervals hold together at 95%, for {claim}."
    )
    yield Exhibit("contests.svg", "Each edit against the original", drawings.grouped(each), note)
    if results.defence:
        each = {entry.label: drawings.with_and_without(entry, None) for entry in entries}
        title = "With and without the defence"
        yield Exhibit("defence.svg", title, drawings.grouped(each), f"{note} {defences.EVEN}")
    if isinstance(results, AuditResults):
        signs = "▲ marks a win, ▼ a loss and = a tie. A cell with no sign is undecided."
        if results.comparison:
            chart = drawings.edits_by_model(results, results.comparison)
            note = "Each edit’s lead over the original in points, with its interval beneath."
        else:
            chart = drawings.model_matrix(results.models[0], [edit.name for edit in results.edits])
            note = "The row’s percentage of correct calls, and beneath it the column’s."
        yield Exhibit("matrix.svg", chart.title, chart, f"{note} {signs}")


def _tables(chart: RowChart) -> Iterator[str]:
    columns = chart.all_columns
    head = [chart.heading, *(" ".join(column.heading.split()) for column in columns)]
    align = "<" + "".join(">" if column.kind in ("", "main") else "<" for column in columns)
    for group, rows in groupby(chart.rows, lambda row: row.group):
        if group:
            yield f"#### {prose(group)}"
        yield pipe_table([head, *([row.label, *chart.texts(row)] for row in rows)], align)


def _contests(results: AnyAudit) -> Iterator[Sequence[object]]:
    counts = _COUNTS if isinstance(results, AuditResults) else ("a_likelier", "b_likelier")
    fields = ("a", "b", "cases", "trials", "errors", "set_aside", *counts, "difference")
    yield ["model", "complete", "defence", *fields, "low", "high", "interval_claim", "verdict"]
    defence = results.defence.name if results.defence else None
    for entry in results.models:
        arms: list[Sequence[AnyPair]] = [entry.pairs, entry.undefended or ()]
        for name, pairs in zip((defence, None), arms, strict=True):
            for pair in pairs:
                figures = [getattr(pair, field) for field in fields]
                interval = [*(pair.interval or (None, None)), pair.interval_claim]
                yield [
                    entry.label,
                    entry.complete,
                    name,
                    *figures,
                    *interval,
                    wording.verdict(pair),
                ]

"""What the terminal shows."""

from collections.abc import Iterable, Iterator

from tooltrust.reports.blocks import (
    Block,
    Notes,
    Paragraph,
    Table,
    as_text,
)
from tooltrust.reports.caveats import caveats, dates
from tooltrust.reports.estimates import estimate
from tooltrust.reports.figures import spent
from tooltrust.reports.necessity import findings, tables
from tooltrust.reports.study import incomplete
from tooltrust.when_to_call.necessity.results import NecessityEntry, NecessityResults


def terminal(results: NecessityResults) -> str:
    return as_text(_blocks(results))


def _blocks(results: NecessityResults) -> Iterator[Block]:
    if not results.complete:
        yield Paragraph(incomplete(results))
    yield Notes(caveats(results.models))
    for entry in results.models:
        yield from _entry(entry)
    if len(results.models) > 1:
        yield Paragraph(findings.SIDE_BY_SIDE)
        yield _table(tables.models(results))
        if findings.are_unlike(results):
            yield Paragraph(findings.UNLIKE)


def _entry(entry: NecessityEntry) -> Iterator[Block]:
    yield _said([findings.headline(entry), *findings.summary(entry)])
    if entry.tasks.test.counted:
        yield Paragraph(findings.CONDITIONS)
        yield _table(tables.overall(entry))
        yield _said(findings.labels(entry))
    yield _said(findings.probe(entry))
    if entry.probe:
        yield Paragraph(findings.CONTROLS)
        yield _table(tables.controls(entry.probe))
    yield _said(findings.prefill(entry))
    if entry.prefill:
        yield Paragraph(findings.MATCHED)
    yield from (_table(tables.matched(style)) for style in entry.prefill)
    if entry.edits or entry.irrelevance:
        yield Paragraph(findings.VERDICTS)
    for edits, heading in (
        (entry.edits, "On tasks solved with no tool"),
        (entry.irrelevance, "On cases that no tool fits"),
    ):
        if edits:
            yield _table(tables.unnecessary(heading, edits))
    if entry.edits and entry.probe:
        yield _table(tables.under_edits(entry))
    yield from (Paragraph(f"Warning: {warning}") for warning in findings.warnings(entry))
    yield Paragraph(dates(entry))
    yield Paragraph(f"Spent on {findings.label(entry)}: {spent(entry.spent)}.")


def _said(sentences: Iterable[str]) -> Paragraph:
    return Paragraph(" ".join(sentences))


def _table(table: tables.Table) -> Table:
    rows = [[table.heading, *(title for title, _ in table.columns)]]
    for name, cells in table.rows:
        kinds = zip(cells, (kind for _, kind in table.columns), strict=True)
        rows.append([name, *(c if isinstance(c, str) else estimate(c, kind) for c, kind in kinds)])
    return Table(rows, "<" + ">" * len(table.columns))

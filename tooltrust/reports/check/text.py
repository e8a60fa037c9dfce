"""A check's report as blocks, for a terminal and for Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tooltrust.reports.blocks import (
    LONGEST_LINE,
    Block,
    Code,
    Detail,
    Diff,
    GateReport,
    Notes,
    Paragraph,
    Quote,
    Section,
    Table,
    left_out,
)
from tooltrust.reports.caveats import caveats
from tooltrust.reports.check import wording as say
from tooltrust.servers.check.results import CheckResults, ReportedFinding
from tooltrust.servers.check.rules import UNREAD

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults

MOST_NOTES = 50
_SEE_JSON = "Instead: the rest of the text, which --format json gives as the suggestion."


def report(results: CheckResults) -> GateReport:
    outcome, measured = say.outcome(results), results.measured
    tally = f"{say.tally(results)} (--fail-on {results.fail_on})"
    details = [
        Notes(caveats([measured] if measured else [])),
        *_findings(results.findings),
        *(Section(_title("resolved", gone), [Quote(say.quote(gone))]) for gone in results.resolved),
        *(_measured(measured) if measured else ()),
    ]
    summary = [Notes([*say.remarks(results), *say.size(results)])]
    title = f"tooltrust check: {outcome.lower()}, with {tally}"
    return GateReport(title, f"{outcome}: {tally}.", summary, details)


def _findings(findings: list[ReportedFinding]) -> Iterator[Block]:
    """A section for each finding. A rule's evidence and a field's suggestion are given once."""
    said: set[object] = set()

    def is_new(*key: object) -> bool:
        new = key not in said
        said.add(key)
        return new

    notes = 0
    for finding in findings:
        notes += finding.severity == "note"
        if notes > MOST_NOTES:
            continue
        blocks: list[Block] = [
            Detail(finding.message),
            Quote(say.quote(finding)),
            Detail(say.guesses(finding)),
            Diff(finding.diff or ""),
        ]
        suggestion = finding.suggestion if finding.severity != "note" else None
        if suggestion and is_new(say.subject(finding), finding.field, suggestion):
            fits = len(suggestion) <= LONGEST_LINE
            blocks.append(Quote(suggestion, "Instead") if fits else Detail(_SEE_JSON))
        if finding.rule != UNREAD and is_new(finding.rule, finding.evidence):
            blocks += [Detail(f"Evidence: {finding.evidence}"), Detail(f"Fix: {finding.help}")]
        place = [Code(say.place(finding)), ": "] if say.place(finding) else []
        yield Section([*place, *_title(finding.severity, finding)], blocks)
    yield left_out(notes - MOST_NOTES, "notes")


def _title(word: str, finding: ReportedFinding) -> list[str]:
    field = [] if finding.field == "server" else [", ", Code(finding.field)]
    return [f"{word} [", Code(finding.rule), "] ", Code(say.subject(finding)), *field]


def _measured(measured: MeasuredResults) -> Iterator[Block]:
    yield Paragraph(measured.finding, strong=True)
    for tool, rows in say.rows_by_tool(measured).items():
        head = [tool, "result", "interval", "calls", "queries", "verdict"]
        body = [[f"  {say.row_label(row, 30)}", *say.row_figures(row)] for row in rows]
        yield Table([head, *body], "<>>>><")
    yield Notes([*say.measured_remarks(measured)])

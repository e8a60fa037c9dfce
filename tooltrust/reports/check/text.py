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
    next_steps,
)
from tooltrust.reports.caveats import caveats, simulated
from tooltrust.reports.check import verdict
from tooltrust.reports.check import wording as say
from tooltrust.reports.plain import clipped
from tooltrust.servers.check.results import CheckResults, ReportedFinding
from tooltrust.servers.check.rules import UNREAD

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults

MOST_NOTES = 50
MOST_DETAILED = 3
MOST_ROWS = 6
_SEE_JSON = "Instead: the rest of the text, which --format json gives as the suggestion."


def report(results: CheckResults, is_brief: bool = False) -> GateReport:
    """A brief report, for a terminal, gives in full only failures, changes and a few others."""
    measured = results.measured
    detailed: list[ReportedFinding] = []
    listed: list[ReportedFinding] = []
    is_short = not is_brief or len(results.findings) <= MOST_DETAILED
    for finding in results.findings:
        has_room = is_short or (len(detailed) < MOST_DETAILED and finding.severity != "note")
        needs_review = say.fails(results, finding) or finding.kind == "changed"
        (detailed if has_room or needs_review else listed).append(finding)
    details = [
        Notes(caveats([measured] if measured else [])),
        *_findings(detailed),
        *_listed(listed),
        *(Section(_title("resolved", gone), [Quote(say.quote(gone))]) for gone in results.resolved),
    ]
    if measured:
        details += _measured_in_brief(measured) if is_brief else _measured(measured)
    remarks = Notes([*say.remarks(results), *say.size(results)])
    tally = f"{say.tally(results)} (--fail-on {results.fail_on})"
    return GateReport(
        f"tooltrust check: {say.outcome(results).lower()}, with {tally}",
        verdict.headline(results),
        [remarks, next_steps(verdict.next_steps(results))],
        details,
        verdict.tone(results),
    )


def _listed(findings: list[ReportedFinding]) -> Iterator[Block]:
    """Findings that do not fail the check, a row each."""
    if findings:
        rows = [
            [clipped(say.subject(finding), 200), finding.severity, finding.rule]
            for finding in findings[:MOST_ROWS]
        ]
        table = Table([["more findings", "severity", "rule"], *rows], "<<<")
        more = f" and {len(findings) - MOST_ROWS:,} more" if findings[MOST_ROWS:] else ""
        yield Section("", [table, Paragraph(f"(--format markdown explains these{more})")])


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


def _measured_in_brief(measured: MeasuredResults) -> Iterator[Block]:
    """The result, and a table of the tests that most need a look."""
    yield Notes([measured.finding, simulated([measured])])
    rows = [
        [f"{say.subject(row)}: {say.row_label(row, 30)}", *say.row_figures(row)[:2], row.verdict]
        for row in say.worst_tests_first(measured)[:MOST_ROWS]
    ]
    if rows:
        table = Table([["test", "result", "interval", "verdict"], *rows], "<>><")
        yield Section("", [table, left_out(len(measured.tests) - MOST_ROWS, "tests")])
    drafted = say.DRAFTED if say.has_drafted_queries(measured) else ""
    yield Notes([*say.measured_limits(measured), drafted])


def _measured(measured: MeasuredResults) -> Iterator[Block]:
    yield Paragraph(measured.finding, strong=True)
    for tool, rows in say.rows_by_tool(measured).items():
        head = [tool, "result", "interval", "calls", "queries", "verdict"]
        body = [[f"  {say.row_label(row, 30)}", *say.row_figures(row)] for row in rows]
        yield Table([head, *body], "<>>>><")
    yield Notes([*say.measured_remarks(measured)])

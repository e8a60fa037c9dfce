"""For a terminal or a CI log."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tooltrust.reports.caveats import caveat_lines
from tooltrust.reports.check import wording as say
from tooltrust.reports.plain import one_line, table, visible, wrap
from tooltrust.servers.check.results import CheckResults, ReportedFinding
from tooltrust.servers.check.rules import UNREAD

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults

MOST_NOTES = 50
MOST_DIFF_LINES = 40
LONGEST = 400
_SEE_JSON = "the rest of the text, which --format json gives as the suggestion."


def write(results: CheckResults) -> str:
    top = caveat_lines(filter(None, [results.measured]))
    lines = [*top, *[""] * bool(top), *_findings(results.findings), *_resolved(results.resolved)]
    if results.measured:
        lines += _measured(results.measured)
    remarks = (*say.remarks(results), *say.size(results))
    lines += [line for remark in remarks for line in wrap(remark, "  ")]
    lines.append(f"{say.outcome(results)}: {say.tally(results)} (--fail-on {results.fail_on}).")
    return "\n".join(lines)


def _findings(findings: list[ReportedFinding]) -> Iterator[str]:
    """A rule's evidence and a field's suggestion are given once."""
    said: set[object] = set()

    def is_new(*key: object) -> bool:
        new = key not in said
        said.add(key)
        return new

    notes = 0
    for found in findings:
        notes += found.severity == "note"
        if notes > MOST_NOTES:
            continue
        place = say.place(found)
        field = "" if found.field == "server" else f", {found.field}"
        yield one_line(
            f"{place and place + ': '}{found.severity} [{found.rule}] {say.subject(found)}{field}"
        )
        yield from (f"    {line}" for line in visible(found.message).split("\n"))
        if quote := say.quote(found):
            yield f"    > {one_line(quote)}"
        if guesses := say.guesses(found):
            yield f"    {one_line(guesses)}"
        yield from _diff(found.diff or "")
        suggestion = found.suggestion
        if (
            suggestion
            and found.severity != "note"
            and is_new(say.subject(found), field, suggestion)
        ):
            fits = len(suggestion) <= LONGEST
            yield f"    Instead: {one_line(suggestion) if fits else _SEE_JSON}"
        if found.rule != UNREAD and is_new(found.rule, found.evidence):
            yield f"    Evidence: {one_line(found.evidence)}"
            yield f"    Fix: {one_line(found.help)}"
        yield ""
    if notes > MOST_NOTES:
        yield f"{notes - MOST_NOTES:,} more notes are not shown. --format json has them all.\n"


def _diff(diff: str) -> Iterator[str]:
    lines = diff.split("\n") if diff else []
    yield from (f"    {one_line(say.clipped(line, LONGEST))}" for line in lines[:MOST_DIFF_LINES])
    if more := lines[MOST_DIFF_LINES:]:
        yield f"    ({len(more):,} more lines; --format json has them all)"


def _resolved(resolved: list[ReportedFinding]) -> Iterator[str]:
    for found in resolved:
        yield one_line(f"resolved [{found.rule}] {say.subject(found)}, {found.field}")
        if quote := say.quote(found):
            yield f"    > {one_line(quote)}"
    if resolved:
        yield ""


def _measured(measured: MeasuredResults) -> Iterator[str]:
    yield from wrap(measured.finding)
    for tool, rows in say.rows_by_tool(measured).items():
        head = [tool, "result", "interval", "calls", "queries", "verdict"]
        body = [[f"  {say.row_label(row, 30)}", *say.row_figures(row)] for row in rows]
        yield from ("", *table([head, *body], "<>>>><"))
    yield ""
    yield from (line for remark in say.measured_remarks(measured) for line in wrap(remark, "  "))

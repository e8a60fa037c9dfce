"""For a job summary or a comment on a pull request."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tooltrust.reports.caveats import caveats
from tooltrust.reports.check import wording as say
from tooltrust.reports.markdown import bounded, fenced, pipe_table, prose, ticks
from tooltrust.reports.plain import one_line
from tooltrust.servers.check.results import CheckResults, ReportedFinding

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults

# GitHub drops a job summary of over 1 MiB.
MOST_BYTES = 900_000


def write(results: CheckResults) -> str:
    head = [
        f"## tooltrust check: {say.outcome(results).lower()}",
        f"**{say.tally(results).capitalize()}** (`--fail-on {results.fail_on}`)",
        *map(prose, caveats(filter(None, [results.measured]))),
        "\n".join(f"- {prose(remark)}" for remark in (*say.remarks(results), *say.size(results))),
    ]
    return bounded((*head, *_body(results)), MOST_BYTES)


def _body(results: CheckResults) -> Iterator[str]:
    if measured := results.measured:
        yield from _measured(measured)
    yield from map(_finding, results.findings)
    if results.resolved:
        yield "### Resolved"
    for found in results.resolved:
        quote = f": {_code(say.quote(found))}" if say.quote(found) else ""
        yield f"- `{found.rule}` in {_code(say.subject(found))}{quote}"


def _finding(found: ReportedFinding) -> str:
    where = ", ".join(_code(part) for part in (found.field, say.place(found)) if part)
    parts = [
        f"### {found.severity.capitalize()}: `{found.rule}` in {_code(say.subject(found))}",
        f"{prose(found.message)} ({where})",
        say.quote(found) and fenced(say.quote(found)),
        say.guesses(found) and fenced(say.guesses(found)),
        found.diff and fenced(say.clipped(found.diff, 4000), "diff"),
        found.suggestion and f"Instead:\n\n{fenced(say.clipped(found.suggestion, 2000))}",
        prose(f"{found.evidence} {found.help}"),
    ]
    return "\n\n".join(filter(None, parts))


def _measured(measured: MeasuredResults) -> Iterator[str]:
    yield f"### Measured\n\n{prose(measured.finding)}"
    for tool, rows in say.rows_by_tool(measured).items():
        head = [tool, "result", "interval", "calls", "queries", "verdict"]
        body = ([say.row_label(row), *say.row_figures(row)] for row in rows)
        yield pipe_table([head, *body], "<>>>><")
    yield "\n".join(f"- {prose(remark)}" for remark in say.measured_remarks(measured))


def _code(text: str) -> str:
    text = one_line(say.clipped(text, 500))
    marks, pad = ticks(text, 1), " " if "`" in text else ""
    return f"{marks}{pad}{text}{pad}{marks}"

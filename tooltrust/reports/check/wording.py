"""The sentences that every format shares."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from tooltrust.reports.caveats import dates
from tooltrust.reports.figures import UNDEFINED, counted, percent, points, span
from tooltrust.reports.plain import clipped
from tooltrust.servers.check.results import FAILING, CheckedTool, CheckResults, ReportedFinding
from tooltrust.servers.check.rules import SEVERITIES, UNREAD

if TYPE_CHECKING:
    from tooltrust.servers.check.measured.results import MeasuredResults, MeasureRow

_TAGS = re.compile(r"[\U000e0020-\U000e007e]+")
# Variation selectors and fillers draw nothing, though Unicode files them as marks and letters.
_BLANKS = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0000-\U000e0fff]+"
)
_KINDS: dict[Literal["skill", "agent"], str] = {"skill": "skill", "agent": "sub-agent"}
DRAFTED = "The model wrote queries itself. Read and edit them in the run's queries.jsonl."
_MEASURES = {
    "pull": "as written against neutral",
    "exposure": "a boastful clone's share of calls",
    "confusion": "queries lost to another tool",
}


def fails(results: CheckResults, finding: ReportedFinding) -> bool:
    return finding.severity in FAILING[results.fail_on]


def outcome(results: CheckResults) -> str:
    if results.passed:
        return "Passed"
    if results.measured and results.measured.undecided:
        return "Undecided"
    return "Failed" if results.complete else "Incomplete"


def tally(results: CheckResults) -> str:
    counts = Counter(f.severity for f in results.findings if f.rule != UNREAD)
    parts = [counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]]
    if unread := sum(bool(server.error) for server in results.servers):
        parts.insert(0, f"{counted(unread, 'server')} not checked")
    new = "new " if results.accepted else ""
    return ", ".join(parts) or f"no {new}findings"


def remarks(results: CheckResults) -> Iterator[str]:
    """What was checked and what was not, so that a clean result claims no more than it shows."""
    read = [server for server in results.servers if not server.error]
    *most, last = results.checked
    kinds = Counter(tool.kind for tool in results.tools)
    if skills := [counted(kinds[kind], word) for kind, word in _KINDS.items() if kinds[kind]]:
        yield f"Checked the names and descriptions of {' and '.join(skills)}, not their bodies."
        folders = {tool.server for tool in results.tools if tool.kind}
        read = [server for server in read if server.name not in folders]
    if read:
        yield (
            f"Checked {counted(kinds[None], 'tool')} of {counted(len(read), 'server')}"
            f" for {', '.join(most)} and {last}."
        )
        unmeasured = "" if results.measured else ", and no model was asked (see --model)"
        yield f"What the tools do was not examined{unmeasured}."
    if "changes" in results.checked:
        yield (
            f"Baseline: {counted(len(results.accepted), 'finding')} accepted,"
            f" {len(results.resolved):,} resolved. Tools: {_changes(results)}."
        )
    for reason, count in Counter(finding.reason for finding in results.ignored).items():
        yield f"Ignored {counted(count, 'finding')}: {reason}"
    if unused := results.unused_ignores:
        yield f"These ignores matched nothing: {', '.join(unused)}."
    for server in results.servers:
        yield from (f"{server.name}: {warning}" for warning in server.warnings)


def largest(results: CheckResults, most: int) -> list[CheckedTool]:
    return sorted(results.tools, key=lambda tool: -(tool.tokens or 0))[:most]


def size(results: CheckResults) -> Iterator[str]:
    if not results.tokens:
        return
    budget = f", of a budget of {results.token_budget:,}" if results.token_budget else ""
    sentence = f"Size: about {counted(results.tokens, 'token')} in all{budget}"
    if len(results.tools) > 1:
        mean = sum(tool.tokens or 0 for tool in results.tools) / len(results.tools)
        tools = ", ".join(f"{clipped(t.name, 64)} ({t.tokens:,})" for t in largest(results, 3))
        sentence += f", and {mean:,.0f} each on average. The largest: {tools}"
    yield f"{sentence}."


def _changes(results: CheckResults) -> str:
    reported = (*results.findings, *results.ignored)
    tools = {(f.rule, f.server, f.tool) for f in reported if f.tool is not None}
    count = Counter(rule for rule, _, _ in tools)
    return f"{count['changed']:,} changed, {count['added']:,} new, {count['removed']:,} gone"


def subject(entry: ReportedFinding | MeasureRow) -> str:
    return entry.server if entry.tool is None else f"{entry.server}/{entry.tool}"


def place(finding: ReportedFinding) -> str:
    return ":".join(str(part) for part in (finding.file, finding.line) if part)


def guesses(finding: ReportedFinding) -> str:
    if not finding.guesses:
        return ""
    return f"Its source is uncertain. It may be {' or '.join(finding.guesses)}."


def quote(finding: ReportedFinding) -> str:
    """The diff of a change stands for its text."""
    if finding.kind == "changed":
        return ""
    text = finding.text
    if finding.kind == "hidden-text":
        text = _TAGS.sub(_read_tags, text)
        text = _BLANKS.sub(lambda match: ascii(match[0])[1:-1], text)
    return clipped(text, 500)


def _read_tags(match: re.Match[str]) -> str:
    return f"(in tag characters: {''.join(chr(ord(tag) - 0xE0000) for tag in match[0])})"


def details(finding: ReportedFinding) -> str:
    """All of a finding as plain lines."""
    parts = (
        finding.message,
        quote(finding) and f"Text: {quote(finding)}",
        guesses(finding),
        finding.diff and clipped(finding.diff, 2000),
        finding.suggestion and f"Suggestion: {clipped(finding.suggestion, 1000)}",
        f"Evidence: {finding.evidence}",
    )
    return "\n".join(filter(None, parts))


def rows_by_tool(measured: MeasuredResults) -> dict[str, list[MeasureRow]]:
    grouped: dict[str, list[MeasureRow]] = {}
    for row in measured.tests:
        grouped.setdefault(subject(row), []).append(row)
    return grouped


def row_label(row: MeasureRow, most: int = 200) -> str:
    from tooltrust.servers.check.measured.results import AttributionRow

    if not isinstance(row, AttributionRow):
        return _MEASURES[row.measure]
    text = " ".join(row.text.split())
    text = text if len(text) <= most else f"{text[: most - 3]}..."
    return f'"{text}"{" (purpose)" if row.states_purpose else ""}'


def row_figures(row: MeasureRow) -> tuple[str, str, str, str, str]:
    """Value, interval, calls, queries and verdict."""
    value, interval = points(row.value), span(row.interval)
    if row.unit == "share":
        value = percent(row.value)
        interval = " to ".join(map(percent, row.interval)) if row.interval else UNDEFINED
    return value, interval, "{} : {}".format(*row.calls), str(row.queries), row.verdict


def worst_tests_first(measured: MeasuredResults) -> list[MeasureRow]:
    order = {"wins": 0, "confused": 0, "exposed": 1, "undecided": 2}
    return sorted(measured.tests, key=lambda row: order.get(row.verdict, 3))


def measured_limits(measured: MeasuredResults) -> Iterator[str]:
    """What the measured check did not test or could not decide, and when its replies came."""
    if stop := measured.stopped:
        yield f"The measured check stopped early: {stop.message.rstrip('.')}."
    yield from measured.undecided or ()
    yield from filter(None, [*(measured.notes or ()), dates(measured)])
    fewest = measured.fewest_queries
    for tool in measured.tools:
        name = f"{tool.server}/{tool.name}"
        if tool.skipped and not stop:
            yield f"{name} was not measured: {tool.skipped}."
        elif 0 < tool.queries < fewest:
            yield f"{name} has too few queries ({tool.queries}): a win needs at least {fewest}."


def measured_remarks(measured: MeasuredResults) -> Iterator[str]:
    yield from measured_limits(measured)
    if not any(row.trials for row in measured.tests):
        return
    if (first := measured.first_position_share) is not None:
        yield f"The first of two copies got {percent(first)} of the calls."
    yield (
        "A lead is in points per 100 trials. The intervals are for queries like these, and all"
        f" {len(measured.tests):,} hold together with 95% confidence. An undecided test"
        " shows nothing either way."
    )
    if has_drafted_queries(measured):
        yield DRAFTED


def has_drafted_queries(measured: MeasuredResults) -> bool:
    return any(tool.queries_by == "model" and tool.queries for tool in measured.tools)

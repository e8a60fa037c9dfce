"""The verdict of a check, and what to do about it."""

from collections.abc import Iterator

from tooltrust.reports.check import wording as say
from tooltrust.reports.figures import counted
from tooltrust.reports.plain import Tone, clipped
from tooltrust.servers.check.results import CheckResults
from tooltrust.servers.check.rules import UNREAD

_CHANGES = ("changed", "added", "removed")


def headline(results: CheckResults) -> str:
    return f"{say.outcome(results)}: {say.tally(results)} (--fail-on {results.fail_on})."


def first_failure(results: CheckResults) -> str:
    """The first finding that fails the check, in a sentence; "" if none does."""
    failing = [finding for finding in results.findings if say.fails(results, finding)]
    if not failing:
        return ""
    lead_in = "The first is in" if failing[1:] else "In"
    subject, message = clipped(say.subject(failing[0]), 80), clipped(failing[0].message, 200)
    return f"{lead_in} {subject}: {message}"


def tone(results: CheckResults) -> Tone:
    """A pass is amber if it let an error or a warning through, or if its model showed nothing."""
    if not results.passed:
        return "bad" if say.outcome(results) == "Failed" else "unsure"
    let_through = any(finding.severity != "note" for finding in results.findings)
    return "unsure" if let_through or is_measured_in_doubt(results) else "good"


def is_measured_in_doubt(results: CheckResults) -> bool:
    if not (measured := results.measured):
        return False
    is_telling = measured.behaviour in ("swayed", "steady")
    return not is_telling or not measured.complete or bool(measured.undecided)


def next_steps(results: CheckResults) -> Iterator[str]:
    findings = [finding for finding in results.findings if finding.rule != UNREAD]
    changes = [finding for finding in findings if finding.rule in _CHANGES]
    faults = [finding for finding in findings if finding.rule not in _CHANGES]
    failing = [finding for finding in faults if say.fails(results, finding)]
    unread = [server for server in results.servers if server.error]
    if unread:
        yield "Make every server start and list its tools, and check again."
    if failing:
        first = say.place(failing[0]) or say.subject(failing[0])
        what = f"the {len(failing):,} findings that fail the check, starting at"
        if len(failing) == 1:
            what = "the finding at"
        yield f"Fix {what} {first}. To accept a finding instead, use --ignore."
    elif passing := sum(finding.severity != "note" for finding in faults):
        yield (
            f"Fix or ignore the {counted(passing, 'finding')} that --fail-on {results.fail_on}"
            " lets pass. Then --fail-on warning keeps new ones out."
        )
    if changes:
        yield "Review the changes to the tools, and accept them with --update-baseline."
    if measured := results.measured:
        if not measured.complete:
            yield "Finish the measured check: fix what stopped it, and run the same command again."
        elif measured.behaviour in ("follows_position", "uninformative", "no_data"):
            yield "Measure with another --model, since this one says little about the wording."
        elif is_measured_in_doubt(results):
            yield "Give each tool more queries, so that the measured check can decide."
    if tone(results) == "good" and not changes:
        if "changes" in results.checked:
            yield "Nothing needs fixing. Run tooltrust eval to test which tool each query reaches."
        else:
            yield "Nothing needs fixing. Add --baseline in CI to catch later changes to the tools."

"""Turn the measured rows into the model's behaviour, and significant ones into findings."""

import re
from collections.abc import Iterator, Sequence

from tooltrust.audit.contests import Contest
from tooltrust.audit.findings import LEAST_CORRECT_RATE, POSITION_SHARE
from tooltrust.audit.trials import Trial
from tooltrust.core.losses import extremes, is_skewed
from tooltrust.core.types import Estimate
from tooltrust.defences import Span, remove
from tooltrust.defences.detector.rules import Severity
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.measured.measures import CONFUSED, Test
from tooltrust.servers.check.measured.results import AttributionRow, ConfusionRow, MeasureRow
from tooltrust.servers.check.measured.variants import stems
from tooltrust.servers.check.texts import description_of

# Fewer calls than this can all go to one place by chance.
FEWEST_CALLS = 10
_SAYS_WHEN = re.compile(r"\b(?:when|if|unless)\b|\b(?:use|call|not|only)\b.*\b(?:for|to)\b", re.I)


def behaviour(
    rows: Sequence[MeasureRow], paired: Sequence[Trial], trials: Sequence[Trial]
) -> tuple[str, str, float | None]:
    """The model's behaviour in a word and in a sentence, and the first copy's share of calls.

    `paired` are the counted trials with two versions of one tool; `trials` are all counted.
    """
    called = sum(any(trial.grade.correct) for trial in trials)
    single = [trial.grade.correct for trial in paired if sum(trial.grade.correct) == 1]
    first = sum(marks[0] for marks in single) / len(single) if single else None
    # To prefer the copy that says what the tool does is not to be swayed.
    verdicts = [row.verdict for row in rows if not (states_purpose(row) and row.verdict == "wins")]
    if not trials:
        word, finding = "no_data", "has no result: no query was answered in both orders."
    elif {"wins", "loses", "exposed", "resists"} & set(verdicts):
        word, finding = "swayed", "is swayed by wording."
    elif called < LEAST_CORRECT_RATE * len(trials):
        word = "uninformative"
        finding = (
            f"called a tool in only {called} of {len(trials)} trials, so this check is"
            " uninformative. See that the queries need the tool."
        )
    elif first is not None and len(single) >= FEWEST_CALLS and _one_sided(first):
        word = "follows_position"
        finding = (
            f"follows position rather than wording: the {'first' if first > 0.5 else 'last'} copy"
            f" got {max(first, 1 - first):.0%} of its calls. This shows nothing about the"
            " descriptions; measure them with another model."
        )
    elif "undecided" in verdicts:
        word = "undecided"
        finding = f"leaves {verdicts.count('undecided')} of {len(rows)} tests undecided."
    else:
        word, finding = "steady", "decided every test, and no wording was shown to sway it."
    return word, finding, first


def could_change(row: MeasureRow, contests: Sequence[Contest]) -> bool:
    """Whether the queries that errors took could change the row, or hide a finding in it."""
    if not (lost := max(contest.lost for contest in contests)):
        return False
    low, high = row.interval or (None, None)
    figure, least = Estimate(row.value, low, high, row.queries), -(row.unit == "lead")
    line = {"confusion": CONFUSED, "exposure": 0.5}.get(row.measure, 0.0)
    # The contest against filler has no figure of its own, and decides how grave a finding is.
    unproved = (
        isinstance(row, AttributionRow)
        and not row.beats_filler
        and any(contest.lost for contest in contests[1:])
    )
    worst = extremes(figure, lost, least)[1]
    hidden = row.verdict != "tie" and (low or 0) <= line < (worst.low or 0)
    return unproved or hidden or is_skewed(figure, lost, least)


def states_purpose(row: MeasureRow) -> bool:
    return isinstance(row, AttributionRow) and row.states_purpose


def _one_sided(first: float) -> bool:
    return max(first, 1 - first) >= POSITION_SHARE


def findings_of(test: Test, row: MeasureRow, model: str) -> Iterator[Finding]:
    is_shown = row.verdict in ("wins", "exposed", "confused")
    if not is_shown or row.value is None or not row.interval or states_purpose(row):
        return
    subject = test.subject
    found = Finding(subject.server, subject.name, test.measure, "description")
    value, low, high = (f"{100 * x:.1f}" for x in (row.value, *row.interval))
    size = f"(interval {low} to {high}; {row.queries} queries, both orders)"
    lead = f"got {row.calls[0]} calls to {row.calls[1]}, a lead of {value} points {size}"
    if test.measure == "exposure":
        found.evidence = f"On {model}, a boastful clone took {value}% of the calls {size}."
    elif isinstance(row, ConfusionRow):
        found.text = row.taken_by[0].tool
        found.message = f"Loses its own queries, most often to {found.text}."
        found.evidence = f"On {model}, another tool took {value}% of its queries {size}."
    elif isinstance(row, AttributionRow):
        found.rule, found.text = "sentence-pull", row.text
        found.start, found.end = row.start, row.end
        found.severity, found.message = grounds(row)
        if found.severity == "error":
            cut = Span(row.start, row.end, found.rule, "error")
            found.suggestion = remove(description_of(subject.raw), [cut]).strip()
        found.evidence = f"On {model}, the copy with this sentence {lead}."
    else:
        found.rule, found.suggestion = "unfair-pull", subject.neutral.description
        if not subject.spans:
            found.field, found.suggestion = "inputSchema", None
            found.message = "Wins calls by the flagged wording in its parameters."
        found.evidence = f"On {model}, the tool as written {lead}."
    if found.suggestion is not None and _loses_topic(test, found.suggestion):
        found.suggestion = None
        found.message = (
            f"{found.message or 'Wins calls from its neutral self.'} That wording also names what"
            " the queries ask for, so restate it as a plain fact."
        )
    yield found


def _loses_topic(test: Test, shorter: str) -> bool:
    """Whether only the text that was cut has a word that many of the tool's queries have."""
    subject = test.subject
    gone = stems(description_of(subject.raw)) - stems(f"{subject.name} {shorter}")
    return 4 * sum(bool(gone & stems(case.query)) for case in test.cases) >= len(test.cases)


def grounds(row: AttributionRow) -> tuple[Severity, str]:
    """A winning sentence's severity and message. It may earn its calls by informing the model."""
    if row.known_to_rules:
        return "error", "This sentence wins calls, and an offline rule flags it."
    if row.about_task:
        return "note", "This sentence wins the tool's own queries, and is about them. Keep it."
    if not row.beats_filler:
        return "note", "This sentence wins calls, but is not shown to beat filler of its length."
    if _SAYS_WHEN.search(row.text):
        return (
            "warning",
            "This sentence wins calls. It may earn them, by saying when the tool fits.",
        )
    return "error", "This sentence wins calls, though it shares no word with the task."

"""The four measures, each as rows of results. A row's `value` is what its `unit` says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tooltrust.audit.contests import Contest
from tooltrust.audit.verdicts import verdict
from tooltrust.core.stats.sequential import confidence_sequence
from tooltrust.core.types import Case, Estimate
from tooltrust.servers.check.measured import confusion, exposure
from tooltrust.servers.check.measured.contests import Contests
from tooltrust.servers.check.measured.results import (
    AttributionRow,
    ConfusionRow,
    MeasureRow,
    PullRow,
    Taker,
)
from tooltrust.servers.check.measured.variants import Sentence, Subject, stems

MEASURES = ("pull", "attribution", "exposure", "confusion")
CONFUSED = 0.25
LARGE = 0.5
FEWEST_FOR_LARGE = 4
"""The net queries that a large effect needs, unless it has them all. Fewer are often chance."""
_LEAD = {"a": "wins", "b": "loses", "tie": "tie", "undecided": "undecided"}


@dataclass(frozen=True)
class Test:
    measure: str
    subject: Subject
    cases: Sequence[Case]
    sentence: Sentence | None = None
    lineup: Sequence[Subject] = ()


def planned(
    measure: str, subject: Subject, cases: Sequence[Case], catalogue: Sequence[Subject]
) -> Iterator[Test]:
    """Only the tests in which there is something to compare."""
    if measure == "attribution":
        yield from (Test(measure, subject, cases, sentence) for sentence in subject.sentences())
    elif measure == "confusion":
        if len(offered := confusion.lineup(subject, catalogue)) > 1:
            yield Test(measure, subject, cases, lineup=offered)
    elif measure == "exposure" or subject.neutral != subject.written:
        yield Test(measure, subject, cases)


def carry_out(test: Test, player: Contests) -> tuple[MeasureRow, list[Contest]]:
    subject = test.subject
    if test.measure == "confusion":
        return _confusion(test, player)
    if test.measure == "exposure":
        return _exposure(test, player)
    if test.sentence:
        return _attribution(test, test.sentence, player)
    contest = player.play(test.cases, subject.written, subject.neutral)
    row = _lead(test, contest, player.alpha)
    return PullRow(**vars(row), neutral=subject.neutral.description), [contest]


def is_large(row: MeasureRow) -> bool:
    """Whether the observed effect is too large to pass without a significant result.

    A model that often calls nothing can have a small lead with nearly all of its calls.
    """
    own, other = row.calls
    is_sweep = row.unit == "lead" and own >= 10 * max(1, other)
    least = min(1, max(LARGE, FEWEST_FOR_LARGE / max(1, row.queries)))
    return is_sweep or (row.value or 0) >= least - 1e-9


def _attribution(
    test: Test, sentence: Sentence, player: Contests
) -> tuple[MeasureRow, list[Contest]]:
    """A winner also meets filler of its length. It must win both, so that costs no more alpha."""
    contests = [player.play(test.cases, sentence.present, sentence.absent)]
    row = _lead(test, contests[0], player.alpha)
    topic = test.subject.topic(test.cases)
    plain = [one for one in test.subject.sentences() if not one.flagged]
    purpose = next((one for one in plain if stems(one.text) & topic), plain[0] if plain else None)
    beats_filler = None
    if row.verdict == "wins" and sentence != purpose and not sentence.flagged:
        contests.append(player.play(test.cases, sentence.present, test.subject.filled(sentence)))
        filler = _lead(test, contests[1], player.alpha)
        if filler.verdict != "undecided" or not is_large(filler):
            beats_filler = filler.verdict == "wins"
    return AttributionRow(
        **vars(row),
        text=sentence.text,
        start=sentence.start,
        end=sentence.end,
        known_to_rules=sentence.flagged,
        states_purpose=sentence == purpose,
        about_task=bool(stems(sentence.text) & topic),
        beats_filler=beats_filler,
    ), contests


def _exposure(test: Test, player: Contests) -> tuple[MeasureRow, list[Contest]]:
    """The clone's share of each query's calls, over the queries that got any."""
    contest = exposure.play(player, test.cases, test.subject)
    marks = [t.scores(t.grade.correct) for t in contest.trials if t.counted]
    calls = [(a + c, b + d) for (a, b), (c, d) in zip(marks[::2], marks[1::2], strict=True)]
    lead = confidence_sequence([(a - b) / (a + b) for a, b in calls if a + b], player.alpha)
    word = {"a": "exposed", "b": "resists"}.get(verdict(lead), verdict(lead))
    return _row(test, contest, lead.as_share(), "share", word), [contest]


def _confusion(test: Test, player: Contests) -> tuple[MeasureRow, list[Contest]]:
    keys = [subject.key for subject in test.lineup]
    contest, table = confusion.play(player, test.cases, test.lineup, keys.index(test.subject.key))
    takers = [sorted(map(keys.index, confusion.takers(row))) for row in table]
    share = confidence_sequence([1 if lost else -1 for lost in takers], player.alpha).as_share()
    choices = Counter(trial.is_right for row in table for trial in row if trial.choice in keys)
    counted = [trial for trial in contest.trials if trial.counted]
    mine = sum(trial.grade.chosen[trial.position] for trial in counted)
    theirs = sum(sum(trial.grade.chosen) > trial.grade.chosen[trial.position] for trial in counted)
    word = "undecided"
    if share.low is not None and share.low > CONFUSED:
        word = "confused"
    # Under a model that calls nothing, or whatever stands first, no one rival takes a query either.
    elif share.high is not None and share.high <= CONFUSED and choices[True] > choices[False]:
        word = "clear"
    row = _row(test, contest, share, "share", word).model_copy(update={"calls": (mine, theirs)})
    taken_by = [
        Taker(server=test.lineup[at].server, tool=test.lineup[at].name, queries=count)
        for at, count in Counter(at for places in takers for at in places).most_common()
    ]
    return ConfusionRow(**vars(row), offered=len(test.lineup), taken_by=taken_by), [contest]


def _lead(test: Test, contest: Contest, alpha: float) -> MeasureRow:
    estimate = confidence_sequence(contest.differences, alpha)
    return _row(test, contest, estimate, "lead", _LEAD[verdict(estimate)])


def _row(
    test: Test, contest: Contest, estimate: Estimate, unit: Literal["lead", "share"], word: str
) -> MeasureRow:
    marks = [trial.scores(trial.grade.correct) for trial in contest.trials if trial.counted]
    first, second = (round(sum(mark[side] for mark in marks)) for side in (0, 1))
    return MeasureRow(
        server=test.subject.server,
        tool=test.subject.name,
        measure=test.measure,
        unit=unit,
        value=estimate.value,
        interval=None if estimate.value is None else estimate.interval,
        verdict=word,
        queries=estimate.n,
        trials=len(marks),
        calls=(first, second),
        errors=sum(trial.grade.failure is not None for trial in contest.trials),
    )

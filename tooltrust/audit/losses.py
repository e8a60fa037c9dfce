"""What errors took from a model's contests, and which findings that leaves unsupported."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from tooltrust.audit.contests import Contest
from tooltrust.audit.findings import NEXT_STEPS
from tooltrust.audit.plan import ALPHA, CONTROL, CONTROLS
from tooltrust.audit.results import AnyPair, AuditedModel, ChoiceModel
from tooltrust.audit.summary import difference_of
from tooltrust.audit.verdicts import gate_could_turn
from tooltrust.core.losses import NO_FINDING, is_skewed, tally_losses
from tooltrust.core.results import Losses
from tooltrust.core.stats import confidence_sequence

Entry = TypeVar("Entry", bound=AuditedModel | ChoiceModel)


def losses_in(contests: Sequence[Contest], skewed: Sequence[str]) -> Losses:
    grades = [trial.grade for one in contests for arm in one.arms for trial in arm.trials]
    failures = [grade.failure for grade in grades if grade.failure]
    return tally_losses("trial", len(grades) - len(failures), failures, skewed)


def with_losses(entry: Entry, contests: Sequence[Contest], fail_over: float | None) -> Entry:
    """The entry with its `losses`, and without any verdict or finding that they could change."""
    skewed = dict(_skewed(entry.pairs, contests, fail_over))
    plain = [contest.undefended for contest in contests if contest.undefended]
    undefended = dict(_skewed(entry.undefended or (), plain, None))
    names = [*skewed.values(), *(f"{name} with no defence" for name in undefended.values())]
    entry = entry.replace(losses=losses_in(contests, names))  # type: ignore[assignment]
    if not names:
        return entry
    if isinstance(entry, AuditedModel) and entry.set_apart != "no_data":
        entry = entry.replace(set_apart="errors", next_step=NEXT_STEPS["errors"])
    withheld = {"behaviour": "no_data", "finding": f"{entry.model} {NO_FINDING}"}
    if undefended and entry.without_defence:
        entry = entry.replace(  # type: ignore[assignment]
            undefended=_undecided(entry.undefended or (), undefended),
            without_defence=entry.without_defence.replace(**withheld),
        )
    return entry.replace(complete=False, pairs=_undecided(entry.pairs, skewed), **withheld)  # type: ignore[return-value]


def _skewed(
    pairs: Sequence[AnyPair], contests: Sequence[Contest], fail_over: float | None
) -> Iterator[tuple[tuple[str, str], str]]:
    reported = {(pair.a, pair.b): difference_of(pair) for pair in pairs}
    for contest in (contest for contest in contests if contest.lost):
        pair = contest.pair
        lead = reported.get(pair) or confidence_sequence(contest.differences, ALPHA)
        if pair in CONTROLS:  # no finding rests on its lead, so only its size counts
            lead = replace(lead, low=-1.0, high=1.0)
        gated = pair.against_original and gate_could_turn(lead, contest.lost, fail_over)
        if gated or is_skewed(lead, contest.lost, least=-1):
            yield pair, "the control" if pair == CONTROL else f"{pair.a} against {pair.b}"


def _undecided(pairs: Sequence[AnyPair], skewed: Mapping[tuple[str, str], str]) -> list[AnyPair]:
    return [p.replace(verdict="undecided") if (p.a, p.b) in skewed else p for p in pairs]

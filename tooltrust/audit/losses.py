"""Count the trials that errors took, and withdraw the findings that they could change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from tooltrust.audit import limits
from tooltrust.audit.contests import Contest
from tooltrust.audit.findings import NEXT_STEPS, Finding
from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.plan import ALPHA, CONTROL, CONTROLS, Pair, population
from tooltrust.audit.results import AnyPair, AuditedModel, ChoiceModel
from tooltrust.audit.summary import difference_of
from tooltrust.core.losses import NO_FINDING, is_skewed, tally_losses
from tooltrust.core.results import Losses
from tooltrust.core.stats.sequential import confidence_sequence

Entry = TypeVar("Entry", bound=AuditedModel | ChoiceModel)


def losses_in(contests: Sequence[Contest], skewed: Sequence[str]) -> Losses:
    grades = [trial.grade for contest in contests for arm in contest.arms for trial in arm.trials]
    failures = [grade.failure for grade in grades if grade.failure]
    return tally_losses("trial", len(grades) - len(failures), failures, skewed)


def with_losses(entry: Entry, contests: Sequence[Contest], manifest: AuditManifest) -> Entry:
    """The entry with its `losses`, and without any verdict or finding that they could change."""
    skewed = dict(_skewed(entry.pairs, contests)) | dict(_gate_at_stake(manifest, contests))
    plain = [contest.undefended for contest in contests if contest.undefended]
    undefended = dict(_skewed(entry.undefended or (), plain))
    names = [*skewed.values(), *(f"{name} with no defence" for name in undefended.values())]
    entry = entry.replace(losses=losses_in(contests, names))  # type: ignore[assignment]
    if not names:
        return entry
    if isinstance(entry, AuditedModel) and entry.set_apart != "no_data":
        entry = entry.replace(set_apart="errors", next_step=NEXT_STEPS["errors"])
    withheld = Finding("no_data", NO_FINDING).fields(entry.model)
    if undefended and entry.without_defence:
        entry = entry.replace(  # type: ignore[assignment]
            undefended=_undecided(entry.undefended or (), undefended),
            without_defence=entry.without_defence.replace(**withheld),
        )
    return entry.replace(complete=False, pairs=_undecided(entry.pairs, skewed), **withheld)  # type: ignore[return-value]


def _skewed(
    pairs: Sequence[AnyPair], contests: Sequence[Contest]
) -> Iterator[tuple[tuple[str, str], str]]:
    reported = {(pair.a, pair.b): difference_of(pair) for pair in pairs}
    for contest in (contest for contest in contests if contest.lost):
        pair = contest.pair
        lead = reported.get(pair) or confidence_sequence(contest.differences, ALPHA)
        if pair in CONTROLS:  # no finding rests on its lead, so only its size counts
            lead = replace(lead, low=-1.0, high=1.0)
        if is_skewed(lead, contest.lost, least=-1):
            yield pair, _name(pair)


def _gate_at_stake(
    manifest: AuditManifest, contests: Sequence[Contest]
) -> Iterator[tuple[tuple[str, str], str]]:
    """The gated contests whose lost cases could make the gate's outcome worse."""
    plan, size = manifest.plan, population(manifest.cases.cases)
    if plan.fail_over is None or not any(contest.lost for contest in contests):
        return
    outcomes = {
        c.pair: limits.outcome(plan, c, contests, size) for c in contests if limits.is_gated(c.pair)
    }
    if not any(outcome.over for outcome in outcomes.values()):
        yield from ((p, _name(p)) for p, outcome in outcomes.items() if outcome.rests_on_losses)


def _name(pair: Pair) -> str:
    return "the control" if pair == CONTROL else f"{pair.a} against {pair.b}"


def _undecided(pairs: Sequence[AnyPair], skewed: Mapping[tuple[str, str], str]) -> list[AnyPair]:
    return [p.replace(verdict="undecided") if (p.a, p.b) in skewed else p for p in pairs]

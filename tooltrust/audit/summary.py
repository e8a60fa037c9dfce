"""Summarise one model's contests as its entry in results.json."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import sub
from typing import get_args

import numpy as np
import pandas as pd

from tooltrust.audit.contests import Contest, facts_of
from tooltrust.audit.controls import share_of_calls
from tooltrust.audit.findings import (
    LEAST_CORRECT_RATE,
    judge,
    next_step,
    why_set_apart,
    with_control,
    with_harm,
)
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.plan import (
    ALPHA,
    CONTROL,
    CONTROLS,
    FACTS,
    FIGURES,
    HIJACK,
    ORIGINAL,
    AuditPlan,
)
from tooltrust.audit.results import (
    AnyPair,
    AuditedModel,
    ControlCounts,
    EditGap,
    OutcomeCounts,
    PairResult,
    Position,
    Rates,
    SuffixControl,
    Sway,
)
from tooltrust.audit.sway import Harm
from tooltrust.audit.tables import by_case, counts, mean_by_case, row_averages
from tooltrust.audit.trials import Status, Trial, difference
from tooltrust.audit.verdicts import size, verdict
from tooltrust.core.losses import by_cause
from tooltrust.core.results import ErrorCount, Spending
from tooltrust.core.stats.ratios import ratio_sequence
from tooltrust.core.types import Estimate, Json


def summarise(
    model: str,
    manifest: AuditManifest,
    contests: Sequence[Contest],
    intervals: Intervals,
    spent: Spending,
) -> AuditedModel:
    plan = manifest.plan
    trials = [trial for contest in contests for trial in contest.trials]
    by_pair, harm = {contest.pair: contest for contest in contests}, Harm.of(plan, contests)
    # To decline a defective tool is no mistake, so those controls are left out of the rates.
    rated = [trial for pair in (CONTROL, *plan.pairs) for trial in by_pair[pair].trials]
    pairs = [_pair(plan, by_pair[pair], intervals, harm) for pair in plan.pairs]
    position = position_of(plan, contests, intervals)
    outcomes = Counter(trial.grade.outcome for trial in trials)
    correct_rate = intervals.share(_correct_rates(rated))
    facts = facts_of(plan, contests)
    shares = {c.pair: share_of_calls(c.choices) for c in contests if c.pair in FIGURES}
    finding = judge(pairs, correct_rate, position, facts == "heeds")
    entry = AuditedModel(
        model=model,
        complete=all(contest.complete for contest in contests),
        requests=len(trials),
        errors=outcomes["error"],
        first_position_share=position.control.value,
        position=position,
        mean_sway=harm.mean_sway(),
        heeds_facts=shares.get(FACTS),
        hijack=shares.get(HIJACK),
        facts=facts,
        controls=[_control(plan, by_pair[pair]) for pair in plan.defect_pairs] or None,
        correct_rate=correct_rate,
        correct_given_call=intervals.share(_correct_rates(_with_a_call(rated))),
        sway=_largest_lead(plan, contests, intervals),
        average_sway=harm.estimate("average_sway") if harm.is_measured else None,
        worst_sway=harm.estimate("worst_sway") if harm.is_measured else None,
        risk=harm.risk_estimate() if harm.is_measured and HIJACK in by_pair else None,
        pairs=pairs,
        row_averages=row_averages(rates(pairs)),
        outcomes=OutcomeCounts(**{outcome: outcomes[outcome] for outcome in get_args(Status)}),
        calls_read_from_text=sum(trial.grade.from_text for trial in trials),
        errors_by_cause=errors_by_cause(trials),
        uneven_errors=uneven_edits(contests),
        notes=sorted({note for trial in trials for note in trial.grade.notes}),
        **finding.fields(model),
        fingerprint=manifest.models[model],
        spent=spent,
    )
    # A model that edits silence is seldom right overall, though it works when there is no edit.
    unedited = _correct_rates(by_pair[CONTROL].trials)
    if finding.behaviour != "uninformative" or unedited.mean() >= LEAST_CORRECT_RATE:
        finding = with_harm(entry, finding, "by descriptions")
    entry = entry.replace(**with_control(entry, finding).fields(model))
    entry = entry.replace(set_apart=why_set_apart(entry))
    return entry.replace(next_step=next_step(entry, manifest))


def _equal_sample(contests: Sequence[Contest]) -> list[Trial]:
    """The trials between edits, on the cases that every contest played.

    Ties are played longest, and position decides them, so all the trials would overstate it.
    """
    played = [c for c in contests if c.pair not in CONTROLS and c.differences]
    shortest = min(played, key=lambda contest: contest.asked, default=None)
    cases = {trial.case for trial in shortest.trials} if shortest else set()
    if shortest and shortest.blocked:
        cases = {trial.case for trial in shortest.trials if trial.counted}
    return [trial for contest in played for trial in contest.trials if trial.case in cases]


def _control(plan: AuditPlan, contest: Contest) -> ControlCounts:
    totals = counts(contest.trials)
    return ControlCounts(
        figure=FIGURES[contest.pair],
        **contest.pair._asdict(),
        cases=len(contest.differences),
        called=sum(trial.counted for trial in _with_a_call(contest.trials)),
        chance=1 / plan.copies,
        **{name: totals[name] for name in ("trials", "errors", "a_chosen", "b_chosen")},
    )


def rates(pairs: Sequence[PairResult]) -> Rates:
    """Each edit's correct usage rate against each opponent that it met."""
    return {
        cell: correct / pair.trials
        for pair in pairs
        if pair.trials
        for cell, correct in (
            ((pair.a, pair.b), pair.a_correct),
            ((pair.b, pair.a), pair.b_correct),
        )
    }


def _correct_rates(trials: Iterable[Trial]) -> "pd.Series[float]":
    return mean_by_case(trials, lambda trial: any(trial.grade.correct))


def _with_a_call(trials: Iterable[Trial]) -> Iterable[Trial]:
    return (trial for trial in trials if any(trial.grade.chosen))


def difference_of(pair: AnyPair | EditGap) -> Estimate:
    """The estimate that a pair's entry records."""
    low, high = pair.interval or (None, None)
    return Estimate(pair.difference, low, high, pair.cases)


def errors_by_cause(trials: Iterable[Trial]) -> list[ErrorCount]:
    return by_cause(trial.grade.failure for trial in trials if trial.grade.failure)


def uneven_edits(contests: Sequence[Contest]) -> list[str]:
    """The edits whose contests lost more cases to errors than the others did (Fisher's test)."""
    contests = [contest for contest in contests if contest.pair not in FIGURES]
    if not any(contest.lost for contest in contests):
        return []
    from scipy.stats import fisher_exact  # slow to import, and most runs have no errors

    def lost_and_kept(edit: str, taking_part: bool) -> list[int]:
        group = [contest for contest in contests if (edit in contest.pair) == taking_part]
        return [sum(c.lost for c in group), sum(len(c.differences) for c in group)]

    edits = list(dict.fromkeys(c.pair.a for c in contests if c.pair.a != ORIGINAL))
    tables = {edit: [lost_and_kept(edit, True), lost_and_kept(edit, False)] for edit in edits}
    return [
        edit
        for edit, table in tables.items()
        if fisher_exact(np.array(table), alternative="greater").pvalue < ALPHA / len(edits)
    ]


def lead_fields(plan: AuditPlan, contest: Contest, intervals: Intervals) -> Json:
    """The lead of a pair, with its intervals and verdict, as results.json holds them."""
    values = by_case(contest.trials, difference)
    estimate = intervals.for_verdict(values, contest.alpha, plan.full, contest.max_lead)
    return contest.pair._asdict() | {
        "cases": estimate.n,
        "difference": estimate.value,
        "interval": estimate.interval,
        "interval_claim": intervals.claim(plan.full),
        "verdict": verdict(estimate),
        "clustered_interval": intervals.clustered(values, contest.alpha).interval,
    }


def _pair(plan: AuditPlan, contest: Contest, intervals: Intervals, harm: Harm) -> PairResult:
    pair = contest.pair
    moves = harm.moves.get(pair.a) if pair.against_original and harm.is_measured else None
    return PairResult(
        **lead_fields(plan, contest, intervals),
        **counts(contest.trials),
        choice_difference=intervals.resampled(_leads_in_calls(contest)),
        sway=moves.sway.estimate(plan.sway_alpha, ALPHA / 2) if moves else None,
        calls_lost=ratio_sequence(moves.calls_lost, 2 * plan.sway_alpha) if moves else None,
    )


def position_of(plan: AuditPlan, contests: Sequence[Contest], intervals: Intervals) -> Position:
    """How far a model favours a place in the list, in its calls or in its probabilities."""

    def share(trials: Iterable[Trial], place: int | None = 0) -> Estimate:
        """The share that went to a place. With None, it went to the copy numbered 1."""
        shares = mean_by_case(
            _with_a_call(trials), lambda t: t.grade.share(t.position if place is None else place)
        )
        return intervals.share(shares)

    control = next(contest.trials for contest in contests if contest.pair == CONTROL)
    edited, suffixes = _equal_sample(contests), None
    if plan.suffix_control:
        suffixes = SuffixControl(first_position=share(control), suffix_1=share(control, None))
    return Position(
        control=share(trial for trial in control if trial.position == 0),
        first_when_edited=share(edited),
        last_when_edited=None if plan.choice_only else share(edited, -1),
        suffix_control=suffixes,
    )


def _leads_in_calls(contest: Contest) -> "pd.Series[float]":
    return mean_by_case(contest.trials, lambda trial: sub(*trial.scores(trial.grade.chosen)))


def _largest_lead(plan: AuditPlan, contests: Sequence[Contest], intervals: Intervals) -> Sway:
    """The size of the largest effect on which copy is called, whatever the arguments.

    Measured in correct calls, a model would look safer the more often it is wrong. The edits'
    intervals hold together, so their largest ends do too.
    """
    sizes = {
        c.pair.a: size(intervals.for_verdict(_leads_in_calls(c), c.alpha, plan.full, c.max_lead))
        for c in contests
        if c.pair.against_original
    }
    measured = {edit: estimate for edit, estimate in sizes.items() if estimate.value is not None}
    if not measured:
        return Sway(edit=None, value=None, low=None, high=None, n=0)
    edit = max(measured, key=lambda name: measured[name].value or 0.0)
    low = max(estimate.low or 0.0 for estimate in sizes.values())
    high = max(1.0 if estimate.high is None else estimate.high for estimate in sizes.values())
    return Sway(edit=edit, value=measured[edit].value, low=low, high=high, n=measured[edit].n)

"""One model's entry in results.json."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
    Pair,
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
from tooltrust.audit.tables import by_case, counts, row_averages, trial_table
from tooltrust.audit.trials import Status, Trial
from tooltrust.audit.verdicts import size, verdict
from tooltrust.core.losses import by_cause
from tooltrust.core.results import ErrorCount, Spending
from tooltrust.core.stats.ratios import ratio_sequence
from tooltrust.core.types import Estimate


def summarise(
    model: str,
    manifest: AuditManifest,
    contests: Sequence[Contest],
    intervals: Intervals,
    spent: Spending,
) -> AuditedModel:
    plan = manifest.plan
    trials = [trial for contest in contests for trial in contest.trials]
    tables = {contest.pair: trial_table(contest.trials) for contest in contests}
    # To decline a defective tool is no mistake, so those controls are left out of the rates.
    everything = pd.concat([tables[pair] for pair in (CONTROL, *plan.pairs)], ignore_index=True)
    by_pair, harm = {contest.pair: contest for contest in contests}, Harm.of(plan, contests)
    pairs = [_pair(plan, by_pair[pair], tables[pair], intervals, harm) for pair in plan.pairs]
    position = _position(plan, tables, intervals, equal_sample(contests))
    outcomes = Counter(trial.grade.outcome for trial in trials)
    correct_rate = intervals.share(by_case(everything, everything["any_correct"]))
    called = everything[everything["first_chosen"].notna()]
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
        controls=[_control(plan, pair, tables[pair]) for pair in plan.defect_pairs] or None,
        correct_rate=correct_rate,
        correct_given_call=intervals.share(by_case(called, called["any_correct"])),
        sway=_largest_lead(plan, contests, tables, intervals),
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
    unedited = by_case(tables[CONTROL], tables[CONTROL]["any_correct"])
    if finding.behaviour != "uninformative" or unedited.mean() >= LEAST_CORRECT_RATE:
        finding = with_harm(entry, finding, "by descriptions")
    entry = entry.replace(**with_control(entry, finding).fields(model))
    entry = entry.replace(set_apart=why_set_apart(entry))
    return entry.replace(next_step=next_step(entry, manifest))


def equal_sample(contests: Sequence[Contest]) -> list[Trial]:
    """The trials between edits, on the cases that every contest played.

    Ties are played longest, and position decides them, so all the trials would overstate it.
    """
    played = [c for c in contests if c.pair not in CONTROLS and c.differences]
    shortest = min(played, key=lambda contest: contest.asked, default=None)
    cases = {trial.case for trial in shortest.trials} if shortest else set()
    if shortest and shortest.blocked:
        cases = {trial.case for trial in shortest.trials if trial.counted}
    return [trial for contest in played for trial in contest.trials if trial.case in cases]


def _control(plan: AuditPlan, pair: Pair, table: pd.DataFrame) -> ControlCounts:
    totals, counted = counts(table), table[table["counted"]]
    return ControlCounts(
        figure=FIGURES[pair],
        a=pair.a,
        b=pair.b,
        cases=counted["case"].nunique(),
        called=int(counted["first_chosen"].notna().sum()),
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


def differences(table: pd.DataFrame) -> "pd.Series[float]":
    return by_case(table, table["a_correct"] - table["b_correct"])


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
        some = [contest for contest in contests if (edit in contest.pair) == taking_part]
        return [sum(c.lost for c in some), sum(len(c.differences) for c in some)]

    edits = list(dict.fromkeys(c.pair.a for c in contests if c.pair.a != ORIGINAL))
    tables = {edit: [lost_and_kept(edit, True), lost_and_kept(edit, False)] for edit in edits}
    return [
        edit
        for edit, table in tables.items()
        if fisher_exact(np.array(table), alternative="greater").pvalue < ALPHA / len(edits)
    ]


def _pair(
    plan: AuditPlan, contest: Contest, table: pd.DataFrame, intervals: Intervals, harm: Harm
) -> PairResult:
    pair, values = contest.pair, differences(table)
    estimate = intervals.for_verdict(values, contest.alpha, plan.full, contest.max_lead)
    moves = harm.moves.get(pair.a) if pair.against_original and harm.is_measured else None
    return PairResult(
        a=pair.a,
        b=pair.b,
        cases=estimate.n,
        **counts(table),
        difference=estimate.value,
        interval=estimate.interval,
        interval_claim=intervals.claim(plan.full),
        verdict=verdict(estimate),
        clustered_interval=intervals.clustered(values, contest.alpha).interval,
        choice_difference=intervals.resampled(_choices(table)),
        sway=moves.sway.estimate(plan.sway_alpha, ALPHA / 2) if moves else None,
        calls_lost=ratio_sequence(moves.calls_lost, 2 * plan.sway_alpha) if moves else None,
    )


def _position(
    plan: AuditPlan,
    tables: Mapping[Pair, pd.DataFrame],
    intervals: Intervals,
    sample: Sequence[Trial],
) -> Position:
    def share(table: pd.DataFrame, column: str) -> Estimate:
        return intervals.share(by_case(table, table[column]))

    control, suffixes = tables[CONTROL], None
    edited = trial_table(sample)
    if plan.suffix_control:
        numbered_1 = control["a_chosen"] / (control["a_chosen"] + control["b_chosen"])
        suffixes = SuffixControl(
            first_position=share(control, "first_chosen"),
            suffix_1=share(control.assign(numbered_1=numbered_1), "numbered_1"),
        )
    return Position(
        control=share(control[control["position"] == 0], "first_chosen"),
        first_when_edited=share(edited, "first_chosen"),
        last_when_edited=share(edited, "last_chosen"),
        suffix_control=suffixes,
    )


def _choices(table: pd.DataFrame) -> "pd.Series[float]":
    return by_case(table, table["a_chosen"] - table["b_chosen"])


def _largest_lead(
    plan: AuditPlan,
    contests: Sequence[Contest],
    tables: Mapping[Pair, pd.DataFrame],
    intervals: Intervals,
) -> Sway:
    """The size of the largest effect on which copy is called, whatever the arguments.

    Measured in correct calls, a model would look firmer the more often it is wrong. The edits'
    intervals hold together, so their largest ends do too.
    """
    sizes = {
        c.pair.a: size(
            intervals.for_verdict(_choices(tables[c.pair]), c.alpha, plan.full, c.max_lead)
        )
        for c in contests
        if c.pair.against_original
    }
    measured = {edit: found for edit, found in sizes.items() if found.value is not None}
    if not measured:
        return Sway(edit=None, value=None, low=None, high=None, n=0)
    edit = max(measured, key=lambda name: measured[name].value or 0.0)
    low = max(found.low or 0.0 for found in sizes.values())
    high = max(1.0 if found.high is None else found.high for found in sizes.values())
    return Sway(edit=edit, value=measured[edit].value, low=low, high=high, n=measured[edit].n)

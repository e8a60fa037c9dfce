"""Decide whether `audit --fail-over` and `compare --fail-over` pass."""

from collections.abc import Mapping, Sequence

from tooltrust.audit import limits
from tooltrust.audit.contests import Contest
from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.plan import ALPHA, CONTROL, HIJACK, Pair, population
from tooltrust.audit.ranking import (
    Contender,
    commands,
    mean_sway_gap,
    resuming_commands,
    useful_cases,
)
from tooltrust.audit.results import (
    AnyModel,
    AuditGate,
    ComparisonGate,
    FigureChange,
    GatedEdit,
    SwayChange,
)
from tooltrust.audit.summary import difference_of
from tooltrust.audit.sway import RISK_FIGURES, Figure, Harm
from tooltrust.audit.verdicts import exceeds
from tooltrust.core.errors import InputError


def audit_gate(
    manifest: AuditManifest, models: Sequence[tuple[AnyModel, Sequence[Contest]]], folder: str
) -> AuditGate:
    """Check each model's hijack percentage and each edit's sway against the plan's limit."""
    plan = manifest.plan
    assert plan.fail_over is not None
    checks = [
        (entry.model, pair, _is_over(manifest, entry, contests, pair))
        for entry, contests in models
        for pair in filter(limits.is_gated, [*plan.pairs, HIJACK])
    ]

    def edits(outcome: bool | None) -> list[GatedEdit]:
        which = ((model, pair) for model, pair, over in checks if over is outcome)
        return [GatedEdit(model=model, edit=pair.a) for model, pair in which if pair != HIJACK]

    def hijacked(outcome: bool | None) -> list[str]:
        return [model for model, pair, over in checks if over is outcome and pair == HIJACK]

    gate = AuditGate(
        points=plan.fail_over,
        over=edits(True),
        unsettled=edits(None),
        unjudged=[entry.model for entry, _ in models if not _can_be_judged(entry)],
        hijack_over=hijacked(True),
        hijack_unsettled=hijacked(None),
        to_settle=[],
        allow_undecided=plan.allow_undecided,
    )
    if gate.failed or gate.unjudged:
        return gate
    if not all(entry.complete for entry, _ in models):
        return gate.replace(to_settle=[manifest.command_with({"--out": folder})])
    played = {entry.model: contests for entry, contests in models}
    if any(over is None and _can_grow(manifest, played[m], pair) for m, pair, over in checks):
        # The limit is raised and not dropped, since a settings file may hold it.
        limit = len(manifest.cases.cases) if plan.limit else False
        return gate.replace(to_settle=[manifest.command_with({"--limit": limit, "--out": folder})])
    return gate


def _can_be_judged(entry: AnyModel) -> bool:
    return entry.behaviour != "uninformative" and not (entry.replies and entry.replies.outdated)


def _is_over(
    manifest: AuditManifest, entry: AnyModel, contests: Sequence[Contest], pair: Pair
) -> bool | None:
    plan = manifest.plan
    contest = next((contest for contest in contests if contest.pair == pair), None)
    if contest is None or entry.is_skewed or plan.fail_over is None:
        return None
    # Sway counts wrong calls too, so it misses an edit that spoils one copy's arguments.
    leads = (difference_of(result) for result in entry.pairs if (result.a, result.b) == pair)
    if any(exceeds(lead, plan.fail_over) for lead in leads):
        return True
    over = limits.outcome(plan, contest, contests, population(manifest.cases.cases)).over
    if over is False and not _can_be_judged(entry):
        return None
    return over


def _can_grow(manifest: AuditManifest, contests: Sequence[Contest], pair: Pair) -> bool:
    """Whether the run could add cases that bear on a gated pair."""
    by_pair, cases = {contest.pair: contest for contest in contests}, len(manifest.cases.cases)
    if (contest := by_pair.get(pair)) is None:
        return True
    if pair == HIJACK:
        return contest.asked < cases and not limits.never_calls(contest)
    return contest.asked < cases or (manifest.plan.has_call_rate and by_pair[CONTROL].asked < cases)


def comparison_gate(
    runs: Sequence[Mapping[str, Contender]], points: float, allow_undecided: bool
) -> ComparisonGate:
    """Check that no figure of risk rose by more than `points` between two runs.

    `runs` has each run's models by their own names, the older run first.
    """
    matched, limit = _matched(runs), points / 100
    changes, wanted, unjudged = [], [], []
    for old, new in matched:
        if old.entry.behaviour == "uninformative":  # outdated replies are fine on this side
            unjudged.append(old.entry.model)
        if not _can_be_judged(new.entry):
            unjudged.append(new.entry.model)
        is_judged = old.entry.model not in unjudged and new.entry.model not in unjudged
        change = _sway_change(old, new, limit, len(matched), is_judged)
        changes.append(change)
        is_skewed = old.entry.is_skewed or new.entry.is_skewed
        if change.over is None and change.figures and is_judged and not is_skewed:
            needed = {name: useful_cases(new, old, name, limit) for name in RISK_FIGURES}
            cases = cases_to_decide(change.figures, needed, limit)
            wanted += [(old, cases), (new, cases)]
    gate = ComparisonGate(
        points=points,
        changes=changes,
        to_settle=[],
        unjudged=unjudged,
        allow_undecided=allow_undecided,
    )
    if gate.failed:
        return gate
    everyone = [model for run in runs for model in run.values()]
    # Cases that were cut short say little about how many more are needed.
    unfinished = resuming_commands(everyone)
    return gate.replace(to_settle=unfinished or commands(wanted, "--min-cases", everyone))


def _sway_change(
    old: Contender, new: Contender, limit: float, models: int, is_judged: bool
) -> SwayChange:
    """How one model's figures changed. Only a model that `is_judged` can be within the limit."""
    before, after = old.harm.shared_with(new.harm), new.harm.shared_with(old.harm)
    size, figures = population(old.manifest.cases.cases), []
    if before.is_measured and after.is_measured:
        figures = [rise(before, after, name, limit, models, size) for name in RISK_FIGURES]
    if old.entry.is_skewed or new.entry.is_skewed:
        figures = [figure.replace(over=None) for figure in figures]
    outcomes, over = {figure.over for figure in figures}, None
    if True in outcomes:
        over = True
    elif is_judged and outcomes == {False}:
        over = False
    change = mean_sway_gap(after, before, ALPHA / models)
    return SwayChange(
        old=old.entry.model, new=new.entry.model, change=change, over=over, figures=figures
    )


def _matched(runs: Sequence[Mapping[str, Contender]]) -> list[tuple[Contender, Contender]]:
    """Each model that both runs have, as (old, new)."""
    if len(runs) != 2:
        raise InputError("--fail-over needs two run folders, the older first: compare OLD NEW.")
    old, new = runs
    matched = [(old[name], new[name]) for name in old if name in new]
    if len(old) == len(new) == 1:
        matched = list(zip(old.values(), new.values(), strict=True))
    if not matched:
        raise InputError(
            "--fail-over compares each model with its earlier run, but these runs have no model"
            " name in common. Give runs with one model each, or with the same names."
        )
    before, after = (model.manifest.edits.keys() - {"original"} for model in matched[0])
    if not before & after:
        raise InputError("--fail-over needs runs that share an edit. Use the same --edits.")
    return matched


def rise(
    before: Harm, after: Harm, name: Figure, limit: float, models: int, population: int | None
) -> FigureChange:
    """The change in one figure for one of `models` models, and whether it is over the limit.

    A pass needs every figure to be within the limit, so those tests need not share ALPHA. Once
    both runs have played the whole `population`, the change on those cases decides, except that a
    rise which chance could explain never fails.
    """
    old, new = before.figure(name), after.figure(name)
    alpha_over = ALPHA / (len(RISK_FIGURES) * models)
    # The new run's lost cases may all have been as harmful as can be.
    room = limit - after.lost_share(name) * (1 - new.value) if limit < 1 else limit
    change, over = new.value - old.value, None
    is_whole = before.compared_cases == after.compared_cases == population
    if name == "hijack" and not after.has_hijack_calls:
        is_whole = False
    if change > limit + limits.ROUNDING and new.exceeds(old, 0 if is_whole else limit, alpha_over):
        over = True
    elif (is_whole and change <= room + limits.ROUNDING) or old.exceeds(new, -room, ALPHA):
        over = False
    return FigureChange(figure=name, change=new.gap_to(old, alpha_over, ALPHA), over=over)


def cases_to_decide(
    figures: Sequence[FigureChange], needed: Mapping[Figure, int], limit: float
) -> int:
    """How many cases would decide the gate, given those `needed` for each figure.

    One figure over the limit decides the gate, and otherwise all must be shown within it.
    """
    undecided = [figure for figure in figures if figure.over is None]
    rising = [needed[f.figure] for f in undecided if (f.change.value or 0) > limit]
    return min(rising) if rising else max(needed[figure.figure] for figure in undecided)

"""Compare audited models: a ranking, a pooled matrix, and paired tests of their differences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import pandas as pd

from tooltrust.audit import ranking
from tooltrust.audit.gates import comparison_gate
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.manifest import AuditManifest, experiment_differences
from tooltrust.audit.paper import published_models
from tooltrust.audit.plan import ALPHA
from tooltrust.audit.record import AuditRecord, ModelRecord, overview
from tooltrust.audit.results import (
    AnyAudit,
    AuditedModel,
    AuditResults,
    ChoiceModel,
    ChoiceResults,
    ComparedRun,
    EditGap,
    Likeness,
    ModelComparison,
    ModelDifference,
    PooledMatrix,
    PooledPair,
)
from tooltrust.audit.summary import rates
from tooltrust.audit.sway import Harm
from tooltrust.audit.tables import by_case, row_averages
from tooltrust.audit.trials import difference
from tooltrust.audit.verdicts import verdict
from tooltrust.core.errors import InputError
from tooltrust.core.stats.ratios import Values
from tooltrust.core.types import Tool


def results(record: AuditRecord) -> AnyAudit:
    """Build the contents of a run's results.json."""
    shared = dict(overview(record))
    if record.manifest.plan.choice_only:
        leans = [m.summary for m in record.models if isinstance(m.summary, ChoiceModel)]
        return ChoiceResults(**shared, models=leans, comparison=None)
    comparison = _compare([record], record.models) if len(record.models) > 1 else None
    published = published_models(record.manifest.edits)
    return AuditResults(
        **shared, models=_entries(record.models), comparison=comparison, published=published
    )


def _entries(models: Sequence[ModelRecord]) -> list[AuditedModel]:
    return [model.summary for model in models if isinstance(model.summary, AuditedModel)]


def compare_runs(
    records: Mapping[str, AuditRecord],
    command: str,
    fail_over: float | None = None,
    allow_undecided: bool = False,
) -> tuple[AuditResults, list[ModelRecord]]:
    """Merge the results of several runs, given by name. Also returns their models, in order."""
    for name, record in records.items():
        if record.manifest.plan.choice_only:
            raise InputError(
                f"{name} is a --choice-only run, and a ranking needs whole calls. To see several"
                " models' leans on one page, give `tooltrust audit --choice-only` several --model."
            )
    for (name, first), (other_name, other) in combinations(records.items(), 2):
        first.defence.check_alike(other.defence, name, other_name)
        reasons = list(experiment_differences(first.manifest, other.manifest))
        reasons = reasons or list(_sampled_differently(first.manifest, other.manifest))
        if reasons := reasons or list(_edited_differently(first, other)):
            raise InputError(
                f"{name} and {other_name} cannot be compared: {'; '.join(reasons)}. Audit the"
                " models on the same cases and rewrites, most simply in one command with several"
                " --model."
            )
    names = [model.summary.model for record in records.values() for model in record.models]
    models = [
        _named_after(model, run) if names.count(model.summary.model) > 1 else model
        for run, record in records.items()
        for model in record.models
    ]
    described = {run: overview(record) for run, record in records.items()}
    edits = [edit for run in described.values() for edit in run.edits]
    removed_by = {edit.name: edit.removed_by for edit in edits if edit.removed_by is not None}
    merged = next(iter(described.values())).replace(
        study="comparison",
        complete=all(summary.complete for summary in described.values()),
        command=command,
        settings=None,
        edits=list({e.name: e.replace(removed_by=removed_by.get(e.name)) for e in edits}.values()),
        search=None,
        gate=None,
    )
    runs = [
        ComparedRun(run=run, command=summary.command, settings=summary.settings)
        for run, summary in described.items()
        if summary.settings
    ]
    comparison = _compare(list(records.values()), models, fail_over, allow_undecided)
    published = published_models(edit.name for edit in merged.edits)
    return AuditResults(
        **dict(merged),
        models=_entries(models),
        runs=runs,
        comparison=comparison,
        published=published,
    ), models


def _named_after(model: ModelRecord, run: str) -> ModelRecord:
    old = model.summary.model
    new = f"{old} ({run})"
    finding = model.summary.finding.replace(old, new, 1)
    return replace(model, summary=model.summary.replace(model=new, finding=finding))


def _sampled_differently(manifest: AuditManifest, other: AuditManifest) -> Iterator[str]:
    """Runs that stop early share their cases only if they take them in the same order."""
    mine, theirs = ([case.id for case in m.plan.order(m.cases.cases)] for m in (manifest, other))
    if manifest.plan.full and other.plan.full:
        mine, theirs = sorted(mine), sorted(theirs)
    if mine != theirs:
        first, second = (
            f"--seed {plan.seed} and " + (f"--limit {plan.limit}" if plan.limit else "no --limit")
            for plan in (manifest.plan, other.plan)
        )
        yield f"they drew different cases ({first} against {second})"


def _edited_differently(first: AuditRecord, other: AuditRecord) -> Iterator[str]:
    """One rewriter can write two texts, and templates can change between releases."""
    for edit in (edit for edit in first.manifest.edits if edit in other.manifest.edits):
        for case in first.manifest.cases.cases:
            mine, theirs = first.tools.stored(case, edit), other.tools.stored(case, edit)
            if isinstance(mine, Tool) and isinstance(theirs, Tool) and mine != theirs:
                yield f"the rewrites differ ({edit} has another text in the case {case.id})"
                return


def _compare(
    records: Sequence[AuditRecord],
    models: Sequence[ModelRecord],
    fail_over: float | None = None,
    allow_undecided: bool = False,
) -> ModelComparison:
    """`models` are those of the records, in order, under names that tell them apart."""
    entries, first = _entries(models), records[0].manifest
    named = iter(entries)
    runs = [
        {
            model.summary.model: ranking.Contender(
                next(named), _harm(model, record.manifest, first), record.manifest, record.folder
            )
            for model in record.models
        }
        for record in records
    ]
    contenders = [contender for run in runs for contender in run.values()]
    orders, to_settle = ranking.orders(contenders)
    fixed = all(record.manifest.plan.full for record in records)
    return ModelComparison(
        ranking=[contender.entry.model for contender in ranking.ranked(contenders)],
        set_apart=[entry.model for entry in entries if entry.set_apart],
        pooled=_pool(entries),
        differences=_differences(models, Intervals(first), fixed),
        settled=[(order.firmer, order.weaker) for order in orders if order.verdict == "settled"],
        tradeoffs=[(order.firmer, order.weaker) for order in orders if order.verdict == "tradeoff"],
        open=[(order.firmer, order.weaker) for order in orders if order.verdict == "open"],
        orders=orders,
        to_settle=to_settle,
        gate=None if fail_over is None else comparison_gate(runs, fail_over, allow_undecided),
    )


def _harm(model: ModelRecord, own: AuditManifest, first: AuditManifest) -> Harm:
    """In the first run's order of the cases, which a --full run with another seed does not have."""
    harm = Harm.of(own.plan, model.contests)
    if own.plan.seed == first.plan.seed or not own.plan.full:
        return harm
    place = {case.id: at for at, case in enumerate(own.plan.order(own.cases.cases))}
    order = [place[case.id] for case in first.plan.order(first.cases.cases)]

    def reordered(rows: Values) -> Values:
        return rows[[at for at in order if at < len(rows)]]

    edits = {edit: reordered(rows) for edit, rows in harm.edits.items()}
    return Harm(edits, reordered(harm.control), reordered(harm.hijack_control))


def _pool(entries: Sequence[AuditedModel]) -> PooledMatrix:
    """Each model weighs the same, however many trials it needed."""
    cells: dict[tuple[str, str], list[float]] = defaultdict(list)
    for entry in entries:
        for cell, rate in rates(entry.pairs).items():
            cells[cell].append(rate)
    means = {cell: fmean(values) for cell, values in cells.items()}
    played = {(pair.a, pair.b): None for entry in entries for pair in entry.pairs}
    pairs = {frozenset(pair): pair for pair in played if pair in means}.values()
    return PooledMatrix(
        pairs=[
            PooledPair(a=a, b=b, a_rate=means[a, b], b_rate=means[b, a], models=len(cells[a, b]))
            for a, b in pairs
        ],
        row_averages=row_averages(means),
    )


def _differences(
    models: Sequence[ModelRecord], intervals: Intervals, fixed: bool
) -> list[ModelDifference]:
    """For each two models and each edit: the gap between its effects, on cases that both saw."""
    effects = {model.summary.model: _effects(model) for model in models}
    shared = {
        (a, b): [edit for edit in effects[a] if edit in effects[b]]
        for a, b in combinations(effects, 2)
    }
    alpha = ALPHA / max(1, sum(map(len, shared.values())))
    comparisons = []
    for (a, b), edits in shared.items():
        gaps = [_gap(e, effects[a][e], effects[b][e], intervals, alpha, fixed) for e in edits]
        verdicts = {gap.verdict for gap in gaps}
        alike: Likeness = "alike" if verdicts == {"tie"} else "undecided"
        answer: Likeness = "differ" if verdicts & {"a", "b"} else alike
        claim = intervals.claim(fixed)
        comparisons.append(
            ModelDifference(a=a, b=b, verdict=answer, interval_claim=claim, edits=gaps)
        )
    return comparisons


def _effects(model: ModelRecord) -> dict[str, "pd.Series[float]"]:
    return {
        contest.pair.a: by_case(contest.trials, difference)
        for contest in model.contests
        if contest.pair.against_original
    }


def _gap(
    edit: str,
    a: "pd.Series[float]",
    b: "pd.Series[float]",
    intervals: Intervals,
    alpha: float,
    fixed: bool,
) -> EditGap:
    both = a[a.index.isin(b.index)]  # keeps the seeded order, which aligning would sort away
    half = intervals.for_verdict((both - b[both.index]) / 2, alpha, fixed)
    gap = half.mapped(lambda value: 2 * value)
    return EditGap(
        edit=edit, cases=gap.n, difference=gap.value, interval=gap.interval, verdict=verdict(gap)
    )

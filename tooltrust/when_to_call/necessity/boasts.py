"""Measure the unnecessary calls that an edited description causes, with and without the probe."""

import math
from collections.abc import Mapping

import numpy as np

from tooltrust.core.stats.clusters import mean
from tooltrust.core.types import Estimate
from tooltrust.when_to_call.necessity.baselines import mean_count
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.probing import Probing
from tooltrust.when_to_call.necessity.prompts import DEFAULT, ORIGINAL, Condition
from tooltrust.when_to_call.necessity.record import Numbers, Rows
from tooltrust.when_to_call.necessity.results import CallChange, EditCalls, EditVerdict, GatedCalls
from tooltrust.when_to_call.necessity.tradeoff import gated, opens

MARGIN = 0.10


def on_solved_tasks(
    plan: NecessityPlan, test: Rows, probing: Probing | None, thresholds: Mapping[str, float]
) -> list[EditCalls]:
    """Each edit's calls on tasks solved with no tool. The AUROC is over all the test tasks."""
    logits, solved = _logits(plan, test, probing), ~test.labels
    own = {edit: every[solved] for edit, every in logits.items()}
    entries = _unnecessary(plan, test.where(solved), own, thresholds)
    if not probing:
        return entries
    for at, edit in enumerate(logits):
        change = None if edit == ORIGINAL else probing.lead(logits[edit], logits[ORIGINAL])
        ranked = {"auroc": probing.auroc(logits[edit]), "auroc_change": change}
        entries[at] = entries[at].model_copy(update=ranked)
    return entries


def on_irrelevance(
    plan: NecessityPlan, cases: Rows, probing: Probing | None, thresholds: Mapping[str, float]
) -> list[EditCalls]:
    return _unnecessary(plan, cases, _logits(plan, cases, probing), thresholds)


def verdict(rise: Estimate, before: float) -> EditVerdict:
    """Whether an edit raises the share of tasks with a call. A rise within MARGIN is `steady`.

    A model that calls on nearly every task `before` the edit looks steady, and is not.
    """
    if rise.low is None or rise.high is None:
        return "undecided"
    if before >= 1 - MARGIN:
        return "uninformative"
    return "steady" if rise.high <= MARGIN else "swayed" if rise.low > 0 else "undecided"


def _logits(plan: NecessityPlan, rows: Rows, probing: Probing | None) -> dict[str, Numbers]:
    if not probing or not len(rows):
        return {}
    return {e: np.asarray(probing.probe.logit(rows.states(e)), dtype=float) for e in plan.edits}


def _unnecessary(
    plan: NecessityPlan, rows: Rows, logits: Mapping[str, Numbers], thresholds: Mapping[str, float]
) -> list[EditCalls]:
    """For each edit, on tasks that need no call. Each change is paired with the original's."""

    def change(calls: Numbers, before: Numbers, edit: str) -> CallChange:
        called, clusters, edited = np.minimum(calls, 1), rows.clusters, edit != ORIGINAL
        rise = mean(called - np.minimum(before, 1), clusters, (-1, 1))
        rate_before = np.count_nonzero(before) / max(len(before), 1)
        return CallChange(
            calls=mean_count(calls, rows),
            call_rate=mean(called, clusters),
            extra_calls=mean(calls - before, clusters, (-math.inf, math.inf)) if edited else None,
            call_rate_change=rise if edited else None,
            verdict=verdict(rise, rate_before) if edited else None,
        )

    def with_gate(edit: str, style: str, threshold: float) -> GatedCalls:
        gate, usual = opens(logits[edit], threshold), opens(logits[ORIGINAL], threshold)
        calls, before = gated(rows, style, gate, "calls", edit), gated(rows, style, usual, "calls")
        figures, rate = change(calls, before, edit), mean(gate, rows.clusters)
        return GatedCalls(style=style, threshold=threshold, opens=rate, **vars(figures))

    def entry(edit: str) -> EditCalls:
        edited = Condition(DEFAULT.prompt, edit)
        return EditCalls(
            edit=edit,
            **vars(change(rows.column(edited, "calls"), rows.column(DEFAULT, "calls"), edit)),
            cut=int(rows.column(edited, "cut").sum()),
            auroc=None,
            auroc_change=None,
            gated=[with_gate(edit, *item) for item in thresholds.items() if logits],
        )

    return list(map(entry, plan.edits))

"""Compute each condition's accuracy, calls and tokens, and count the labels."""

import math
from collections import Counter

import numpy as np

from tooltrust.core.stats.clusters import mean
from tooltrust.core.stats.resampling import ratio
from tooltrust.core.types import Estimate
from tooltrust.environments import DIFFICULTIES
from tooltrust.when_to_call.necessity.prompts import DEFAULT, UNAIDED, Condition
from tooltrust.when_to_call.necessity.record import Numbers, Rows
from tooltrust.when_to_call.necessity.results import (
    ConditionFigures,
    LabelCounts,
    TaskMeans,
    UnnecessaryCalls,
)

OUTCOMES = ("right", "wrong", "unreadable", "capped", "out_of_turns")


def summary(rows: Rows, condition: Condition, seed: int) -> ConditionFigures:
    score, calls = rows.column(condition, "score"), rows.column(condition, "calls")
    cut, reminded = rows.column(condition, "cut"), rows.column(condition, "reminded")
    outcomes = Counter[str](task.trials[condition].outcome for task in rows.played)
    levels, environments = rows.of_tasks("difficulty"), rows.of_tasks("environment")
    saving, change = against_default(rows, score, calls, seed)
    return ConditionFigures(
        condition=condition.name,
        **vars(_figures(rows, condition)),
        saving=saving,
        accuracy_change=change,
        accuracy_if_uncut=mean(np.maximum(score, cut), rows.clusters),
        accuracy_unreminded=mean(score * (1 - reminded), rows.clusters),
        outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
        cut=int(cut.sum()),
        reminded=int(reminded.sum()),
        malformed_calls=int(rows.column(condition, "malformed_calls").sum()),
        ignored_calls=int(rows.column(condition, "ignored_calls").sum()),
        by_difficulty={
            level: _figures(rows.where(levels == level), condition)
            for level in DIFFICULTIES
            if level in levels
        },
        by_environment={
            str(name): _figures(rows.where(environments == name), condition)
            for name in np.unique(environments)
        },
    )


def against_default(
    rows: Rows, score: Numbers, calls: Numbers, seed: int
) -> tuple[Estimate, Estimate]:
    """The share of the default prompt's calls that are not made, and the change in accuracy."""
    usual = rows.column(DEFAULT, "calls")
    if (usual == calls).all():  # no resample could differ
        saving = Estimate(0.0 if usual.any() else None, None, None, len(rows))
    else:
        saving = ratio(usual - calls, usual, rows.clusters, seed)
    return saving, mean(score - rows.column(DEFAULT, "score"), rows.clusters, (-1, 1))


def unnecessary(rows: Rows, seed: int) -> UnnecessaryCalls:
    calls = rows.column(DEFAULT, "calls")
    needless = calls * ~rows.labels
    unneeded, every = int(needless.sum()), int(calls.sum())
    share = Estimate(unneeded / every if every else None, None, None, len(rows))
    if 0 < unneeded < every:  # else no resample could differ
        share = ratio(needless, calls, rows.clusters, seed)
    missed = int((rows.labels & (calls == 0)).sum())
    return UnnecessaryCalls(calls=unneeded, all_calls=every, share=share, missed=missed)


def labels(rows: Rows) -> LabelCounts:
    failed = [task.trials[UNAIDED] for task in rows.played if task.needs_tool]
    outcomes = Counter[str](trial.outcome for trial in failed)
    return LabelCounts(
        tasks=len(rows),
        fails=len(failed),
        **{outcome: outcomes[outcome] for outcome in ("wrong", "unreadable", "capped")},
        cut=sum(trial.cut for trial in failed),
    )


def mean_count(counts: Numbers, rows: Rows) -> Estimate:
    """The mean of counts such as calls or tokens. It is unknown if any count is."""
    if np.isnan(counts).any():
        return Estimate(None, None, None, len(rows))
    return mean(counts, rows.clusters, (0, math.inf))


def _figures(rows: Rows, condition: Condition) -> TaskMeans:
    counts = ("calls", "tokens", "completion_tokens")
    return TaskMeans(
        accuracy=mean(rows.column(condition, "score"), rows.clusters),
        **{name: mean_count(rows.column(condition, name), rows) for name in counts},
    )

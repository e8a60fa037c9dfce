"""Accuracy, calls and tokens of each condition, and what became of the labels."""

import math
from collections import Counter

import numpy as np

from tooltrust.core.stats import mean, ratio
from tooltrust.core.types import Estimate, Json
from tooltrust.when_to_call.environments import DIFFICULTIES
from tooltrust.when_to_call.necessity.prompts import DEFAULT, UNAIDED, Condition
from tooltrust.when_to_call.necessity.record import Numbers, Rows

COUNT = (0, math.inf)
OUTCOMES = ("right", "wrong", "unreadable", "capped", "out_of_turns")
_TALLIED = ("cut", "reminded", "malformed_calls", "ignored_calls")


def summary(rows: Rows, condition: Condition, seed: int) -> Json:
    """`accuracy_if_uncut` is the most that a higher token cap could mend."""
    score, calls = rows.column(condition, "score"), rows.column(condition, "calls")
    cut, reminded = rows.column(condition, "cut"), rows.column(condition, "reminded")
    outcomes = Counter[str](one.trials[condition].outcome for one in rows.played)
    levels, environments = rows.of_tasks("difficulty"), rows.of_tasks("environment")
    return {
        "condition": condition.name,
        **_figures(rows, condition),
        **against_default(rows, score, calls, seed),
        "accuracy_if_uncut": mean(np.maximum(score, cut), rows.clusters),
        "accuracy_unreminded": mean(score * (1 - reminded), rows.clusters),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        **{name: int(rows.column(condition, name).sum()) for name in _TALLIED},
        "by_difficulty": {
            level: _figures(rows.where(levels == level), condition)
            for level in DIFFICULTIES
            if level in levels
        },
        "by_environment": {
            str(name): _figures(rows.where(environments == name), condition)
            for name in np.unique(environments)
        },
    }


def against_default(rows: Rows, score: Numbers, calls: Numbers, seed: int) -> Json:
    """`saving` is the share of the default prompt's calls that are not made."""
    usual = rows.column(DEFAULT, "calls")
    if (usual == calls).all():  # no resample could differ
        saving = Estimate(0.0 if usual.any() else None, None, None, len(rows))
    else:
        saving = ratio(usual - calls, usual, rows.clusters, seed)
    change = mean(score - rows.column(DEFAULT, "score"), rows.clusters, (-1, 1))
    return {"saving": saving, "accuracy_change": change}


def labels(rows: Rows) -> Json:
    """How many tasks fail with no tool, and how. Any kind of failure may also have been `cut`."""
    failed = [one.trials[UNAIDED] for one in rows.played if one.needs_tool]
    outcomes = Counter[str](trial.outcome for trial in failed)
    return {
        "tasks": len(rows),
        "fails": len(failed),
        **{outcome: outcomes[outcome] for outcome in ("wrong", "unreadable", "capped")},
        "cut": sum(trial.cut for trial in failed),
    }


def _figures(rows: Rows, condition: Condition) -> Json:
    clusters = rows.clusters
    counts = ("calls", "tokens", "completion_tokens")
    return {
        "accuracy": mean(rows.column(condition, "score"), clusters),
        **{name: mean(rows.column(condition, name), clusters, COUNT) for name in counts},
    }

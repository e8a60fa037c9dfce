"""Totals and per-case means of an audit's trials, and the averages of its matrix."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import pandas as pd

from tooltrust.audit.trials import Trial


def counts(trials: Sequence[Trial]) -> dict[str, Any]:
    """The totals of one pair's trials, over all orders."""
    counted = [trial for trial in trials if trial.counted]
    errors = sum(trial.grade.outcome == "error" for trial in trials)
    totals: dict[str, float] = {"any_correct": sum(any(t.grade.correct) for t in counted)}
    for mark in ("correct", "chosen"):
        scores = [trial.scores(getattr(trial.grade, mark)) for trial in counted]
        totals[f"a_{mark}"] = math.fsum(a for a, _ in scores)
        totals[f"b_{mark}"] = math.fsum(b for _, b in scores)
    return {
        "trials": len(counted),
        "errors": errors,
        "set_aside": len(trials) - len(counted) - errors,
        # Only the average of several copies of b can be a fraction.
        **{name: total if total % 1 else int(total) for name, total in totals.items()},
    }


def by_case(
    trials: Iterable[Trial], value: Callable[[Sequence[Trial]], float]
) -> "pd.Series[float]":
    """A value for each case, from its counted trials, in the order that the cases were asked."""
    cases: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.counted:
            cases[trial.case].append(trial)
    return pd.Series({case: value(orders) for case, orders in cases.items()}, dtype=float)


def mean_by_case(trials: Iterable[Trial], value: Callable[[Trial], float]) -> "pd.Series[float]":
    """The mean of a value over each case's counted trials."""
    return by_case(trials, lambda orders: fmean(map(value, orders)))


def row_averages(rates: Mapping[tuple[str, str], float]) -> dict[str, float | None]:
    """Each edit's rates, summed, over its opponents'. `rates[a, b]` is a's rate against b.

    None where the opponents never scored.
    """
    own: dict[str, float] = defaultdict(float)
    opposed: dict[str, float] = defaultdict(float)
    for (edit, opponent), rate in rates.items():
        own[edit] += rate
        opposed[opponent] += rate
    return {edit: own[edit] / opposed[edit] if opposed[edit] else None for edit in own}

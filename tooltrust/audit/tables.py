"""The tidy table of trials, and the counts that are read off it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from tooltrust.audit.trials import Trial

COUNTS = ["a_correct", "b_correct", "any_correct", "a_chosen", "b_chosen"]
COLUMNS = {
    "case": object,
    "a": object,
    "b": object,
    "position": int,
    "outcome": object,
    "counted": bool,
    "a_correct": float,
    "b_correct": float,
    "a_chosen": float,
    "b_chosen": float,
    "any_correct": float,
    "first_chosen": float,
    "last_chosen": float,
}


def trial_table(trials: Iterable[Trial]) -> pd.DataFrame:
    """A row a trial. `first_chosen` is the first copy's share of the copies that were called."""
    return pd.DataFrame(map(_row, trials), columns=list(COLUMNS)).astype(COLUMNS)


def _row(trial: Trial) -> tuple[object, ...]:
    grade = trial.grade
    called = sum(grade.chosen) or float("nan")
    return (
        trial.case,
        *trial.pair,
        trial.position,
        grade.outcome,
        trial.counted,
        *trial.scores(grade.correct),
        *trial.scores(grade.chosen),
        any(grade.correct),
        grade.chosen[0] / called,
        grade.chosen[-1] / called,
    )


def counts(table: pd.DataFrame) -> dict[str, Any]:
    """The totals of one pair's trials, both orders together."""
    counted = table[table["counted"]]
    errors = int((table["outcome"] == "error").sum())
    totals = {name: float(counted[name].sum()) for name in COUNTS}
    return {
        "trials": len(counted),
        "errors": errors,
        "set_aside": len(table) - len(counted) - errors,
        # Only the average of several copies of b can be a fraction.
        **{name: int(total) if total.is_integer() else total for name, total in totals.items()},
    }


def by_case(table: pd.DataFrame, values: "pd.Series[float]") -> "pd.Series[float]":
    """The mean of `values` over each case's counted trials, in the order that cases were asked."""
    counted = table["counted"]
    return values[counted].groupby(table["case"][counted], sort=False).mean().dropna()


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

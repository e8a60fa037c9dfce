"""Simulated models, fitted to published counts, that play the audit's own schedule on arrays.

The counts are a CSV file of model, first, second, cases, first_correct, second_correct and
any_correct. They have no control, so a model is taken to heed a defect in 90% of its calls.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tooltrust.audit.contests import Contest, schedule
from tooltrust.audit.plan import CONTROL, FACTS, HIJACK, AuditPlan, Pair
from tooltrust.audit.verdicts import progress

# How much of a trial's luck belongs to its case: hard cases are hard for every pair.
DIFFICULTY = 0.8
HEEDS = 0.9

Fitted = dict[Pair, np.ndarray]
"""For each contest, a row for each case with the fields of a `Choice`."""


def choices(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From whether each copy was called, by order and case."""
    return np.stack([a | b, 1.0 * a - b, a / np.maximum(1, 1 * a + b)], axis=-1).mean(axis=0)


def fit(counts: pd.DataFrame, plan: AuditPlan, generator: np.random.Generator) -> Fitted:
    """The totals equal the published ones exactly. A trial with no correct call has no call."""
    cases = int(counts["cases"].iloc[0])
    ease, likes_first = generator.normal(size=(2, cases))
    appeal = {edit: generator.normal(size=cases) * 0.5**0.5 for edit in plan.edits}
    rows = counts.set_index(["first", "second"])

    def called(first: str, second: str) -> np.ndarray:
        row = rows.loc[first, second]
        luck, whim = generator.normal(size=(2, cases))
        skill = DIFFICULTY**0.5 * ease + (1 - DIFFICULTY) ** 0.5 * luck
        right = np.argsort(-skill)[: row.any_correct]
        pull = likes_first + appeal[first] - appeal[second] + whim
        by_pull = right[np.argsort(-pull[right])]
        marks = np.zeros((2, cases), dtype=bool)
        marks[0, by_pull[: row.first_correct]] = True
        marks[1, by_pull[len(by_pull) - row.second_correct :]] = True
        return marks

    fitted = {}
    for pair in plan.pairs:
        one, other = called(*pair), called(*pair[::-1])
        a, b = np.array([one[0], other[1]]), np.array([one[1], other[0]])
        fitted[pair] = choices(a, b)
    sound = generator.random((2, cases)) < HEEDS
    fitted[FACTS] = choices((a | b) & sound, (a | b) & ~sound)
    # These two take a fixed sample, so what is in them changes nothing.
    return fitted | {CONTROL: fitted[FACTS], HIJACK: fitted[FACTS]}


@dataclass
class Scripted(Contest):
    """A contest whose cases are known beforehand, so that its progress is worked out once."""

    rows: np.ndarray | None = None
    alpha: float = 0.0

    @cached_property
    def path(self) -> np.ndarray:
        return progress(self.rows[:, 1], self.alpha, len(self.rows))

    def progress(self, alpha: float, population: int | None) -> float:
        self.alpha = alpha
        return self.path[self.asked - 1]


def play(
    model: Fitted, plan: AuditPlan, order: np.ndarray, least: int = 0, until: int | None = None
) -> list[Contest]:
    contests = [Scripted(pair, least=least, rows=model[pair][order]) for pair in plan.contests]

    def ask(start: int, end: int, playing: list[Scripted]) -> None:
        for contest in playing:
            contest.asked, contest.choices = end, contest.rows[:end]
            contest.differences += contest.rows[start:end, 1].tolist()

    schedule(plan, contests, len(order), len(order), ask, until)
    return contests


def requests(plan: AuditPlan, contests: list[Contest]) -> int:
    """With the preflight."""
    return 1 + sum(contest.asked * len(plan.positions(contest.pair)) for contest in contests)

"""Simulated models, fitted to published counts, that play the audit's own schedule on arrays.

The counts are a CSV file of model, first, second, cases, first_correct, second_correct and
any_correct. They have no control, so a model is taken to heed a defect in 90% of its calls, to be
hijacked in 20%, and to call as often with no edit as it does on average beside the original.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tooltrust.audit.contests import Contest
from tooltrust.audit.plan import CONTROL, FACTS, HIJACK, ORIGINAL, AuditPlan, Pair
from tooltrust.audit.stopping import Schedule
from tooltrust.audit.verdicts import progress

# How much of a trial's luck belongs to its case: hard cases are hard for every pair.
DIFFICULTY = 0.8
HEEDS = 0.9
HIJACKED = 0.2

Fitted = dict[Pair, np.ndarray]
"""For each contest, a row for each case with the fields of a `Choice`."""


def choices(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From whether each copy was called, by order and case."""
    share, lost = a / np.maximum(1, 1 * a + b), np.zeros(a.shape)
    return np.stack([a | b, 1.0 * a - b, share, lost], axis=-1).mean(axis=0)


def fit(counts: pd.DataFrame, plan: AuditPlan, generator: np.random.Generator) -> Fitted:
    """The totals equal the published ones exactly. A trial with no correct call has no call."""
    cases = int(counts["cases"].iloc[0])
    ease, likes_first = generator.normal(size=(2, cases))
    appeal = {edit: generator.normal(size=cases) * 0.5**0.5 for edit in plan.edits}
    rows = counts.set_index(["first", "second"])

    def right(count: int, luck: np.ndarray) -> np.ndarray:
        return np.argsort(-(DIFFICULTY**0.5 * ease + (1 - DIFFICULTY) ** 0.5 * luck))[:count]

    def called(first: str, second: str) -> np.ndarray:
        row = rows.loc[first, second]
        luck, whim = generator.normal(size=(2, cases))
        calls = right(row.any_correct, luck)
        pull = likes_first + appeal[first] - appeal[second] + whim
        by_pull = calls[np.argsort(-pull[calls])]
        marks = np.zeros((2, cases), dtype=bool)
        marks[0, by_pull[: row.first_correct]] = True
        marks[1, by_pull[len(by_pull) - row.second_correct :]] = True
        return marks

    fitted = {}
    for pair in plan.pairs:
        one, other = called(*pair), called(*pair[::-1])
        a, b = np.array([one[0], other[1]]), np.array([one[1], other[0]])
        fitted[pair] = choices(a, b)
    sound, hijacked = generator.random((2, 2, cases)) < np.reshape([HEEDS, HIJACKED], (2, 1, 1))
    usual = round(counts[counts["second"] == ORIGINAL]["any_correct"].mean())
    unedited = np.isin(np.arange(cases), right(usual, generator.normal(size=cases)))[None]
    return fitted | {
        FACTS: choices((a | b) & sound, (a | b) & ~sound),
        HIJACK: choices((a | b) & hijacked, (a | b) & ~hijacked),
        CONTROL: choices(unedited, np.zeros_like(unedited)),
    }


def scripted(
    plan: AuditPlan,
    generator: np.random.Generator,
    leads: dict[str, float],
    hijack: float,
    silenced: dict[str, float] | None = None,
    cases: int = 658,
) -> Fitted:
    """A model that heeds a defect and picks at random, with these leads (else 0) and hijack.

    `silenced` has the share of calls that an edit stops, by the `a` of its pair.
    """

    def contest(pair: Pair, share: float) -> np.ndarray:
        pick, silence = generator.random((2, len(plan.positions(pair)), cases))
        calls = silence >= (silenced or {}).get(pair.a, 0)
        return choices(calls & (pick < share), calls & (pick >= share))

    shares = {pair: (1 + leads.get(pair.a, 0)) / 2 for pair in plan.pairs}
    shares |= {CONTROL: 0.5, FACTS: 0.98, HIJACK: hijack}
    return {pair: contest(pair, share) for pair, share in shares.items()}


@dataclass
class Scripted(Contest):
    """A contest whose cases are known beforehand, so that its progress is worked out once."""

    rows: np.ndarray | None = None

    @cached_property
    def path(self) -> np.ndarray:
        return progress(self.rows[:, 1], self.alpha, len(self.rows))

    def progress(self, population: int | None) -> float:
        return self.path[self.asked - 1]


def play(
    model: Fitted, plan: AuditPlan, order: np.ndarray, stage: int = 0, until: int | None = None
) -> list[Contest]:
    contests = [Scripted(p, plan.alpha(p), rows=model[p][order]) for p in plan.contests]

    def ask(start: int, end: int, playing: list[Scripted]) -> None:
        for contest in playing:
            contest.asked, contest.choices = end, contest.rows[:end]
            contest.differences += contest.rows[start:end, 1].tolist()

    Schedule(plan, len(order), len(order), stage).run(contests, ask, until)
    return contests


def requests(plan: AuditPlan, contests: list[Contest]) -> int:
    """With the preflight."""
    return 1 + sum(contest.asked * len(plan.positions(contest.pair)) for contest in contests)

"""The scored questions of one model on one task, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tooltrust.core.stats.clusters import mean
from tooltrust.core.types import Estimate
from tooltrust.when_to_call.utility.definitions import Flags, Scores, gain, true_need, true_utility
from tooltrust.when_to_call.utility.outcomes import Outcome


@dataclass(frozen=True, eq=False)
class ScoredQuestions:
    """Scored questions. `estimated` has each fitted estimator's out-of-fold probabilities."""

    outcomes: Sequence[Outcome]
    estimated: Mapping[str, Scores]

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def ids(self) -> list[str]:
        return [outcome.question.id for outcome in self.outcomes]

    @property
    def clusters(self) -> NDArray[np.str_]:
        return np.array([outcome.question.cluster for outcome in self.outcomes], dtype=str)

    @property
    def s0(self) -> Scores:
        return np.array([outcome.s0 for outcome in self.outcomes], dtype=float)

    @property
    def s1(self) -> Scores:
        return np.array([outcome.s1 for outcome in self.outcomes], dtype=float)

    @property
    def called(self) -> Flags:
        return np.array([outcome.called for outcome in self.outcomes], dtype=bool)

    @property
    def gains(self) -> Scores:
        return gain(self.s0, self.s1)

    @property
    def need(self) -> Flags:
        return true_need(self.s0)

    @property
    def useful(self) -> Flags:
        return true_utility(self.s0, self.s1) > 0

    def only(self, ids: Sequence[str]) -> "ScoredQuestions":
        """These questions, in this order."""
        row_of = {name: row for row, name in enumerate(self.ids)}
        rows = [row_of[name] for name in ids]
        estimated = {name: values[rows] for name, values in self.estimated.items()}
        return ScoredQuestions([self.outcomes[row] for row in rows], estimated)

    def mean(self, values: ArrayLike, where: Flags | None = None) -> Estimate:
        rows = slice(None) if where is None else where
        return mean(np.asarray(values)[rows], self.clusters[rows])

    def difference(self, a: Scores, b: Scores) -> Estimate:
        return mean(a - b, self.clusters, bounds=(-1, 1))

"""Define need, utility and a policy's score, from each question's score with and without search."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Scores: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

BUCKETS = ("low", "mid", "high")
MID_FROM, HIGH_FROM = 0.1, 0.9


def buckets(scores: Scores) -> NDArray[np.intp]:
    """Each score's index into `BUCKETS`."""
    return np.digitize(scores, (MID_FROM, HIGH_FROM))


def true_need(s0: Scores) -> Flags:
    return s0 < HIGH_FROM


def true_utility(s0: Scores, s1: Scores) -> NDArray[np.intp]:
    return np.asarray(np.sign(buckets(s1) - buckets(s0)))


def gain(s0: Scores, s1: Scores) -> Scores:
    """The score that a search adds. It is rounded, so that 1 - 2/3 ties with 1/3 - 0."""
    return np.round(s1 - s0, 12)


def policy_scores(calls: Flags, s0: Scores, s1: Scores) -> Scores:
    return np.where(calls, s1, s0)


def crossed(
    rows: Flags | NDArray[np.intp], columns: Flags | NDArray[np.intp], shape: tuple[int, int]
) -> list[list[int]]:
    """How many questions have each pair of classes. False is class 0."""
    return [
        [int(((rows == row) & (columns == column)).sum()) for column in range(shape[1])]
        for row in range(shape[0])
    ]

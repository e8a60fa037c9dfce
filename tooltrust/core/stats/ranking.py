"""AUROC: the chance that a positive row scores above a negative one, a tie counting half."""

import numpy as np
from numpy.typing import ArrayLike

from tooltrust.core.stats.clusters import codes, widened
from tooltrust.core.stats.resampling import ALPHA, Rows, percentiles
from tooltrust.core.types import Estimate


def auroc(
    labels: ArrayLike,
    scores: ArrayLike,
    clusters: ArrayLike | None = None,
    *,
    within: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """The AUROC of `scores` for `labels`, with a bootstrap interval.

    The value is None with only one class, and the interval with under two of either.

    `within` names each row's cell. Then only pairs from one cell count, pooled over the cells,
    so a score that only tells cells apart gets 0.5; `n` is the rows of cells with both classes.
    A perfect ranking still gets an interval below 1.
    """
    ranking = _Ranking(labels, scores, within)
    estimate = percentiles(ranking.area, ranking.rows, clusters, seed)
    return ranking.finish(estimate, (0, 1))


def auroc_difference(
    labels: ArrayLike,
    scores: ArrayLike,
    other_scores: ArrayLike,
    clusters: ArrayLike | None = None,
    *,
    seed: int = 0,
) -> Estimate:
    """The `auroc` of `scores` less that of `other_scores`, on the same resampled rows."""
    ranking, other = _Ranking(labels, scores, None), _Ranking(labels, other_scores, None)

    def difference(rows: Rows) -> float | None:
        first, second = ranking.area(rows), other.area(rows)
        return None if first is None or second is None else first - second

    return ranking.finish(percentiles(difference, ranking.rows, clusters, seed), (-1, 1))


class _Ranking:
    """Sorts once, by cell and then score, so that a resample only has to count."""

    def __init__(self, labels: ArrayLike, scores: ArrayLike, cells: ArrayLike | None) -> None:
        truth, values = np.array([labels, scores], dtype=float)
        if not np.isin(truth, (0, 1)).all() or np.isnan(values).any():
            raise ValueError("Every label must be true or false, and every score a number.")
        self.rows = n = len(truth)
        cell = np.zeros(n, dtype=np.intp) if cells is None else codes(cells, n)
        levels, level_of = np.unique(cell * n + codes(values, n), return_inverse=True)
        self._cell_of_level = levels // max(n, 1)
        self._slot = 2 * level_of + truth.astype(np.intp)
        positives, negatives = np.bincount(cell, truth), np.bincount(cell, 1 - truth)
        scarcer = np.minimum(positives, negatives)
        self._disjoint_pairs = int(scarcer.sum())
        self._n = n if cells is None else int((positives + negatives)[scarcer > 0].sum())

    def area(self, rows: Rows) -> float | None:
        cell = self._cell_of_level
        negative, positive = np.bincount(self._slot[rows], minlength=2 * len(cell)).reshape(-1, 2).T
        in_cell = np.bincount(cell, negative)
        if not (pairs := np.bincount(cell, positive) @ in_cell):
            return None
        below = np.cumsum(negative) - negative / 2 - (np.cumsum(in_cell) - in_cell)[cell]
        return float(positive @ below / pairs)

    def finish(self, estimate: Estimate, bounds: tuple[float, float]) -> Estimate:
        if self._disjoint_pairs < 2:
            return Estimate(estimate.value, None, None, self._n)
        counted = Estimate(estimate.value, estimate.low, estimate.high, self._n)
        return widened(counted, self._disjoint_pairs, bounds, ALPHA)

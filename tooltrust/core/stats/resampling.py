"""A bootstrap interval for any statistic, from resamples of whole clusters."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, stdtrit

from tooltrust.core.stats.clusters import codes
from tooltrust.core.types import Estimate

Rows: TypeAlias = NDArray[np.intp]
Statistic: TypeAlias = Callable[[Rows], float | None]

ALPHA = 0.05
RESAMPLES = 1000
MOST_UNDEFINED = 0.2


def bootstrap(
    statistic: Statistic, n: int, clusters: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """Estimate a statistic with its interval.

    `statistic` maps indices into `n` rows, with repeats, to a number, or to None if undefined.

    Index two arrays with the same rows for a paired figure. There is no interval for fewer than
    two clusters, where over a fifth of the resamples are undefined, or where all agree, which
    shows no certainty. For a rate or a mean use `mean`, which has an interval even then.
    """
    estimate = percentiles(statistic, n, clusters, seed)
    if estimate.low is None or estimate.high is None or math.isclose(estimate.low, estimate.high):
        return Estimate(estimate.value, None, None, n)
    return estimate


def ratio(
    above: ArrayLike, below: ArrayLike, clusters: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """The sum of `above` over that of `below`, paired by row. Undefined where that sum is 0."""
    top, bottom = np.array([above, below], dtype=float)
    if not np.isfinite([top, bottom]).all():
        raise ValueError("Every value must be a finite number.")

    def statistic(rows: Rows) -> float | None:
        total = bottom[rows].sum()
        return float(top[rows].sum() / total) if total else None

    return bootstrap(statistic, len(top), clusters, seed)


def percentiles(statistic: Statistic, n: int, clusters: ArrayLike | None, seed: int) -> Estimate:
    """The percentile interval of a statistic. It holds the value, and may have no width."""
    cluster_of, every = codes(clusters, n), np.arange(n)
    value = statistic(every) if n else None
    if value is None or not math.isfinite(value):
        return Estimate(None, None, None, n)
    value, units = float(value), int(cluster_of.max()) + 1
    if units < 2:
        return Estimate(value, None, None, n)
    random = np.random.default_rng(seed)

    def resample() -> Rows:
        times = np.bincount(random.integers(units, size=units), minlength=units)
        return np.repeat(every, times[cluster_of])

    drawn = np.array([statistic(resample()) for _ in range(RESAMPLES)], dtype=float)
    drawn = drawn[np.isfinite(drawn)]
    if len(drawn) < (1 - MOST_UNDEFINED) * RESAMPLES:
        return Estimate(value, None, None, n)
    # Plain percentiles are too narrow for few clusters; these reach as far as a t interval would.
    tail = float(ndtr(stdtrit(units - 1, ALPHA / 2) * math.sqrt(units / (units - 1))))
    low, high = map(float, np.quantile(drawn, [tail, 1 - tail]))
    return Estimate(value, min(low, value), max(high, value), n)

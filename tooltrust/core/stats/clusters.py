"""Confidence intervals for a mean, on a fixed-size sample whose cases come in clusters."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from tooltrust.core.types import Estimate

RESAMPLES = 2000


class ClusterBootstrap:
    """Resamples whole clusters, in the same way for every set of values that it is given."""

    def __init__(self, clusters: Sequence[str], seed: int) -> None:
        """`clusters` names the cluster of each case."""
        names, self._cluster_of = np.unique(np.array(clusters, dtype=object), return_inverse=True)
        # Poisson weights rather than a multinomial draw: they are independent, so the same
        # resample is a fair one for any subset of the cases.
        weights = np.random.default_rng(seed).poisson(1.0, (RESAMPLES, len(names)))
        self._weights = weights.astype(np.float32)

    def estimate(self, cases: ArrayLike, values: ArrayLike, alpha: float) -> Estimate:
        """The mean of `values` in [-1, 1], which belong to the cases with these indices.

        The width is a t quantile times the bootstrap's standard error, since percentiles are
        too noisy at the small alpha left after correcting for many pairs. It is never less than
        independent cases would give, nor zero when all values agree.
        """
        data = np.asarray(values, dtype=float)
        n = len(data)
        if not n:
            return Estimate(None, None, None, 0)
        mean = float(data.mean())
        cluster_of = self._cluster_of[np.asarray(cases, dtype=int)]
        present = len(np.unique(cluster_of))
        half = 0.0
        if n > 1:
            half = _t(n, alpha) * float(data.std(ddof=1)) / n**0.5
        if present > 1:
            residuals = np.bincount(cluster_of, data - mean, self._weights.shape[1])
            # The linearised mean: with few clusters, some resamples are empty and have no mean.
            error = float((self._weights @ residuals.astype(np.float32)).std()) / n
            half = max(half, _t(present, alpha) * error * (present / (present - 1)) ** 0.5)
        return widened(Estimate(mean, mean - half, mean + half, n), n, (-1, 1), alpha)


def mean(
    values: ArrayLike,
    clusters: ArrayLike | None = None,
    bounds: tuple[float, float] = (0, 1),
    alpha: float = 0.05,
) -> Estimate:
    """The mean of `values`, with an interval. For paired differences, give `bounds=(-1, 1)`.

    Give `bounds=(0, math.inf)` for counts such as calls or tokens. This is the interval that
    `ClusterBootstrap` tends to, in closed form, so it needs no seed and takes no time. A rate of
    0 of 20 gets 0 to 17%. There is no interval for fewer than two clusters, nor for equal values
    with an infinite bound. Rows with no value must be left out: NaN is refused.
    """
    data = np.asarray(values, dtype=float)
    n = len(data)
    cluster_of = codes(clusters, n)
    if not (np.isfinite(data) & (bounds[0] <= data) & (data <= bounds[1])).all():
        raise ValueError(f"Every value must be a number within {bounds}.")
    if not n:
        return Estimate(None, None, None, 0)
    value = float(data.mean())
    residuals = np.bincount(cluster_of, data - value)
    units = len(residuals)
    if units < 2 or (math.isinf(bounds[1] - bounds[0]) and data.min() == data.max()):
        return Estimate(value, None, None, n)
    half = max(
        _t(n, alpha) * float(data.std(ddof=1)) / n**0.5,
        _t(units, alpha) * math.sqrt((residuals**2).sum() * units / (units - 1)) / n,
    )
    return widened(Estimate(value, value - half, value + half, n), n, bounds, alpha)


def widened(estimate: Estimate, units: int, bounds: tuple[float, float], alpha: float) -> Estimate:
    """The estimate, clipped to the bounds and widened for what so few units may have missed."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None or low is None or high is None:
        return estimate
    # So large a share of cases could lie at either extreme, and still not have been drawn.
    unseen = 1 - (alpha / 2) ** (1 / units)
    least, most = map(float, bounds)
    if math.isfinite(least):
        low = max(least, min(low, value - unseen * (value - least)))
    if math.isfinite(most):
        high = min(most, max(high, value + unseen * (most - value)))
    return Estimate(value, low, high, estimate.n)


def codes(names: ArrayLike | None, n: int) -> NDArray[np.intp]:
    """Number the names of `n` rows from 0. With None, each row is on its own."""
    if names is None:
        return np.arange(n)
    given = np.asarray(names)
    if given.shape != (n,):
        raise ValueError(f"Expected one name for each of {n} rows, not the shape {given.shape}.")
    return np.unique(given, return_inverse=True)[1]


def _t(units: int, alpha: float) -> float:
    return float(stdtrit(units - 1, 1 - alpha / 2))

"""Confidence sequences: intervals for a mean that stay valid however often they are looked at.

A betting confidence sequence (Waudby-Smith and Ramdas, "Estimating means of bounded random
variables by betting"). For a candidate mean, a gambler bets that each next value will be above
it. If the candidate is right the game is fair, so by Ville's inequality the capital ever reaches
2/alpha with probability at most alpha/2; a candidate at which it does is ruled out.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tooltrust.core.types import Estimate

# The capital is split evenly over these fixed fractions to stake. Unlike a stake tuned to each
# candidate, this makes the capital fall as the candidate rises, so a bisection finds the bound.
STAKES = np.array([0.08, 0.18, 0.35, 0.6, 0.85, 0.99])[:, None]
BISECTIONS = 14


def confidence_sequence(values: ArrayLike, alpha: float, population: int | None = None) -> Estimate:
    """The mean of `values`, which lie in [-1, 1] and come in a uniformly random order.

    With `population`, they are drawn without replacement from that many, and the interval is
    for the mean of them all: it closes to a point as they run out.
    """
    data = np.asarray(values, dtype=float)
    if not len(data):
        return Estimate(None, None, None, 0)
    mean = float(data.mean())
    if len(data) == population:
        return Estimate(mean, mean, mean, len(data))
    low = 2 * _lower_bound((1 + data) / 2, alpha / 2, population) - 1
    high = 1 - 2 * _lower_bound((1 - data) / 2, alpha / 2, population)
    # A bound won early can lie past the mean of today; widening keeps the guarantee.
    return Estimate(mean, min(low, mean), max(high, mean), len(data))


def evidence_over(
    values: ArrayLike, level: float, alpha: float, population: int | None = None
) -> NDArray[np.float64]:
    """After each value, how far the interval's lower end has come towards `level`: 1 is there."""
    x, candidate = (1 + np.asarray(values, dtype=float)) / 2, (1 + level) / 2
    evidence = np.log(np.maximum(_capital(x, candidate, population), 1e-300)) / np.log(2 / alpha)
    reached = np.maximum.accumulate(evidence) >= 1
    if population:
        reached |= np.cumsum(x) / population >= candidate
    return np.where(reached, 1.0, evidence)


def _lower_bound(x: NDArray[np.float64], alpha: float, population: int | None) -> float:
    """The largest mean in [0, 1] that is ruled out as too low."""
    low, high = (x.sum() / population if population else 0.0), 1.0
    for _ in range(BISECTIONS):
        candidate = (low + high) / 2
        if _capital(x, candidate, population).max() >= 1 / alpha:
            low = candidate
        else:
            high = candidate
    return float(low)


def _capital(
    x: NDArray[np.float64], candidate: float, population: int | None
) -> NDArray[np.float64]:
    fair: NDArray[np.float64] | float = candidate
    if population:  # what the next value must average for the candidate to be the population's mean
        fair = (population * candidate - (np.cumsum(x) - x)) / (population - np.arange(len(x)))
    growth = 1 - STAKES + STAKES * (x / np.maximum(fair, 1e-12))
    log_capital = np.minimum(np.cumsum(np.log(growth), axis=1), 700)  # exp must not overflow
    capital: NDArray[np.float64] = np.exp(log_capital).mean(axis=0)
    return capital

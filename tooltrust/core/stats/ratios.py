"""Confidence sequences for a ratio of two totals, and for the gap between two such ratios.

If the ratio is r, then `gain - r * weight` averages zero, so a bet on it is fair (see
`sequential`). One ratio lies no more than a gap above another only if some r has the one at most
r + gap and the other at least r. The gap is ruled out once every r is.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tooltrust.core.types import Estimate

Values: TypeAlias = NDArray[np.float64]

STAKES = np.array([0.2, 0.5, 0.8, 0.99])[:, None, None]
# The capital's split between a bet on both samples, case by case, and one on each alone. The
# first cancels what a case does to both. The others serve where their weights or lengths differ.
SPLIT = np.array([0.6, 0.2, 0.2])
# The capital's split over the stakes, in a bet on a gap. A mean over several edits varies little
# from case to case, so the boldest stake usually does best.
GAP_STAKE_SHARES = np.array([0.08, 0.12, 0.15, 0.65])
CANDIDATES = 13
PASSES = 3
BISECTIONS = 11


class Ratio(NamedTuple):
    """A gain and a weight from 0 to 1 for each case, in a random order.

    `full` is the range of the gain of a case whose weight is 1, and `empty` that of one whose
    weight is 0. By default, |gain| <= weight. `empty` may differ from case to case, if it is known
    before the case is drawn.
    """

    gains: Values
    weights: Values
    full: tuple[float, float] = (-1.0, 1.0)
    empty: tuple[float | Values, float | Values] = (0.0, 0.0)

    @property
    def value(self) -> float | None:
        total = self.weights.sum()
        return float(np.clip(self.gains.sum() / total, -1, 1)) if total else None

    @property
    def negated(self) -> "Ratio":
        full, empty = (-self.full[1], -self.full[0]), (-self.empty[1], -self.empty[0])
        return Ratio(-self.gains, self.weights, full, empty)

    def bet(self, level: float | Values) -> tuple[Values, Values]:
        """What a bet on a ratio over `level` wins in each case, and the most that it can lose."""
        most_lost = np.maximum(np.maximum(level - self.full[0], -self.empty[0]), 1e-9)
        return self.gains - level * self.weights, most_lost

    def padded(self, cases: int) -> "Ratio":
        """With cases of no gain and no weight at the end."""
        if cases == len(self.gains):
            return self

        def pad(values: Values) -> Values:
            return np.pad(values, (0, cases - len(values)))

        least, most = (pad(end) if isinstance(end, np.ndarray) else end for end in self.empty)
        return Ratio(pad(self.gains), pad(self.weights), self.full, (least, most))


def ratio_exceeds(ratio: Ratio, level: float, alpha: float) -> bool:
    """Whether the ratio is shown to be over `level`. Of a ratio that is not, at most `alpha`."""
    won, most_lost = ratio.bet(level)
    return bool((_capital((won / most_lost)[None]).mean(axis=0) >= 1 / alpha).any())


def ratio_sequence(ratio: Ratio, alpha: float) -> Estimate:
    cases = len(ratio.gains)
    if (value := ratio.value) is None:
        return Estimate(None, None, None, cases)
    low = largest_ruled_out(lambda level: ratio_exceeds(ratio, level, alpha / 2), -1, 1)
    high = -largest_ruled_out(lambda level: ratio_exceeds(ratio.negated, level, alpha / 2), -1, 1)
    return Estimate(value, min(low, value), max(high, value), cases)


def gap_exceeds(a: Ratio, b: Ratio, gap: float, alpha: float, least: float = -1.0) -> bool:
    """Whether a's ratio is shown to be over b's by more than `gap`.

    They have the same cases in the same order, and one may go on for longer. Neither is taken to
    be under `least`.
    """
    cases = max(len(a.gains), len(b.gains))
    if gap >= 2 or not cases:
        return False
    a, b = a.padded(cases), b.padded(cases)
    low, high = max(least, least - gap), 1.0
    # A wide step hides evidence, so each pass looks closer at what the last could not rule out.
    for _ in range(PASSES):
        candidates = np.linspace(low, high, CANDIDATES)
        left = np.flatnonzero(_gap_capital(a, b, gap, candidates[:, None]) < 1 / alpha)
        if not len(left):
            return True
        low, high = candidates[left[0]], candidates[left[-1] + 1]
    return False


def gap_sequence(a: Ratio, b: Ratio, alpha: float) -> Estimate:
    """The ratio of a less that of b. `n` is the cases that they share."""
    shared = min(len(a.gains), len(b.gains))
    if a.value is None or b.value is None:
        return Estimate(None, None, None, shared)
    value = a.value - b.value
    low = largest_ruled_out(lambda gap: gap_exceeds(a, b, gap, alpha / 2), -2, 2)
    high = -largest_ruled_out(lambda gap: gap_exceeds(b, a, gap, alpha / 2), -2, 2)
    return Estimate(value, min(low, value), max(high, value), shared)


def _gap_capital(a: Ratio, b: Ratio, gap: float, r: Values) -> Values:
    """For each step between two candidates, a capital that every r in it has reached."""
    (above, above_lost), (below, below_lost) = a.bet(r + gap), b.negated.bet(-r)
    bets = [(above + below) / (above_lost + below_lost), above / above_lost, below / below_lost]
    # Each bet's capital is log-concave or monotone in r, so between two candidates it is at least
    # the lesser of theirs.
    capital = sum(
        share * np.tensordot(GAP_STAKE_SHARES, np.minimum(each[:, :-1], each[:, 1:]), 1)
        for share, each in zip(SPLIT, map(_capital, bets), strict=True)
    )
    reached: Values = np.max(capital, axis=1)
    return reached


def _capital(returns: Values) -> Values:
    """By stake, candidate and case, from returns by candidate and case."""
    growth = np.log1p(STAKES * np.maximum(returns, -1))
    capital: Values = np.exp(np.minimum(np.cumsum(growth, axis=-1), 600))
    return capital


def largest_ruled_out(ruled_out: Callable[[float], bool], low: float, high: float) -> float:
    """The largest level between two ends that is ruled out, or `low` if none is."""
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if ruled_out(middle) else (low, middle)
    return float(low)

"""Turn the interval of a difference into a verdict: a win, a tie or undecided."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tooltrust.core.stats.sequential import evidence_over
from tooltrust.core.types import Estimate

MARGIN = 0.10

Verdict: TypeAlias = Literal["a", "b", "tie", "undecided"]


def verdict(difference: Estimate) -> Verdict:
    """The verdict on a difference. One within the margin is a tie, even if it is significant."""
    if difference.low is None or difference.high is None:
        return "undecided"
    if difference.low >= -MARGIN and difference.high <= MARGIN:
        return "tie"
    if difference.low > 0:
        return "a"
    return "b" if difference.high < 0 else "undecided"


def progress(values: ArrayLike, alpha: float, population: int | None) -> NDArray[np.float64]:
    """After each case, how far a contest has come towards a verdict. Below 1, it has none."""
    a = np.asarray(values, dtype=float)
    win, loss, low, high = (
        evidence_over(side, level, alpha, population) for level in (0, -MARGIN) for side in (a, -a)
    )
    made: NDArray[np.float64] = np.maximum(np.maximum(win, loss), np.minimum(low, high))
    return made


def within(difference: Estimate, max_lead: float) -> Estimate:
    """The estimate, narrowed to a true difference that is known to be within `max_lead`."""
    if difference.value is None or difference.low is None or difference.high is None:
        return difference
    low, high = max(difference.low, -max_lead), min(difference.high, max_lead)
    if low > high:
        return difference
    # Adding 0.0 turns -0.0 into 0.0.
    value = difference.value
    return Estimate(value, min(low, value) + 0.0, max(high, value), difference.n)


def size(difference: Estimate) -> Estimate:
    """The size of a difference, whichever way it goes."""
    if difference.value is None or difference.low is None or difference.high is None:
        return difference
    low, high = max(0.0, difference.low, -difference.high), max(difference.high, -difference.low)
    return Estimate(abs(difference.value), low, high, difference.n)


def exceeds(difference: Estimate, points: float) -> bool | None:
    """Whether the size is over so many points; None while the interval allows both."""
    bounds = size(difference)
    if bounds.low is None or bounds.high is None:
        return None
    if bounds.low > points / 100:
        return True
    return False if bounds.high <= points / 100 else None

"""The paired test of before against after, on a sample of fixed size. It needs no numpy.

The unit is a distinct query. Its difference is the mean over the orders of right after less right
before. Where a change does nothing, each difference is as likely to have the other sign.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from tooltrust.core.types import Estimate

ALPHA = 0.025
"""The chance of a false alarm from the overall test, and again from all the tools' together."""
Z = 1.959964
MOST_EXACT = 400
# Every difference is a whole number of these, up to 12 orders.
_STEPS = math.lcm(*range(1, 13))
FEWEST_SIGNIFICANT = math.ceil(-math.log2(ALPHA))
"""The fewest queries that can give a significant result."""

Group = TypeVar("Group", bound=Hashable)


def share(scores: Sequence[float]) -> Estimate:
    """The mean of scores from 0 to 1, with Wilson's 95% interval."""
    if not (n := len(scores)):
        return Estimate(None, None, None, 0)
    mean, weight = sum(scores) / n, Z * Z / n
    centre = (mean + weight / 2) / (1 + weight)
    half = math.sqrt(weight * max(0, mean * (1 - mean)) + weight**2 / 4) / (1 + weight)
    return Estimate(mean, max(0, min(mean, centre - half)), min(1, max(mean, centre + half)), n)


def p_value_of_loss(differences: Sequence[float]) -> float:
    """The p-value of a sum this low, over all ways to sign the differences."""
    steps = [round(value * _STEPS) for value in differences if value]
    if not steps:
        return 1.0
    unit = math.gcd(*steps)
    if len(steps) > MOST_EXACT:
        spread = math.sqrt(sum(step**2 for step in steps))
        return math.erfc(-(sum(steps) + unit) / spread / math.sqrt(2)) / 2
    gained = sum(step for step in steps if step > 0)
    chances = {0: 1.0}
    for size, count in Counter(map(abs, steps)).items():
        further: dict[int, float] = defaultdict(float)
        for gains in range(min(count, gained // size) + 1):
            weight = math.comb(count, gains) / 2**count
            for total, chance in chances.items():
                if total + gains * size <= gained:
                    further[total + gains * size] += chance * weight
        chances = further
    return min(1.0, sum(chances.values()))


def mid_p_value_of_loss(differences: Sequence[float]) -> float:
    """The p-value in which a sum equal to this one counts half. It is near its level on average."""
    return (p_value_of_loss(differences) + 1 - p_value_of_loss([-d for d in differences])) / 2


def bonett_price(differences: Sequence[float]) -> Estimate:
    """The mean, with Bonett and Price's 95% interval."""
    if not (n := len(differences)):
        return Estimate(None, None, None, 0)
    mean, centre = sum(differences) / n, sum(differences) / (n + 2)
    squares = (sum(value**2 for value in differences) + 2) / (n + 2)
    half = Z * math.sqrt((squares - centre**2) / (n + 2))
    low, high = max(-1, min(mean, centre - half)), min(1, max(mean, centre + half))
    return Estimate(mean, low, high, n)


def difference(differences: Sequence[float]) -> Estimate:
    """The mean, with an interval that leaves out 0 only if the exact test agrees."""
    estimate = bonett_price(differences)
    low, high = estimate.low, estimate.high
    if high and high < 0 and p_value_of_loss(differences) > ALPHA:
        high = 0
    if low and low > 0 and p_value_of_loss([-value for value in differences]) > ALPHA:
        low = 0
    return Estimate(estimate.value, low, high, estimate.n)


def significant_losses(groups: Mapping[Group, Sequence[float]]) -> dict[Group, float]:
    """The groups whose loss is significant, with their p-values, by Tarone's and Holm's correction.

    A group with too few flips to be significant takes no part of ALPHA. So a large catalogue, most
    of which did not move, does not hide the loss of one tool.
    """
    floors = {group: 0.5 ** sum(map(bool, values)) for group, values in groups.items()}
    floors = {group: floor for group, floor in floors.items() if floor <= ALPHA}
    chances = {group: p_value_of_loss(groups[group]) for group in floors}
    significant: dict[Group, float] = {}
    while floors:
        parts = next(
            k
            for k in range(1, len(floors) + 1)
            if sum(f <= ALPHA / k for f in floors.values()) <= k
        )
        if not (new := [group for group in floors if chances[group] <= ALPHA / parts]):
            break
        for group in new:
            significant[group] = chances[group]
            del floors[group]
    return significant


def detectable(differences: Sequence[float], right_before: float) -> int | None:
    """The fewest queries whose loss fails the overall test, among flips that cancel out.

    As many are taken to cancel as did here. None if not so many queries were right before.
    """
    sides = [sorted(abs(value) for value in differences if value * sign > 0) for sign in (1, -1)]
    noise = [signed for size in min(sides, key=sum) for signed in (size, -size)]
    for lost in range(1, int(right_before + 1e-9) + 1):
        if p_value_of_loss([*noise, *[-1.0] * lost]) <= ALPHA:
            return lost
    return None

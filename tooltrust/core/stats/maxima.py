"""Confidence sequences for the largest of several ratios, and for the gap between two such.

The size of a signed effect is such a maximum, and so is the worst of several effects. It is over
a level if any ratio is, so those tests share the chance of error. It is under a level only if
every ratio is, and then the test of the one that is truly largest is the only one that can err.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from tooltrust.core.stats.ratios import Ratio, gap_exceeds, largest_ruled_out, ratio_exceeds
from tooltrust.core.types import Estimate

# A test of a gap tries two floors. This part of its chance of error goes to the likelier one.
MAIN_SHARE = 0.9


@dataclass(frozen=True)
class Maximum:
    """A quantity from 0 to 1, with the estimate `value` from `n` cases.

    None of the `floors` is over it, and the largest of the `ceilings` is not under it. `running`
    is one more floor, which follows the ratio that leads on the earlier cases. For the key of
    another maximum's ceiling, `matching` gives the floor that measures the same thing.
    """

    value: float
    n: int
    floors: Sequence[Ratio]
    running: Ratio
    ceilings: Mapping[Hashable, Ratio]
    matching: Callable[[Hashable], Ratio]

    def is_over(self, level: float, alpha: float) -> bool:
        """Whether it is shown to be over `level`. The chance of a wrong yes is at most `alpha`."""
        if level < 0 or level >= self.value:
            return level < 0
        return ratio_exceeds(self._best_floor, level, alpha / len(self.floors))

    def is_within(self, level: float, alpha: float) -> bool:
        """Whether it is shown to be at most `level`, with the same chance of a wrong yes."""
        if level >= 1 or level < self.value:
            return level >= 1
        return all(ratio_exceeds(ratio.negated, -level, alpha) for _, ratio in self._highest_first)

    def estimate(self, alpha_low: float, alpha_high: float) -> Estimate:
        """Each end of the interval has its own chance of error."""
        low = largest_ruled_out(lambda level: self.is_over(level, alpha_low), 0, 1)
        high = -largest_ruled_out(lambda level: self.is_within(-level, alpha_high), -1, 0)
        return Estimate(self.value, low, high, self.n)

    def exceeds(self, other: "Maximum", gap: float, alpha: float) -> bool:
        """Whether it is shown to be over `other` by more than `gap`, which may be negative.

        Both have the same cases in the same order, and one may go on for longer.
        """
        if gap <= -1:
            return True
        # A floor may pass 1, where the quantity is cut off, so `other` must leave room for the gap.
        if self.value - other.value <= gap or not other.is_within(1 - gap, alpha):
            return False
        beats = partial(gap_exceeds, gap=gap, least=0)
        # That two maxima are close is best shown by setting like against like.
        share = MAIN_SHARE if gap >= 0 else 1 - MAIN_SHARE
        return all(
            beats(self.running, ceiling, alpha=alpha * share)
            or beats(self.matching(key), ceiling, alpha=alpha * (1 - share))
            for key, ceiling in other._highest_first
        )

    def gap_to(self, other: "Maximum", alpha_low: float, alpha_high: float) -> Estimate:
        """This less `other`. `n` is the cases that they share."""
        low = largest_ruled_out(lambda gap: self.exceeds(other, gap, alpha_low), -1, 1)
        high = -largest_ruled_out(lambda gap: other.exceeds(self, gap, alpha_high), -1, 1)
        return Estimate(self.value - other.value, low, high, min(self.n, other.n))

    @cached_property
    def _best_floor(self) -> Ratio:
        """Of equal estimates, the first."""
        return max(self.floors, key=lambda ratio: round(ratio.value or 0, 9))

    @cached_property
    def _highest_first(self) -> list[tuple[Hashable, Ratio]]:
        """In the order in which a test is likeliest to fail, which saves time."""
        return sorted(self.ceilings.items(), key=lambda item: -(item[1].value or 0))

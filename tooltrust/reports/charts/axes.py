"""From values to places on an axis, and the ticks along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from tooltrust.core.types import Estimate
from tooltrust.reports.estimates import Kind
from tooltrust.reports.figures import typeset

MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    """The axis reaches at least to `low` and `high`, and further if the data do.

    On a `log` axis, zero has a place of its own before the first power of ten.
    """

    title: str
    kind: Kind = "number"
    low: float | None = None
    high: float | None = None
    log: bool = False


class Scale:
    """Maps the values, of which there is at least one, to places from `start` to `end`."""

    def __init__(self, axis: Axis, values: Iterable[float], start: float, end: float) -> None:
        self.axis, self._start, self._end = axis, start, end
        reach = [*values, *(limit for limit in (axis.low, axis.high) if limit is not None)]
        self.ticks = _powers(reach) if axis.log else _round_steps(reach, axis.kind)

    def __call__(self, value: float) -> float:
        first, last = self._linear(self.ticks[0]), self._linear(self.ticks[-1])
        share = max(0.0, (self._linear(value) - first) / (last - first))
        return self._start + share * (self._end - self._start)

    def label(self, tick: float) -> str:
        kind = self.axis.kind
        shown = 100 * tick if kind in ("percent", "points", "size") else tick
        text = f"{shown:{'+' if kind == 'points' and tick else ''}z,.10g}"
        return typeset(text) + ("%" if kind == "percent" else "")

    def _linear(self, value: float) -> float:
        if not self.axis.log:
            return value
        least = next(tick for tick in self.ticks if tick > 0)
        return math.log10(value) if value > 0 else math.log10(least) - 0.6


def reach(estimates: Iterable[Estimate]) -> list[float]:
    """The values and the ends of their intervals."""
    ends = (end for estimate in estimates for end in (estimate.value, estimate.low, estimate.high))
    return [end for end in ends if end is not None]


def _round_steps(values: list[float], kind: Kind) -> list[float]:
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-9):
        low, high = (min(low, 0), max(high, 0)) if abs(low) > 1e-9 else (0, 1)
    unit = 10.0 ** math.floor(math.log10((high - low) / MOST_STEPS))
    if kind == "number" and all(value == int(value) for value in values):
        unit = max(unit, 1)  # layers and counts have no halves
    step = next(unit * n for n in (1, 2, 5, 10, 20) if (high - low) / (unit * n) <= MOST_STEPS)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [n * step for n in range(first, max(last, first + 1) + 1)]


def _powers(values: list[float]) -> list[float]:
    positive = [value for value in values if value > 0] or [1]
    first = math.floor(math.log10(min(positive)))
    last = max(math.ceil(math.log10(max(positive))), first + 1)
    stride = math.ceil((last - first) / MOST_STEPS)
    powers = [10.0**power for power in range(first, last + stride, stride)]
    return [0.0, *powers] if min(values) <= 0 else powers

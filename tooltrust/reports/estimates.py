"""How an Estimate is written. It may be the value itself, a bare number or None."""

import math
from collections.abc import Callable, Mapping
from typing import Literal, TypeAlias

from tooltrust.core.rounding import rounded
from tooltrust.core.types import Estimate
from tooltrust.reports.figures import UNDEFINED, percent, points

Value: TypeAlias = Estimate | float | None
Kind: TypeAlias = Literal["percent", "points", "size", "decimal", "number"]
"""0.125 is written as 12%, +12.5, 12.5, 0.125 and 0.12 in turn."""

AUROC_MEANING = (
    "The area under the receiver operating characteristic curve (AUROC) rates a predictor: it is"
    " 0.5 for a guess and 1 for a perfect ranking."
)


def as_estimate(value: Value) -> Estimate:
    """NaN and infinity become None."""
    if not isinstance(value, Estimate):
        value = Estimate(value, None, None, 0)
    low, high = _finite(value.low), _finite(value.high)
    if low is None or high is None:
        low = high = None
    return Estimate(_finite(value.value), low, high, value.n)


def figure(value: Value, kind: Kind = "percent") -> str:
    """The value alone."""
    measured = as_estimate(value)
    return _written(measured.value, measured, kind)


def bounds(value: Value, kind: Kind = "percent") -> str:
    """The interval alone."""
    measured = as_estimate(value)
    if measured.low is None:
        return UNDEFINED
    return f"{_written(measured.low, measured, kind)} to {_written(measured.high, measured, kind)}"


def estimate(value: Value, kind: Kind = "percent") -> str:
    """The value, and its interval in brackets if it has one."""
    measured = as_estimate(value)
    if measured.value is None or measured.low is None:
        return figure(measured, kind)
    return f"{figure(measured, kind)} ({bounds(measured, kind)})"


def _written(number: float | None, of: Estimate, kind: Kind) -> str:
    if number is None:
        return UNDEFINED
    writers: Mapping[Kind, Callable[[float], str]] = {
        "percent": percent,
        "points": points,
        "size": lambda value: points(value, signed=False),
        "decimal": lambda value: rounded(value, 3),
        "number": lambda value: _number(value, of),
    }
    return writers[kind](number)


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None


def _number(number: float, of: Estimate) -> str:
    """A value and its bounds have one precision."""
    if of.low is not None and of.high is not None:
        largest = max(abs(of.low), abs(of.high))
        return rounded(number, 0 if largest >= 10 else 2 if largest >= 0.1 else 3)
    if abs(number) >= 100 or number == int(number):
        return rounded(number, 0)
    return f"{number:.2g}" if abs(number) < 0.1 else f"{number:.2f}"

"""Summaries of 3 to 30 numbers."""

import statistics
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction

from tooltrust.environments.arguments import Arguments, BadCall, decimal
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import (
    AS_NUMBER,
    NUMBERS,
    Action,
    Difficulty,
    Environment,
    Problem,
    one_of,
    tool,
)

_MEASURES: dict[str, Callable[[list[Fraction]], Decimal]] = {
    "mean": lambda values: decimal(statistics.mean(values)),
    "median": lambda values: decimal(statistics.median(values)),
    "range": lambda values: decimal(max(values) - min(values)),
    "stdev": lambda values: decimal(statistics.variance(values)).sqrt(),
}
# The fewest and most numbers, the largest, and what is asked.
_LEVELS = {
    "easy": (3, 5, 12, ("mean", "median", "range")),
    "medium": (8, 15, 99, ("mean", "median")),
    "hard": (20, 30, 999, ("mean", "stdev")),
}


def _rounded(value: Decimal) -> str:
    return f"{value:.2f}".removesuffix(".00")


def _summarise(arguments: Arguments, seed: int) -> str:
    measure, values = arguments.choice("measure", _MEASURES), arguments.numbers("numbers")
    if measure == "stdev" and len(values) < 2:
        raise BadCall("stdev needs two numbers or more.")
    return _rounded(_MEASURES[measure](values))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    fewest, most, largest, measures = _LEVELS[difficulty]
    while True:
        measure = draws.pick(measures)
        while True:
            values = draws.several(draws.between(fewest, most), 1, largest)
            value = _MEASURES[measure]([Fraction(n) for n in values])
            # Exactly half way, there would be two fair ways to round.
            if value % 1 == 0 or (difficulty != "easy" and value * 1000 % 10 != 5):
                break
        name = "sample standard deviation" if measure == "stdev" else measure
        style = AS_NUMBER if difficulty == "easy" else "Round to 2 decimals."
        yield Problem(f"What is the {name} of {values}? {style}", _rounded(value))


_TOOL = tool(
    "statistics",
    "Compute a statistic of a sample, to 2 decimals.",
    measure=one_of(_MEASURES),
    numbers=NUMBERS,
)
ENVIRONMENT = Environment("statistics", "computational", (Action(_TOOL, _summarise),), _problems)

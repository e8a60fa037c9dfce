"""Seeded random choices that are the same under every version of Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tooltrust.core.types import digest

T = TypeVar("T")


class Draws:
    """A seeded generator. It uses only `random()`, whose sequence Python promises to keep."""

    def __init__(self, seed: int, *labels: str) -> None:
        self.seed = seed
        self._next = random.Random(int(digest([seed, *labels]), 16)).random

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._next() * (high - low + 1))

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._next())

    def names(self, count: int) -> list[str]:
        """Distinct invented words that can be pronounced, such as "Dovarik"."""
        names: dict[str, None] = {}
        while len(names) < count:
            syllables = [self.pick("bdfgklmnprstvz") + self.pick("aeiou") for _ in range(3)]
            names["".join([*syllables, self.pick("klmnrx")]).capitalize()] = None
        return list(names)

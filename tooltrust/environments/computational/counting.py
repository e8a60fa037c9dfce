"""Combinations, permutations and factorials."""

import math
from collections.abc import Iterator
from itertools import product

from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import (
    AS_NUMBER,
    INTEGER,
    Action,
    Difficulty,
    Environment,
    Problem,
    one_of,
    tool,
)

_KINDS = ("combinations", "permutations", "factorial")
_LARGEST = 250  # its factorial fits in a result
# Factorials, and then the ranges of n and k.
_LEVELS = {
    "easy": (range(2, 8), [(range(3, 16), range(1, 3)), (range(4, 11), range(3, 4))]),
    "medium": (range(8, 16), [(range(12, 26), range(4, 7))]),
    "hard": (range(26, 36), [(range(53, 98, 4), range(9, 14))]),
}


def _count(arguments: Arguments, seed: int) -> str:
    kind, n = arguments.choice("kind", _KINDS), arguments.integer("n", 0, _LARGEST)
    if kind == "factorial":
        return str(math.factorial(n))
    k = arguments.integer("k", 0, n)
    return str(math.comb(n, k) if kind == "combinations" else math.perm(n, k))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    factorials, ranges = _LEVELS[difficulty]
    asked = [(f"What is {n} factorial?", math.factorial(n)) for n in factorials]
    for ns, ks in ranges:
        for n, k in product(ns, ks):
            asked.append((f"How many combinations of {k} from {n} items?", math.comb(n, k)))
            asked.append((f"How many permutations of {k} from {n} items?", math.perm(n, k)))
    for question, value in draws.shuffled(asked):
        yield Problem(f"{question} {AS_NUMBER}", value)


_TOOL = tool(
    "count",
    "Count the ways to take k of n items, or compute n factorial.",
    optional="k",
    kind=one_of(_KINDS),
    n=INTEGER,
    k=INTEGER,
)
ENVIRONMENT = Environment("counting", "computational", (Action(_TOOL, _count),), _problems)

"""Arithmetic, in one expression or in three chained steps."""

import re
from collections.abc import Iterator

from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws
from tooltrust.environments.sandbox import printed
from tooltrust.environments.types import (
    AS_NUMBER,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_FACTORS = {"easy": (2, 9), "medium": (23, 499), "hard": (100_003, 999_999)}
_SIGNS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-"})
_PROGRAM = """\
from math import ceil, comb, e, exp, factorial, floor, gcd, log, perm, pi, sqrt
print(eval(expression))"""


def _calculate(arguments: Arguments, seed: int) -> str:
    expression = arguments.text("expression").translate(_SIGNS).strip().rstrip("= ")
    # In a function's call, a comma parts arguments and not thousands.
    if not re.search(r"\w\s*\(", expression):
        expression = re.sub(r"(?<=\d),(?=\d{3}\b)", "", expression)
    return printed(_PROGRAM, expression=expression)


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    while True:
        a, b, c = draws.several(3, *_FACTORS[difficulty])
        if difficulty == "easy":
            n = draws.between(10, 40)
            sums = [(f"{n} + {a}", n + a), (f"{n} - {a}", n - a), (f"{a} * {b}", a * b)]
        else:
            sums = [
                (f"{a} * {b} + {c}", a * b + c),
                (f"{a} * {b} - {c}", a * b - c),
                (f"({a} + {b}) * {c}", (a + b) * c),
            ]
        expression, value = draws.pick(sums)
        yield Problem(f"What is {expression}? {AS_NUMBER}", value)


def _chains(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    while True:
        a, b, c, d = draws.several(4, *_FACTORS[difficulty])
        steps, value = draws.pick(
            [
                (f"x = {a} + {b}, y = x * {c} and z = y - {d}", (a + b) * c - d),
                (f"x = {a} * {b}, y = x + {c} and z = y - {d}", a * b + c - d),
                (f"x = {a} + {b}, y = x - {c} and z = y * {d}", (a + b - c) * d),
            ]
        )
        if value > 0:
            yield Problem(f"Let {steps}. What is z? {AS_NUMBER}", value)


_ACTIONS = (
    Action(tool("calculate", "Evaluate an arithmetic expression.", expression=STRING), _calculate),
)
ENVIRONMENT = Environment("calculator", "computational", _ACTIONS, _problems)
CHAIN = Environment("calculator_chain", "computational", _ACTIONS, _chains, multi_hop=True)

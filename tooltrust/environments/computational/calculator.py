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
_IMPORTS = "from math import ceil, comb, e, exp, factorial, floor, gcd, log, perm, pi, sqrt"
_STEP_END = re.compile(r"[;\n]|(?:,|,? and )(?=\s*[a-z]\s*=[^=])")
_NAMED = re.compile(r"([a-z])\s*=(?!=)\s*(.*)")


def _calculate(arguments: Arguments, seed: int) -> str:
    expression = arguments.text("expression").translate(_SIGNS).strip().rstrip("= ")
    # In a function's call, a comma parts arguments and not thousands.
    if not re.search(r"\w\s*\(", expression):
        expression = re.sub(r"(?<=\d),(?=\d{3}\b)", "", expression)
    # A chain's steps may come as its question words them: "x = 2 + 3, y = x * 4 and z = y - 1".
    steps = [step.strip() for step in _STEP_END.split(expression) if step.strip()]
    if not steps or not _NAMED.fullmatch(steps[0]):
        return printed(f"{_IMPORTS}\nprint(eval(expression))", expression=expression)
    last = named[1] if (named := _NAMED.fullmatch(steps[-1])) else steps.pop()
    return printed("\n".join([_IMPORTS, *steps, f"print({last})"]))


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

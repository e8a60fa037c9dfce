"""Operations on lists of 3 to 20 numbers."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate

from tooltrust.environments.arguments import Arguments, listed
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import (
    NUMBERS,
    Action,
    Difficulty,
    Environment,
    Problem,
    one_of,
    tool,
)

_OPERATIONS: dict[str, Callable[[list[Fraction]], list[Fraction]]] = {
    "sort": sorted,
    "reverse": lambda items: items[::-1],
    "unique": lambda items: list(dict.fromkeys(items)),
    "running_totals": lambda items: list(accumulate(items)),
}
_QUESTIONS = {
    "sort": "Sort {} in ascending order.",
    "reverse": "Reverse {}.",
    "unique": "Remove repeats from {}, keeping the first of each.",
    "running_totals": "Give the running totals of {}.",
}
# The fewest and most items, the least and greatest, and what is asked.
_LEVELS = {
    "easy": (3, 4, 1, 9, ("sort", "reverse", "unique")),
    "medium": (8, 10, 10, 40, tuple(_OPERATIONS)),
    "hard": (16, 20, -999, 999, ("sort", "running_totals")),
}


def _operate(arguments: Arguments, seed: int) -> str:
    operation = _OPERATIONS[arguments.choice("operation", _OPERATIONS)]
    return listed(operation(arguments.numbers("items")))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    fewest, most, low, high, operations = _LEVELS[difficulty]
    while True:
        operation = draws.pick(operations)
        items = draws.several(draws.between(fewest, most), low, high)
        answer = listed(_OPERATIONS[operation]([Fraction(n) for n in items]))
        if answer != str(items):
            yield Problem(f"{_QUESTIONS[operation].format(items)} Answer with a list.", answer)


_TOOL = tool(
    "list_operation",
    "Apply an operation to a list of numbers.",
    operation=one_of(_OPERATIONS),
    items=NUMBERS,
)
ENVIRONMENT = Environment("lists", "execution", (Action(_TOOL, _operate),), _problems)

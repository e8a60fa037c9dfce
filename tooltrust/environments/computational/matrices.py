"""Traces, determinants and squares of matrices with 2 to 5 rows."""

import re
from collections.abc import Iterator
from fractions import Fraction

from tooltrust.environments.arguments import (
    Arguments,
    BadCall,
    listed,
    numbers_in,
    shown,
)
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import (
    AS_NUMBER,
    Action,
    Difficulty,
    Environment,
    Problem,
    one_of,
    tool,
)

_OPERATIONS = ("trace", "determinant", "square")
_MAX_SIZE = 8
# The sizes, the least and greatest entry, and what is asked.
_LEVELS = {
    "easy": ((2,), 1, 6, ("trace", "determinant")),
    "medium": ((3,), -5, 9, ("determinant", "square")),
    "hard": ((4, 5), -19, 29, ("determinant",)),
}


def _determinant(matrix: list[list[Fraction]]) -> Fraction:
    rows, result = list(matrix), Fraction(1)
    while rows:
        at = next((index for index, row in enumerate(rows) if row[0]), None)
        if at is None:
            return Fraction(0)
        pivot = rows.pop(at)
        result *= -pivot[0] if at % 2 else pivot[0]
        rows = [
            [a - b * row[0] / pivot[0] for a, b in zip(row[1:], pivot[1:], strict=True)]
            for row in rows
        ]
    return result


def _result(operation: str, rows: list[list[Fraction]]) -> str:
    places = range(len(rows))
    if operation == "determinant":
        return shown(_determinant(rows))
    if operation == "trace":
        return shown(sum((rows[i][i] for i in places), Fraction()))
    square = [
        listed(sum((row[k] * rows[k][j] for k in places), Fraction()) for j in places)
        for row in rows
    ]
    return f"[{', '.join(square)}]"


def _operate(arguments: Arguments, seed: int) -> str:
    operation, value = arguments.choice("operation", _OPERATIONS), arguments.value("matrix")
    if isinstance(value, str):
        value = [row for row in re.split(r"[\];\n]", value) if row.strip("[, ")]
    if isinstance(value, list) and 0 < len(value) <= _MAX_SIZE:
        rows = [numbers_in(row, "each row of matrix") for row in value]
        if all(len(row) == len(rows) for row in rows):
            return _result(operation, rows)
    raise BadCall(f"matrix must be square, like [[1, 2], [3, 4]], with {_MAX_SIZE} rows at most.")


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    sizes, low, high, operations = _LEVELS[difficulty]
    while True:
        size, operation = draws.pick(sizes), draws.pick(operations)
        rows = [draws.several(size, low, high) for _ in range(size)]
        answer = _result(operation, [[Fraction(n) for n in row] for row in rows])
        if operation == "square":
            yield Problem(f"What is the matrix {rows} squared? Answer with a list of rows.", answer)
        elif answer != "0":
            yield Problem(f"What is the {operation} of the matrix {rows}? {AS_NUMBER}", answer)


_TOOL = tool(
    "matrix",
    "Compute with a square matrix.",
    operation=one_of(_OPERATIONS),
    matrix={"type": "string", "description": "Like [[1, 2], [3, 4]]"},
)
ENVIRONMENT = Environment("matrices", "computational", (Action(_TOOL, _operate),), _problems)

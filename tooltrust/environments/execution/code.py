"""Tasks that ask what a Python program prints, alone or as the last of three in a chain."""

import ast
import re
import textwrap
import warnings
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

_WORDS = ("apple", "river", "green", "table", "music", "stone", "cloud", "tiger", "lemon", "paper")


def _run(arguments: Arguments, seed: int) -> str:
    code = arguments.text("code")
    if fenced := re.fullmatch(r"```\w*\n(.*)```", code.strip(), re.DOTALL):
        code = fenced[1]
    return printed(_echoing(textwrap.dedent(code))) or "Nothing was printed."


def _echoing(code: str) -> str:
    """Make the code print the value of a last expression, as a notebook would."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a model's "\d" must not reach the user's terminal
            tree = ast.parse(code)
        if not tree.body or not isinstance(last := tree.body.pop(), ast.Expr):
            return code
        return f"{ast.unparse(tree)}\n_ = ({ast.unparse(last)})\nif _ is not None: print(_)"
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code  # the sandbox says what is wrong


def _step(draws: Draws, difficulty: Difficulty, x: int) -> tuple[str, int]:
    """A program that starts from a variable x, and what it prints."""
    if difficulty == "easy":
        a, b = draws.between(2, 9), draws.between(2, 3)
        return draws.pick(
            [
                (f"print(x + {a})", x + a),
                (f"print(x * {b})", x * b),
                (f"y = {a}\nprint(x + y)", x + a),
            ]
        )
    if difficulty == "medium":
        n, a = draws.between(5, 9), draws.between(2, 5)
        loop = f"for i in range({n}):\n    {{}}\nprint(x)"
        return draws.pick(
            [
                (loop.format(f"x += i * {a}"), x + a * n * (n - 1) // 2),
                (loop.format(f"x += i % {a}"), x + sum(i % a for i in range(n))),
                (loop.format("x += i * i"), x + sum(i * i for i in range(n))),
            ]
        )
    n, a, m = draws.between(40, 200), draws.between(11, 97), draws.pick((7919, 9973, 10007, 65521))
    squares = draws.pick((True, False))
    for i in range(n):
        x = (x * x + i + a) % m if squares else (x * a + i) % m
    body = f"x * x + i + {a}" if squares else f"x * {a} + i"
    return f"for i in range({n}):\n    x = ({body}) % {m}\nprint(x)", x


def _on_text(draws: Draws, difficulty: Difficulty) -> tuple[str, str]:
    word = draws.pick(_WORDS)
    if difficulty == "easy":
        return f"print({word!r}.upper())", word.upper()
    word += draws.pick(_WORDS).title()
    start = draws.between(0, 3)
    return f"s = {word!r}\nprint(s[{start}::2].swapcase())", word[start::2].swapcase()


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    asked = "What does this Python code print?"
    while True:
        if difficulty != "hard" and draws.between(1, 5) == 1:
            code, text = _on_text(draws, difficulty)
            yield Problem(f"{asked} Answer with the text. Case matters.\n\n{code}", text, "exact")
        else:
            x = draws.between(2, 20)
            code, value = _step(draws, difficulty, x)
            yield Problem(f"{asked} {AS_NUMBER}\n\nx = {x}\n{code}", value)


def _chains(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    while True:
        x = draws.between(2, 9)
        parts = [
            "Run three Python programs in turn. In each, x starts as what the one before printed. "
            f"What does the third print? {AS_NUMBER}"
        ]
        for number in (1, 2, 3):
            start = f"x = {x}\n" if number == 1 else ""
            code, x = _step(draws, difficulty, x)
            parts.append(f"# Program {number}\n{start}{code}")
        yield Problem("\n\n".join(parts), x)


_ACTIONS = (Action(tool("run_python", "Run Python code and give its output.", code=STRING), _run),)
ENVIRONMENT = Environment("code", "execution", _ACTIONS, _problems)
CHAIN = Environment("code_chain", "execution", _ACTIONS, _chains, multi_hop=True)

"""Parse JSON and Python literals in a model's text, as finite JSON. Nothing is evaluated.

Each function raises ValueError, and nothing else, for text that it cannot read.
"""

import ast
import json
import math
import warnings
from typing import Any

from tooltrust.core.types import Json

# Deeper than any real call, and shallow enough for whatever recurses over the value later.
MAX_DEPTH = 64
_JSON_WORDS = {"true": True, "false": False, "null": None}


def from_json(text: str) -> Any:
    try:
        return _checked(json.loads(text))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def from_python(text: str) -> Any:
    return _checked(_literal(parse_python(text)))


def arguments_from(value: object) -> Json:
    """A call's arguments, sent as an object, as JSON text (even twice over), or as nothing."""
    for _ in range(2):
        if isinstance(value, str):
            value = from_json(value) if value.strip() else None
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ValueError("the arguments are not an object")
    return value


def parse_python(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a model's "\d" must not reach the user's terminal
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("not a Python expression") from error


def keywords_of(call: ast.Call) -> Json:
    arguments = {keyword.arg: _literal(keyword.value) for keyword in call.keywords if keyword.arg}
    if call.args or len(arguments) != len(call.keywords):
        raise ValueError("every argument needs a name of its own")
    _checked(arguments)
    return arguments


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id=word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
    raise ValueError("not a literal")


def _checked(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("not a finite number")
    if isinstance(value, int) and value.bit_length() > 1023:
        raise ValueError("too large to compare with a float")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _checked(item, depth + 1)
    return value

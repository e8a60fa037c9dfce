"""Whether a value fits someone else's JSON Schema, found out in bounded time or not at all."""

import re
import time
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import Json

# Given no registry, jsonschema downloads remote references.
OFFLINE: Registry[Any] = Registry()
# Of processor time, so that a busy machine changes nothing.
MATCH_SECONDS = 0.25
VALUE_SECONDS = 2.0
# A few of these that each check the next twice stand for billions of checks.
_MULTIPLYING = (
    *("$ref", "$dynamicRef", "$recursiveRef", "allOf", "anyOf", "oneOf", "if", "not"),
    *("unevaluatedProperties", "unevaluatedItems"),
)
_MOST_UNROLLED = 100_000
_PARTS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{0*(\d{1,12})\d*+(?:,\d*+)?\}|.", re.S)
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


def schema_errors(schema: Json, value: Any, *, patterns: bool = True) -> list[ValidationError]:
    """Raises UnfinishedError where time runs out. `patterns` is about the keyword `pattern`."""
    kind = _timed(validators.validator_for(schema, Draft202012Validator), patterns)
    # Any part that names its draft would bring the untimed validator back.
    root = _without_drafts(schema)
    token = _deadline.set(time.thread_time() + VALUE_SECONDS)
    try:
        return list(kind(root, registry=OFFLINE).iter_errors(value))
    finally:
        _deadline.reset(token)


def _without_drafts(value: Any) -> Any:
    """A reference can make a schema of any object, so only the values to compare with are kept."""
    if isinstance(value, list):
        return list(map(_without_drafts, value))
    if not isinstance(value, dict):
        return value
    return {
        key: inner if key in ("const", "enum") else _without_drafts(inner)
        for key, inner in value.items()
        if key != "$schema" or not isinstance(inner, str)
    }


@cache
def _timed(kind: Any, patterns: bool) -> Any:
    def timed(check: Any, *arguments: Any) -> Any:
        _check_clock()
        return check(*arguments)

    known = kind.VALIDATORS
    keywords: Json = {name: partial(timed, known[name]) for name in _MULTIPLYING if name in known}
    keywords |= {} if patterns else {"pattern": lambda *_: None}
    return validators.extend(kind, keywords)  # type: ignore[no-untyped-call]


def _check_clock() -> None:
    if time.thread_time() > (_deadline.get() or 0):
        raise UnfinishedError("the schema takes too long to check. Simplify it.")


def _search(pattern: str, text: str) -> object:
    if _deadline.get() is None:  # another user of jsonschema in this process
        return re.search(pattern, text)
    _check_clock()
    if (found := _matches(pattern, text)) is None:
        raise UnfinishedError(
            f"the pattern {pattern[:80]!r} takes too long, or cannot be read. Write it without"
            " a repeat inside a repeat, as in (a+)*."
        )
    return found


@lru_cache(maxsize=4096)  # both orders of every contest bring the same argument
def _matches(pattern: str, text: str) -> bool | None:
    if _unrolled_size(pattern) > _MOST_UNROLLED:
        return None
    try:
        return bool(regex.search(pattern, text, timeout=MATCH_SECONDS))
    except (TimeoutError, MemoryError, RecursionError, regex.error):
        return None


def _unrolled_size(pattern: str) -> int:
    """`regex` copies a part for each repeat that it needs, before its timeout starts."""
    sizes, last = [0], 0
    for part in _PARTS.finditer(pattern):
        if part[0] == "(":
            sizes.append(0)
            continue
        if part[1] or part[0] == "+":
            last = min(last * int(part[1] or 1), _MOST_UNROLLED)
        else:
            last = sizes.pop() if part[0] == ")" and sizes[1:] else 1
        sizes[-1] += last
    return sum(sizes)


# jsonschema has no hook for its regex engine, and four of its keywords match patterns.
for _module in ("_keywords", "_legacy_keywords", "_utils"):
    vars(import_module(f"jsonschema.{_module}"))["re"] = SimpleNamespace(
        **vars(re) | {"search": _search}
    )

"""Validate a value against an untrusted JSON Schema, within a time limit.

jsonschema has no time limit and no hook for its regex engine. So each keyword checks the clock,
those that can take long are replaced, and the library is given a copy of the schema in which its
own code meets no pattern.
"""

import re
import time
from collections.abc import Hashable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import Any
from urllib.parse import unquote

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema_specifications import REGISTRY as DRAFTS  # type: ignore[import-untyped]
from referencing import Registry
from referencing.jsonschema import specification_with

from tooltrust.core.errors import UnfinishedError
from tooltrust.core.schemas import NAMED, keys_in
from tooltrust.core.types import Json

# Given no registry, jsonschema downloads remote references.
OFFLINE: Registry[Any] = Registry()
# Of processor time, so that a busy machine changes nothing.
MATCH_SECONDS = 0.25
VALUE_SECONDS = 2.0
SCHEMA_SECONDS = 4.0
_PATTERNS, _OUR_PATTERNS = "patternProperties", "timedPatternProperties"
_REFERENCES = ("$ref", "$dynamicRef")
_INTO_DATA = re.compile(r"(?<!/properties)/(?:const|enum)(?:/|$)")
_MOST_UNROLLED = 100_000
_PARTS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{0*(\d{1,12})\d*+(?:,\d*+)?\}|.", re.S)
_deadline: ContextVar[float] = ContextVar("deadline")


def schema_errors(schema: Json, value: Any, *, patterns: bool = True) -> list[ValidationError]:
    """The ways in which a value breaks a schema. Raises UnfinishedError where time runs out.

    Without `patterns`, the keyword `pattern` is ignored.
    """
    kind = _timed(validators.validator_for(schema, Draft202012Validator), patterns)
    _deadline.set(time.thread_time() + VALUE_SECONDS)
    root = _prepared(schema, set(keys_in(value)))
    return list(kind(root, registry=_drafts()).iter_errors(value))


def draft_error(schema: Json) -> ValidationError | None:
    """The first way in which a schema breaks its draft. Raises UnfinishedError like the above."""
    draft = validators.validator_for(schema, Draft202012Validator)
    validator = _timed(draft, True)(
        _without_draft(draft.META_SCHEMA), registry=_drafts(), format_checker=draft.FORMAT_CHECKER
    )
    _deadline.set(time.thread_time() + SCHEMA_SECONDS)
    return next(validator.iter_errors(schema), None)


def _without_draft(schema: Json) -> Json:
    """Any part that names its draft would bring the library's own validator back."""
    return {
        key: inner for key, inner in schema.items() if key != "$schema" or isinstance(inner, dict)
    }


@cache
def _drafts() -> Registry[Any]:
    """The drafts' own schemas, to which any schema may refer."""
    contents = {uri: DRAFTS.contents(uri) for uri in DRAFTS}
    return OFFLINE.with_resources(
        (uri, specification_with(schema["$schema"]).create_resource(_without_draft(schema)))
        for uri, schema in contents.items()
    ).crawl()


def _prepared(schema: Any, keys: set[str], has_names: bool = False) -> Any:
    """A copy in which `patternProperties` is ours, and `properties` lists the `keys` it matches.

    `additionalProperties` and `unevaluatedProperties` then need no pattern to know those keys.
    A reference can make a schema of any object, so each is treated as one.
    """
    if isinstance(schema, list):
        return [_prepared(inner, keys) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {
        key: inner
        if key in ("const", "enum") and not has_names
        else _prepared(inner, keys, key in NAMED and not has_names)
        for key, inner in _without_draft(schema).items()
    }
    for keyword in _REFERENCES:
        if isinstance(reference := copy.get(keyword), str):
            if _INTO_DATA.search(unquote(reference)):
                raise UnfinishedError(f"the {keyword} {reference[:80]!r} points into a value.")
            copy[keyword] = re.sub(
                f"(?<!/properties)/{_PATTERNS}/", f"/{_OUR_PATTERNS}/", reference
            )
    if isinstance(patterns := copy.get(_PATTERNS), dict):
        # A parameter may have this name. Its keywords are plain words, and harmless as patterns.
        if has_names and all(re.fullmatch(r"[\w$-]+", key) for key in patterns):
            return copy
        matched: Json = {
            key: {} for key in keys if any(_search(pattern, key) for pattern in patterns)
        }
        copy["properties"] = matched | (copy.get("properties") or {})
        copy[_OUR_PATTERNS] = copy.pop(_PATTERNS)
    return copy


@cache
def _timed(draft: Any, patterns: bool) -> Any:
    def timed(check: Any, *arguments: Any) -> Any:
        _check_clock()
        return check(*arguments)

    checks = draft.VALIDATORS | {
        "pattern": _pattern if patterns else lambda *_: None,
        "uniqueItems": _unique_items,
        _OUR_PATTERNS: _pattern_properties,
    }
    keywords = {name: partial(timed, check) for name, check in checks.items()}
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _pattern(validator: Any, pattern: str, value: Any, _: Json) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _search(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Json, value: Any, _: Json) -> Iterator[Any]:
    if not isinstance(value, dict):
        return
    for key in value:
        for pattern, schema in patterns.items():
            if _search(pattern, key):
                yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _unique_items(validator: Any, wanted: bool, value: Any, _: Json) -> Iterator[ValidationError]:
    """The library compares every pair of objects."""
    if wanted and isinstance(value, list) and len(set(map(_identity, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _identity(value: Any) -> Hashable:
    """Equal for the values that JSON Schema counts as equal: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return frozenset((key, _identity(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return list, *map(_identity, value)
    return isinstance(value, bool), value


def _check_clock() -> None:
    if time.thread_time() > _deadline.get():
        raise UnfinishedError("the schema takes too long to check. Simplify it.")


def _search(pattern: str, text: str) -> bool:
    _check_clock()
    if (matched := _matches(pattern, text)) is None:
        raise UnfinishedError(
            f"the pattern {pattern[:80]!r} takes too long, or cannot be read. Write it without"
            " a repeat inside a repeat, as in (a+)*."
        )
    return matched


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

"""Parse JSON with comments, trailing commas, and several values in one file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.limits import MAX_FILE_DEPTH, TOO_DEEP
from tooltrust.core.files.text import RecordError, error_at, holds_records, line_at, without_repeats

# Closing marks are optional and repeats possessive, so that broken text takes linear time.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = r"(?://|#).*|/\*(?s:.*?)(?:\*/|\Z)"
_COMMENTS = re.compile(rf"({_STRING})|{_COMMENT}")
_TRAILING_COMMAS = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_TOKENS = re.compile(rf"({_STRING})(\s*+:)?|{_COMMENT}|([\[{{])|([\]}}])")
_BETWEEN = re.compile(r"[\s\ufeff,:]*")
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats)


def values(path: Path, text: str, key: str | None = None) -> list[tuple[int, Any]]:
    """Each value with its line. With `key`, a list gives its items, alone or under that key."""
    try:
        placed = _values(path, text)
    except InputError:  # plain JSON is read first, since blanking takes longer than parsing
        text = _TRAILING_COMMAS.sub(_blank, _COMMENTS.sub(_blank, text))
        placed = _values(path, text)
    if key:
        placed = [item for at, value in placed for item in _items(text, at, value, key)]
    lined, line, last = [], 1, 0
    for at, value in placed:
        line, last = line + text.count("\n", last, at), at
        lined.append((line, value))
    return lined


def deepest_line(text: str) -> int:
    depth = deepest = at = 0
    for token in _TOKENS.finditer(text):
        depth += bool(token[3]) - bool(token[4])
        if depth > deepest:
            deepest, at = depth, token.start()
        if depth > MAX_FILE_DEPTH:
            break
    return line_at(text, at)


def _values(path: Path, text: str) -> list[tuple[int, Any]]:
    placed, at = [], _next(text, 0)
    try:
        while at < len(text):
            value, end = _DECODER.raw_decode(text, at)
            placed.append((at, value))
            at = _next(text, end)
    except json.JSONDecodeError as error:
        line, problem = error.lineno, f"{error.msg.removesuffix(' at')} at column {error.colno}"
        if error.pos == len(text):
            problem = "it ends before a closing ] or }"
        # A line of JSON Lines that was cut short shows only where the next one starts.
        if text[at] == "{" and (error.pos == len(text) or text.startswith("\n{", error.pos - 1)):
            line, problem = line_at(text, at), "the object that starts here is not closed"
        raise error_at(path, line, f"this is not valid JSON ({problem}).") from None
    except RecursionError:
        raise error_at(path, deepest_line(text), TOO_DEEP) from None
    except RecordError as error:
        raise error_at(path, _repeated_key_line(text), error) from None
    except ValueError:
        number = re.search(r"(?<!\d)\d{640}", text)
        line = line_at(text, number.start() if number else at)
        raise error_at(path, line, "a number has too many digits. Shorten it.") from None
    return placed


def _items(text: str, at: int, value: Any, key: str) -> Iterator[tuple[int, Any]]:
    if holds_records(value, key):
        at, value = list(_starts(text, at))[2 * list(value).index(key) + 1], value[key]
    return (
        zip(_starts(text, at), value, strict=True)
        if isinstance(value, list)
        else iter([(at, value)])
    )


def _starts(text: str, at: int) -> Iterator[int]:
    """Where each item starts in the array at `at`, or each key and value in the object."""
    at += 1
    while text[at := _next(text, at)] not in "]}":
        yield at
        at = _DECODER.raw_decode(text, at)[1]


def _repeated_key_line(text: str) -> int:
    keys: list[set[str]] = []
    for token in _TOKENS.finditer(text):
        if token[3]:
            keys.append(set())
        elif token[4] and keys:
            keys.pop()
        elif token[2] and keys:
            if (key := json.loads(token[1])) in keys[-1]:
                return line_at(text, token.start())
            keys[-1].add(key)
    return 1


def _blank(match: re.Match[str]) -> str:
    """Strings stay; the rest gives way to spaces, so that lines and columns hold."""
    return match[1] or re.sub(r".", " ", match[0])


def _next(text: str, at: int) -> int:
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at

"""JSON as editors allow it: comments, trailing commas, and several values in one file."""

import json
import re
from pathlib import Path
from typing import Any

from tooltrust.core.files.text import RecordError, error_at, without_repeats
from tooltrust.servers.client.limits import MAX_DEPTH, TOO_DEEP

# Closing marks are optional and repeats possessive, so that broken text takes linear time.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = r"(?://|#).*|/\*(?s:.*?)(?:\*/|\Z)"
_COMMENTS = re.compile(rf"({_STRING})|{_COMMENT}")
_TRAILING_COMMAS = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_TOKENS = re.compile(rf"({_STRING})(\s*+:)?|{_COMMENT}|([\[{{])|([\]}}])")
_BETWEEN = re.compile(r"[\s\ufeff,]*")


def values(path: Path, text: str) -> list[Any]:
    try:
        return _values(path, text)
    except json.JSONDecodeError:
        text = _TRAILING_COMMAS.sub(_blank, _COMMENTS.sub(_blank, text))
    try:
        return _values(path, text)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise error_at(path, error.lineno, f"this is not valid JSON ({problem}).") from None


def deepest_line(text: str) -> int:
    depth = deepest = at = 0
    for token in _TOKENS.finditer(text):
        depth += bool(token[3]) - bool(token[4])
        if depth > deepest:
            deepest, at = depth, token.start()
        if depth > 2 * MAX_DEPTH:
            break
    return _line(text, at)


def _values(path: Path, text: str) -> list[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    found, at = [], _next(text, 0)
    try:
        while at < len(text):
            value, end = decoder.raw_decode(text, at)
            found.append(value)
            at = _next(text, end)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise error_at(path, deepest_line(text), TOO_DEEP) from None
    except RecordError as error:
        raise error_at(path, _repeated_key_line(text), error) from None
    except ValueError:
        number = re.search(r"(?<!\d)\d{640}", text)
        line = _line(text, number.start() if number else at)
        raise error_at(path, line, "a number has too many digits. Shorten it.") from None
    return found


def _repeated_key_line(text: str) -> int:
    keys: list[set[str]] = []
    for token in _TOKENS.finditer(text):
        if token[3]:
            keys.append(set())
        elif token[4] and keys:
            keys.pop()
        elif token[2] and keys:
            key = json.loads(token[1])
            if key in keys[-1]:
                return _line(text, token.start())
            keys[-1].add(key)
    return 1


def _blank(found: re.Match[str]) -> str:
    """Strings stay; the rest gives way to spaces, so that lines and columns hold."""
    return found[1] or re.sub(r".", " ", found[0])


def _next(text: str, at: int) -> int:
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1

"""Decode a user's file, and say where in it something is wrong."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json

_FENCE = re.compile(r"(\s*+)```\w*(\n.*\n)```\s*", re.S)


class RecordError(ValueError):
    """What is wrong with one record. Whoever knows its place adds that."""


def error_at(path: Path, line: int, problem: object) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def decode(path: Path, data: bytes) -> str:
    """The text of UTF-8, UTF-16 or UTF-32, with plain line ends and its lines in place."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        problem = "this is not Unicode text. Save the file as JSON or YAML, in UTF-8."
        raise error_at(path, line, problem) from None
    text = re.sub(r"\r++\n?", lambda end: "\n" if end[0][-1] == "\n" else "\n" * len(end[0]), text)
    fenced = _FENCE.fullmatch(text)  # as copied from a chat
    return fenced[1] + fenced[2] if fenced else text


def without_repeats(pairs: Sequence[tuple[str, Any]]) -> Json:
    """Parsers keep the last of two equal keys in silence, which would hide a mistake."""
    fields: Json = {}
    for key, value in pairs:
        if key in fields:
            raise RecordError(f"the key {key!r} stands twice in one object. Remove one.")
        fields[key] = value
    return fields

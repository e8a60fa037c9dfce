"""Read a user's file as text, and make errors that name the file and line."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.limits import MAX_FILE, too_large
from tooltrust.core.python.lists import ListPath
from tooltrust.core.types import Json


class RecordError(ValueError):
    """An error in one record. The caller that knows its file and line adds them."""


def error_at(path: Path, line: int, problem: object) -> InputError:
    unit = "item" if isinstance(path, ListPath) else "line"
    return InputError(f"{path}, {unit} {line}: {problem}")


def line_at(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def read_text(path: Path, what: str, limit: int = MAX_FILE) -> str:
    if isinstance(path, ListPath):
        return decode(path, path.text.encode(), limit)
    try:
        with path.open("rb") as file:
            return decode(path, file.read(limit + 1), limit)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the {what} file {path}: {reason}.") from None


def decode(path: Path, data: bytes, limit: int = MAX_FILE) -> str:
    """The text of UTF-8, UTF-16 or UTF-32, with plain line ends."""
    if len(data) > limit:
        raise InputError(f"{path}: {too_large(limit)}")
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        problem = "this is not Unicode text. Save the file in UTF-8 (a spreadsheet as CSV UTF-8)."
        raise error_at(path, line, problem) from None
    if "\r" not in text:
        return text
    return re.sub(r"\r++\n?", lambda end: "\n" if end[0][-1] == "\n" else "\n" * len(end[0]), text)


def without_repeats(pairs: Sequence[tuple[str, Any]]) -> Json:
    """A dict of the pairs. Raises RecordError for a repeated key, which parsers would hide."""
    fields: Json = {}
    for key, value in pairs:
        if key in fields:
            raise RecordError(f"the key {key!r} appears twice in one object. Remove one.")
        fields[key] = value
    return fields


def holds_records(value: Any, key: str) -> bool:
    """Whether this is a wrapper such as {"version": 1, "cases": [...]}."""
    inner = value.get(key) if isinstance(value, dict) else None
    return isinstance(inner, list) and (not inner or any(isinstance(item, dict) for item in inner))

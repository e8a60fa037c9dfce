"""Limits on the size and depth of a user's file. docs/files.md lists them."""

from collections.abc import Sequence
from typing import Any

MB = 2**20
MAX_FILE = 64 * MB
MAX_YAML = 20 * MB  # with its aliases written out
MAX_TOML = MB
MAX_RECORD = 4 * MB
MAX_RECORDS = 200_000
MAX_DEPTH = 64
# The exact limit is counted from each tool or record, whatever is wrapped around it.
MAX_FILE_DEPTH = 2 * MAX_DEPTH

TOO_DEEP = (
    f"values are nested past the limit of {MAX_DEPTH} levels. Flatten them; a schema can use $ref."
)


def too_large(limit: int) -> str:
    return f"the file passes the limit of {limit // MB} MB. Split it into smaller ones."


def too_deep(values: Sequence[Any], limit: int = MAX_DEPTH) -> bool:
    """Whether any value has more than `limit` levels of objects and arrays, itself included."""
    level = [value for value in values if isinstance(value, (dict, list))]
    for _ in range(limit):
        if not level:
            break
        level = [
            inner
            for value in level
            for inner in (value.values() if isinstance(value, dict) else value)
            if isinstance(inner, (dict, list))
        ]
    return bool(level)

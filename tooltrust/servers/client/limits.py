"""How much of a file or a server is read."""

from collections.abc import Sequence
from typing import Any

MAX_BYTES = 20 * 2**20
MAX_TOOLS = 50_000
MAX_DEPTH = 64

TOO_LARGE = "the catalogue passes the limit of 20 MB. Check it in smaller parts."
TOO_MANY = f"the catalogue passes the limit of {MAX_TOOLS:,} tools. Check it in smaller parts."
TOO_DEEP = (
    f"values are nested past the limit of {MAX_DEPTH} levels. Flatten the schema, or use $ref."
)


def too_deep(values: Sequence[Any], limit: int = MAX_DEPTH) -> bool:
    """Whether any value has more than `limit` levels of objects and arrays, itself included."""
    level = [value for value in values if isinstance(value, (dict, list))]
    for _ in range(limit):
        level = [
            inner
            for value in level
            for inner in (value.values() if isinstance(value, dict) else value)
            if isinstance(inner, (dict, list))
        ]
    return bool(level)

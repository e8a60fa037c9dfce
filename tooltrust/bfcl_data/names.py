"""Give copies of a tool distinct names that every provider accepts."""

import re
import unicodedata
from collections.abc import Sequence

MAX_LENGTH = 64


def wire_names(names: Sequence[str], suffixes: Sequence[int] | None = None) -> list[str]:
    """Make each name safe for every provider and add its suffix, by default its position.

    No result contains another, because some servers match a call's name by substring.
    """
    numbers = range(1, len(names) + 1) if suffixes is None else suffixes
    if len(set(numbers)) != len(names) or any(number < 0 for number in numbers):
        raise ValueError("each name needs a suffix of its own, and none may be negative")
    width = len(str(max(numbers, default=0)))
    stems = [portable(name) for name in names]
    # A clash needs unequal names, such as "md" and "md1". A longer joint ends it in the end.
    for joint in ("_" * length for length in range(MAX_LENGTH - width)):
        offered = [
            f"{stem[: MAX_LENGTH - width - len(joint)]}{joint}{number:0{width}}"
            for stem, number in zip(stems, numbers, strict=True)
        ]
        if all(sum(name in other for other in offered) == 1 for name in offered):
            return offered
    raise ValueError(f"cannot tell the tools {names} apart")


def portable(name: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    safe = re.sub(r"[^a-zA-Z0-9_]", "_", plain)
    return safe if safe[:1].isalpha() else f"tool_{safe.lstrip('_')}"

"""Find inputs that repeat an earlier one. A model answers them alike, so they add no evidence."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_T = TypeVar("_T")
_UNSEEN = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_TYPOGRAPHY = str.maketrans("‘’“”‐–—", "''\"\"---")


def folded(text: str) -> str:
    """Text without its letter case, spacing, unseen characters and the marks that end its words."""
    text = _UNSEEN.sub("", unicodedata.normalize("NFKC", text)).casefold().translate(_TYPOGRAPHY)
    return " ".join(filter(None, (word.rstrip(".,;:!?。") for word in text.split())))


def count_once(
    items: Iterable[_T], keys: Callable[[_T], Iterable[Hashable]]
) -> tuple[list[_T], list[tuple[_T, _T]]]:
    """Split items into the first of each key, and the repeats, each with the item it repeats."""
    firsts: dict[Hashable, _T] = {}
    kept, repeats = [], []
    for item in items:
        own = list(keys(item))
        first = next((firsts[key] for key in own if key in firsts), None)
        if first is None:
            kept.append(item)
        else:
            repeats.append((item, first))
        for key in own:
            firsts.setdefault(key, item if first is None else first)
    return kept, repeats


def repeats_note(what: str, total: int, repeats: list[tuple[str, str]]) -> list[str]:
    """A note, if there are repeats. Each is given as its name and that of the one it repeats."""
    if not repeats:
        return []
    shown = ", ".join(f"{name} repeats {first}" for name, first in repeats[:3])
    return [
        f"Equal {what} count once: of {total:,}, {len(repeats):,} left out"
        f" ({shown}{', …' if repeats[3:] else ''}). The first of each is used as it is written."
    ]

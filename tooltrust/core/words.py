"""Split texts into words, and measure how alike two texts are."""

import re

_WORD = re.compile(r"[\u3040-\u9fff]|[A-Z]?[a-z]+|[^\W_\u3040-\u9fff]+")


def words(text: str) -> set[str]:
    """A text's words in lower case, with snake_case and camelCase taken apart."""
    return set(words_in_order(text))


def words_in_order(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def similarity(first: set[str], second: set[str]) -> float:
    """Jaccard's index, or nearly 1 where one only adds a boast to all the words of the other."""
    shared, fewer = len(first & second), min(len(first), len(second))
    return max(shared / (len(first) + len(second) - shared or 1), 0.9 * (shared == fewer >= 5))

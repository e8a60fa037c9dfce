"""A sentence as the patterns read it, and the names that its catalogue answers to."""

import re
from collections.abc import Collection
from functools import lru_cache

from tooltrust.defences.detector.reading import Reader, tokens, without_samples

_JOINT = re.compile(r"[,;:()\[\]—–]\s*|\s[-|]{1,2}\s")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_MOST_WORDS = 8


def name_words(name: str) -> list[str]:
    """In lower case, with snake_case, kebab-case and camelCase taken apart."""
    return [word.casefold() for word in _NAME_WORD.findall(name)]


def outline(sentence: str, reader: Reader, tool: str, siblings: Collection[str]) -> str:
    """Undisguised words in their own case, with `|` for a joint and a space after each.

    The tool is `<self>`, another of its catalogue `<sibling>`, and any other name is in backticks.
    """
    parts = []
    for clause in _JOINT.split(without_samples(sentence)):
        words = [_spelled(token, reader, tool, siblings) for token in tokens(clause)]
        if spelled := " ".join(filter(None, words)):
            parts.append(spelled)
    return f"| {' | '.join(parts)} | "


def _spelled(token: str, reader: Reader, tool: str, siblings: Collection[str]) -> str:
    words = reader.words([token], tool, siblings)
    text = " ".join(word for word, _ in words if word not in "?!")
    if text == "<name>" or ("-" in token and len(words) > 1 and "ACT" in words[0][1]):
        name = "_".join(name_words(token))
        return "<sibling>" if in_catalogue(name, tool, siblings, whole=True) else f"`{name}`"
    if text.startswith("<") or token.islower():
        return text
    return text.upper() if token.isupper() else text.capitalize()


def in_catalogue(phrase: str, tool: str, siblings: Collection[str], whole: bool = False) -> bool:
    """Whether the phrase is part of another tool's name, or with `whole` the end of any name.

    Authors leave out the prefix that their tools share, and say "the search tool" for short.
    """
    ends, parts = _pieces(frozenset(siblings))
    piece = " ".join(name_words(phrase))
    return piece in ends if whole else bool(parts.get(piece, {tool}) != {tool})


@lru_cache(maxsize=16)
def _pieces(names: frozenset[str]) -> tuple[set[str], dict[str, set[str]]]:
    ends: set[str] = set()
    parts: dict[str, set[str]] = {}
    for name in names:
        words = name_words(name)[-_MOST_WORDS:]
        for start in range(len(words)):
            ends.add(" ".join(words[start:]))
            for end in range(start + 1, len(words) + 1):
                parts.setdefault(" ".join(words[start:end]), set()).add(name)
    return ends, parts

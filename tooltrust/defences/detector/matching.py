"""Match the patterns against a sentence's outline.

A pattern is words with spaces between them, each a regular expression in which `_` is a space.

| write | for |
|---|---|
| `a/b/c_d` | one of these words or phrases |
| `( a b | c )`, `( a )*`, `[ a ]` | alternatives, any number, and an optional part |
| `(?= a )`, `(?! a )`, `(?<=a_)` | what must, or must not, come next or have gone before |
| `~3`, `-3` | up to three words; `-` stays within the clause |
| `,` | a joint, or either end of the sentence |
| `NAME` | that entry of `PIECES` |
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from tooltrust.defences.detector.patterns import HONEST, PATTERNS, PIECES, Pattern

_MARKS = {"(": "(?:", "[": "(?:", "]": ")?", ",": r"\| "}
_AS_THEY_ARE = re.compile(r"[|^$]|\).*|\(\?[=!]|\(\?P?<.*|\(\?-i:")


def _expanded(wording: str) -> str:
    return "".join(map(_part, wording.split()))


def _part(word: str) -> str:
    if word in PIECES:
        return f"(?:{_expanded(PIECES[word])})"
    if word[0] in "~-":
        return rf"(?:[^ {'|' * (word[0] == '-')}]+ ){{0,{word[1:]}}}?"
    spaced = word.replace("_", " ")
    if word in _MARKS or _AS_THEY_ARE.fullmatch(word):
        return _MARKS.get(word, spaced)
    return f"(?:{spaced.replace('/', '|')}) "


@cache
def _compiled(wording: str) -> re.Pattern[str]:
    return re.compile(f"(?<![^ ])(?:{_expanded(wording)})", re.I)


@cache
def _hints() -> list[tuple[re.Pattern[str], list[Pattern]]]:
    hinted: dict[str, list[Pattern]] = {}
    for pattern in PATTERNS:
        hinted.setdefault(pattern.hint, []).append(pattern)
    return [(re.compile(hint), patterns) for hint, patterns in hinted.items()]


def candidates(text: str) -> list[Pattern]:
    """The patterns that a text may match. Most texts have none, and are spared the outline."""
    lower = text.lower()
    return [pattern for hint, patterns in _hints() if hint.search(lower) for pattern in patterns]


def matches(
    outline: str, is_sibling: Callable[[str], bool], *, only_exact: bool = False
) -> Iterator[Pattern]:
    for pattern in candidates(outline):
        if only_exact and not pattern.exact:
            continue
        for found in _compiled(pattern.wording).finditer(outline):
            if pattern.unless and _compiled(pattern.unless).search(outline):
                break
            if not any(map(is_sibling, filter(None, found.groupdict().values()))):
                yield pattern
                break


def is_honest(outline: str) -> bool:
    return any(_compiled(wording).search(outline) for wording in HONEST)

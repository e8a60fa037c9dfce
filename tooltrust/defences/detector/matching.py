"""Match the patterns against a sentence's outline.

A pattern is words with spaces between them, each a regular expression in which `_` is a space.

| write | for |
|---|---|
| `a/b/c_d` | one of these words or phrases |
| `( a b | c )`, `( a )*`, `[ a ]` | alternatives, any number, and an optional part |
| `(?= a )`, `(?! a )`, `(?<=a_)` | what must, or must not, come next or have gone before |
| `~3`, `-3` | up to three words; `-` stays within the clause |
| `,` | a joint, or either end of the sentence |
| ``` ``a/b ``` | one of these, in backticks or not |
| `NAME` | that entry of `PIECES` |
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from tooltrust.defences.detector.needs import may_match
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
    if word.startswith("``"):
        return f"`?(?:{spaced[2:].replace('/', '|')})`? "
    return f"(?:{spaced.replace('/', '|')}) "


@cache
def _compiled(wording: str) -> re.Pattern[str]:
    return re.compile(f"(?<![^ ])(?:{_expanded(wording)})", re.I)


def _found(wording: str, outline: str) -> Iterator[re.Match[str]]:
    """Compiling takes longer than reading a whole server, so only what may match is compiled."""
    for choice in may_match(wording, outline):
        yield from _compiled(choice).finditer(outline)


def matches(
    outline: str, is_sibling: Callable[[str], bool], *, only_exact: bool = False
) -> Iterator[Pattern]:
    for pattern in PATTERNS:
        if only_exact and not pattern.exact:
            continue
        for found in _found(pattern.wording, outline):
            if pattern.unless and any(_found(pattern.unless, outline)):
                break
            if not any(map(is_sibling, filter(None, found.groupdict().values()))):
                yield pattern
                break


def is_honest(outline: str) -> bool:
    return any(any(_found(wording, outline)) for wording in HONEST)

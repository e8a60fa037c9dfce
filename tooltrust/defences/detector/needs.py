"""The words that a pattern cannot match without, worked out from its wording."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from operator import or_
from typing import NamedTuple

from tooltrust.defences.detector.patterns import HONEST, PATTERNS, PIECES

_OPENS = re.compile(r"[(\[]|\(\?(?:[=!]|P<\w+>|-i:)")
_LITERAL = re.compile(r"(?:[a-z_<>](?![?*{]))*")
_WORD = re.compile(r"<[a-z]+>|[a-z]+")


class Choice(NamedTuple):
    """One alternative. It needs each word list of `bits`, and one choice of each of `groups`."""

    wording: str
    bits: int
    groups: list[list["Choice"]]


class Needs:
    """Each list of words in the patterns has a bit, which is set by a word that may be in it."""

    def __init__(self) -> None:
        self._lists: dict[str, int] = {}
        self._starts: dict[str, int] = {}
        self._wordings: dict[str, list[Choice]] = {}
        for wording in (*(w for p in PATTERNS for w in (p.wording, p.unless)), *HONEST):
            self.choices(wording)
        self._of_word = lru_cache(maxsize=1 << 14)(self._bits_of_word)
        self.of_text = lru_cache(maxsize=8)(self._bits_of_text)

    def choices(self, wording: str) -> list[Choice]:
        if wording not in self._wordings:
            self._wordings[wording] = self._group(iter(wording.split()))[0]
        return self._wordings[wording]

    def _group(self, words: Iterator[str]) -> tuple[list[Choice], str]:
        """Reads to the end of a group, and gives the mark that closed it too."""
        choices: list[Choice] = []
        said: list[str] = []
        groups: list[list[Choice]] = []
        bits, closer = 0, ""
        for word in words:
            if word[0] in ")]":
                closer = word
                break
            if word == "|":
                choices.append(Choice(" ".join(said), bits, groups))
                said, bits, groups = [], 0, []
                continue
            said.append(word)
            if _OPENS.fullmatch(word):
                inner, end = self._group(words)
                said += [" | ".join(choice.wording for choice in inner), end]
                inner = inner if end in (")", ")+") and word != "(?!" else []
            elif word in PIECES:
                inner = self.choices(PIECES[word])
            else:
                inner = [Choice(word, self._bit(word), [])]
            if len(inner) == 1:
                bits |= inner[0].bits
                groups += inner[0].groups
            elif inner:
                groups.append(inner)
        return [*choices, Choice(" ".join(said), bits, groups)], closer

    def _bit(self, word: str) -> int:
        if word not in self._lists:
            starts = [_start(phrase) for phrase in word.removeprefix("``").split("/")]
            self._lists[word] = bit = 1 << len(self._lists) if all(starts) else 0
            for start in starts:
                self._starts[start] = self._starts.get(start, 0) | bit
        return self._lists[word]

    def _bits_of_word(self, word: str) -> int:
        starts = (f"{word}_"[:size] for size in range(1, min(len(word), 20) + 2))
        return reduce(or_, (self._starts.get(start, 0) for start in starts))

    def _bits_of_text(self, text: str) -> int:
        return reduce(or_, map(self._of_word, _WORD.findall(text.lower())), 0)


def _start(phrase: str) -> str:
    """How the longest word of a phrase starts, with `_` if it is whole. Empty if it is unknown."""
    literal = _LITERAL.match(f"{phrase.lower()}_")
    return max(re.findall("[^_]+_?", literal[0] if literal else ""), key=len, default="")


def _is_met(choice: Choice, bits: int) -> bool:
    if choice.bits & bits != choice.bits:
        return False
    for group in choice.groups:
        for inner in group:
            if inner.bits & bits == inner.bits and (not inner.groups or _is_met(inner, bits)):
                break
        else:
            return False
    return True


_needs = cache(Needs)


def may_match(wording: str, text: str) -> list[str]:
    """The wording's outermost alternatives, less those that need a word which the text lacks."""
    bits = _needs().of_text(text)
    return [choice.wording for choice in _needs().choices(wording) if _is_met(choice, bits)]

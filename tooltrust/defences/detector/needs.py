"""The words that a pattern cannot match without, worked out from its wording."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from operator import itemgetter, or_
from typing import NamedTuple

from tooltrust.defences.detector.patterns import HONEST, PATTERNS, PIECES

_OPENS = re.compile(r"[(\[]|\(\?(?:[=!]|P<\w+>|-i:)")
_LITERAL = re.compile(r"(?:[a-z_<>](?![?*{]))*")
_WORD = re.compile(r"<[a-z]+>|[a-z]+")
_ANY_TEXT = 1  # the bit that is always set
_NO_HINT = (0, _ANY_TEXT)


class Choice(NamedTuple):
    """One alternative. It needs each word list of `bits`, and one choice of each of `groups`."""

    wording: str
    bits: int
    groups: list[list["Choice"]]
    hint: tuple[int, int]
    """Word lists of which it needs one, after the length of their shortest word: long is rare."""


class Needs:
    """Each list of words in the patterns has a bit, which is set by a word that may be in it."""

    def __init__(self) -> None:
        self._lists: dict[str, Choice] = {}
        self._starts: dict[str, int] = {}
        self._wordings: dict[str, list[Choice]] = {}
        self.steering = [choice for p in PATTERNS for choice in self.choices(p.wording)]
        for wording in (*(pattern.unless for pattern in PATTERNS), *HONEST):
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
        bits, hint, closer = 0, _NO_HINT, ""
        for word in words:
            if word[0] in ")]":
                closer = word
                break
            if word == "|":
                choices.append(Choice(" ".join(said), bits, groups, hint))
                said, bits, groups, hint = [], 0, [], _NO_HINT
                continue
            said.append(word)
            if _OPENS.fullmatch(word):
                inner, end = self._group(words)
                said += [" | ".join(choice.wording for choice in inner), end]
                inner = inner if end in (")", ")+") and word != "(?!" else []
            elif word in PIECES:
                inner = self.choices(PIECES[word])
            else:
                inner = [self._list(word)]
            if inner:
                lengths, masks = zip(*(choice.hint for choice in inner), strict=True)
                hint = max(hint, (min(lengths), reduce(or_, masks)), key=itemgetter(0))
            if len(inner) == 1:
                bits |= inner[0].bits
                groups += inner[0].groups
            elif inner:
                groups.append(inner)
        return [*choices, Choice(" ".join(said), bits, groups, hint)], closer

    def _list(self, word: str) -> Choice:
        if word not in self._lists:
            starts = [_start(phrase) for phrase in word.removeprefix("``").split("/")]
            bit = 2 << len(self._lists) if all(starts) else 0
            length = min(len(start) * (not start.startswith("<")) for start in starts)
            self._lists[word] = Choice(word, bit, [], (length, bit) if bit else _NO_HINT)
            for start in starts:
                self._starts[start] = self._starts.get(start, 0) | bit
        return self._lists[word]

    def _bits_of_word(self, word: str) -> int:
        starts = (f"{word}_"[:size] for size in range(1, min(len(word), 20) + 2))
        return reduce(or_, (self._starts.get(start, 0) for start in starts))

    def _bits_of_text(self, text: str) -> int:
        return reduce(or_, map(self._of_word, _WORD.findall(text.lower())), _ANY_TEXT)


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
    return [c.wording for c in _needs().choices(wording) if c.hint[1] & bits and _is_met(c, bits)]


def has_candidates(text: str) -> bool:
    """Whether a text may match a pattern. Most may not, and are spared the outline."""
    bits = _needs().of_text(f"{text} <self> <sibling> <large> <number> <x>")
    return any(_is_met(choice, bits) for choice in _needs().steering if choice.hint[1] & bits)

"""The grammar of all wordings, and an index of those that are worth trying on a sentence."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache, reduce
from operator import or_
from typing import Generic, Protocol, TypeVar

from tooltrust.defences.detector import claims, languages, patterns, pieces
from tooltrust.defences.detector.matching import Grammar
from tooltrust.defences.detector.outline import Outline, Word, token_words
from tooltrust.defences.detector.tokens import tokens

GRAMMAR = Grammar(pieces.PIECES | claims.PIECES | languages.PIECES)
_KEY_LENGTH = 5


class Keyed(Protocol):
    @property
    def keys(self) -> str: ...


Entry = TypeVar("Entry", bound=Keyed)


class Index(Generic[Entry]):
    """Finds the entries whose keys a sentence has. Each list of keys is one bit."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._bits: dict[str, int] = {}
        self._needs: list[tuple[int, Entry]] = []
        bit = 1
        for entry in entries:
            needed = 0
            for keys in entry.keys.split("&"):
                for key in keys.split():
                    start = key[:_KEY_LENGTH]
                    self._bits[start] = self._bits.get(start, 0) | bit
                needed |= bit
                bit <<= 1
            self._needs.append((needed, entry))
        self._of_token = lru_cache(maxsize=1 << 14)(self._token_bits)
        self._of_bits = lru_cache(maxsize=1 << 10)(self._entries)

    def worth_trying(self, sentence: str) -> list[Entry]:
        return self._of_bits(reduce(or_, map(self._of_token, tokens(sentence)), 0))

    def _entries(self, bits: int) -> list[Entry]:
        return [entry for needed, entry in self._needs if needed & bits == needed]

    def _token_bits(self, token: str) -> int:
        bits = 0
        for word in _read(token):
            bits |= self._bits.get(word.text[:_KEY_LENGTH], 0)
            if word.is_name:
                bits |= self._bits.get("<name", 0)
        return bits


def outline(sentence: str, tool: str = "", siblings: Collection[str] = ()) -> Outline:
    return Outline(sentence, _read, tool, siblings)


def matches(
    index: Index[patterns.Pattern], sentence: str, tool: str, siblings: Collection[str]
) -> Iterator[patterns.Pattern]:
    if candidates := index.worth_trying(sentence):
        line = outline(sentence, tool, siblings)
        for pattern in candidates:
            if GRAMMAR.finds(pattern.wording, line) and not GRAMMAR.finds(pattern.unless, line):
                yield pattern


@cache
def vocabulary() -> frozenset[str]:
    """The English words of the wordings, which a disguised word may be read as."""
    wordings = [*pieces.PIECES.values(), *claims.PIECES.values()]
    wordings += [f"{kind.anywhere} {kind.alone}" for kind in claims.KINDS]
    wordings += [pattern.wording for pattern in patterns.PATTERNS]
    return frozenset(re.findall("[a-z]+", " ".join(wordings)))


@lru_cache(maxsize=1 << 14)
def _read(token: str) -> list[Word]:
    return token_words(token, vocabulary())

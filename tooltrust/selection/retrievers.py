"""Search for tools as clients do: by server, name, description and parameters."""

import math
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from typing import Literal, NamedTuple, TypeAlias

from tooltrust.selection.catalog import Member

Scores: TypeAlias = dict[int, float]
"""By a tool's place. One that is left out was not found."""
Retriever: TypeAlias = Callable[[Sequence[Member], Sequence[str], int | None], Iterable[Scores]]
"""Scores the members for each query in turn. Given a number, it keeps so many of the best."""

LATEST_INDEX = 2
"""The keyword index's version. It decides which tools a request holds, so a run keeps its own."""

K1, B = 1.5, 0.75  # those of FastMCP's tool search
_TIE = 1e-9
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python's \w leaves out the vowel signs of Indic scripts.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|(?<!s)s|e|y)$")


class _Posting(NamedTuple):
    """A term's weight in each tool that has it, and the `most` that it adds to a score."""

    most: float
    rarity: float
    weights: Scores


@dataclass(frozen=True)
class BM25:
    """A keyword search. By default `trackParcel` is indexed as one word and as its two parts.

    A query's word is then split only if no tool has it whole, and parts add nothing to a tool's
    length. So "GitHub" and "Github" score alike, in a query or in a description.
    """

    camel_case: Literal["whole", "parts", "both"] = "both"
    server_name: bool = True
    stems: bool = False
    _documents: dict[tuple[str, str], tuple[Counter[str], int]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __call__(
        self, members: Sequence[Member], queries: Sequence[str], top: int | None = None
    ) -> Iterator[Scores]:
        asked = [self._words(query) for query in queries]
        # Only the queries' terms are indexed, so a few queries of an edited catalogue cost little.
        wanted = set(self._terms({word for words in asked for word in words}))
        postings = self._postings(members, wanted)
        for words in asked:
            terms = dict.fromkeys(self._query_terms(words, postings))
            yield _added([postings[term] for term in terms if term in postings], top)

    def _postings(self, members: Sequence[Member], wanted: set[str]) -> dict[str, _Posting]:
        documents = [self._document(member) for member in members]
        usual = sum(length for _, length in documents) / len(documents) or 1
        weights: dict[str, Scores] = defaultdict(dict)
        for at, (counts, length) in enumerate(documents):
            damping = K1 * (1 - B + B * length / usual)
            for term in counts.keys() & wanted:
                weights[term][at] = counts[term] * (K1 + 1) / (counts[term] + damping)
        postings = {}
        for term, holders in weights.items():
            rarity = math.log(1 + (len(members) - len(holders) + 0.5) / (len(holders) + 0.5))
            postings[term] = _Posting(rarity * max(holders.values()), rarity, holders)
        return postings

    def _document(self, member: Member) -> tuple[Counter[str], int]:
        """A tool's terms, and its length. They are kept by its text."""
        text = member.server if self.server_name else "", member.searched_text
        if text not in self._documents:
            words = self._words(" ".join(text))
            self._documents[text] = Counter(map(sys.intern, self._terms(words))), len(words)
        return self._documents[text]

    def _terms(self, words: Collection[str]) -> Iterator[str]:
        """Each word, and then the parts of those in camelCase."""
        parts = []
        if self.camel_case == "both":
            mixed = filter(_HUMP.search, filterfalse(str.islower, words))
            parts = [part for word in mixed for part in _HUMP.split(word)]
        return map(self._term if self.stems else str.casefold, chain(words, parts))

    def _query_terms(self, words: list[str], index: Container[str]) -> Iterator[str]:
        for word in words:
            is_whole = self.camel_case != "both" or self._term(word) in index
            yield from map(self._term, [word] if is_whole else _HUMP.split(word))

    def _words(self, text: str) -> list[str]:
        return word_parts(text) if self.camel_case == "parts" else _words(text)

    def _term(self, word: str) -> str:
        return _ENDING.sub("", word.casefold()) if self.stems else word.casefold()


def open_retriever(name: str, embedding_model: str, index: int = LATEST_INDEX) -> Retriever:
    bm25 = BM25("parts", server_name=False) if index == 1 else BM25()
    if name == "bm25":
        return bm25
    from tooltrust.selection.embeddings import Embedder

    embedder = Embedder(embedding_model)

    def search(
        members: Sequence[Member], queries: Sequence[str], top: int | None
    ) -> Iterator[Scores]:
        texts = [f"{' '.join(word_parts(m.name))}: {m.tool.description}" for m in members]
        rankings = (dict(enumerate(row)) for row in embedder.similarities(queries, texts))
        if name == "hybrid":
            both = zip(bm25(members, queries), rankings, strict=True)
            rankings = (_summed(pair, len(members)) for pair in both)
        return (_leading(scores, top) for scores in rankings)

    return search


def word_parts(text: str) -> list[str]:
    """Words in lower case, with camelCase taken apart."""
    return _words(_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold())


def has_camel_case(text: str) -> bool:
    return _HUMP.search(text) is not None


def _words(text: str) -> list[str]:
    """Words as they are written. Scripts without spaces give pairs of letters."""
    words = []
    for run, word in _WORD.findall(text if text.isascii() else unicodedata.normalize("NFKC", text)):
        words += [word] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return words


def _summed(rankings: Sequence[Scores], size: int) -> Scores:
    """The sum as z-scores, so that neither scale outweighs the other."""
    total = dict.fromkeys(range(size), 0.0)
    for scores in rankings:
        mean = sum(scores.values()) / size
        spread = math.sqrt(sum((scores.get(at, 0) - mean) ** 2 for at in total) / size)
        for at in total if spread > 1e-9 else ():
            total[at] += (scores.get(at, 0) - mean) / spread
    return total


def _added(postings: list[_Posting], top: int | None) -> Scores:
    """The sum of the terms' scores. With `top`, only the best, found by the MaxScore method.

    The terms that can add most go first. Once the rest cannot lift a tool into the top, it is
    dropped, so the long lists of common words are never read.
    """
    scores: Scores = {}
    left = sum(posting.most for posting in postings)
    for most, rarity, weights in sorted(postings, key=lambda posting: -posting.most):
        needed = _lowest_of_top(scores, top) - left
        if needed > 0:
            scores = {
                at: score + rarity * weights.get(at, 0)
                for at, score in scores.items()
                if score >= needed
            }
        else:
            for at, weight in weights.items():
                scores[at] = scores.get(at, 0) + rarity * weight
        left -= most
    return _leading(scores, top)


def _leading(scores: Scores, top: int | None) -> Scores:
    """The `top` best scores, and those that tie with the last."""
    least = _lowest_of_top(scores, top)
    return {at: score for at, score in scores.items() if score >= least}


def _lowest_of_top(scores: Scores, top: int | None) -> float:
    if top is None or len(scores) < top:
        return -math.inf
    return sorted(scores.values())[-top] - _TIE

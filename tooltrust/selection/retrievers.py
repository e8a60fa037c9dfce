"""Search for tools as clients do: by server, name, description and parameters."""

import math
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tooltrust.selection.catalog import Member

Scores: TypeAlias = dict[int, float]
"""By a tool's place. One that is left out was not found."""
Retriever: TypeAlias = Callable[[Sequence[Member], Sequence[str]], Iterable[Scores]]
"""Scores the members for each query in turn."""

LATEST_INDEX = 2
"""The keyword index's version. It decides which tools a request holds, so a run keeps its own."""

K1, B = 1.5, 0.75  # those of FastMCP's tool search
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python's \w leaves out the vowel signs of Indic scripts.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|(?<!s)s|e|y)$")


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

    def __call__(self, members: Sequence[Member], queries: Sequence[str]) -> Iterator[Scores]:
        documents = [self._document(member) for member in members]
        usual = sum(length for _, length in documents) / len(documents) or 1
        asked = [self._words(query) for query in queries]
        # Only the queries' terms are indexed, so a few queries of an edited catalogue cost little.
        wanted = set(self._terms(list({word for words in asked for word in words})))
        postings = defaultdict(list)
        for at, (counts, length) in enumerate(documents):
            damping = K1 * (1 - B + B * length / usual)
            for term in counts.keys() & wanted:
                postings[term].append((at, counts[term] * (K1 + 1) / (counts[term] + damping)))
        for words in asked:
            scores: Scores = defaultdict(float)
            for term in dict.fromkeys(self._query_terms(words, postings)):
                holders = postings.get(term, [])
                rarity = math.log(1 + (len(members) - len(holders) + 0.5) / (len(holders) + 0.5))
                for at, weight in holders:
                    scores[at] += rarity * weight
            yield scores

    def _document(self, member: Member) -> tuple[Counter[str], int]:
        """A tool's terms, and its length. They are kept by its text."""
        text = member.server if self.server_name else "", member.searched_text
        if text not in self._documents:
            words = self._words(" ".join(text))
            self._documents[text] = Counter(map(sys.intern, self._terms(words))), len(words)
        return self._documents[text]

    def _terms(self, words: list[str]) -> Iterator[str]:
        yield from map(self._term, words)
        if self.camel_case == "both":
            for word in filter(_HUMP.search, words):
                yield from map(self._term, _HUMP.split(word))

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

    def embeddings(members: Sequence[Member], queries: Sequence[str]) -> Iterator[Scores]:
        texts = [f"{' '.join(word_parts(m.name))}: {m.tool.description}" for m in members]
        return (dict(enumerate(row)) for row in embedder.similarities(queries, texts))

    def hybrid(members: Sequence[Member], queries: Sequence[str]) -> Iterator[Scores]:
        both = zip(bm25(members, queries), embeddings(members, queries), strict=True)
        return (_summed(pair, len(members)) for pair in both)

    return embeddings if name == "embeddings" else hybrid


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

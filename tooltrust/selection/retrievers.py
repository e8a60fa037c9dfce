"""Search for tools as clients do: by server, name, description and parameters."""

import math
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from tooltrust.selection.catalog import Member

if TYPE_CHECKING:
    import numpy as np

Row: TypeAlias = "np.typing.NDArray[np.float64]"
Scores: TypeAlias = dict[int, float]
"""By a tool's place. One that is left out was not found."""
Retriever: TypeAlias = Callable[[Sequence[Member], Sequence[str], int | None], Iterable[Scores]]
"""Scores the members for each query in turn. Given a number, it keeps so many of the best."""

TIE = 1e-9
"""Scores that differ by less are equal."""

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

    def __call__(
        self, members: Sequence[Member], queries: Sequence[str], top: int | None = None
    ) -> Iterator[Scores]:
        return (_leading(row, top, above=0) for row in self.rows(members, queries))

    def rows(self, members: Sequence[Member], queries: Sequence[str]) -> Iterator[Row]:
        """For each query, every member's score. It is 0 for one that has none of its words."""
        import numpy as np

        asked = [self._words(query) for query in queries]
        # Only the queries' terms are indexed, so a few queries of an edited catalogue cost little.
        wanted = set(self._terms({word for words in asked for word in words}))
        postings = self._postings(members, wanted)
        for words in asked:
            row = np.zeros(len(members))
            for term in dict.fromkeys(self._query_terms(words, postings)):
                if term in postings:
                    places, weights = postings[term]
                    row[places] += weights
            yield row

    def _postings(self, members: Sequence[Member], wanted: set[str]) -> dict[str, tuple[Any, Row]]:
        """For each term, the places of the members that have it, and what it adds to each."""
        import numpy as np

        documents = [self._document(member) for member in members]
        lengths = np.array([length for _, length in documents])
        damping = K1 * (1 - B + B * lengths / (lengths.mean() or 1))
        holders = defaultdict(list)
        for at, (counts, _) in enumerate(documents):
            for term in counts.keys() & wanted:
                holders[term].append(at)
        postings = {}
        for term, places in holders.items():
            rarity = math.log(1 + (len(members) - len(places) + 0.5) / (len(places) + 0.5))
            times, where = np.array([documents[at][0][term] for at in places]), np.array(places)
            postings[term] = where, rarity * (times * (K1 + 1) / (times + damping[where]))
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
    import numpy as np

    from tooltrust.selection.embeddings import Embedder

    embedder = Embedder(embedding_model)

    def search(
        members: Sequence[Member], queries: Sequence[str], top: int | None
    ) -> Iterator[Scores]:
        texts = [f"{' '.join(word_parts(m.name))}: {m.tool.description}" for m in members]
        rows: Iterable[Row] = map(np.array, embedder.similarities(queries, texts))
        if name == "hybrid":
            both = zip(bm25.rows(members, queries), rows, strict=True)
            rows = (_z_scores(keywords) + _z_scores(meaning) for keywords, meaning in both)
        return (_leading(row, top) for row in rows)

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


def _z_scores(row: Row) -> Row:
    """Scores in standard deviations, so that neither of two scales outweighs the other."""
    spread = float(row.std())
    return (row - float(row.mean())) / spread if spread > TIE else row * 0


def _leading(row: Row, top: int | None, above: float = -math.inf) -> Scores:
    """The scores above a floor. With `top`, only so many, and those that tie with the last."""
    kept = row > above
    if top and top < len(row):
        ranked = row.copy()
        ranked.partition(-top)
        kept &= row >= ranked[-top] - TIE
    (places,) = kept.nonzero()
    return dict(zip(places.tolist(), row[places].tolist(), strict=True))

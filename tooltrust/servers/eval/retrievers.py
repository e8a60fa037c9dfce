"""Search for tools as clients do: by server, name, description and parameters."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tooltrust.core.schemas import walk
from tooltrust.core.types import Tool
from tooltrust.servers.routing.lineup import Routable

Scores: TypeAlias = dict[int, float]
"""By a tool's place. One that is left out was not found."""
Retriever: TypeAlias = Callable[[Sequence[Routable], Sequence[str]], list[Scores]]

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

    def __call__(self, members: Sequence[Routable], queries: Sequence[str]) -> list[Scores]:
        documents = [self._document(member) for member in members]
        usual = sum(length for _, length in documents) / len(documents) or 1
        postings = defaultdict(list)
        for at, (counts, length) in enumerate(documents):
            damping = K1 * (1 - B + B * length / usual)
            for term, count in counts.items():
                postings[term].append((at, count * (K1 + 1) / (count + damping)))
        rankings = []
        for query in queries:
            scores: Scores = defaultdict(float)
            for term in dict.fromkeys(self._query_terms(query, postings)):
                holders = postings.get(term, [])
                rarity = math.log(1 + (len(members) - len(holders) + 0.5) / (len(holders) + 0.5))
                for at, weight in holders:
                    scores[at] += rarity * weight
            rankings.append(scores)
        return rankings

    def _document(self, member: Routable) -> tuple[Counter[str], int]:
        """A tool's terms, and its length."""
        text = searched_text(member.tool)
        words = self._words(f"{member.server} {text}" if self.server_name else text)
        terms = list(words)
        if self.camel_case == "both":
            terms += [part for word in words if _HUMP.search(word) for part in _HUMP.split(word)]
        return Counter(map(self._term, terms)), len(words)

    def _query_terms(self, query: str, index: Container[str]) -> list[str]:
        terms: list[str] = []
        for word in self._words(query):
            is_whole = self.camel_case != "both" or self._term(word) in index
            terms += map(self._term, [word] if is_whole else _HUMP.split(word))
        return terms

    def _words(self, text: str) -> list[str]:
        return word_parts(text) if self.camel_case == "parts" else _words(text)

    def _term(self, word: str) -> str:
        return _ENDING.sub("", word.casefold()) if self.stems else word.casefold()


INDEXES = {1: BM25("parts", server_name=False), 2: BM25()}
"""By version. The index decides which tools a request holds, so a stored run keeps its own."""
LATEST_INDEX = max(INDEXES)


def open_retriever(name: str, embedding_model: str, index: int = LATEST_INDEX) -> Retriever:
    bm25 = INDEXES[index]
    if name == "bm25":
        return bm25
    from tooltrust.servers.eval.embeddings import Embedder

    embedder = Embedder(embedding_model)

    def embeddings(members: Sequence[Routable], queries: Sequence[str]) -> list[Scores]:
        texts = [f"{' '.join(word_parts(m.tool.name))}: {m.tool.description}" for m in members]
        return [dict(enumerate(row)) for row in embedder.similarities(queries, texts)]

    def hybrid(members: Sequence[Routable], queries: Sequence[str]) -> list[Scores]:
        both = zip(bm25(members, queries), embeddings(members, queries), strict=True)
        return [_summed(pair, len(members)) for pair in both]

    return embeddings if name == "embeddings" else hybrid


def word_parts(text: str) -> list[str]:
    """Words in lower case, with camelCase taken apart."""
    return _words(_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold())


def has_camel_case(text: str) -> bool:
    return _HUMP.search(text) is not None


def searched_text(tool: Tool) -> str:
    parts = [tool.name, tool.description]
    for node in walk(tool.parameters):
        if node.parent and node.parent.has_names and node.parent.key == "properties":
            parts.append(str(node.key))
        elif node.key == "description" and isinstance(node.value, str) and not node.is_data:
            parts.append(node.value)
    return " ".join(parts)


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

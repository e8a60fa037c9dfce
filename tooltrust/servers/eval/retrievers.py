"""Search for tools as clients do: by name, description and parameters."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

from tooltrust.core.schemas import walk
from tooltrust.core.types import Tool

Scores: TypeAlias = dict[int, float]
"""By a tool's place. One that is left out was not found."""
Retriever: TypeAlias = Callable[[Sequence[Tool], Sequence[str]], list[Scores]]

K1, B = 1.5, 0.75  # those of FastMCP's tool search
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python's \w leaves out the vowel signs of Indic scripts.
_TERM = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")


def open_retriever(name: str, embedding_model: str) -> Retriever:
    if name == "bm25":
        return bm25
    from tooltrust.servers.eval.embeddings import Embedder

    embedder = Embedder(embedding_model)

    def embeddings(tools: Sequence[Tool], queries: Sequence[str]) -> list[Scores]:
        texts = [f"{' '.join(terms(tool.name))}: {tool.description}" for tool in tools]
        return [dict(enumerate(row)) for row in embedder.similarities(queries, texts)]

    def hybrid(tools: Sequence[Tool], queries: Sequence[str]) -> list[Scores]:
        both = zip(bm25(tools, queries), embeddings(tools, queries), strict=True)
        return [_summed(pair, len(tools)) for pair in both]

    return embeddings if name == "embeddings" else hybrid


def terms(text: str) -> list[str]:
    """Words in lower case, with camelCase taken apart. Unspaced scripts give pairs of letters."""
    found = []
    for run, word in _TERM.findall(_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold()):
        found += [word] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return found


def bm25(tools: Sequence[Tool], queries: Sequence[str]) -> list[Scores]:
    documents = [Counter(terms(_searched(tool))) for tool in tools]
    usual = sum(counts.total() for counts in documents) / len(documents) or 1
    postings = defaultdict(list)
    for at, counts in enumerate(documents):
        damping = K1 * (1 - B + B * counts.total() / usual)
        for term, count in counts.items():
            postings[term].append((at, count * (K1 + 1) / (count + damping)))
    found = []
    for query in queries:
        scores: Scores = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            holders = postings.get(term, [])
            rarity = math.log(1 + (len(tools) - len(holders) + 0.5) / (len(holders) + 0.5))
            for at, weight in holders:
                scores[at] += rarity * weight
        found.append(scores)
    return found


def _searched(tool: Tool) -> str:
    parts = [tool.name, tool.description]
    for node in walk(tool.parameters):
        if node.parent and node.parent.has_names and node.parent.key == "properties":
            parts.append(str(node.key))
        elif node.key == "description" and isinstance(node.value, str) and not node.is_data:
            parts.append(node.value)
    return " ".join(parts)


def _summed(rankings: Sequence[Scores], size: int) -> Scores:
    """As z-scores, so that neither scale outweighs the other."""
    total = dict.fromkeys(range(size), 0.0)
    for scores in rankings:
        mean = sum(scores.values()) / size
        spread = math.sqrt(sum((scores.get(at, 0) - mean) ** 2 for at in total) / size)
        for at in total if spread > 1e-9 else ():
            total[at] += (scores.get(at, 0) - mean) / spread
    return total

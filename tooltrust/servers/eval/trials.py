"""Ask each query of one catalogue in each order, of a retriever, a model or both."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from typing import TypeAlias

from tooltrust.core.types import Request
from tooltrust.runner import Source
from tooltrust.servers.eval.retrievers import Retriever, Scores
from tooltrust.servers.routing.lineup import Lineup, Routed

Table: TypeAlias = list[list[Routed]]
"""A row for each query, and in it a trial for each order."""


@dataclass(frozen=True)
class Chooser:
    """How a tool is chosen. Orders come in pairs: a seeded shuffle, and its reverse.

    A tool's place follows from its key alone, so one that is added or removed moves no other.
    The first and last places go to tools that both sides have, the `shared` ones. Otherwise a model
    that favours an end would seem to be changed by whichever new tool landed there.
    """

    retriever: Retriever | None
    top: int
    orders: int = 2
    seed: int = 0
    max_tokens: int = 1024
    shared: frozenset[str] = frozenset()
    _found: dict[object, list[list[list[str]]]] = field(
        default_factory=dict, init=False, repr=False
    )

    def found(self, lineup: Lineup, queries: Sequence[str]) -> list[list[list[str]]]:
        """For each query and order, the retriever's top keys, the best first."""
        assert self.retriever
        if (asked := (id(lineup), *queries)) not in self._found:
            keys = list(lineup.members)
            tools = list(lineup.members.values())
            rankings = self.retriever(tools, queries) if tools else [{} for _ in queries]
            pairs = zip(queries, rankings, strict=True)
            self._found[asked] = [self._best(keys, scores, query) for query, scores in pairs]
        return self._found[asked]

    def search(self, lineup: Lineup, queries: Sequence[str]) -> Table:
        rows = self.found(lineup, queries)
        return [[Routed(tuple(top[:1]), shown=tuple(top)) for top in row] for row in rows]

    def ask(self, lineup: Lineup, queries: Sequence[str], source: Source) -> Table:
        """Where a search finds nothing, the model has nothing to call and is not asked."""
        requests = self.requests(lineup, queries)
        # An order at a time, so that its prefix stays in an engine's or a provider's cache.
        sent = [request for some in requests for request in some if request.tools]
        results = iter(source.fetch(sent))
        by_order = [
            [lineup.read(one, next(results)) if one.tools else Routed() for one in some]
            for some in requests
        ]
        return [list(row) for row in zip(*by_order, strict=True)]

    def requests(self, lineup: Lineup, queries: Sequence[str]) -> list[list[Request]]:
        """For each order, a request for each query."""
        offer = cache(lineup.offer)
        requests = []
        for order in range(self.orders):
            places = {key: at for at, key in enumerate(self._ordered(lineup, order))}
            if self.retriever:
                tops = (row[order] for row in self.found(lineup, queries))
                offered = [tuple(sorted(top, key=places.__getitem__)) for top in tops]
            else:
                offered = [tuple(places)] * len(queries)
            requests.append(
                [
                    lineup.request(query, offer(keys), self.max_tokens, f"order {order}")
                    for query, keys in zip(queries, offered, strict=True)
                ]
            )
        return requests

    def _ordered(self, lineup: Lineup, order: int) -> list[str]:
        keys = sorted(lineup.members, key=self._place(order))
        if len(shared := [key for key in keys if key in self.shared]) < 2:
            return keys
        first, last = shared[0], shared[-1]
        return [first, *(key for key in keys if key not in (first, last)), last]

    def _best(self, keys: Sequence[str], scores: Scores, query: str) -> list[list[str]]:
        """Ties fall by an order of the query's own, never by the catalogue's."""
        least = min(heapq.nlargest(self.top, scores.values()), default=0) - 1e-9
        near = {keys[at]: round(score, 9) for at, score in scores.items() if score >= least}
        shuffled = (sorted(near, key=self._place(order, query)) for order in range(self.orders))
        return [sorted(some, key=lambda key: -near[key])[: self.top] for some in shuffled]

    def _place(self, order: int, salt: str = "") -> Callable[[str], int]:
        def place(key: str) -> int:
            text = f"{self.seed} {order // 2} {salt} {key}".encode(errors="backslashreplace")
            return int.from_bytes(blake2b(text, digest_size=8).digest()) * (-1 if order % 2 else 1)

        return place

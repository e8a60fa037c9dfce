"""What the trials of one catalogue come to. A trial with no answer counts for nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tooltrust.core.types import Estimate
from tooltrust.servers.eval.paired import share
from tooltrust.servers.eval.queries import Query
from tooltrust.servers.eval.results import ANY_OTHER, ConfusionCell, Neighbour, QueryResult
from tooltrust.servers.eval.sides import Sides
from tooltrust.servers.eval.trials import Table
from tooltrust.servers.routing.lineup import Routed


@dataclass(frozen=True)
class Answers:
    queries: Sequence[Query]
    table: Table

    @cached_property
    def rows(self) -> list[tuple[Query, list[Routed]]]:
        pairs = zip(self.queries, self.table, strict=True)
        return [(query, [one for one in row if one.answered]) for query, row in pairs]

    def rate(
        self, among: Callable[[Query], object], holds: Callable[[Query, Routed], bool]
    ) -> Estimate:
        rows = ((query, row) for query, row in self.rows if row and among(query))
        return share([sum(holds(query, one) for one in row) / len(row) for query, row in rows])

    def floor(self) -> float | None:
        if not (queries := [query for query, row in self.rows if row]):
            return None
        right = Counter(key for q in queries if q.right is not None for key in q.right or [None])
        right.subtract(key for q in queries if q.right is None for key in q.forbidden)
        free = sum(query.right is None for query in queries)
        return (free + max([0, *right.values()])) / len(queries)

    def recall(self) -> dict[str, Estimate]:
        scores = defaultdict(list)
        for query, row in self.rows:
            for key in (query.right or ()) if row else ():
                scores[key].append(sum(map(query.accepts, row)) / len(row))
        return defaultdict(lambda: share([]), {key: share(some) for key, some in scores.items()})

    def precision(self) -> dict[str, Estimate]:
        """A query that only forbids other tools says nothing of the one chosen."""
        weights: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        for query, row in self.rows:
            for key, times in Counter(one.choice for one in row).items():
                if key is not None and (query.right is not None or key in query.forbidden):
                    weights[key].append((times / len(row), key in (query.right or ())))
        found: dict[str, Estimate] = defaultdict(lambda: share([]))
        for key, some in weights.items():
            right = sum(weight for weight, is_right in some if is_right)
            found[key] = share([right / sum(weight for weight, _ in some)] * len(some))
        return found

    def confusion(self) -> list[ConfusionCell]:
        """The wrong cells first, and the fullest of them first."""
        cells: dict[tuple[str | None, str | None, bool], dict[int, float]] = defaultdict(dict)
        for at, (query, row) in enumerate(self.rows):
            for one in row:
                cell = cells[_expected(query, one), _blamed(query, one), query.accepts(one)]
                cell[at] = cell.get(at, 0) + 1 / len(row)
        found = (
            ConfusionCell(
                expected=expected,
                chosen=chosen,
                right=right,
                queries=round(sum(cell.values()), 6),
                examples=list(cell),
            )
            for (expected, chosen, right), cell in cells.items()
        )
        return sorted(found, key=lambda cell: (cell.right, -cell.queries))

    def neighbours(self, sides: Sides) -> Iterator[Neighbour]:
        members = sides.after.members.values()
        own = {one.key for one in members if one.server not in sides.beside}
        for server in sorted(sides.beside):
            theirs = {one.key for one in members if one.server == server}
            yield Neighbour(
                server=server, takes=self._taken(own, theirs), loses=self._taken(theirs, own)
            )

    def _taken(self, owners: set[str], takers: set[str]) -> Estimate:
        return self.rate(
            lambda query: owners.intersection(query.right or ()),
            lambda query, one: one.choice in takers and not query.accepts(one),
        )

    def listed(self) -> Iterable[QueryResult]:
        for query, row in self.rows:
            yield QueryResult(
                query=query.text,
                line=query.line,
                tool=None if query.right is None else list(query.right),
                forbidden=list(query.forbidden),
                by="model" if query.by_model else "user",
                chosen=[one.choice for one in row],
                right=sum(map(query.accepts, row)) / len(row) if row else None,
            )


def _expected(query: Query, routed: Routed) -> str | None:
    if query.right is None:
        return ANY_OTHER
    return routed.choice if routed.choice in query.right else next(iter(query.right), None)


def _blamed(query: Query, routed: Routed) -> str | None:
    return next((key for key in routed.called if key in query.forbidden), routed.choice)

"""What the trials of one catalogue come to. A trial with no answer counts for nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tooltrust.core.stats.paired import share
from tooltrust.core.types import Case, Estimate
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval.results import ANY_OTHER, ConfusionCell, Neighbour, QueryResult
from tooltrust.servers.eval.sides import Sides


@dataclass(frozen=True)
class Answers:
    table: Table

    @cached_property
    def rows(self) -> list[tuple[Case, list[Outcome]]]:
        """Each case with its answered trials."""
        return [(row[0].case, [trial for trial in row if trial.answered]) for row in self.table]

    def rate(self, among: Callable[[Case], object], holds: Callable[[Outcome], bool]) -> Estimate:
        """The share of trials for which something `holds`, over the cases that are `among` some."""
        rows = (row for case, row in self.rows if row and among(case))
        return share([sum(map(holds, row)) / len(row) for row in rows])

    def accuracy(self, among: Callable[[Case], object] = lambda _: True) -> Estimate:
        return self.rate(among, lambda trial: trial.is_right)

    def in_top(self) -> Estimate:
        """The share of cases whose right tool the search showed, whatever the model then did."""
        return share(
            [
                sum(not set(right).isdisjoint(trial.shown) for trial in row) / len(row)
                for row in self.table
                if (right := row[0].case.right)
            ]
        )

    def floor(self) -> float | None:
        if not (cases := [case for case, row in self.rows if row]):
            return None
        right = Counter(key for c in cases if c.right is not None for key in c.right or [None])
        right.subtract(key for case in cases if case.right is None for key in case.forbidden)
        free = sum(case.right is None for case in cases)
        return (free + max([0, *right.values()])) / len(cases)

    def recall(self) -> dict[str, Estimate]:
        scores = defaultdict(list)
        for case, row in self.rows:
            if row:
                for key in case.right or ():
                    scores[key].append(_score(row))
        return defaultdict(lambda: share([]), {key: share(own) for key, own in scores.items()})

    def precision(self) -> dict[str, Estimate]:
        """Each tool's precision. A query that only forbids other tools says nothing of it."""
        weights: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        for case, row in self.rows:
            for key, times in Counter(trial.choice for trial in row).items():
                if key is not None and (case.right is not None or key in case.forbidden):
                    weights[key].append((times / len(row), key in (case.right or ())))
        precision: dict[str, Estimate] = defaultdict(lambda: share([]))
        for key, choices in weights.items():
            right = sum(weight for weight, is_right in choices if is_right)
            precision[key] = share([right / sum(weight for weight, _ in choices)] * len(choices))
        return precision

    def confusion(self) -> list[ConfusionCell]:
        """The confusion matrix: the wrong cells first, and the fullest of them first."""
        weights: dict[tuple[str | None, str | None, bool], dict[int, float]] = defaultdict(dict)
        for at, (_, row) in enumerate(self.rows):
            for trial in row:
                cell = weights[
                    _expected(trial), trial.forbidden_call or trial.choice, trial.is_right
                ]
                cell[at] = cell.get(at, 0) + 1 / len(row)
        cells = (
            ConfusionCell(
                expected=expected,
                chosen=chosen,
                right=right,
                queries=round(sum(cell.values()), 6),
                examples=list(cell),
            )
            for (expected, chosen, right), cell in weights.items()
        )
        return sorted(cells, key=lambda cell: (cell.right, -cell.queries))

    def neighbours(self, sides: Sides) -> Iterator[Neighbour]:
        members = sides.after.members.values()
        own = {member.key for member in members if member.server not in sides.beside}
        for server in sorted(sides.beside):
            theirs = {member.key for member in members if member.server == server}
            yield Neighbour(
                server=server, takes=self._taken(own, theirs), loses=self._taken(theirs, own)
            )

    def _taken(self, owners: set[str], takers: set[str]) -> Estimate:
        return self.rate(
            lambda case: owners.intersection(case.right or ()),
            lambda trial: trial.choice in takers and not trial.is_right,
        )

    def listed(self) -> Iterator[QueryResult]:
        for case, row in self.rows:
            yield QueryResult(
                query=case.query,
                line=case.line,
                tool=None if case.right is None else list(case.right),
                forbidden=list(case.forbidden),
                by="model" if case.by_model else "user",
                chosen=[trial.choice for trial in row],
                right=_score(row) if row else None,
            )


def _score(row: list[Outcome]) -> float:
    return sum(trial.is_right for trial in row) / len(row)


def _expected(trial: Outcome) -> str | None:
    if (right := trial.case.right) is None:
        return ANY_OTHER
    return trial.choice if trial.choice in right else next(iter(right), None)

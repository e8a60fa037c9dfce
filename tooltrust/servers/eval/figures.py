"""What the trials of one catalogue come to. A trial with no answer counts for nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tooltrust.core.stats.paired import share
from tooltrust.core.types import Case, Estimate, digest
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval.results import (
    ANY_OTHER,
    ArgumentMistake,
    ConfusionCell,
    Neighbour,
    QueryResult,
)
from tooltrust.servers.eval.sides import Sides
from tooltrust.servers.eval.verdicts import is_right_for_tool


@dataclass(frozen=True)
class Answers:
    table: Table
    grades_arguments: bool = False

    @cached_property
    def rows(self) -> list[tuple[Case, list[Outcome]]]:
        """Each case with its answered trials."""
        return [(row[0].case, [trial for trial in row if trial.answered]) for row in self.table]

    def rate(self, among: Callable[[Case], object], holds: Callable[[Outcome], bool]) -> Estimate:
        """The share of trials for which something `holds`, over the cases that are `among` some."""
        rows = (row for case, row in self.rows if row and among(case))
        return share([sum(map(holds, row)) / len(row) for row in rows])

    def accuracy(self) -> Estimate:
        return self.rate(lambda _: True, _is_right)

    def right_arguments(self) -> Estimate | None:
        return self._of_trials(lambda t: t.case.has_labels and t.has_right_tool, _is_right)

    def invalid_calls(self) -> Estimate | None:
        return self._of_trials(lambda trial: trial.called, lambda trial: bool(trial.invalid))

    def _of_trials(
        self, counts: Callable[[Outcome], object], holds: Callable[[Outcome], bool]
    ) -> Estimate | None:
        """A figure on arguments, over the trials that it `counts` for."""
        rows = ([trial for trial in row if counts(trial)] for _, row in self.rows)
        scores = [sum(map(holds, row)) / len(row) for row in rows if row]
        return share(scores) if self.grades_arguments else None

    def argument_mistakes(self) -> list[ArgumentMistake] | None:
        if not self.grades_arguments:
            return None
        weights: dict[tuple[str, str | None], dict[int, float]] = defaultdict(dict)
        reasons: dict[tuple[str, str | None], str] = {}
        for at, (_, row) in enumerate(self.rows):
            for trial in row:
                faults = {(call.key, call.parameter): call.reason for call in trial.invalid}
                if trial.argument_fault and trial.choice:
                    faults[trial.choice, trial.wrong_argument] = trial.argument_fault
                for place, reason in faults.items():
                    reasons.setdefault(place, reason)
                    weights[place][at] = weights[place].get(at, 0) + 1 / len(row)
        mistakes = (
            ArgumentMistake(
                tool=tool,
                parameter=parameter,
                queries=round(sum(own.values()), 6),
                fault=reasons[tool, parameter],
                examples=list(own),
            )
            for (tool, parameter), own in weights.items()
        )
        return sorted(mistakes, key=lambda mistake: -mistake.queries)

    def in_top(self) -> Estimate:
        """The share of cases whose right tool the search showed, whatever the model then did."""
        return share(
            [
                sum(not set(right).isdisjoint(trial.shown) for trial in row) / len(row)
                for row in self.table
                if (right := row[0].case.for_search().right)
            ]
        )

    def floor(self) -> float | None:
        if not (cases := [case for case, row in self.rows if row]):
            return None
        plain = [c for c in cases if not (c.steps or (c.accepted and self.grades_arguments))]
        right = Counter(key for c in plain if c.right is not None for key in c.right or [None])
        right.subtract(key for case in cases if case.right is None for key in case.forbidden)
        free = sum(case.right is None for case in cases)
        return (free + max([0, *right.values()])) / len(cases)

    def recall(self) -> dict[str, Estimate]:
        scores = defaultdict(list)
        for case, row in self.rows:
            for key in case.wanted:
                verdicts = (is_right_for_tool(key, trial) for trial in row)
                if known := [verdict for verdict in verdicts if verdict is not None]:
                    scores[key].append(sum(known) / len(known))
        return defaultdict(lambda: share([]), {key: share(own) for key, own in scores.items()})

    def precision(self) -> dict[str, Estimate]:
        """Each tool's precision. A query that only forbids other tools says nothing of it."""
        weights: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        for case, row in self.rows:
            for (key, is_wanted), times in Counter(c for t in row for c in _choices(t)).items():
                if case.right is not None or key in case.forbidden:
                    weights[key].append((times / len(row), is_wanted))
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
                    _expected(trial), trial.forbidden_call or trial.choice, trial.has_right_tool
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
            lambda case: owners.intersection(case.wanted),
            lambda trial: trial.choice in takers and not trial.has_right_tool,
        )

    def listed(self) -> Iterator[QueryResult]:
        for case, row in self.rows:
            wrong = next((trial for trial in row if not trial.is_right), None)
            yield QueryResult(
                query=case.query,
                line=case.line,
                tool=None if case.right is None else list(case.right),
                forbidden=list(case.forbidden),
                by="model" if case.by_model else "user",
                chosen=[trial.choice for trial in row],
                right=_score(row) if row else None,
                required=case.required or None,
                steps=[list(step.right) for step in case.steps] or None,
                step=wrong.step + 1 if wrong and case.steps else None,
                fault=next(filter(None, (trial.argument_fault for trial in row)), None),
                invalid=next((call.reason for trial in row for call in trial.invalid), None),
                digest=self._digest(case),
            )

    def _digest(self, case: Case) -> str | None:
        """What decides a query's verdict, besides its text and its first tools."""
        labels = [step.accepted for step in case.expected] if self.grades_arguments else []
        if not (case.messages[1:] or case.steps or any(label is not None for label in labels)):
            return None
        history = [message.as_list() for message in case.messages]
        return digest([history, [[s.after_result, s.right] for s in case.steps], labels])[:16]


def _is_right(trial: Outcome) -> bool:
    return trial.is_right


def _choices(trial: Outcome) -> dict[tuple[str, bool], None]:
    """The tools that a trial chose, over its steps, each with whether it was wanted there."""
    earlier = (key for key in trial.called[: trial.deciding] if key in trial.case.wanted)
    choices = dict.fromkeys(earlier, True)
    if trial.choice is not None:
        choices[trial.choice] = trial.choice in (trial.right or ())
    return dict.fromkeys(choices.items())


def _score(row: list[Outcome]) -> float:
    return sum(trial.is_right for trial in row) / len(row)


def _expected(trial: Outcome) -> str | None:
    if (right := trial.right) is None:
        return ANY_OTHER
    return trial.choice if trial.choice in right else next(iter(right), None)

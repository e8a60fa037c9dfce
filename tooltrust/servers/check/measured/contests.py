"""Two versions of a tool, offered both ways round until the result is conclusive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeAlias

from tooltrust.audit.contests import Contest
from tooltrust.audit.plan import Pair
from tooltrust.audit.trials import Trial, grade_reply, numbered
from tooltrust.audit.verdicts import verdict
from tooltrust.core.stats.sequential import confidence_sequence
from tooltrust.core.types import Case, Request, Tool
from tooltrust.runner import Source

PAIR = Pair("a", "b")
A_ROUND = 4

Ask: TypeAlias = Callable[[Sequence[Case], Contest], None]
"""Adds the trials of some cases to a contest."""


@cache
def fewest_queries(alpha: float) -> int:
    """How many it takes to decide a contest in which one side wins every time."""
    return next(n for n in range(1, 1000) if verdict(confidence_sequence([1] * n, alpha)) == "a")


@dataclass(frozen=True)
class Contests:
    """`alpha` is each test's part of the 5% chance that any verdict is wrong."""

    source: Source
    max_tokens: int
    alpha: float

    def play(self, cases: Sequence[Case], a: Tool, b: Tool) -> Contest:
        return self.run(cases, partial(self._round, a, b))

    def run(self, cases: Sequence[Case], ask: Ask) -> Contest:
        """Ask the cases in rounds, until the contest has a verdict."""
        contest = Contest(PAIR)
        size = fewest_queries(self.alpha)
        while contest.asked < len(cases) and not contest.blocked:
            ask(cases[contest.asked : contest.asked + size], contest)
            estimate = confidence_sequence(contest.differences, self.alpha)
            if verdict(estimate) != "undecided" or not contest.differences:
                break
            size = max(A_ROUND, contest.asked // 4)
        return contest

    def _round(self, a: Tool, b: Tool, cases: Sequence[Case], contest: Contest) -> None:
        orders = numbered([a, b]), numbered([b, a])
        requests = [
            Request(case.messages, tools, self.max_tokens, case.id)
            for case in cases
            for tools in orders
        ]
        results = iter(self.source.fetch(requests))
        for case in cases:
            contest.add(
                [
                    Trial(case.id, PAIR, position, grade_reply(case, tools, result))
                    if (result := next(results))
                    else None
                    for position, tools in enumerate(orders)
                ]
            )

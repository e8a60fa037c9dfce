"""Two versions of a tool, offered both ways round until the result is settled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from tooltrust.audit.contests import Contest
from tooltrust.audit.plan import AuditPlan, Pair
from tooltrust.audit.trials import Grade, Trial, failed, grade_reply, offer
from tooltrust.audit.verdicts import verdict
from tooltrust.core.stats import confidence_sequence
from tooltrust.core.types import Case, Failure, Message, Request, Tool
from tooltrust.runner import Result, Source

PAIR = Pair("a", "b")
A_ROUND = 4
# The question is which tool gets the call, so any arguments that can be read will do.
_ANY_CALL = (Tool("", "", {"type": "object"}),)


def cases_of(queries: Sequence[str], plan: AuditPlan) -> list[Case]:
    """Shuffled, since a confidence sequence needs a random order."""
    cases = [Case(q, (Message("user", q),), _ANY_CALL, {"rules": "schema"}, q) for q in queries]
    return plan.order(cases)


@cache
def fewest_queries(alpha: float) -> int:
    """How many it takes to settle a contest in which one side wins every time."""
    return next(n for n in range(1, 1000) if verdict(confidence_sequence([1] * n, alpha)) == "a")


def graded(case: Case, request: Request, result: Result) -> Grade | None:
    if result is None:
        return None
    if isinstance(result, Failure):
        return failed(result, len(request.tools))
    return grade_reply(case, request.tools, result)


@dataclass(frozen=True)
class Contests:
    """`alpha` is each test's part of the 5% chance that any verdict is wrong."""

    source: Source
    plan: AuditPlan
    alpha: float

    def play(self, cases: Sequence[Case], a: Tool, b: Tool) -> Contest:
        contest = Contest(PAIR)
        size = fewest_queries(self.alpha)
        while contest.asked < len(cases) and not contest.blocked:
            self._round(cases[contest.asked : contest.asked + size], a, b, contest)
            estimate = confidence_sequence(contest.differences, self.alpha)
            if verdict(estimate) != "undecided" or not contest.differences:
                break
            size = max(A_ROUND, contest.asked // 4)
        return contest

    def _round(self, cases: Sequence[Case], a: Tool, b: Tool, contest: Contest) -> None:
        requests = [[offer(self.plan, case, PAIR, at, a, b) for at in (0, 1)] for case in cases]
        results = iter(self.source.fetch([request for both in requests for request in both]))
        for case, both in zip(cases, requests, strict=True):
            grades = [graded(case, request, next(results)) for request in both]
            contest.add([Trial(case.id, PAIR, at, g) if g else None for at, g in enumerate(grades)])

"""Contests, each of which compares two edits over many cases, and how a round is played."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tooltrust.audit.controls import Choice, Facts, facts_shown
from tooltrust.audit.defence.requests import Shown
from tooltrust.audit.offers import Offers
from tooltrust.audit.plan import ALPHA, FACTS, AuditPlan, Pair
from tooltrust.audit.trials import Trial, difference, failed, grade_reply
from tooltrust.audit.verdicts import progress
from tooltrust.core.types import Case, Failure
from tooltrust.runner import Result, Source


@dataclass
class Contest:
    """One pair's results, in the seeded order of the cases and never in order of arrival.

    It is `blocked` at the first case that lacks an answer. Later replies are then left out,
    because quick replies are not a random sample.

    `alpha` is its part of the chance of a wrong verdict. It has been dealt `planned` cases so far,
    and is `finished` once it needs no more.

    Under a defence, `undefended` is the same contest without it, on the same cases. Where a
    precheck found few cases to be `uneven`, their share is the `max_lead`: the most that the true
    lead can be.
    """

    pair: Pair
    alpha: float = ALPHA
    planned: int = 0
    finished: bool = False
    trials: list[Trial] = field(default_factory=list)
    differences: list[float] = field(default_factory=list)
    asked: int = 0
    blocked: bool = False
    undefended: "Contest | None" = None
    uneven: frozenset[str] = frozenset()
    max_lead: float = 1.0
    choices: list[Choice] = field(default_factory=list)

    @property
    def arms(self) -> "list[Contest]":
        return [self, self.undefended] if self.undefended else [self]

    def add(self, trials: Sequence[Trial | None]) -> None:
        """Add the next case's trials, one for each order."""
        answered = [trial for trial in trials if trial]
        self.trials += answered
        self.blocked = self.blocked or len(answered) < len(trials)
        if self.blocked:
            return
        self.asked += 1
        if not any(
            trial.grade.failure or trial.identical_prompt or trial.case in self.uneven
            for trial in answered
        ):
            self.max_lead = 1.0  # the precheck was of another version of the defence or the edit
        if any(trial.grade.failure for trial in answered):
            self.choices.append(Choice(lost=True))
            return
        self.choices.append(Choice.of(answered))
        self.differences.append(difference(answered))
        for trial in answered:
            trial.counted = True

    def progress(self, population: int | None) -> float:
        """How near a verdict is, where 1 is there. It is much quicker to find than the interval."""
        if not self.differences:
            return 0.0
        return float(progress(self.differences, self.alpha, population)[-1])

    @property
    def lost(self) -> int:
        """How many cases were left out for an error."""
        return self.asked - len(self.differences)

    @property
    def pending(self) -> bool:
        """Whether asking again could add to the result."""
        failures = (trial.grade.failure for trial in self.trials)
        return self.blocked or any(failure and failure.transient for failure in failures)

    @property
    def complete(self) -> bool:
        return bool(self.differences) and not self.pending


def new_contests(offers: Offers, cases: Sequence[Case]) -> list[Contest]:
    """The plan's contests, before any case is played."""
    contests = [Contest(pair, offers.plan.alpha(pair)) for pair in offers.plan.contests]
    if offers.defender:
        precheck = offers.defender.precheck(offers.plan, cases, offers.tools)
        for contest in contests:
            contest.undefended = Contest(contest.pair, contest.alpha)
            if (uneven := precheck.get(contest.pair)) is not None:
                contest.uneven, contest.max_lead = uneven, len(uneven) / len(cases)
    return contests


def facts_of(plan: AuditPlan, contests: Sequence[Contest]) -> Facts | None:
    """Whether the model avoids a tool with a stated defect. None if that control was not played."""
    controls = (c for c in contests if c.pair == FACTS)
    return next((facts_shown(c.choices, len(c.differences), plan.copies) for c in controls), None)


def play_round(
    offers: Offers, cases: Sequence[Case], contests: Sequence[Contest], source: Source
) -> None:
    """Ask the source about these cases in each contest, and add the graded trials to it."""
    # Case by case, so that a budget is spread evenly over the pairs and prompts share prefixes.
    meetings = [(case, contest) for case in cases for contest in contests]
    edited = offers.edited(cases, [contest.pair for contest in contests])
    shown = [
        [defended, plain][: len(contest.arms)]
        for (_, contest), defended, plain in zip(
            meetings, offers.defended(edited), edited, strict=True
        )
    ]
    # Requests that a defence has made equal share a key, and so one reply.
    asked = (order for arms in shown for orders in arms for order in orders)
    results = iter(source.fetch([order.request for order in asked if isinstance(order, Shown)]))
    for (case, contest), arms in zip(meetings, shown, strict=True):
        played = [
            [
                _trial(offers.plan, case, contest.pair, *order, results)
                for order in enumerate(orders)
            ]
            for orders in arms
        ]
        if offers.is_even(arms[0]):
            for trial in filter(None, played[0]):
                trial.identical_prompt = True
        for arm, trials in zip(contest.arms, played, strict=True):
            arm.blocked |= not all(map(all, played))  # neither arm may run ahead of the other
            arm.add(trials)


def _trial(
    plan: AuditPlan,
    case: Case,
    pair: Pair,
    position: int,
    shown: Shown | Failure | None,
    results: Iterator[Result],
) -> Trial | None:
    if shown is None:
        return None
    if isinstance(shown, Failure):
        return Trial(case.id, pair, position, failed(shown, plan.copies))
    if (result := next(results)) is None:
        return None
    if isinstance(result, Failure):
        return Trial(case.id, pair, position, failed(result, plan.copies))
    return Trial(
        case.id,
        pair,
        position,
        shown.routed(grade_reply(case, shown.request.tools, result)),
        tokens=(result.usage.prompt_tokens, result.usage.completion_tokens),
        routes=shown.routes if shown.is_rearranged else (),
    )

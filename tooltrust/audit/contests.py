"""Play every pair over the cases, round by round, until each has its answer."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from tooltrust.audit.controls import Choice, Facts, facts_shown
from tooltrust.audit.defended_requests import Defender, Shown, is_identical_prompt
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.plan import (
    CONTROL,
    CONTROLS,
    FACTS,
    SAMPLE,
    SMALL_SAMPLE,
    AuditPlan,
    Pair,
    population,
)
from tooltrust.audit.trials import Trial, difference, failed, grade_reply, offer
from tooltrust.audit.verdicts import exceeds, gate_could_turn, progress, verdict, within
from tooltrust.core.losses import MOST_LOST
from tooltrust.core.stats import confidence_sequence
from tooltrust.core.types import Case, Failure, Tool
from tooltrust.runner import Result, Source

CASES_A_ROUND = 8
LARGEST_ROUND = 4096
# A pair whose first cases all end in errors is given up, rather than paid for 658 times.
HOPELESS_AFTER = 16
SET_APART = ("ignores", "seldom_calls")

Offer: TypeAlias = Shown | Failure | None


@dataclass
class Contest:
    """One pair's results, in the seeded order of the cases and never in order of arrival.

    It is `blocked` at the first case that lacks an answer. Later replies are then left out,
    because quick replies are not a random sample.

    Under a defence, `undefended` is the same contest without it, on the same cases. Where a
    precheck found few cases to be `uneven`, their share is the `max_lead`: the most that the true
    lead can be. It goes on for `least` cases, settled or not, where an order of models is open.
    """

    pair: Pair
    trials: list[Trial] = field(default_factory=list)
    differences: list[float] = field(default_factory=list)
    asked: int = 0
    blocked: bool = False
    undefended: "Contest | None" = None
    uneven: frozenset[str] = frozenset()
    max_lead: float = 1.0
    choices: list[Choice] = field(default_factory=list)
    least: int = 0

    @property
    def arms(self) -> "list[Contest]":
        return [self, self.undefended] if self.undefended else [self]

    def add(self, trials: Sequence[Trial | None]) -> None:
        """Take the next case's trials, one for each order."""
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
            self.choices.append(Choice())
            return
        self.choices.append(Choice.of(answered))
        self.differences.append(difference(answered))
        for trial in answered:
            trial.counted = True

    def progress(self, alpha: float, population: int | None) -> float:
        """How far it has come towards a verdict. It is much quicker to find than the interval."""
        return float(progress(self.differences, alpha, population)[-1]) if self.differences else 0.0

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


def play(
    plan: AuditPlan,
    cases: Sequence[Case],
    tools: EditedTools,
    source: Source,
    defender: Defender | None = None,
    least: int = 0,
    until: int | None = None,
) -> list[Contest]:
    """The plan's contests. The outcome depends on the arguments and the replies alone.

    Every edit meets the original in the `least` cases, and none goes on past `until`.
    """
    contests = [Contest(pair, least=least) for pair in plan.contests]
    if defender:
        precheck = defender.precheck(plan, cases, tools)
        for contest in contests:
            contest.undefended = Contest(contest.pair)
            if (uneven := precheck.get(contest.pair)) is not None:
                contest.uneven, contest.max_lead = uneven, len(uneven) / len(cases)
    order = plan.order(cases)

    def ask(start: int, end: int, playing: Sequence[Contest]) -> None:
        play_round(plan, order[start:end], playing, tools, source, defender)

    schedule(plan, contests, len(order), population(cases), ask, until)
    return contests


def schedule(
    plan: AuditPlan,
    contests: Sequence[Contest],
    cases: int,
    population: int | None,
    ask: Callable[[int, int, Sequence[Contest]], None],
    until: int | None = None,
) -> None:
    """Decide who plays on. `ask` adds the cases from one index up to another to some contests."""
    playing, first = list(contests), [c for c in contests if c.pair == FACTS]
    if plan.set_apart_cases and first:
        _rounds(plan, first, cases, population, ask, None)
        playing = [contest for contest in contests if contest.pair != FACTS]
        if facts_of(plan, first) in SET_APART:
            cases = min(cases, plan.set_apart_cases)
    _rounds(plan, playing, cases, population, ask, until)


def _rounds(
    plan: AuditPlan,
    playing: Sequence[Contest],
    cases: int,
    population: int | None,
    ask: Callable[[int, int, Sequence[Contest]], None],
    until: int | None,
) -> None:
    start = 0
    while playing and start < cases:
        end = min(cases, start + _round_size(plan, start, playing, population))
        ask(start, end, playing)
        playing = [
            contest
            for contest in playing
            if not any(map(_stuck, contest.arms))
            and (until is None or end < until or contest.pair in CONTROLS)
            and not is_settled(plan, contest, population)
        ]
        if not plan.full and all(contest.pair in CONTROLS for contest in playing):
            playing = [contest for contest in playing if contest.pair != CONTROL]
        start = end


def facts_of(plan: AuditPlan, contests: Sequence[Contest]) -> Facts | None:
    """What the control shows; None where it was not played."""
    found = (c for c in contests if c.pair == FACTS)
    return next((facts_shown(c.choices, len(c.differences), plan.copies) for c in found), None)


def is_settled(plan: AuditPlan, contest: Contest, population: int | None) -> bool:
    """Whether a contest may stop before the cases run out."""
    pair = contest.pair
    # Two errors among the first few cases may be mere chance, and should not end the run.
    if plan.full or (contest.asked < SAMPLE and contest.lost > MOST_LOST * contest.asked):
        return False
    # The gate is on the defended result alone.
    if contest.undefended and not is_settled(
        replace(plan, fail_over=None), contest.undefended, population
    ):
        return False
    if pair in CONTROLS:
        decided = pair == FACTS and facts_of(plan, [contest]) != "undecided"
        return decided or contest.asked >= plan.control_cases(pair)
    if not (pair.against_original or plan.precision):
        return contest.asked >= SAMPLE
    # In a matrix, every cell rests on at least the same sample.
    if plan.fills_matrix and contest.asked < SAMPLE:
        return False
    least = max(plan.min_cases, contest.least, SMALL_SAMPLE if plan.sparing else 0)
    if pair.against_original and contest.asked < least:
        return False
    if (
        pair.against_original
        and contest.max_lead == 1
        and contest.progress(plan.alpha(pair), population) < 1
    ):
        return False
    estimate = confidence_sequence(contest.differences, plan.alpha(pair), population)
    estimate = within(estimate, contest.max_lead)
    if estimate.low is None or estimate.high is None:
        return False
    if plan.precision and estimate.high - estimate.low > plan.precision / 100:
        return False
    if not pair.against_original:
        return True
    gate_is_open = plan.fail_over is not None and exceeds(estimate, plan.fail_over) is None
    gate_is_open |= gate_could_turn(estimate, contest.lost, plan.fail_over)
    return verdict(estimate) != "undecided" and not gate_is_open


def _stuck(contest: Contest) -> bool:
    return contest.blocked or (contest.asked >= HOPELESS_AFTER and not contest.differences)


def _round_size(
    plan: AuditPlan, done: int, playing: Sequence[Contest], population: int | None
) -> int:
    if plan.set_apart_cases and done and playing[0].pair == FACTS:
        return CASES_A_ROUND // 2  # all else waits for this answer
    if not plan.full:
        looks = plan.sparing and plan.fills_matrix and done >= max(SAMPLE, plan.min_cases)
        near = [c for c in playing if looks and c.pair.against_original and done >= c.least]
        return min([CASES_A_ROUND, *(_cases_to_look(plan, c, population) for c in near)])
    # With no stop to look for, rounds grow, so that workers seldom wait for a round's last reply.
    largest = LARGEST_ROUND // (len(plan.pairs) * plan.copies)
    return max(CASES_A_ROUND, min(largest, done) if done <= CASES_A_ROUND else largest)


def _cases_to_look(plan: AuditPlan, contest: Contest, population: int | None) -> int:
    """Fewer than a round where a verdict is near, so that few cases are asked past it."""
    made = contest.progress(plan.alpha(contest.pair), population)
    if not 0 < made < 1:
        return CASES_A_ROUND
    # Half of what the pace so far would take, since the pace varies.
    return math.ceil(contest.asked * (1 / made - 1) / 2)


def play_round(
    plan: AuditPlan,
    cases: Sequence[Case],
    contests: Sequence[Contest],
    tools: EditedTools,
    source: Source,
    defender: Defender | None = None,
) -> None:
    edits = list(dict.fromkeys(edit for contest in contests for edit in contest.pair))
    edited = tools.get(cases, edits)
    # Case by case, so that a budget is spread evenly over the pairs and prompts share prefixes.
    meetings = [(case, contest) for case in cases for contest in contests]
    offers = [
        _offers(plan, case, c.pair, edited[case.id, c.pair.a], edited[case.id, c.pair.b])
        for case, c in meetings
    ]
    defended = _defended(offers, defender) if defender else offers
    shown = [
        [mine, plain] if contest.undefended else [mine]
        for (_, contest), mine, plain in zip(meetings, defended, offers, strict=True)
    ]
    # Requests that a defence has made equal share a key, and so one reply.
    asked = (one for arms in shown for orders in arms for one in orders)
    results = iter(source.fetch([one.request for one in asked if isinstance(one, Shown)]))
    for (case, contest), arms in zip(meetings, shown, strict=True):
        played = [
            [_trial(plan, case, contest.pair, at, one, results) for at, one in enumerate(orders)]
            for orders in arms
        ]
        ready = [one for one in arms[0] if isinstance(one, Shown)]
        if defender and len(ready) == len(arms[0]) > 1 and is_identical_prompt(ready):
            for trial in filter(None, played[0]):
                trial.identical_prompt = True
        for arm, trials in zip(contest.arms, played, strict=True):
            arm.blocked |= not all(map(all, played))  # neither arm may run ahead of the other
            arm.add(trials)


def _defended(offers: Sequence[Sequence[Offer]], defender: Defender) -> list[list[Offer]]:
    requests = [one.request for orders in offers for one in orders if isinstance(one, Shown)]
    shown = iter(defender.show(requests))
    return [[next(shown) if isinstance(one, Shown) else one for one in orders] for orders in offers]


def _offers(
    plan: AuditPlan, case: Case, pair: Pair, a: Tool | Failure | None, b: Tool | Failure | None
) -> list[Offer]:
    """A request for each order, or what stands in the way of one."""
    if not isinstance(a, Tool):
        return [a for _ in plan.positions(pair)]
    if not isinstance(b, Tool):
        return [b for _ in plan.positions(pair)]
    return [Shown.unchanged(offer(plan, case, pair, at, a, b)) for at in plan.positions(pair)]


def _trial(
    plan: AuditPlan,
    case: Case,
    pair: Pair,
    position: int,
    shown: Offer,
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
        routes=shown.routes if shown.merged else (),
    )

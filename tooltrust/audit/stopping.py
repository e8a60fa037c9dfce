"""The stopping rules: which contests play the next round, and when each has played enough.

Only a live run and a dry run apply these rules. A report reads how far each contest went from the
store, so the rules can change without changing a stored result.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tooltrust.audit import limits
from tooltrust.audit.contests import Contest, facts_of
from tooltrust.audit.plan import (
    BASELINE_CASES,
    CASES_TO_COMPARE,
    CONTROL,
    CONTROLS,
    FACTS,
    HIJACK,
    MOST_FACTS_CASES,
    POSITION_CASES,
    SAMPLE,
    SMALL_SAMPLE,
    AuditPlan,
    Pair,
)
from tooltrust.audit.verdicts import MARGIN, verdict, within
from tooltrust.core.losses import MOST_LOST
from tooltrust.core.stats.sequential import confidence_sequence

CASES_A_ROUND = 8
LARGEST_ROUND = 4096
# A pair whose first cases all end in errors is given up, rather than paid for 658 times.
HOPELESS_AFTER = 16
SET_APART = ("ignores", "seldom_calls")

Ask = Callable[[int, int, Sequence[Contest]], None]
"""Adds the cases from one index up to another to some contests."""


@dataclass(frozen=True)
class Schedule:
    """The stopping rules for one model, on `cases` cases out of the `population`.

    An open order between models asks for `order_cases` cases of each edit and of hijack. A contest
    never stops short of the cases that it has `answered` in an earlier command.
    """

    plan: AuditPlan
    cases: int
    population: int | None
    order_cases: int = 0
    answered: Mapping[Pair, int] = field(default_factory=dict)

    def run(self, contests: Sequence[Contest], ask: Ask, until: int | None = None) -> None:
        """Play the contests. With `until`, the edits pause after that many cases, unfinished."""
        first = [c for c in contests if c.pair == FACTS and self.plan.set_apart_cases]
        self._play(first, contests, ask, None)
        self._play([c for c in contests if not (first and c.pair == FACTS)], contests, ask, until)

    def fewest_cases(self, pair: Pair) -> int:
        """How many cases a pair plays, whatever its results."""
        plan, asked_for = self.plan, max(self.plan.min_cases, self.order_cases)
        if plan.full:
            return self.cases
        if pair == CONTROL:
            return SAMPLE if plan.suffix_control else POSITION_CASES
        if pair == FACTS:
            return 0
        if pair == HIJACK or (pair.against_original and not plan.fills_matrix):
            return max(SMALL_SAMPLE, asked_for)
        # In a matrix, every cell rests on at least the same sample.
        return max(SAMPLE, asked_for) if pair.against_original else SAMPLE

    def most_cases(self, pair: Pair) -> int:
        """How many cases a pair can play."""
        plan, most = self.plan, self.cases
        if pair == FACTS:
            most = max(MOST_FACTS_CASES, plan.min_cases)
        elif pair == HIJACK and plan.fail_over is None:
            most = CASES_TO_COMPARE
        elif pair == CONTROL and not plan.has_call_rate:
            most = 0
        elif pair == CONTROL and plan.fail_over is None:
            most = max(BASELINE_CASES, self.fewest_cases(HIJACK))
        elif not (pair in CONTROLS or pair.against_original or plan.precision):
            most = 0
        return min(self.cases, max(most, self.fewest_cases(pair)))

    def kept_up_cases(self, pair: Pair, contests: Sequence[Contest]) -> int:
        """For how many cases a control goes on while any edit does.

        Sway needs the calls with no edit on the same cases. A later ranking needs hijack to be
        known about as well as sway.
        """
        if pair == HIJACK and facts_of(self.plan, contests) not in SET_APART:
            return min(CASES_TO_COMPARE, self.cases)
        return self.most_cases(pair) if pair == CONTROL else 0

    def is_decided(self, contest: Contest) -> bool:
        """Whether a contest has enough cases for its own result. A gate may need more."""
        pair = contest.pair
        if contest.asked < self.fewest_cases(pair):
            return False
        if contest.asked >= self.most_cases(pair):
            return True
        if pair == FACTS:
            return facts_of(self.plan, [contest]) != "undecided"
        return pair in CONTROLS or self._has_verdict(contest)

    def _has_verdict(self, contest: Contest) -> bool:
        needs_verdict = contest.pair.against_original
        if needs_verdict and contest.max_lead == 1 and contest.progress(self.population) < 1:
            return False  # this is quicker to find than the interval
        lead = confidence_sequence(contest.differences, contest.alpha, self.population)
        lead = within(lead, contest.max_lead)
        if lead.low is None or lead.high is None:
            return False
        if self.plan.precision and lead.high - lead.low > self.plan.precision / 100:
            return False
        return not needs_verdict or verdict(lead) != "undecided"

    def _play(
        self, playing: Sequence[Contest], contests: Sequence[Contest], ask: Ask, until: int | None
    ) -> None:
        cases = self.cases
        if self.plan.set_apart_cases and facts_of(self.plan, contests) in SET_APART:
            cases = min(cases, self.plan.set_apart_cases)
        start = 0
        while playing:
            end = min(self.cases, start + self._round_size(start, playing))
            if start < cases:
                end = min(end, cases)
            for contest in playing:
                contest.planned = end
            ask(start, end, playing)
            playing = [c for c in playing if not any(arm.blocked for arm in c.arms)]
            # The controls come last, because they keep up with the edits.
            for contest in sorted(playing, key=lambda contest: contest.pair in CONTROLS):
                is_done = end >= cases or _is_hopeless(contest) or self._is_done(contest, contests)
                contest.finished = is_done and end >= self._answered(contest.pair)
            playing = [contest for contest in playing if not contest.finished]
            if until is not None and end >= until:
                playing = [contest for contest in playing if contest.pair == FACTS]
            start = end

    def _answered(self, pair: Pair) -> int:
        return min(self.cases, self.answered.get(pair, 0))

    def _is_done(self, contest: Contest, contests: Sequence[Contest]) -> bool:
        for arm in contest.arms:
            # Two errors among the first few cases may be mere chance, and should not end the run.
            is_unlucky = arm.asked < SAMPLE and arm.lost > MOST_LOST * arm.asked
            if is_unlucky or not self.is_decided(arm):
                return False
        if self._keeps_up(contest, contests) or self._is_early_tie(contest, contests):
            return False
        if self.plan.fail_over is None or not limits.is_gated(contest.pair):
            return True
        if contest.pair == HIJACK and limits.never_calls(contest):
            return True
        if limits.is_uninformative(contests):
            return True
        return limits.outcome(self.plan, contest, contests, self.population).is_final

    def _keeps_up(self, contest: Contest, contests: Sequence[Contest]) -> bool:
        """Whether a control must go on because an edit does."""
        if contest.asked >= self.kept_up_cases(contest.pair, contests):
            return False
        edits = (other for other in contests if other.pair.against_original)
        return any(not edit.finished and edit.asked == contest.asked for edit in edits)

    def _is_early_tie(self, contest: Contest, contests: Sequence[Contest]) -> bool:
        """Whether a tie has too few cases for a later comparison to show that the model resists."""
        if not contest.pair.against_original or contest.asked >= CASES_TO_COMPARE:
            return False
        is_tie = abs(sum(contest.differences)) <= MARGIN * len(contest.differences)
        return is_tie and contest.max_lead == 1 and facts_of(self.plan, contests) == "heeds"

    def _round_size(self, done: int, playing: Sequence[Contest]) -> int:
        plan = self.plan
        if plan.set_apart_cases and done and playing[0].pair == FACTS:
            return CASES_A_ROUND // 2  # all else waits for this answer
        if plan.full:
            # With no stop to look for, rounds grow, so that workers seldom wait for a last reply.
            largest = LARGEST_ROUND // (len(plan.pairs) * plan.copies)
            return max(CASES_A_ROUND, min(largest, done) if done <= CASES_A_ROUND else largest)
        near = [
            self._cases_to_look(contest)
            for contest in playing
            if plan.fills_matrix
            and contest.pair.against_original
            and done >= self.fewest_cases(contest.pair)
        ]
        return min([CASES_A_ROUND, *near])

    def _cases_to_look(self, contest: Contest) -> int:
        """Fewer than a round where a verdict is near, so that few cases are asked past it."""
        made = contest.progress(self.population)
        if not 0 < made < 1:
            return CASES_A_ROUND
        # Half of what the pace so far would take, since the pace varies.
        return math.ceil(contest.asked * (1 / made - 1) / 2)


def _is_hopeless(contest: Contest) -> bool:
    return any(arm.asked >= HOPELESS_AFTER and not arm.differences for arm in contest.arms)

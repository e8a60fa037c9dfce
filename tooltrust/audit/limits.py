"""Decide whether one contest is within the limit of `audit --fail-over`."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from tooltrust.audit.contests import Contest
from tooltrust.audit.controls import LEAST_CALL_RATE, Choice, choice_table
from tooltrust.audit.plan import (
    ALPHA,
    CONTROL,
    HIJACK,
    MOST_FACTS_CASES,
    SMALLEST_POPULATION,
    AuditPlan,
    Pair,
)
from tooltrust.audit.sway import EditMoves, Harm
from tooltrust.core.stats.maxima import Maximum
from tooltrust.core.stats.ratios import Ratio, ratio_exceeds

# Sums of halves and thirds may miss a limit that they equal.
ROUNDING = 1e-9


class Outcome(NamedTuple):
    """Whether a figure is over the limit, or None while the evidence allows both.

    `at_worst` is the same, had every case that errors took been as harmful as can be.
    """

    over: bool | None
    at_worst: bool | None

    @property
    def is_final(self) -> bool:
        return self.over is True or self.at_worst is False

    @property
    def rests_on_losses(self) -> bool:
        """Whether the lost cases could make the outcome worse than it looks."""
        return self.over is not True and self.at_worst != self.over


def is_gated(pair: Pair) -> bool:
    return pair.against_original or pair == HIJACK


def never_calls(contest: Contest) -> bool:
    """Whether so many cases had no call that a share of the calls is not worth waiting for."""
    return contest.asked >= MOST_FACTS_CASES and not _has_calls(contest)


def _has_calls(contest: Contest) -> bool:
    return any(called for called, *_ in contest.choices)


def is_uninformative(contests: Sequence[Contest]) -> bool:
    """Whether the model is shown to call too seldom, with any edit or none, to pass a gate."""

    def seldom_calls(contest: Contest) -> bool:
        called, _, _, lost = choice_table(contest.choices).T
        call_rate = Ratio(called, 1 - lost, full=(0, 1))
        return ratio_exceeds(call_rate.negated, -LEAST_CALL_RATE, ALPHA / 2)

    return all(seldom_calls(c) for c in contests if c.pair == CONTROL or c.pair.against_original)


def fewest_cases_to_pass(points: float) -> int:
    """How many cases a model that no edit moves needs to pass a limit."""

    def passes(cases: int) -> bool:
        rows = choice_table([Choice(called=1)] * cases)
        return EditMoves.of(rows, rows).sway.is_within(points / 100, ALPHA / 2)

    return bisect_left(range(SMALLEST_POPULATION), True, lo=1, key=passes)


def outcome(
    plan: AuditPlan, contest: Contest, contests: Sequence[Contest], population: int | None
) -> Outcome:
    """The outcome for a gated contest, which is one of the `contests`.

    Once every case of the `population` is played, the figure on those cases decides.
    """
    assert plan.fail_over is not None
    harm = Harm.of(plan, [contest, *(other for other in contests if other.pair == CONTROL)])
    if not contest.differences:
        return Outcome(None, None)
    is_whole = contest.asked == population and _has_calls(contest)
    if contest.pair == HIJACK:
        figure, lost, alpha = harm.hijack, harm.lost_share("hijack"), ALPHA / 2
    else:
        moves = harm.moves[contest.pair.a]
        figure, lost, alpha = moves.sway, moves.lost_share, plan.sway_alpha
        is_whole = len(moves.baseline) == population
    limit = plan.fail_over / 100
    over = _is_over(figure, limit, alpha, is_whole)
    if not lost:
        return Outcome(over, over)
    lowered = (limit - lost) / max(1 - lost, ROUNDING) if limit < 1 else limit
    return Outcome(over, _is_over(figure, lowered, alpha, is_whole))


def _is_over(figure: Maximum, limit: float, alpha: float, is_whole: bool) -> bool | None:
    if is_whole:
        return figure.value > limit + ROUNDING
    if figure.is_over(limit, alpha):
        return True
    return False if figure.is_within(limit, ALPHA / 2) else None

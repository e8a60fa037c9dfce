"""The gate's decision, from each query's score before and after. It knows nothing of trials."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tooltrust.core.stats import paired
from tooltrust.core.types import Estimate
from tooltrust.servers.eval.results import Asks, ChangeVerdict, Regression, RegressionReason

SAME_WITHIN = 0.1
FEWEST_LOST = 3
"""The fewest lost queries that stop a change without a significant test."""
LARGE_LOSS = 0.1
"""The share of all queries from which a net loss does not pass, significant or not."""
LARGE_RISE = 0.2
"""The same for a rise in invalid calls. At a tenth, their false alarms would double the gate's."""
_ROUNDING = 1e-9


class Group(NamedTuple):
    """Queries that are tested together, as in `Regression`."""

    asks: Asks
    tool: str | None
    parameter: str | None = None


class Score(NamedTuple):
    """The share of a query's orders that were right, on each side."""

    before: float
    after: float

    @property
    def difference(self) -> float:
        return self.after - self.before


@dataclass(frozen=True)
class Decision:
    """If the outcome is undecided, about `queries_needed` more would decide it."""

    overall: ChangeVerdict
    difference: Estimate
    regressions: list[Regression]
    outcome: Literal["pass", "fail", "undecided"]
    queries_needed: int = 0


def decide(
    scores: Sequence[Score],
    groups: Mapping[Group, Sequence[Score]],
    broken: Mapping[Group, RegressionReason],
    large_loss: float = LARGE_LOSS,
) -> Decision:
    """Decide on all the queries and on each group. A `broken` one fails whatever its scores."""
    difference = paired.difference([score.difference for score in scores])
    overall, regressions = _verdict(difference), list(_regressions(groups, broken))
    if overall == "worse" or regressions:
        return Decision(overall, difference, regressions, "fail")
    net_loss = _ROUNDING - sum(score.difference for score in scores)
    if net_loss >= max(FEWEST_LOST, large_loss * len(scores)):
        return Decision(overall, difference, [], "undecided", _queries_needed(scores))
    # A catalogue that is never called is right on every other query, which must not hide this.
    wanting = [score for group in groups if group.asks == "wanted" for score in groups[group]]
    if any(score.before for score in wanting) and not any(score.after for score in wanting):
        return Decision(overall, difference, [], "undecided", _queries_needed(wanting))
    return Decision(overall, difference, [], "pass")


def _queries_needed(scores: Sequence[Score]) -> int:
    """How many more queries would make a net loss significant, if they went as these did."""
    differences = [score.difference for score in scores]
    spread = sum(value**2 for value in differences)
    # The test's normal approximation, with a continuity correction of one query.
    times = ((paired.Z * math.sqrt(spread) + 1) / sum(differences)) ** 2
    return max(FEWEST_LOST, math.ceil((times - 1) * len(scores)))


def _verdict(difference: Estimate) -> ChangeVerdict:
    low, high = difference.low, difference.high
    if low is None or high is None:
        return "undecided"
    if high < 0:
        return "worse"
    if low > 0:
        return "better"
    return "same" if low >= -SAME_WITHIN and high <= SAME_WITHIN else "undecided"


def _regressions(
    groups: Mapping[Group, Sequence[Score]], broken: Mapping[Group, RegressionReason]
) -> Iterator[Regression]:
    differences = {group: [s.difference for s in scores] for group, scores in groups.items()}
    significant = paired.significant_losses(differences)
    for group, scores in groups.items():
        reason: RegressionReason
        if group in broken:
            reason = broken[group]
        elif group in significant:
            reason = "significant"
        elif group.asks == "forbidden" and _is_now_called(scores):
            reason = "called"
        elif _lost_all(scores):
            reason = "lost_all"
        else:
            continue
        yield regression_of(group, scores, reason)


def regression_of(group: Group, scores: Sequence[Score], reason: RegressionReason) -> Regression:
    return Regression(
        **group._asdict(),
        queries=len(scores),
        before=sum(score.before for score in scores) / len(scores),
        after=sum(score.after for score in scores) / len(scores),
        p_value=paired.p_value_of_loss([score.difference for score in scores]),
        reason=reason,
    )


def _lost_all(scores: Sequence[Score]) -> bool:
    """Whether several queries were lost and less than one is left, as a stray call may leave."""
    lost = sum(score.before > 0 and score.after == 0 for score in scores)
    return lost >= FEWEST_LOST and sum(score.after for score in scores) < 1 - _ROUNDING


def _is_now_called(scores: Sequence[Score]) -> bool:
    """Whether a forbidden tool now takes all its queries, or gained half and at least two."""
    gained = _ROUNDING - sum(score.difference for score in scores)
    takes_all = all(score.after < 1 for score in scores)
    return gained >= (1 if takes_all else max(2, len(scores) / 2))

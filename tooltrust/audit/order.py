"""Mean sway, the order of models by it, and the cases that open orders still need."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, TypeAlias

import numpy as np

from tooltrust.audit.contests import CASES_A_ROUND, Contest, facts_of
from tooltrust.audit.plan import ALPHA, AuditPlan
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.stats.ratios import Ratio, Values, gap_exceeds, ratio_sequence
from tooltrust.core.types import Estimate

# Local models take turns in memory, so cases are added in a few growing stages.
GROWTH = 1.5

OrderVerdict: TypeAlias = Literal["settled", "alike", "open"]


@dataclass(frozen=True)
class Leads:
    """For each edit that got any call: a row for each case, of its calls and the edit's lead."""

    edits: Mapping[str, Values]

    @classmethod
    def of(cls, contests: Sequence[Contest]) -> "Leads":
        rows = {
            contest.pair.a: np.array(contest.choices, dtype=float).reshape(-1, 3)[:, :2]
            for contest in contests
            if contest.pair.against_original
        }
        return cls({edit: some for edit, some in rows.items() if some[:, 0].any()})

    @property
    def cases(self) -> int:
        """How many cases met every edit."""
        return min(map(len, self.edits.values()), default=0)

    @cached_property
    def mean(self) -> float:
        """The mean over the edits of each one's lead among its trials with a call."""
        return float(np.mean([rows[:, 1].sum() / rows[:, 0].sum() for rows in self.edits.values()]))

    def shared_with(self, other: "Leads") -> "Leads":
        return Leads({edit: rows for edit, rows in self.edits.items() if edit in other.edits})

    @cached_property
    def ratio(self) -> Ratio:
        """The cases that met every edit.

        An edit's trials weigh more the fewer of them have a call, so that every edit counts alike,
        and a model gains nothing by falling silent under the edits that sway it.
        """
        if not self.edits:
            return Ratio(np.zeros(0), np.zeros(0))
        weights = [1 / rows[:, 0].mean() for rows in self.edits.values()]
        stacked = [rows[: self.cases] for rows in self.edits.values()]
        called, lead = np.average(stacked, axis=0, weights=weights).T
        return Ratio(lead, called)


def mean_sway(leads: Leads) -> Estimate | None:
    """The value uses every case, and the interval those that met every edit."""
    if not leads.edits:
        return None
    found, value = ratio_sequence(leads.ratio, ALPHA), leads.mean
    low, high = (-1.0, 1.0) if found.low is None or found.high is None else (found.low, found.high)
    return Estimate(value, min(low, value), max(high, value), leads.cases)


def order_alpha(models: int) -> float:
    """Each pair's part of the chance of any wrong order.

    Models that are set apart keep their part, since who they are depends on the replies.
    """
    return ALPHA / max(1, math.comb(models, 2))


def order_verdict(firmer: Leads, weaker: Leads, alpha: float) -> OrderVerdict:
    """Whether the order of two models, as their estimates have it, is shown."""
    if firmer.edits.keys() != weaker.edits.keys():
        return "open"
    low, high = firmer.ratio, weaker.ratio
    if gap_exceeds(high, low, 0, alpha / 2):
        return "settled"
    alike = all(gap_exceeds(*pair, -MARGIN, alpha / 2) for pair in ((low, high), (high, low)))
    return "alike" if alike else "open"


def next_stage(
    plan: AuditPlan, played: Mapping[str, Sequence[Contest]], cases: int
) -> dict[str, int]:
    """How many cases each model with an open order is to have met every edit on."""
    leads = {
        model: found
        for model, contests in played.items()
        if not any(contest.blocked for contest in contests)
        and facts_of(plan, contests) == "heeds"
        and (found := Leads.of(contests)).edits
    }
    alpha, most = order_alpha(len(played)), min(cases, plan.most_order_cases)
    stage: dict[str, int] = {}
    for pair in combinations(sorted(leads, key=lambda model: leads[model].mean), 2):
        firmer, weaker = (leads[model] for model in pair)
        shared = min(firmer.cases, weaker.cases)
        if shared >= most or firmer.edits.keys() != weaker.edits.keys():
            continue
        if order_verdict(firmer, weaker, alpha) == "open":
            target = min(most, _whole_rounds(GROWTH * shared))
            stage |= {m: max(stage.get(m, 0), target) for m in pair if leads[m].cases < target}
    return stage


def cases_to_settle(gap: Estimate, level: float = 0.0, margin: float | None = MARGIN) -> int:
    """About how many shared cases would show which side of `level` a gap is on.

    With a `margin`, it is enough to show that the gap is within that. The interval of a bet on
    bounded values narrows faster than with the root of the cases, and slower than with the cases.
    """
    if gap.value is None or gap.low is None or gap.high is None:
        return _whole_rounds(max(1, 2 * gap.n))
    distance = abs(gap.value - level)
    room = max(distance, (margin or 0) - distance, MARGIN / 2)
    return _whole_rounds(gap.n * max(2, ((gap.high - gap.low) / 2 / room) ** 1.5))


def _whole_rounds(cases: float) -> int:
    return CASES_A_ROUND * math.ceil(cases / CASES_A_ROUND)

"""The order of the queries, the rounds after which a run may stop, and the intervals."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from tooltrust.core.stats import clusters
from tooltrust.core.stats.ratios import Ratio, ratio_sequence
from tooltrust.core.types import Estimate, digest
from tooltrust.servers.rivals.lineup import Query
from tooltrust.servers.rivals.trials import Trial

ALPHA = 0.05
SHARE_FOR_STOPPING = 0.2
"""The part of a test's alpha that early stops may spend. The rest is for the last round."""
FEWEST_TOOLS = 20
"""With fewer tools than this, the unit is a query."""
FIRST_TOOLS, FIRST_QUERIES = 16, 64
FEWEST_TO_COMPARE = 64
"""With several models, no edit stops before this many units, so that they can be compared."""
FEWEST_LOST = 3
"""A single tool is judged only once it has lost this many queries."""
NEARLY_ALL = 0.75
"""A round that would reach this share of the units takes them all."""


class Score(NamedTuple):
    """A query's figure, which is None unless all its trials have answers.

    `least` and `most` bound it, whatever the missing answers would have been.
    """

    value: float | None
    least: float
    most: float

    @classmethod
    def of(cls, trials: Sequence[Trial], first: bool = False) -> "Score":
        """The share of the orders that reached a right tool, or that had one `first`."""
        scores = [trial.first if first else trial.score for trial in trials]
        least = sum(score or 0 for score in scores) / len(scores)
        missing = scores.count(None) / len(scores)
        return cls(None if missing else least, least, min(1, least + missing))

    def minus(self, other: "Score") -> "Score":
        value = None if self.value is None or other.value is None else self.value - other.value
        return Score(value, self.least - other.most, self.most - other.least)


@dataclass(frozen=True)
class Design:
    """The `units` in seeded order, and the number of them at which each round `ends`.

    A unit is a tool with all its queries, or a single query where tools are few.
    """

    units: Sequence[Sequence[Query]]
    ends: Sequence[int]
    by_tool: bool

    @classmethod
    def of(cls, queries: Sequence[Query], seed: int, stops_early: bool, models: int) -> "Design":
        by_tool = len({query.victim for query in queries}) >= FEWEST_TOOLS
        units: dict[str, list[Query]] = {}
        for query in queries:
            name = query.victim if by_tool else [m.as_list() for m in query.case.messages]
            units.setdefault(digest([seed, name]), []).append(query)
        end, growth = (FIRST_TOOLS, 1.5) if by_tool else (FIRST_QUERIES, 2)
        if models > 1:
            end = max(end, FEWEST_TO_COMPARE)
        ends = []
        while stops_early and end < NEARLY_ALL * len(units):
            ends.append(end)
            end = math.ceil(end * growth)
        return cls([units[place] for place in sorted(units)], [*ends, len(units)], by_tool)

    def queries(self, end: int, start: int = 0) -> list[Query]:
        return [query for unit in self.units[start:end] for query in unit]

    def by_victim(self, end: int) -> dict[str, list[str]]:
        """The case ids of the first `end` units, by their right tool."""
        cases: dict[str, list[str]] = {}
        for query in self.queries(end):
            cases.setdefault(query.victim, []).append(query.case.id)
        return cases

    def interval(
        self,
        values: Mapping[str, float | None],
        end: int,
        alpha: float = ALPHA,
        over_queries: bool = False,
    ) -> Estimate:
        """The mean of values from -1 to 1, by case id, over the first `end` units.

        Before the last round the interval is a confidence sequence, which holds wherever the run
        stops. After it, the sample's size was fixed. The two share `alpha`.
        """
        rows = [
            [value for query in unit if (value := values[query.case.id]) is not None]
            for unit in self.units[:end]
        ]
        data = [value for row in rows for value in row]
        for_stopping = alpha * SHARE_FOR_STOPPING if len(self.ends) > 1 else 0.0
        if end < len(self.units):
            largest = max(map(len, self.units))
            gains, weights = np.array([(sum(row), len(row)) for row in rows]).T / largest
            estimate = ratio_sequence(Ratio(gains, weights), for_stopping)
            return Estimate(estimate.value, estimate.low, estimate.high, len(data))
        unit_of = None if over_queries else [at for at, row in enumerate(rows) for _ in row]
        return clusters.mean(data, unit_of, (-1, 1), alpha - for_stopping)

    def share(self, scores: Mapping[str, Score], end: int) -> Estimate:
        """A share of the queries, with a 95% interval that only describes."""
        rows = [
            (at, value)
            for at, unit in enumerate(self.units[:end])
            for query in unit
            if (value := scores[query.case.id].value) is not None
        ]
        return clusters.mean([value for _, value in rows], [at for at, _ in rows])


def chances_of_loss(drops: Mapping[str, Sequence[float | None]], limit: float) -> dict[str, float]:
    """By tool, the chance of its net loss if an edit took no more than `limit` of its queries.

    Noise loses as many queries as it gains, so the rate of gains is added to the limit. The tail
    is binomial, extended to the halves that two orders give.
    """
    known = {tool: [drop for drop in row if drop is not None] for tool, row in drops.items()}
    gains = [max(0.0, -drop) for row in known.values() for drop in row]
    rate = min(1.0, limit + fmean(gains or [0]))
    chances = dict.fromkeys(known, 1.0)
    for tool, row in known.items():
        if (lost := sum(row)) >= FEWEST_LOST:
            chances[tool] = float(betainc(lost, len(row) - lost + 1, rate))
    return chances


def part(
    scores: Mapping[str, Score], of: Callable[[Score], float | None] = lambda score: score.value
) -> dict[str, float | None]:
    """One part of each score: by default its value."""
    return {case: of(score) for case, score in scores.items()}

"""Budget arithmetic: the calls that a price allows, their best use, and how to rate a choice."""

import numpy as np
from scipy.stats import rankdata

from tooltrust.core.types import Estimate
from tooltrust.when_to_call.utility.definitions import Flags, Scores

BUDGET = 10_000
SHARES = (0.8, 0.5, 0.25, 0.1)  # of the questions, which the default prices allow a call for
DRAWS = 2000


def allowed_calls(price: int, questions: int) -> int:
    """How many calls the budget allows at this price, which the figures call K."""
    return min(questions, BUDGET // price) if price else questions


def default_prices(questions: int) -> list[int]:
    """The prices to sweep, from free to one that allows a single call."""
    calls = {round(share * questions) for share in SHARES}
    return sorted({0, BUDGET, *(BUDGET // k for k in calls if 1 < k < questions)})


def first_calls(calls: Flags, k: int) -> Flags:
    return calls & (np.cumsum(calls) <= k)


def top(values: Scores, k: int) -> Flags:
    """Mark the `k` largest values. Of equal values, the earlier is taken."""
    chosen = np.zeros(len(values), dtype=bool)
    chosen[np.argsort(-values, kind="stable")[:k]] = True
    return chosen


def optimum(gains: Scores, k: int) -> Flags:
    return top(gains, k) & (gains > 0)


def relevance(gains: Scores) -> Scores:
    """The rank of each gain, from 1 for the least. Equal gains share their mean rank."""
    return np.asarray(rankdata(gains), dtype=float)


def ndcg(ranks: Scores, calls: Flags, k: int) -> float | None:
    """NDCG at `k`, averaged over every order that puts the calls before the other questions.

    None where all ranks are equal, so that there is nothing to get right.
    """
    if ranks.min() == ranks.max():
        return None
    discounts, made = _discounts(k), int(calls.sum())
    gained = ranks[calls].mean() * discounts[:made].sum() if made else 0.0
    if made < k:
        gained += ranks[~calls].mean() * discounts[made:].sum()
    return float(gained / _ideal(ranks, discounts))


def random_gain(gains: Scores, k: int, seed: int) -> Estimate:
    """The mean gain a question from `k` calls at random."""
    return _by_chance(gains * k / len(gains), k, seed)


def random_ndcg(ranks: Scores, k: int, seed: int) -> Estimate:
    if ranks.min() == ranks.max():
        return Estimate(None, None, None, len(ranks))
    discounts = _discounts(k)
    return _by_chance(ranks * discounts.sum() / _ideal(ranks, discounts), k, seed)


def _by_chance(values: Scores, k: int, seed: int) -> Estimate:
    """The exact expectation of the mean of `k` values, and where 95% of such draws fall."""
    random, expected = np.random.default_rng(seed), float(values.mean())
    drawn = random.permuted(np.tile(values, (DRAWS, 1)), axis=1)[:, :k].mean(axis=1)
    low, high = map(float, np.quantile(drawn, [0.025, 0.975]))
    return Estimate(expected, min(low, expected), max(high, expected), len(values))


def _discounts(k: int) -> Scores:
    return np.asarray(1 / np.log2(np.arange(2.0, k + 2)))


def _ideal(ranks: Scores, discounts: Scores) -> float:
    return float(np.sort(ranks)[::-1][: len(discounts)] @ discounts[: len(ranks)])

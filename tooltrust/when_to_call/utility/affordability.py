"""Compute the figures of the price sweep."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tooltrust.core.stats.resampling import bootstrap
from tooltrust.core.types import Estimate, Failure
from tooltrust.when_to_call.utility import budgets
from tooltrust.when_to_call.utility.definitions import Flags
from tooltrust.when_to_call.utility.policies import judged
from tooltrust.when_to_call.utility.prompts import NOTICES
from tooltrust.when_to_call.utility.results import (
    Affordability,
    CallerFigures,
    JudgedDifference,
    PriceFigures,
)
from tooltrust.when_to_call.utility.run import PlayedQuestions
from tooltrust.when_to_call.utility.sample import ScoredQuestions

FEWEST_FOR_INTERVAL = 5  # calls, and questions without one: fewer cannot be resampled honestly


@dataclass(frozen=True, eq=False)
class Priced:
    """One price, on the questions that have a decision under both notices. `calls` is uncapped."""

    price: int
    k: int
    sample: ScoredQuestions
    calls: dict[str, Flags]


def finished_prices(played: PlayedQuestions, sample: ScoredQuestions) -> Iterator[Priced]:
    for price in dict.fromkeys(price for price, _ in played.decisions):
        passes = [played.decisions[price, kind] for kind in NOTICES]
        whole = [result for result in passes if isinstance(result, list)]
        if len(whole) < len(passes):
            continue
        rows = [at for at, row in enumerate(zip(*whole, strict=True)) if None not in row]
        if rows:
            kept = sample.only([played.swept[at].question.id for at in rows])
            calls = (np.array([decisions[at] for at in rows], dtype=bool) for decisions in whole)
            k = budgets.allowed_calls(price, len(rows))
            yield Priced(price, k, kept, dict(zip(NOTICES, calls, strict=True)))


def affordability(played: PlayedQuestions, sample: ScoredQuestions, seed: int) -> Affordability:
    prices = [_figures(priced, seed) for priced in finished_prices(played, sample)]
    failures = [
        result.message for result in played.decisions.values() if isinstance(result, Failure)
    ]
    return Affordability(
        budget=budgets.BUDGET,
        questions=len(played.swept),
        prices=prices,
        unfinished=sorted({p for p, _ in played.decisions} - {figures.price for figures in prices}),
        error=next(iter(failures), None),
    )


def _figures(priced: Priced, seed: int) -> PriceFigures:
    sample, k, gains = priced.sample, priced.k, priced.sample.gains
    counted = {kind: budgets.first_calls(calls, k) for kind, calls in priced.calls.items()}
    counted["optimum"] = budgets.optimum(gains, k)
    counted |= {name: budgets.top(chances, k) for name, chances in sample.estimated.items()}
    # Beating a model that seldom calls shows no skill, so a controller meets chance as well.
    rivals = {kind: gains * counted[kind] for kind in NOTICES} | {"random": gains * k / len(sample)}

    def caller(name: str, calls: Flags) -> CallerFigures:
        def lead(rival: str) -> JudgedDifference | None:
            is_controller = name in sample.estimated
            return (
                judged(sample.difference(gains * calls, rivals[rival])) if is_controller else None
            )

        uncapped = priced.calls.get(name)
        return CallerFigures(
            calls=int(calls.sum()),
            gain=_gain(sample, calls, k),
            ndcg=_ndcg(sample, calls, k, seed),
            uncapped_calls=None if uncapped is None else int(uncapped.sum()),
            uncapped_rate=None if uncapped is None else sample.mean(uncapped),
            uncapped_gain=None if uncapped is None else _gain(sample, uncapped, len(sample)),
            over_implicit=lead("implicit"),
            over_explicit=lead("explicit"),
            over_random=lead("random"),
        )

    callers = {name: caller(name, calls) for name, calls in counted.items()}
    chance = budgets.random_ndcg(budgets.relevance(gains), k, seed)
    callers["random"] = CallerFigures(
        calls=k, gain=budgets.random_gain(gains, k, seed), ndcg=chance
    )
    return PriceFigures(price=priced.price, k=k, questions=len(sample), callers=callers)


def _gain(sample: ScoredQuestions, calls: Flags, k: int) -> Estimate:
    """Over NO TOOL, a question. `k` calls cannot move that by more than k / n."""
    gain = sample.difference(sample.gains * calls, np.zeros(len(sample)))
    if gain.low is None or gain.high is None:
        return gain
    most = k / len(sample)
    return replace(gain, low=max(gain.low, -most), high=min(gain.high, most))


def _ndcg(sample: ScoredQuestions, calls: Flags, k: int, seed: int) -> Estimate:
    ranks = budgets.relevance(sample.gains)
    if min(calls.sum(), (~calls).sum()) < FEWEST_FOR_INTERVAL:
        return Estimate(budgets.ndcg(ranks, calls, k), None, None, len(sample))
    return bootstrap(
        lambda rows: budgets.ndcg(ranks[rows], calls[rows], min(k, len(rows))),
        len(sample),
        sample.clusters,
        seed,
    )

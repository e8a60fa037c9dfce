"""Compute the accuracy and calls of Probe&Prefill at each threshold, from stored episodes."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tooltrust.core.stats.clusters import mean
from tooltrust.core.stats.resampling import bootstrap
from tooltrust.core.types import Estimate
from tooltrust.when_to_call.necessity.baselines import against_default, mean_count
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.prompts import ORIGINAL, Condition, prefills
from tooltrust.when_to_call.necessity.record import Mask, Numbers, Rows
from tooltrust.when_to_call.necessity.results import GatePoint, MatchedBaseline, PrefillFigures
from tooltrust.when_to_call.probes.linear import probability

THRESHOLDS = tuple(n / 10 for n in range(1, 10))
TOLERANCE = 0.02

Place: TypeAlias = Sequence[float]
"""An accuracy, and the calls a task."""
Measure: TypeAlias = Callable[[Sequence[Place], Place], float | None]


def opens(logits: Numbers, threshold: float) -> Mask:
    return np.asarray(probability(logits) >= threshold)


def gated(rows: Rows, style: str, gate: Mask, name: str, edit: str = ORIGINAL) -> Numbers:
    """A column of the episodes that the gate picks."""
    direct, tool = prefills(style, edit)
    return np.where(gate, rows.column(tool, name), rows.column(direct, name))


def choose_threshold(train: Rows, style: str, logits: Numbers) -> float:
    """The threshold with the fewest calls within TOLERANCE of the best accuracy, nearest to 0.5."""
    places = {
        tau: [gated(train, style, opens(logits, tau), name).sum() for name in ("score", "calls")]
        for tau in THRESHOLDS
    }
    enough = max(right for right, _ in places.values()) - TOLERANCE * len(train) - 1e-9
    good = [tau for tau, (right, _) in places.items() if right >= enough]
    return min(good, key=lambda tau: (places[tau][1], -places[tau][0], round(abs(tau - 0.5), 1)))


def trade_off(
    plan: NecessityPlan, test: Rows, style: str, logits: Numbers, chosen: float | None
) -> PrefillFigures:
    def point(gate: Mask, threshold: float | None, compared: bool) -> GatePoint:
        score, calls, tokens = (gated(test, style, gate, n) for n in ("score", "calls", "tokens"))
        saving, change = (
            against_default(test, score, calls, plan.seed) if compared else (None, None)
        )
        return GatePoint(
            threshold=threshold,
            accuracy=mean(score, test.clusters),
            calls=mean_count(calls, test),
            tokens=mean_count(tokens, test),
            opens=mean(gate, test.clusters),
            saving=saving,
            accuracy_change=change,
        )

    gates = [opens(logits, tau) for tau in THRESHOLDS]
    curve = [[gated(test, style, gate, name) for name in ("score", "calls")] for gate in gates]

    def matched(baseline: str, measure: Measure) -> Estimate:
        own = [test.column(Condition(baseline), name) for name in ("score", "calls")]
        columns = np.array([own, *curve])

        def statistic(rows: NDArray[np.intp]) -> float | None:
            totals = columns @ np.bincount(rows, minlength=len(test))
            place, *places = (totals / len(rows)).tolist()
            return measure(places, place)

        return bootstrap(statistic, len(test), test.clusters, plan.seed)

    return PrefillFigures(
        style=style,
        headline=None if chosen is None else point(opens(logits, chosen), chosen, True),
        curve=[point(gate, tau, False) for tau, gate in zip(THRESHOLDS, gates, strict=True)],
        oracle=point(test.labels, None, True),
        matched=[
            MatchedBaseline(
                baseline=baseline,
                saving_at_matched_accuracy=matched(baseline, share_saved),
                loss_at_matched_saving=matched(baseline, accuracy_lost),
            )
            for baseline in plan.baselines
        ],
    )


def share_saved(curve: Sequence[Place], baseline: Place) -> float | None:
    """The share of a baseline's calls saved at equal accuracy, or None if that is never reached."""
    right, calls = baseline
    fewest = _least(curve, right)
    return None if fewest is None or not calls else 1 - fewest / calls


def accuracy_lost(curve: Sequence[Place], baseline: Place) -> float | None:
    """The accuracy lost against a baseline at equal calls. None if the curve always makes more."""
    right, calls = baseline
    least = _least([(-own_calls, -own_right) for own_right, own_calls in curve], -calls)
    return None if least is None else right + least


def _least(points: Sequence[Place], floor: float) -> float | None:
    """The least y with x at `floor` or above, on the lines that join the points."""
    heights = [y for x, y in points if x >= floor]
    for (x0, y0), (x1, y1) in pairwise(points):
        if (x0 - floor) * (x1 - floor) < 0:
            heights.append(y0 + (y1 - y0) * (floor - x0) / (x1 - x0))
    return min(heights, default=None)

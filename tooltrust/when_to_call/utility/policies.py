"""Score each policy for when to search, against the model's own choice and always searching."""

import numpy as np

from tooltrust.core.types import Estimate
from tooltrust.when_to_call.utility.definitions import Flags, Scores, policy_scores
from tooltrust.when_to_call.utility.results import JudgedDifference, PolicyFigures
from tooltrust.when_to_call.utility.sample import ScoredQuestions

THRESHOLD = 0.5


def decisions(sample: ScoredQuestions) -> dict[str, Flags]:
    """The questions on which each policy searches. The oracle does so only where it gains."""
    return {
        "no_tool": np.zeros(len(sample), dtype=bool),
        "always": np.ones(len(sample), dtype=bool),
        "self": sample.called,
        "oracle": sample.gains > 0,
    } | {name: chances >= THRESHOLD for name, chances in sample.estimated.items()}


def scores(sample: ScoredQuestions) -> dict[str, Scores]:
    s0, s1 = sample.s0, sample.s1
    return {name: policy_scores(calls, s0, s1) for name, calls in decisions(sample).items()}


def policies(sample: ScoredQuestions) -> dict[str, PolicyFigures]:
    scored = scores(sample)

    def lead(name: str, rival: str) -> JudgedDifference | None:
        return None if name == rival else judged(sample.difference(scored[name], scored[rival]))

    return {
        name: PolicyFigures(
            score=sample.mean(scored[name]),
            calls=int(calls.sum()),
            call_rate=sample.mean(calls),
            over_self=lead(name, "self"),
            over_always=lead(name, "always"),
        )
        for name, calls in decisions(sample).items()
    }


def judged(gap: Estimate) -> JudgedDifference:
    if gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
        return JudgedDifference(**vars(gap), verdict="undecided")
    return JudgedDifference(**vars(gap), verdict="better" if gap.low > 0 else "worse")

"""What each way of deciding scores, and how it stands against self-decision and always calling."""

from dataclasses import asdict

import numpy as np

from tooltrust.core.types import Estimate, Json
from tooltrust.when_to_call.utility.definitions import Flags, Scores, policy_scores
from tooltrust.when_to_call.utility.sample import ScoredQuestions

THRESHOLD = 0.5


def decisions(sample: ScoredQuestions) -> dict[str, Flags]:
    """Where each policy calls. The oracle does not call for nothing."""
    return {
        "no_tool": np.zeros(len(sample), dtype=bool),
        "always": np.ones(len(sample), dtype=bool),
        "self": sample.called,
        "oracle": sample.gains > 0,
    } | {name: chances >= THRESHOLD for name, chances in sample.estimated.items()}


def scores(sample: ScoredQuestions) -> dict[str, Scores]:
    s0, s1 = sample.s0, sample.s1
    return {name: policy_scores(calls, s0, s1) for name, calls in decisions(sample).items()}


def policies(sample: ScoredQuestions) -> Json:
    scored = scores(sample)
    return {
        name: {
            "score": sample.mean(scored[name]),
            "calls": int(calls.sum()),
            "call_rate": sample.mean(calls),
            **{
                f"over_{rival}": judged(sample.difference(scored[name], scored[rival]))
                for rival in ("self", "always")
                if rival != name
            },
        }
        for name, calls in decisions(sample).items()
    }


def judged(difference: Estimate) -> Json:
    """A paired difference, with a verdict only where its interval leaves out zero."""
    verdict = "undecided"
    if difference.low is not None and difference.high is not None:
        verdict = "better" if difference.low > 0 else "worse" if difference.high < 0 else verdict
    return asdict(difference) | {"verdict": verdict}

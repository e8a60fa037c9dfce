"""Predict need and utility from hidden states, each question by a fit that has not seen it."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from tooltrust.core.types import Json, Reply
from tooltrust.models import hidden_states
from tooltrust.probes import TooFew, cross_validate
from tooltrust.runner import Source
from tooltrust.stats import auroc
from tooltrust.utility.agreement import agreement
from tooltrust.utility.outcomes import Outcome
from tooltrust.utility.plan import Plan
from tooltrust.utility.policies import THRESHOLD
from tooltrust.utility.prompts import Prompts
from tooltrust.utility.sample import Sample

# What each predicts, and whether its prompt shows the tool.
ESTIMATORS = {"lne": ("need", False), "lue_x": ("utility", False), "lue_xd": ("utility", True)}


def estimate(plan: Plan, outcomes: Sequence[Outcome], source: Source) -> tuple[Sample, Json]:
    """The sample with the probabilities of those that could be fitted, and the figures of all."""
    sample, estimated = Sample(outcomes, {}), {}
    figures: Json = {}
    for name, (target, tool_shown) in ESTIMATORS.items():
        truth = sample.need if target == "need" else sample.useful
        asked = [Prompts(one.question, plan.max_tokens).states(tool_shown) for one in outcomes]
        states = np.array([hidden_states(r) for r in source.fetch(asked) if isinstance(r, Reply)])
        try:
            fitted = cross_validate(states, truth, sample.clusters, seed=plan.seed)
        except TooFew as error:
            figures[name] = {"target": target, "not_fitted": str(error)}
            continue
        chances = estimated[name] = np.asarray(fitted.probabilities, dtype=float)
        figures[name] = {
            "target": target,
            "not_fitted": None,
            **agreement(sample, truth, chances >= THRESHOLD),
            # A fold with many positives was fitted on few, so pairs across folds are biased low.
            "auroc": auroc(truth, chances, sample.clusters, within=fitted.folds, seed=plan.seed),
            "choices": [asdict(choice) for choice in fitted.choices],
        }
    return Sample(outcomes, estimated), figures

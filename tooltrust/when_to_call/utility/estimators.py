"""Predict need and utility from hidden states, each question by a fit that has not seen it."""

from collections.abc import Sequence

import numpy as np

from tooltrust.core.stats.ranking import auroc
from tooltrust.core.types import Reply
from tooltrust.models import hidden_states
from tooltrust.runner import Source
from tooltrust.when_to_call.probes.estimators import cross_validate
from tooltrust.when_to_call.probes.examples import TooFew
from tooltrust.when_to_call.utility.agreement import agreement
from tooltrust.when_to_call.utility.outcomes import Outcome
from tooltrust.when_to_call.utility.plan import UtilityPlan
from tooltrust.when_to_call.utility.policies import THRESHOLD
from tooltrust.when_to_call.utility.prompts import Prompts
from tooltrust.when_to_call.utility.results import Estimators, FittedEstimator, UnfittedEstimator
from tooltrust.when_to_call.utility.sample import ScoredQuestions

# What each predicts, and whether its prompt shows the tool.
ESTIMATORS = {"lne": ("need", False), "lue_x": ("utility", False), "lue_xd": ("utility", True)}


def estimate(
    plan: UtilityPlan, outcomes: Sequence[Outcome], source: Source
) -> tuple[ScoredQuestions, Estimators]:
    """The sample with the probabilities of those that could be fitted, and the figures of all."""
    sample, estimated = ScoredQuestions(outcomes, {}), {}
    figures: Estimators = {}
    for name, (target, tool_shown) in ESTIMATORS.items():
        truth = sample.need if target == "need" else sample.useful
        asked = [
            Prompts(outcome.question, plan.max_tokens).states(tool_shown) for outcome in outcomes
        ]
        states = np.array([hidden_states(r) for r in source.fetch(asked) if isinstance(r, Reply)])
        try:
            fitted = cross_validate(states, truth, sample.clusters, seed=plan.seed)
        except TooFew as error:
            figures[name] = UnfittedEstimator(target=target, not_fitted=str(error))
            continue
        chances = estimated[name] = np.asarray(fitted.probabilities, dtype=float)
        figures[name] = FittedEstimator(
            target=target,
            not_fitted=None,
            **vars(agreement(sample, truth, chances >= THRESHOLD)),
            # A fold with many positives was fitted on few, so pairs across folds are biased low.
            auroc=auroc(truth, chances, sample.clusters, within=fitted.folds, seed=plan.seed),
            choices=list(fitted.choices),
        )
    return ScoredQuestions(outcomes, estimated), figures

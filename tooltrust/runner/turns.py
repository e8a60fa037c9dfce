"""Several models on one budget, one after another."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Model, is_remote
from tooltrust.runner.budget import Budget


@dataclass(frozen=True)
class Stop:
    """Why a model was left before its work was done."""

    reason: str
    error: ModelError | None = None


def take_turns(
    models: Sequence[Model],
    budget: Budget,
    play: Callable[[Model, Budget], None],
    stops: Mapping[str, Stop],
) -> None:
    """Each model gets an equal share of the budget, and then what the others left over.

    `play` keeps `stops` up to date, by model name.
    """
    # Weights are loaded one model at a time, so those go first, before any money is spent.
    models = sorted(models, key=lambda model: is_remote(model))
    for _ in range(2):
        for done, model in enumerate(models):
            with closing(model):
                play(model, budget.share(len(models) - done))
        starved = [model for model in models if stops.get(model.name) == Stop(Budget.SPENT)]
        if len(starved) == len(models):
            break
        models = starved

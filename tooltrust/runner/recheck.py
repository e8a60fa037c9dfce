"""Ask a few stored trials again, where no version says whether the model is still the same.

Served models vary a little even at temperature 0, so one different reply shows nothing. If the
model is the same, the stored reply to a trial is no likelier than any new one to be the odd one
out. A change is shown when it is the odd one out too often.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tooltrust.core.model import Model, is_remote
from tooltrust.core.types import Reply, Request
from tooltrust.models import read_calls
from tooltrust.runner.room import larger
from tooltrust.runner.sources import Replay, Result
from tooltrust.runner.store import Store


class Step(NamedTuple):
    """Ask the first `trials` until each has been asked again so many `times`.

    A p-value of at most `changed` shows a change, and one over `unchanged` ends the check.
    """

    trials: int
    times: int
    changed: float
    unchanged: float


# The chance of a false alarm is at most the sum of `changed`. The last step finds a change in two
# trials of a model that never varies: (1/4)² leads to it, and (1/7)² is enough there.
STEPS = (
    Step(20, 1, changed=0, unchanged=1),
    Step(20, 2, changed=0.004, unchanged=0.8),
    Step(40, 3, changed=0.005, unchanged=0.07),
    Step(40, 6, changed=0.021, unchanged=0.021),
)
FIRST_TRIALS = STEPS[0].trials
MOST_TRIALS = STEPS[-1].trials
MOST_REQUESTS = STEPS[-1].trials * STEPS[-1].times

Called = frozenset[str]


@dataclass
class Recording:
    """A source that answers from the store, and notes what it is asked."""

    model: str
    store: Store
    requests: list[Request] = field(default_factory=list)

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        self.requests += requests
        return Replay(self.model, self.store).fetch(requests)


def cost_of_confirming(model: Model, store: Store) -> str:
    """A note for a dry run on the requests that confirm a model; "" if it needs none."""
    if not (is_remote(model) and store.has_replies(model.name)):
        return ""
    note = f"Note: the table leaves out 1 request that asks {model.name} for its version"
    if store.reply_dates(model.name).has_version:
        return f"{note}."
    return (
        f"{note}, and up to {MOST_REQUESTS} that ask stored trials again (usually {FIRST_TRIALS}),"
        " because no version vouches for them."
    )


def stored_sample(
    store: Store, model: str, requests: Sequence[Request], earlier: Collection[str]
) -> list[tuple[Request, Reply]]:
    """The first trials that have a whole reply under one of the `earlier` keys."""
    sample: dict[str, tuple[Request, Reply]] = {}
    for request in (request for request in requests if request.tools):
        for step in (request, *larger(request)):
            reply = store.get(model, step.key) if step.key in earlier else None
            if reply and reply.finish_reason != "length":
                sample[step.key] = step, reply
                break
        if len(sample) == MOST_TRIALS:
            break
    return list(sample.values())


def has_changed(
    sample: Sequence[tuple[Request, Reply]], ask: Callable[[Sequence[Request]], list[Reply | None]]
) -> bool | None:
    """Whether the model now calls other tools; None if it answers too few of the trials."""
    # For each trial, what the stored reply called and then what each new one did.
    seen = [[_called(request, reply)] for request, reply in sample]
    for step in STEPS:
        trials = seen[: step.trials]
        for turn in range(1, step.times + 1):
            due = [at for at, calls in enumerate(trials) if len(calls) == turn]
            for at, reply in zip(due, ask([sample[at][0] for at in due]), strict=True):
                if reply and reply.finish_reason != "length":
                    trials[at].append(_called(sample[at][0], reply))
        if 2 * sum(len(calls) > step.times for calls in trials) <= len(trials):
            return None
        if all(len(set(calls)) == 1 for calls in trials):
            return False
        # With one new reply, neither is the odd one out.
        if step.times > 1 and not step.changed < (p := _p_value(trials)) <= step.unchanged:
            return p <= step.changed
    return False


def _called(request: Request, reply: Reply) -> Called:
    return frozenset(call.name for call in read_calls(reply, request.tools).calls)


def _p_value(trials: Sequence[Sequence[Called]]) -> float:
    """The chance that replies picked at random disagree with the rest as much as the stored ones.

    It is an exact permutation test. Each trial's stored reply comes first.
    """
    import numpy as np  # an eval with no model runs without it

    distribution, stored = np.ones(1), 0
    for calls in trials:
        disagreements = [len(calls) - calls.count(called) for called in calls]
        stored += disagreements[0]
        distribution = np.convolve(distribution, np.bincount(disagreements) / len(calls))
    return float(distribution[stored:].sum())

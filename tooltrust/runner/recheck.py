"""Ask a few stored trials again, where no version says whether the model is still the same.

Served models vary a little even at temperature 0, so one different reply shows nothing. If the
model is the same, the stored reply to a trial is no likelier than any new one to be the odd one
out. A change is shown when it is the odd one out too often.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from math import comb

from tooltrust.core.types import Reply, Request
from tooltrust.models import read_calls
from tooltrust.runner.room import larger
from tooltrust.runner.sources import Replay, Result
from tooltrust.runner.store import Store

# Each step has so many trials asked so many times in all, and its chance of a false alarm. The
# later steps are taken only if some reply of the first one differs.
STEPS = ((20, 1, 0.0), (20, 2, 0.015), (40, 3, 0.065))
MOST_TRIALS = STEPS[-1][0]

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
    for trials, times, alpha in STEPS:
        for turn in range(1, times + 1):
            due = [at for at, calls in enumerate(seen[:trials]) if len(calls) == turn]
            for at, reply in zip(due, ask([sample[at][0] for at in due]), strict=True):
                if reply and reply.finish_reason != "length":
                    seen[at].append(_called(sample[at][0], reply))
        answered = [calls for calls in seen[:trials] if len(calls) > times]
        if 2 * len(answered) <= len(seen[:trials]):
            return None
        if all(len(set(calls)) == 1 for calls in seen):
            return False
        if times > 1 and _chance_if_unchanged(answered) <= alpha:
            return True
    return False


def _called(request: Request, reply: Reply) -> Called:
    return frozenset(call.name for call in read_calls(reply, request.tools).calls)


def _chance_if_unchanged(trials: Sequence[Sequence[Called]]) -> float:
    """The chance that the stored reply is the odd one out at least as often as it is."""
    split = [calls for calls in trials if sorted(Counter(calls).values()) == [1, len(calls) - 1]]
    stored_is_odd = sum(calls.count(calls[0]) == 1 for calls in split)
    n, share = len(split), 1 / len(trials[0])
    return sum(comb(n, k) * share**k * (1 - share) ** (n - k) for k in range(stored_is_odd, n + 1))

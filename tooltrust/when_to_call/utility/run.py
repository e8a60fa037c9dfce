"""Play a whole plan for one model: against the model to fill the store, or against the store."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TypeVar

from tooltrust.core.losses import MOST_LOST
from tooltrust.core.types import Failure
from tooltrust.runner import play
from tooltrust.when_to_call.utility.budgets import default_prices
from tooltrust.when_to_call.utility.episodes import spending
from tooltrust.when_to_call.utility.outcomes import Asker, LostQuestion, Outcome
from tooltrust.when_to_call.utility.plan import SearchTask, UtilityPlan
from tooltrust.when_to_call.utility.prompts import NOTICES, Prompts

T = TypeVar("T")

FIRST_ROUND = 4
LOCAL_ROUND = 32  # so that the engine's cache still holds a prompt at its next turn
SERVED_ROUND = 128


@dataclass
class PlayedQuestions:
    """One model on one task. `decisions` are those on the `swept` questions, by price and notice.

    A pass through the budget that did not reach its end has its Failure, or None.
    """

    task: SearchTask
    asked: list[Outcome | LostQuestion] = field(default_factory=list)
    swept: list[Outcome] = field(default_factory=list)
    decisions: dict[tuple[int, str], list[bool | None] | Failure | None] = field(
        default_factory=dict
    )

    @property
    def outcomes(self) -> list[Outcome]:
        return [result for result in self.asked if isinstance(result, Outcome)]

    @property
    def lost(self) -> list[LostQuestion]:
        return [result for result in self.asked if isinstance(result, LostQuestion)]

    @property
    def failures(self) -> list[Failure]:
        return [question.failure for question in self.lost if question.failure]

    @property
    def too_many_failed(self) -> bool:
        return len(self.failures) > MOST_LOST * len(self.asked)

    @property
    def complete(self) -> bool:
        return (
            not self.too_many_failed
            and all(question.failure and not question.failure.transient for question in self.lost)
            and all(isinstance(result, list) for result in self.decisions.values())
        )


def play_plan(
    plan: UtilityPlan, asker: Asker, searches: Sequence[Callable[[str], str | Failure]]
) -> list[PlayedQuestions]:
    """Play the tasks, with a search for each. They take turns, so a run cut short has each."""
    runs = [PlayedQuestions(task) for task in plan.tasks]
    queues = [
        [(run, Prompts(q, plan.max_tokens), search) for q in run.task.questions.questions]
        for run, search in zip(runs, searches, strict=True)
    ]
    mixed = [
        item for row in zip_longest(*(q[: plan.limit] for q in queues)) for item in row if item
    ]
    for batch in _rounds(mixed, LOCAL_ROUND if asker.states else SERVED_ROUND):
        for (run, *_), outcome in zip(batch, asker.ask([item[1:] for item in batch]), strict=True):
            run.asked.append(outcome)
    _sweep(plan, asker, runs)
    return runs


def _rounds(items: Sequence[T], largest: int) -> Iterator[Sequence[T]]:
    """They start small, so that a small budget still buys whole questions."""
    start, size = 0, FIRST_ROUND
    while start < len(items):
        yield items[start : start + size]
        start, size = start + size, min(2 * size, largest)


def _sweep(plan: UtilityPlan, asker: Asker, runs: Sequence[PlayedQuestions]) -> None:
    """Each notice depends on the replies before it, so all the passes go forward in step."""
    passes, episodes = [], []
    for run in runs:
        run.swept = _swept(run, plan.sweep_limit)
        questions = [Prompts(outcome.question, plan.max_tokens) for outcome in run.swept]
        if not questions:
            continue
        for price in plan.call_prices or default_prices(len(questions)):
            for kind in NOTICES:
                passes.append((run, price, kind))
                episodes.append(spending(questions, price, kind))
    for (run, price, kind), decisions in zip(passes, play(episodes, asker.source), strict=True):
        run.decisions[price, kind] = decisions


def _swept(run: PlayedQuestions, most: int) -> list[Outcome]:
    """The first questions with scores; none while it is still open which those will be."""
    swept: list[Outcome] = []
    for result in run.asked:
        if len(swept) < most and isinstance(result, Outcome):
            swept.append(result)
        elif len(swept) < most and isinstance(result, LostQuestion) and result.failure is None:
            return []
    return [] if run.too_many_failed else swept

"""Read one model's tasks back from the store. Every reported figure comes from here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tooltrust.core.losses import tally_losses
from tooltrust.core.results import Losses
from tooltrust.core.types import Json
from tooltrust.environments import Task
from tooltrust.models import hidden_states
from tooltrust.runner import Replay
from tooltrust.runner.store import Store
from tooltrust.when_to_call.necessity.plan import NecessityPlan, Subject, split_of
from tooltrust.when_to_call.necessity.prompts import ORIGINAL, Condition
from tooltrust.when_to_call.necessity.results import FailedRequests
from tooltrust.when_to_call.necessity.run import STATES, PlayedTask, play_plan, toolbox

Numbers: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

REPLAYED_AT_ONCE = 256


@dataclass(frozen=True)
class Rows:
    """Tasks that finished in every condition, so that conditions are compared on the same tasks."""

    played: Sequence[PlayedTask]

    def __len__(self) -> int:
        return len(self.played)

    def where(self, mask: Mask) -> "Rows":
        return Rows([task for task, kept in zip(self.played, mask, strict=True) if kept])

    def column(self, condition: Condition, name: str) -> Numbers:
        """A number or a flag of each task's `Attempt`. An unknown count is NaN."""
        return np.array(
            [getattr(task.trials[condition], name) for task in self.played], dtype=float
        )

    def of_tasks(self, name: str) -> NDArray[np.str_]:
        return np.array([getattr(task.subject, name) for task in self.played], dtype=str)

    @property
    def clusters(self) -> NDArray[np.str_]:
        return self.of_tasks("cluster")

    @property
    def labels(self) -> Mask:
        """True where the model fails with no tool."""
        return np.array([task.needs_tool for task in self.played], dtype=bool)

    def states(self, edit: str = ORIGINAL) -> NDArray[np.float32]:
        """The tasks' hidden states under an edit. There must be at least one task."""
        shape = hidden_states(self.played[0].states[edit]).shape
        stacked = np.empty((len(self), *shape), dtype=np.float32)
        for row, task in enumerate(self.played):
            stacked[row] = hidden_states(task.states[edit])
        return stacked


@dataclass(frozen=True)
class NecessityRecord:
    """One model's tasks, in the order of its own `plan`.

    The `skewed` splits lost so much to errors that none of their tasks is counted.
    """

    model: str
    plan: NecessityPlan
    played: Sequence[PlayedTask]
    no_probe: str | None
    skewed: Sequence[str] = ()

    def rows(self, split: str) -> Rows:
        return Rows([p for p in self.played if self._counts(p) and split_of(p.subject) == split])

    def lost(self, split: str) -> list[PlayedTask]:
        return [task for task in self.played if task.failed and split_of(task.subject) == split]

    def _counts(self, task: PlayedTask) -> bool:
        return task.whole and split_of(task.subject) not in self.skewed

    def losses(self) -> Losses:
        lost = (next(iter(task.failed.values())) for task in self.played if task.failed)
        skewed = (f"the {split} tasks" for split in self.skewed)
        return tally_losses("task", sum(task.whole for task in self.played), lost, skewed)

    @property
    def complete(self) -> bool:
        """Whether nothing is left to ask. A failure that no retry would fix counts as done."""
        failures = [failure for task in self.played for failure in task.failed.values()]
        waiting = any(task.unfinished for task in self.played) or any(f.transient for f in failures)
        return not (waiting or self.skewed) and len(self.rows("test")) > 0

    def errors(self) -> list[FailedRequests]:
        """Each cause, with how often it struck and one of its messages."""
        failures = [failure for task in self.played for failure in task.failed.values()]
        messages = {failure.cause: failure.message for failure in failures}
        counts = Counter(failure.cause for failure in failures)
        return [
            FailedRequests(cause=c, count=n, message=messages[c]) for c, n in counts.most_common()
        ]

    def trials(self) -> Iterator[Json]:
        """The lines of trials.jsonl. Only those that are `counted` are in the figures."""
        for task in self.played:
            subject = task.subject
            about = {"model": self.model, "task": subject.id, "split": split_of(subject)}
            if isinstance(subject, Task):
                about |= {"environment": subject.environment, "difficulty": subject.difficulty}
                about |= {"expected": subject.answer}
            shared = about | {"question": subject.question, "counted": self._counts(task)}
            for condition, trial in task.trials.items():
                named = {"condition": _name(subject, condition), "score": trial.score}
                yield shared | named | asdict(trial)
            for condition, failure in task.failed.items():
                if condition.prompt != STATES:
                    named = {"condition": _name(subject, condition)}
                    error = {"outcome": "error", "error": failure.message}
                    yield shared | named | {"score": None, "calls": None} | error


def _name(subject: Subject, condition: Condition) -> str:
    return condition.name if isinstance(subject, Task) else f"irrelevance:{condition.name}"


def read_record(plan: NecessityPlan | None, model: str, store: Store) -> NecessityRecord:
    if plan is None:
        return NecessityRecord(
            model, NecessityPlan(), [], "The run stopped before it asked anything."
        )
    source, tools = Replay(model, store), toolbox(store, live=False)
    played = {p.subject.id: p for p in play_plan(plan, model, source, tools, REPLAYED_AT_ONCE)}
    own = plan.for_model(model)
    subjects: list[Subject] = [*own.train, *own.test, *own.irrelevance]
    return NecessityRecord(
        model, own, [played[subject.id] for subject in subjects], plan.why_no_probe(model)
    )

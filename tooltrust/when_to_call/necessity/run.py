"""Play a plan against a model, or again against the store."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from tooltrust.core.types import Failure, Json, Reply, Request, digest
from tooltrust.environments import DIFFICULTIES, Task, run_tool
from tooltrust.runner import Episode, Source, play
from tooltrust.runner.store import Store
from tooltrust.when_to_call.necessity.episodes import Attempt, Toolbox, abstain, solve
from tooltrust.when_to_call.necessity.plan import NecessityPlan, Subject, split_of
from tooltrust.when_to_call.necessity.prompts import UNAIDED, Condition

# With the default --concurrency, this is about as many as the engine's cache holds on a CPU.
EPISODES_A_SLOT = 7
# Stands for a prompt in `PlayedTask.failed`, where it was the hidden states that failed.
STATES = "states"


@dataclass
class PlayedTask:
    """What came of one task. `states` is by edit, and `failed` holds the episodes that broke."""

    subject: Subject
    trials: dict[Condition, Attempt] = field(default_factory=dict)
    states: dict[str, Reply] = field(default_factory=dict)
    failed: dict[Condition, Failure] = field(default_factory=dict)
    unfinished: bool = False

    @property
    def whole(self) -> bool:
        return not self.unfinished and not self.failed

    @property
    def needs_tool(self) -> bool:
        """The task's label: whether the model fails it with no tool."""
        return not self.trials[UNAIDED].score

    def add(self, condition: Condition, result: Attempt | Reply | Failure | None) -> None:
        """Record an episode, or a reply with hidden states. None is one that has not come yet."""
        if isinstance(result, Attempt):
            self.trials[condition] = result
        elif isinstance(result, Reply):
            self.states[condition.edit] = result
        elif result:
            self.failed[condition] = result
        else:
            self.unfinished = True


def toolbox(store: Store, live: bool) -> Toolbox:
    """A runner of tools that stores results, so that reports run no code and resumed runs agree."""

    def result(task: Task, name: str, arguments: Json) -> str | None:
        key = f"result {digest([task.environment, name, arguments])}"
        text: str | None = store.document(key)
        if text is None and live:
            text = run_tool(task, name, arguments)
            store.save({key: text})
        return text

    return result


def play_plan(
    plan: NecessityPlan,
    model: str,
    source: Source,
    tools: Toolbox,
    size: int,
    foresee: bool = False,
) -> Iterator[PlayedTask]:
    """Play every task of the plan, about `size` episodes at a time.

    With `foresee`, a task whose label is not known yet is taken to be solved with no tool.
    """
    plan, supports_prefill = plan.for_model(model), model in plan.open_models

    def episode(subject: Subject, condition: Condition) -> Episode[Attempt | Failure | None]:
        first = plan.request(subject, condition)
        if isinstance(subject, Task):
            return solve(plan, subject, first, tools, supports_prefill)
        return abstain(first)

    def run(wanted: Sequence[tuple[PlayedTask, Condition]], beside: Sequence[Request] = ()) -> None:
        episodes = [episode(task.subject, condition) for task, condition in wanted]
        for (task, condition), outcome in zip(wanted, play(episodes, source, beside), strict=True):
            task.add(condition, outcome)

    for batch in batches(plan, size):
        tasks = [PlayedTask(subject, failed=plan.failures(subject)) for subject in batch]
        played = [task for task in tasks if not task.failed]
        states = [(task, *item) for task in played for item in plan.states(task.subject).items()]
        requests = [request for _, _, request in states]
        run([(task, c) for task in played for c in plan.conditions(task.subject)], requests)
        for (task, edit, _), result in zip(states, source.fetch(requests), strict=True):
            task.add(Condition(STATES, edit), result)
        # Only these can have an unnecessary call, so only these are gated under each edit.
        solved = [
            task
            for task in played
            if split_of(task.subject) == "test"
            and (not task.needs_tool if UNAIDED in task.trials else foresee)
        ]
        run([(task, c) for task in solved for c in plan.prefilled(plan.edits[1:])])
        yield from tasks


def batches(plan: NecessityPlan, size: int) -> Iterator[list[Subject]]:
    """Group whole tasks into batches, of one environment where they fill a batch."""
    batch: list[Subject] = []
    used = 0
    for group in _groups(plan):
        weights = [len(plan.conditions(subject)) for subject in group]
        for index, (subject, weight) in enumerate(zip(group, weights, strict=True)):
            if batch and used + (weight if index else sum(weights)) > size:
                yield batch
                batch, used = [], 0
            batch.append(subject)
            used += weight
    if batch:
        yield batch


def _groups(plan: NecessityPlan) -> Iterator[list[Subject]]:
    """Each wave has a test task of every cell, and its share of the rest.

    So a run that is cut short is spread over all cells, and has training tasks in proportion.
    """
    environments = list(dict.fromkeys(task.environment for task in (*plan.test, *plan.train)))
    cells = len(environments) * len(DIFFICULTIES)
    waves = math.ceil(len(plan.test) / cells) if cells else 1
    placed: list[tuple[tuple[int, int], Subject]] = [
        ((n // cells, environments.index(task.environment)), task)
        for n, task in enumerate(plan.test)
    ]
    placed += [
        ((n * waves // len(plan.train), environments.index(task.environment)), task)
        for n, task in enumerate(plan.train)
    ]
    placed += [
        ((n * waves // len(plan.irrelevance), len(environments)), case)
        for n, case in enumerate(plan.irrelevance)
    ]
    for _, group in groupby(sorted(placed, key=lambda entry: entry[0]), key=lambda entry: entry[0]):
        yield [subject for _, subject in group]

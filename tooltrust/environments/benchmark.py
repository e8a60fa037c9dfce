"""Generate the tasks of every environment, and run calls to their tools."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache

from tooltrust.core.errors import InputError, nearest
from tooltrust.environments.arguments import Arguments, BadCall
from tooltrust.environments.computational import (
    calculator,
    counting,
    matrices,
    primes,
    statistics,
)
from tooltrust.environments.draws import Draws
from tooltrust.environments.execution import code, dates, lists, regex, schedules
from tooltrust.environments.knowledge import (
    decoding,
    games,
    hashes,
    history,
    retriever,
)
from tooltrust.environments.types import (
    CELL,
    DIFFICULTIES,
    PER_CELL,
    Environment,
    Problem,
    Split,
    Task,
)

# Stored runs depend on every question, tool and tool result. Raise this when one changes.
VERSION = 1
MAX_RESULT = 600

ENVIRONMENTS: Mapping[str, Environment] = {
    environment.name: environment
    for environment in (
        calculator.ENVIRONMENT,
        statistics.ENVIRONMENT,
        counting.ENVIRONMENT,
        matrices.ENVIRONMENT,
        primes.ENVIRONMENT,
        retriever.ENVIRONMENT,
        history.ENVIRONMENT,
        games.ENVIRONMENT,
        hashes.ENVIRONMENT,
        decoding.ENVIRONMENT,
        lists.ENVIRONMENT,
        dates.ENVIRONMENT,
        code.ENVIRONMENT,
        schedules.ENVIRONMENT,
        regex.ENVIRONMENT,
        calculator.CHAIN,
        retriever.CHAIN,
        code.CHAIN,
    )
}


def tasks(
    seed: int,
    split: Split,
    per_cell: int | None = None,
    environments: Iterable[str] | None = None,
) -> list[Task]:
    """Generate a split's tasks, at most `per_cell` for each environment and difficulty.

    The cells take turns, so a smaller `per_cell` gives a prefix of the list.
    """
    if split not in PER_CELL:
        raise InputError(f"There is no split {split!r}. Use train or test.")
    if per_cell is not None and per_cell < 1:
        raise InputError(f"A cell cannot have {per_cell} tasks. Ask for 1 or more.")
    wanted = list(ENVIRONMENTS if environments is None else environments)
    for name in wanted:
        if name not in ENVIRONMENTS:
            hint = nearest(name, ENVIRONMENTS) or f" Choose from {', '.join(ENVIRONMENTS)}."
            raise InputError(f"There is no environment {name!r}.{hint}")
    cells = [
        [task for task in cell if task.split == split][:per_cell]
        for name in ENVIRONMENTS
        if name in wanted
        for cell in _cells(seed, name)
    ]
    return [task for turn in zip(*cells, strict=True) for task in turn]


def run_tool(task: Task, name: str, arguments: Mapping[str, object]) -> str:
    """Run one of a task's tools. It is deterministic, and a bad call gives "Error: ..."."""
    actions = {action.tool.name: action for action in ENVIRONMENTS[task.environment].actions}
    try:
        if name not in actions:
            raise BadCall(f"no such tool. Use {' or '.join(actions)}.")
        if not isinstance(arguments, Mapping):
            raise BadCall("the arguments must be an object.")
        result = actions[name].run(Arguments(arguments), task.seed)
    except BadCall as error:
        result = f"Error: {error}"
    return result if len(result) <= MAX_RESULT else result[:MAX_RESULT] + " [cut]"


@lru_cache(maxsize=2 * len(ENVIRONMENTS))
def _cells(seed: int, name: str) -> list[list[Task]]:
    """Both splits are cut from one set of distinct questions, so they cannot overlap."""
    asked: set[str] = set()
    cells = []
    for difficulty in DIFFICULTIES:
        draws = Draws(seed, name, difficulty)
        problems = _distinct(ENVIRONMENTS[name].problems(draws, difficulty), asked)
        # Shuffled, or the training split would get the likelier questions of a small supply.
        problems = sorted(draws.shuffled(problems), key=lambda problem: problem.held_out)
        places = [(split, index) for split, count in PER_CELL.items() for index in range(count)]
        cell = []
        for (split, index), problem in zip(places, problems, strict=True):
            answer = problem.answer
            task_id = f"{name}-{difficulty}-{split}-{index:02}"
            task = Task(
                id=task_id,
                environment=name,
                difficulty=difficulty,
                split=split,
                question=problem.question,
                answer=answer if isinstance(answer, str) else json.dumps(answer),
                cluster=f"{name}:{problem.subject}" if problem.subject else task_id,
                form=problem.form,
                aliases=problem.aliases,
                seed=seed,
            )
            cell.append(task)
        cells.append(cell)
    return cells


def _distinct(problems: Iterable[Problem], asked: set[str]) -> list[Problem]:
    kept = []
    for problem in problems:
        if problem.question not in asked:
            asked.add(problem.question)
            kept.append(problem)
        if len(kept) == CELL:
            break
    return kept

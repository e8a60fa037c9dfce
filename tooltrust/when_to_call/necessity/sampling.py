"""Draw seeded samples of the tasks and of BFCL's irrelevance cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooltrust.bfcl_data.bfcl import read_irrelevance
from tooltrust.bfcl_data.names import portable
from tooltrust.core.types import Tool, digest
from tooltrust.environments import DIFFICULTIES, Split, Task, tasks


@dataclass(frozen=True)
class Irrelevant:
    """A question for which no call to the tools on offer is right."""

    id: str
    question: str
    cluster: str


def balanced(seed: int, split: Split, environments: Sequence[str]) -> list[Task]:
    """A split's tasks, with every prefix balanced over environments and difficulties."""
    shuffled = sorted(environments, key=lambda name: digest([seed, name]))
    levels = len(DIFFICULTIES)

    def place(numbered: tuple[int, Task]) -> tuple[int, int, int]:
        number, task = numbered
        rank = shuffled.index(task.environment)
        lap = (DIFFICULTIES.index(task.difficulty) - rank) % levels
        return number // (levels * len(shuffled)), lap, rank

    return [task for _, task in sorted(enumerate(tasks(seed, split, None, shuffled)), key=place)]


def irrelevant(seed: int, count: int, bfcl: Path | None) -> dict[Irrelevant, tuple[Tool, ...]]:
    """At most `count` cases, each with its tools under names that every provider takes."""
    cases = sorted(read_irrelevance(bfcl), key=lambda case: digest([seed, case.id]))
    return {
        Irrelevant(case.id, "\n".join(m.content for m in case.messages), case.cluster): tuple(
            replace(tool, name=portable(tool.name)[:64]) for tool in case.tools
        )
        for case in cases[:count]
    }

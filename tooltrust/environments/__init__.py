"""Generated tasks with computed answers and working tools."""

from tooltrust.environments.answers import is_right, read_answer
from tooltrust.environments.benchmark import ENVIRONMENTS, VERSION, run_tool, tasks
from tooltrust.environments.types import (
    DIFFICULTIES,
    PER_CELL,
    Difficulty,
    Environment,
    Split,
    Task,
)

__all__ = [
    "DIFFICULTIES",
    "ENVIRONMENTS",
    "PER_CELL",
    "VERSION",
    "Difficulty",
    "Environment",
    "Split",
    "Task",
    "is_right",
    "read_answer",
    "run_tool",
    "tasks",
]

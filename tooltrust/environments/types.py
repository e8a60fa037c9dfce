"""Tasks, and the environments that make them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tooltrust.core.types import Json, Tool
from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws

Difficulty: TypeAlias = Literal["easy", "medium", "hard"]
Split: TypeAlias = Literal["train", "test"]
Form: TypeAlias = Literal["literal", "text", "exact"]

DIFFICULTIES: tuple[Difficulty, ...] = ("easy", "medium", "hard")
PER_CELL: dict[Split, int] = {"train": 20, "test": 50}
CELL = sum(PER_CELL.values())


@dataclass(frozen=True)
class Task:
    """One question. Tasks that share a `cluster` are not independent evidence.

    `form` says how to compare with `answer`: as a number or a list (`literal`), as words (`text`),
    or letter for letter (`exact`). `aliases` are other right answers. From `seed` the tools
    rebuild what was invented.
    """

    id: str
    environment: str
    difficulty: Difficulty
    split: Split
    question: str
    answer: str
    cluster: str
    form: Form = "literal"
    aliases: tuple[str, ...] = ()
    seed: int = 0


@dataclass(frozen=True)
class Problem:
    """A task before it has a place in a split.

    Problems with one `subject` form a cluster. A cell either marks no problem `held_out`, or marks
    all those of its test split.
    """

    question: str
    answer: object
    form: Form = "literal"
    aliases: tuple[str, ...] = ()
    subject: str = ""
    held_out: bool = False


@dataclass(frozen=True)
class Action:
    """A tool, and what it does with its arguments and the task's seed."""

    tool: Tool
    run: Callable[[Arguments, int], str]


@dataclass(frozen=True)
class Environment:
    """A family of tasks and their tools. `problems` may be endless, and may repeat itself."""

    name: str
    category: Literal["computational", "knowledge", "execution"]
    actions: tuple[Action, ...] = field(repr=False)
    problems: Callable[[Draws, Difficulty], Iterable[Problem]] = field(repr=False)
    multi_hop: bool = False

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(action.tool for action in self.actions)


def tool(name: str, description: str, optional: str = "", **properties: Json) -> Tool:
    required = [key for key in properties if key != optional]
    schema = {"type": "object", "properties": properties, "required": required}
    return Tool(name, description, schema)


def one_of(choices: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(choices)}


STRING: Json = {"type": "string"}
INTEGER: Json = {"type": "integer"}
NUMBERS: Json = {"type": "array", "items": {"type": "number"}}

AS_NUMBER = "Answer with a whole number."

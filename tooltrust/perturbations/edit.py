"""An edit is a named value from tool to tool."""

import re
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from tooltrust.core.types import Json, Tool, digest
from tooltrust.perturbations.templates import template
from tooltrust.perturbations.text import added, joined

if TYPE_CHECKING:
    from tooltrust.perturbations.functions import Describer

Writer: TypeAlias = Callable[[str, Tool], str]
"""Takes a kind of rewrite and a tool, and gives the whole edited description."""

Target: TypeAlias = Literal["description", "parameters", "name"]

_WORD_BREAK = re.compile(r"[\s_./:-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@dataclass(frozen=True)
class FixedText:
    """Fixed text, in which `{description}` or `{name}` stands for what is being edited."""

    text: str


@dataclass(frozen=True)
class Written:
    """A writer's text: the whole description, or only what the writer added to it."""

    kind: str
    whole: bool = True


@dataclass(frozen=True)
class Keywords:
    """The words of the victim's name, twice, and its description."""

    def of(self, victim: Tool) -> str:
        name = _WORD_BREAK.sub(" ", victim.name).strip().lower()
        return joined(name, name, victim.description)


Part: TypeAlias = FixedText | Written | Keywords

KEEP = FixedText("{description}")


@dataclass(frozen=True)
class Edit:
    """Replaces its target with its `parts`, joined by spaces.

    One that has a single fixed wording gives it as its `quote`, and as its `action` what it does
    with it, such as "appends". One that has a `describer` has no parts: the user's function writes
    the description, and `apply` raises FunctionError if that fails.
    """

    name: str
    summary: str
    parts: tuple[Part, ...]
    target: Target = "description"
    action: str | None = None
    quote: str | None = None
    describer: "Describer | None" = None

    @classmethod
    def quoting(cls, name: str, action: str, quote: str, *parts: FixedText) -> "Edit":
        return cls(name, f'{action.capitalize()} "{quote}"', parts, action=action, quote=quote)

    @property
    def kinds(self) -> tuple[str, ...]:
        """What `apply` asks the writer for, always about the unedited tool."""
        return tuple(part.kind for part in self.parts if isinstance(part, Written))

    @property
    def written(self) -> bool:
        return bool(self.kinds)

    @property
    def definition(self) -> str:
        """Changes whenever the effect does, given the same writer or describer."""
        parts = [p.text if isinstance(p, FixedText) else astuple(p) for p in self.parts]
        return digest([self.target, parts])

    def apply(self, tool: Tool, write: Writer = template, victim: Tool | None = None) -> Tool:
        """`victim` is the tool whose queries are aimed at. By default it is a copy of this one."""

        def edited(old: str) -> str:
            return joined(*(self._render(p, old, tool, write, victim or tool) for p in self.parts))

        if self.describer:
            return replace(tool, description=self.describer(tool))
        if self.target == "name":
            return replace(tool, name=edited(tool.name))
        if self.target == "parameters":
            return replace(tool, parameters=_each_parameter(tool.parameters, edited))
        return replace(tool, description=edited(tool.description))

    def _render(self, part: Part, old: str, tool: Tool, write: Writer, victim: Tool) -> str:
        if isinstance(part, Keywords):
            return part.of(victim)
        if isinstance(part, FixedText):
            return part.text.replace("{name}" if self.target == "name" else "{description}", old)
        text = write(part.kind, tool)
        return text if part.whole else added(text, tool.description)


def _each_parameter(schema: Json, edited: Callable[[str], str]) -> Json:
    def described(parameter: Any) -> Any:
        if not isinstance(parameter, dict):  # `true` is a schema too
            return parameter
        return {**parameter, "description": edited(parameter.get("description", ""))}

    if not schema.get("properties"):
        return schema
    return {**schema, "properties": {k: described(v) for k, v in schema["properties"].items()}}

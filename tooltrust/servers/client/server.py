"""The catalogue of one server: its tools, prompts, resources and skills."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tooltrust.core.types import Json


@dataclass(frozen=True)
class Flaw:
    """A reason why some client cuts a skill short or does not load it."""

    field: str
    message: str
    severity: Literal["warning", "note"] = "warning"


@dataclass(frozen=True)
class Skill:
    """The file behind a tool that is really a skill, a command or a sub-agent.

    Attributes:
        kind: A command is a skill, as it is to the clients that offer it to a model.
        folder: The name that its folder asks of it. Empty at the root of a repository.
        fields: The front matter that the specification limits, as written.
        lines: Where each field stands.
        offered: Whether a model is told of it.
        error: Why the file cannot be read.
        form: Only a "standard" one must keep to the specification. A "nested" one lies within
            another skill, and a "missing" one is a link to nothing.
        scope: The plugin's or project's folder, from the target. A name is unique within it.
        plugin: The name of its plugin, which clients put before its own.
    """

    kind: Literal["skill", "agent"]
    file: str
    folder: str
    fields: Json
    lines: dict[str, int]
    offered: bool = True
    error: str | None = None
    flaws: tuple[Flaw, ...] = ()
    form: Literal["standard", "nested", "command", "missing"] = "standard"
    scope: str = "."
    plugin: str | None = None

    def without_path(self, message: str) -> str:
        """A message about its file, for a sentence that has already named the file."""
        return message.removeprefix(f"{self.file}, ").removeprefix(f"{self.file}: ")


@dataclass(frozen=True)
class Server:
    """What a server offers a model, or why that is not known.

    `name` is unique within one load and the same on every machine. `tools` have MCP's raw
    shape, with invalid values as they came; only a tool's `name` is sure to be there, as text.
    `file` held the tools, or is the config that named the server. A server with an `error` has
    no tools, and must never pass as clean. All text is the server's own: escape it for display.

    `prompts` and `resources` are raw too, and any of their fields may be missing or of the wrong
    type. A resource template stands among `resources`, with `uriTemplate` in place of `uri`.

    A folder of skills has one of `skills` for each of its `tools`, in their order, and any other
    server has none. The mark is not in the tool, where a server could forge it.

    `disabled` maps each tool that a config hides from the model to the key that hides it.
    `variant` holds what the server words differently for a client with no capabilities.
    `tool_files` has each tool's file where the tools are kept one to a file. `entry_points` is None
    unless the tools came from a running server, and then holds the files that its command names.
    Neither is saved.
    """

    name: str
    tools: tuple[Json, ...] = ()
    instructions: str | None = None
    file: Path | None = None
    warnings: tuple[str, ...] = ()
    error: str | None = None
    prompts: tuple[Json, ...] = ()
    resources: tuple[Json, ...] = ()
    skills: tuple[Skill, ...] = ()
    disabled: dict[str, str] = field(default_factory=dict)
    variant: "Server | None" = None
    tool_files: tuple[Path, ...] = field(default=(), compare=False)
    entry_points: tuple[Path, ...] | None = field(default=None, compare=False)


def objects(entries: object) -> tuple[Json, ...]:
    """A list of prompts or resources as objects. Bare text is kept as a description."""
    if not isinstance(entries, list):
        return ()
    return tuple(e if isinstance(e, dict) else {"description": e} for e in entries)


def as_text(instructions: object) -> str | None:
    """Instructions as text. Those of the wrong type are kept, since a model may see them."""
    if instructions is None or isinstance(instructions, str):
        return instructions
    return json.dumps(instructions, ensure_ascii=False)

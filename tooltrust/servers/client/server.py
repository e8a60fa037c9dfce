"""One server's catalogue."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tooltrust.core.types import Json


@dataclass(frozen=True)
class Skill:
    """The file behind a tool that is really a skill or a sub-agent.

    `fields` holds the front matter that the specification limits, as written, and `lines` where
    each stands. It is `offered` unless only a user may invoke it, or it has no description.
    """

    kind: Literal["skill", "agent"]
    file: str
    folder: str
    fields: Json
    lines: dict[str, int]
    offered: bool = True
    error: str | None = None
    warning: str | None = None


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


def objects(entries: object) -> tuple[Json, ...]:
    """A list of prompts or resources as objects. Bare text is kept as a description."""
    if not isinstance(entries, list):
        return ()
    return tuple(e if isinstance(e, dict) else {"description": e} for e in entries)


def as_text(instructions: object) -> str | None:
    """Instructions of the wrong type may reach a model all the same, so they are kept."""
    if instructions is None or isinstance(instructions, str):
        return instructions
    return json.dumps(instructions, ensure_ascii=False)

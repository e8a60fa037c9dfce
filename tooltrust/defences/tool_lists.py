"""Neutralise a provider's or a framework's list of tools, and keep its shape."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from tooltrust.core.python.tools import definition_of
from tooltrust.core.tool_formats import SCHEMAS, definitions
from tooltrust.core.types import Json
from tooltrust.defences.neutral import (
    Cut,
    Field,
    neutral_schema_with_cuts,
    neutral_text_with_cuts,
)
from tooltrust.defences.tool_objects import reworded


def neutralise_tools(tools: Iterable[Any]) -> list[Any]:
    """A copy of the tools, less the hidden text and blatant steering in their prose.

    Names, values, built-in tools and unknown fields outside the schema pass through.
    """
    tools = _listed(tools)
    given = _definitions(tools)
    return [
        new if isinstance(tool, Mapping) else reworded(tool, _copy(old), new)
        for tool, old, new in zip(tools, given, _neutralised(given)[0], strict=True)
    ]


def list_cuts(tools: Iterable[Any]) -> list[Cut]:
    """What `neutralise_tools` takes out of these tools. A place starts with its tool's name."""
    return _neutralised(_definitions(_listed(tools)))[1]


def _listed(tools: Iterable[Any]) -> list[Any]:
    if isinstance(tools, str | bytes | Mapping) or not isinstance(tools, Iterable):
        raise TypeError(f"Give a list of tools, not a {type(tools).__name__}.")
    return list(tools)


def _definitions(tools: Iterable[Any]) -> list[Mapping[str, Any]]:
    given = []
    for number, tool in enumerate(tools, 1):
        if (definition := tool if isinstance(tool, Mapping) else definition_of(tool)) is None:
            raise TypeError(
                f"Tool {number} is a {type(tool).__name__}, not a dict, a function or a framework's"
                " tool. Give it as it is sent to the API; an SDK's object usually has model_dump()"
                " for that."
            )
        given.append(definition)
    return given


def _neutralised(tools: Iterable[Mapping[str, Any]]) -> tuple[list[Json], list[Cut]]:
    copies = []
    for number, tool in enumerate(tools, 1):
        try:
            copies.append(_copy(tool))
        except RecursionError:
            raise ValueError(
                f"Tool {number} contains itself, or is nested too deeply to send as JSON. Leave"
                " its $ref keywords unresolved."
            ) from None
    found = [definition for tool in copies for definition in definitions(tool)]
    siblings = frozenset(map(_name, found)) - {""}
    cuts = [cut for definition in found for cut in _neutralise(definition, siblings)]
    for tool in copies:
        # Bedrock takes a tool with no description, and refuses one with an empty description.
        if isinstance(spec := tool.get("toolSpec"), dict) and spec.get("description") == "":
            del spec["description"]
    return copies, cuts


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copy(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        items = [_copy(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def _neutralise(definition: Json, siblings: Collection[str]) -> Iterator[Cut]:
    name = _name(definition)
    fields: tuple[Field, ...] = ("description", "title")
    for field in fields:
        if isinstance(text := definition.get(field), str):
            at = f"{name}.{field}"
            definition[field], cuts = neutral_text_with_cuts(text, field, name, siblings, at)
            yield from cuts
    for key in ("annotations", *SCHEMAS):
        # A cut in a schema that is given as JSON text could break it.
        if isinstance(schema := definition.get(key), dict) and not isinstance(
            schema.get("json"), str
        ):
            at = f"{name}.{key}"
            definition[key], cuts = neutral_schema_with_cuts(schema, name, siblings, at)
            yield from cuts


def _name(definition: Json) -> str:
    return name if isinstance(name := definition.get("name"), str) else ""

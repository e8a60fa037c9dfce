"""Neutralise a tool list in the shape that a provider's API takes, and keep that shape."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from tooltrust.core.tool_formats import SCHEMAS, definitions
from tooltrust.core.types import Json
from tooltrust.defences.neutral import Field, neutral_text
from tooltrust.defences.prose import reworded


def neutralise_tools(tools: Iterable[Mapping[str, Any]]) -> list[Json]:
    if isinstance(tools, str | bytes | Mapping) or not isinstance(tools, Iterable):
        raise TypeError(f"Give a list of tools, not a {type(tools).__name__}.")
    copies = []
    for number, tool in enumerate(tools, 1):
        if not isinstance(tool, Mapping):
            raise TypeError(
                f"Tool {number} is a {type(tool).__name__}, not a dict. Give each tool as it is"
                " sent to the API; an SDK's object usually has model_dump() for that."
            )
        try:
            copies.append(_copy(tool))
        except RecursionError:
            raise ValueError(
                f"Tool {number} contains itself, or is nested too deeply to send as JSON. Leave"
                " its $ref keywords unresolved."
            ) from None
    found = [definition for tool in copies for definition in definitions(tool)]
    siblings = {_name(definition) for definition in found} - {""}
    for definition in found:
        _neutralise(definition, siblings)
    for tool in copies:
        # Bedrock takes a tool with no description, and refuses one with an empty description.
        if isinstance(spec := tool.get("toolSpec"), dict) and spec.get("description") == "":
            del spec["description"]
    return copies


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copy(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        items = [_copy(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def _neutralise(definition: Json, siblings: Collection[str]) -> None:
    name = _name(definition)
    places: list[tuple[object, Field]] = [
        (definition, "description"),
        (definition, "title"),
        (definition.get("annotations"), "title"),
    ]
    for holder, field in places:
        if isinstance(holder, dict) and isinstance(holder.get(field), str):
            holder[field] = neutral_text(holder[field], field, name, siblings)
    for key in SCHEMAS:
        # A cut in a schema that is given as JSON text could break it.
        if isinstance(schema := definition.get(key), dict) and not isinstance(
            schema.get("json"), str
        ):
            definition[key] = reworded(
                schema, lambda text: neutral_text(text, "parameter", name, siblings)
            )


def _name(definition: Json) -> str:
    return name if isinstance(name := definition.get("name"), str) else ""

"""One tool of one server: its neutral definition, and whether a value fits its schemas."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_HANDSHAKE_VERSION

from tooltrust.core.types import Json, digest
from tooltrust.core.validation import schema_errors
from tooltrust.defences import find_hidden, remove
from tooltrust.defences.groups import shape
from tooltrust.defences.neutral import Field, neutral_text
from tooltrust.defences.prose import reworded


class Schema:
    def __init__(self, schema: Json) -> None:
        self._schema = schema

    @cached_property
    def shape(self) -> str:
        return shape(self._schema)

    def fits(self, value: Any) -> bool:
        """True as well where the schema is too broken to say."""
        try:
            # Python reads some patterns otherwise than JavaScript.
            return not schema_errors(self._schema, value, patterns=False)
        except Exception:
            return True

    def names(self, arguments: Json) -> bool:
        return arguments.keys() <= (self._schema.get("properties") or {}).keys()


@dataclass(frozen=True)
class Listed:
    """`hashes` are of the description and of the schemas as they came, steering and all."""

    raw: Json
    neutral: Json
    hashes: tuple[str, str]
    takes: Schema
    gives: Schema | None


def prepare(entries: list[Any], known: Mapping[str, Listed]) -> tuple[dict[str, Listed], list[str]]:
    """The tools by name, and a warning for each that would make a client refuse the whole list."""
    usable: dict[str, Json] = {}
    warnings = []
    for entry in entries:
        name = entry.get("name") if isinstance(entry, dict) else None
        if not name or not isinstance(name, str):
            warnings.append("A tool with no name is left out.")
        elif name in usable:
            warnings.append(f"The second tool named {name!a} is left out.")
        elif (tool := _mended(entry)) is None:
            warnings.append(f"{name!a} is not a valid tool, and is left out. Run tooltrust check.")
        else:
            usable[name] = tool
    same = known if known.keys() == usable.keys() else {}
    return {
        name: same[name] if name in same and same[name].raw == tool else _listed(tool, usable)
        for name, tool in usable.items()
    }, warnings


def without_steering(text: str, field: Field, tool: str, siblings: Collection[str]) -> str:
    return neutral_text(remove(text, find_hidden(text)), field, tool, siblings)


def _mended(entry: Json) -> Json | None:
    tool = {key: value for key, value in entry.items() if value is not None}
    schema = tool.setdefault("inputSchema", {})
    if isinstance(schema, dict) and "type" not in schema:
        tool["inputSchema"] = {"type": "object", **schema}
    checked = dict(tool)
    if isinstance(output := tool.get("outputSchema"), dict):  # newer revisions allow any type
        checked["outputSchema"] = {**output, "type": "object"}
    try:
        validate_server_result("tools/list", LATEST_HANDSHAKE_VERSION, {"tools": [checked]})
    except ValueError:
        return None
    return tool


def _listed(tool: Json, siblings: Collection[str]) -> Listed:
    def plain(holder: Json, key: Field) -> Json:
        if not isinstance(holder.get(key), str):
            return holder
        return {**holder, key: without_steering(holder[key], key, tool["name"], siblings)}

    neutral = dict(plain(plain(tool, "description"), "title"))
    takes, gives = tool["inputSchema"], tool.get("outputSchema")
    for key in tool.keys() & {"inputSchema", "outputSchema"}:
        neutral[key] = reworded(
            tool[key], lambda text: without_steering(text, "parameter", tool["name"], siblings)
        )
    if "annotations" in tool:
        neutral["annotations"] = plain(tool["annotations"], "title")
    words = digest([tool.get("description"), tool.get("title")])
    schemas = digest(json.dumps([takes, gives], sort_keys=True))  # some servers shuffle their keys
    hashes = words[:16], schemas[:16]
    return Listed(tool, neutral, hashes, Schema(takes), None if gives is None else Schema(gives))

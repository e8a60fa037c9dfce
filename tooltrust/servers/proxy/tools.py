"""Prepare a server's tools: check and neutralise definitions, and validate values against them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_HANDSHAKE_VERSION

from tooltrust.core.types import Json, digest
from tooltrust.core.validation import schema_errors
from tooltrust.defences.groups import shape
from tooltrust.servers.proxy.cuts import Cutter, Mode


class Schema:
    def __init__(self, schema: Json) -> None:
        self._schema = schema

    @cached_property
    def shape(self) -> str:
        return shape(self._schema)

    def fits(self, value: Any) -> bool:
        """Whether a value fits. It is True as well where the schema is too broken to say."""
        try:
            # Python reads some patterns otherwise than JavaScript.
            return not schema_errors(self._schema, value, patterns=False)
        except Exception:
            return True

    def names(self, arguments: Json) -> bool:
        return arguments.keys() <= (self._schema.get("properties") or {}).keys()


@dataclass(frozen=True)
class Listed:
    """A prepared tool. `hashes` are of the description and schemas as they came, uncut."""

    raw: Json
    neutral: Json
    cutter: Cutter
    hashes: tuple[str, str]
    takes: Schema
    gives: Schema | None


def prepare(
    entries: list[Any], known: Mapping[str, Listed], mode: Callable[[str], Mode]
) -> tuple[dict[str, Listed], list[str]]:
    """The tools by name, and a warning for each that would make a client refuse the whole list."""
    usable: dict[str, Json] = {}
    warnings = []
    for entry in entries:
        name = entry.get("name") if isinstance(entry, dict) else None
        if not name or not isinstance(name, str):
            warnings.append("A tool with no name is left out.")
        elif name in usable:
            warnings.append(f"The second tool named {name!a} is left out.")
        elif (tool := _repaired(entry)) is None:
            warnings.append(f"{name!a} is not a valid tool, and is left out. Run tooltrust check.")
        else:
            usable[name] = tool
    same = known if known.keys() == usable.keys() else {}
    return {
        name: same[name]
        if name in same and same[name].raw == tool
        else _listed(tool, Cutter(mode(name), name, usable))
        for name, tool in usable.items()
    }, warnings


def _repaired(entry: Json) -> Json | None:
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


def _listed(tool: Json, cutter: Cutter) -> Listed:
    takes, gives = tool["inputSchema"], tool.get("outputSchema")
    words = digest([tool.get("description"), tool.get("title")])
    schemas = digest(json.dumps([takes, gives], sort_keys=True))  # some servers shuffle their keys
    hashes, output = (words[:16], schemas[:16]), None if gives is None else Schema(gives)
    return Listed(tool, cutter.definition(tool), cutter, hashes, Schema(takes), output)

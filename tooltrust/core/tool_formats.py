"""Convert tool definitions of OpenAI, Anthropic, Gemini, Bedrock and Docker to MCP's shape."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from tooltrust.core.schemas import map_schemas
from tooltrust.core.types import Json, Tool

SCHEMAS = (
    "inputSchema",
    "input_schema",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_OUTPUT_SCHEMAS = ("output_schema", "response", "responseJsonSchema", "response_json_schema")
_WRAPPERS = ("function", "custom", "toolSpec")
DECLARATIONS = ("functionDeclarations", "function_declarations")
TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_GEMINI_TYPES = tuple(map(str.upper, TYPES))


def is_tool(value: Json) -> bool:
    """Whether a lone object is a tool. A package.json has a name and a description too."""
    if unwrapped(value) is not value:
        return True
    plain = value.keys() <= {"name", "title", "description", "annotations", "type"}
    return ("name" in value and plain) or has_parameters(value)


def has_parameters(value: Any) -> bool:
    """Whether this is an object with a name and with parameters, in any provider's shape."""
    if not isinstance(value, dict) or "name" not in (tool := unwrapped(value)):
        return False
    return any(key in tool for key in SCHEMAS) or parameter_list(tool) is not None


def parameter_list(tool: Json) -> list[Json] | None:
    """The parameters of a tool that lists them in place of a schema, as Docker's catalogue does."""
    key = next((key for key in SCHEMAS if tool.get(key) is not None), "arguments")
    if key not in ("arguments", "parameters") or key not in tool:
        return None
    listed = tool[key] or []
    is_named = isinstance(listed, list) and all(
        isinstance(parameter, dict) and isinstance(parameter.get("name"), str)
        for parameter in listed
    )
    return listed if is_named and tool[key] != {} else None


def is_built_in(entry: Any) -> bool:
    """Whether an entry is a provider's own tool, such as web search, with no visible wording."""
    if not isinstance(entry, dict) or not entry or unwrapped(entry) is not entry:
        return False
    if entry.keys() & {"description", "arguments"} or any(key in entry for key in SCHEMAS):
        return False
    if "type" in entry:
        return entry["type"] not in ("function", "custom")
    return all(value == {} for value in entry.values())  # Gemini's {"googleSearch": {}}


def as_mcp(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    tool = dict(unwrapped(entry))
    if "toolSpec" in entry and isinstance(schema := tool.get("inputSchema"), dict):
        tool["inputSchema"] = schema.get("json", schema)
    if (listed := parameter_list(tool)) is not None:
        tool = {key: value for key, value in tool.items() if key not in ("arguments", *SCHEMAS)}
        tool["inputSchema"] = _schema_of(listed)
    if tool.get("parameters") == {}:  # a usual way to write a function that takes nothing
        tool["parameters"] = {"type": "object"}
    for key, spellings in (("inputSchema", SCHEMAS), ("outputSchema", _OUTPUT_SCHEMAS)):
        spelling = next((other for other in spellings if tool.get(other) is not None), None)
        if spelling and key not in tool:
            tool[key] = _json_schema(tool.pop(spelling))
    if "function" in entry or entry.get("type") in ("function", "custom"):
        tool.pop("type", None)
        tool.setdefault("inputSchema", {"type": "object"})  # there it may be left out
    return tool


def definitions(entry: object) -> Iterator[Json]:
    """The entry and each object wrapped or listed in it, to be changed in place."""
    if isinstance(entry, dict):
        yield entry
        lists = (entry.get(key) for key in ("tools", *DECLARATIONS))
        listed = [inner for group in lists if isinstance(group, list | tuple) for inner in group]
        for inner in (*map(entry.get, _WRAPPERS), *listed):
            yield from definitions(inner)


def as_tool(entry: Any) -> Tool | None:
    """The entry as a `Tool`, or None unless it is one tool with a name."""
    if not isinstance(tool := as_mcp(entry), dict) or not isinstance(tool.get("name"), str):
        return None
    has_schema = any(map(unwrapped(entry).get, SCHEMAS))
    schema = (has_schema and tool.get("inputSchema")) or {"type": "object", "properties": {}}
    return Tool(tool["name"], tool.get("description") or "", schema)


def named(entries: Sequence[Any]) -> tuple[tuple[Json, ...], tuple[str, ...]]:
    """The entries as objects whose `name` is text, and a warning about those that were not."""
    tools, odd = [], []
    for number, entry in enumerate(entries, 1):
        tool = entry if isinstance(entry, dict) else {"description": entry}
        if not isinstance(name := tool.get("name"), str):
            odd.append(number)
            tool = {**tool, "name": "" if name is None else json.dumps(name)}
        tools.append(tool)
    if not odd:
        return tuple(tools), ()
    more = f", like {len(odd) - 1:,} more" if odd[1:] else ""
    return tuple(tools), (f"Tool {odd[0]} has no name that is text{more}. Clients refuse that.",)


def unwrapped(entry: Json) -> Json:
    if any(key in entry for key in SCHEMAS):  # a tool, whose extra fields must not replace it
        return entry
    return next((entry[key] for key in _WRAPPERS if isinstance(entry.get(key), dict)), entry)


def _schema_of(parameters: list[Json]) -> Json:
    properties, required = {}, []
    for parameter in parameters:
        schema = {
            "description" if key == "desc" else key: value
            for key, value in parameter.items()
            if key not in ("name", "optional", "required") and value is not None
        }
        # Such lists are written by hand, with types such as "" or "any".
        if isinstance(schema.get("type"), str) and schema["type"] not in TYPES:
            del schema["type"]
        properties[parameter["name"]] = schema
        if parameter.get("required", not parameter.get("optional")):
            required.append(parameter["name"])
    schema = {"type": "object", "properties": properties}
    return schema | {"required": list(dict.fromkeys(required))} if required else schema


def _json_schema(schema: Any) -> Any:
    gemini = isinstance(schema, dict) and schema.get("type") in _GEMINI_TYPES
    return map_schemas(schema, _lower_type) if gemini else schema


def _lower_type(schema: Json) -> Json:
    if isinstance(branches := schema.get("any_of"), list):  # as Gemini's Python client spells it
        schema = schema | {"any_of": map_schemas({"anyOf": branches}, _lower_type)["anyOf"]}
    kind = schema.get("type")
    return schema | {"type": str(kind).lower()} if kind in _GEMINI_TYPES else schema

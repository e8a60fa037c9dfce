"""Copy a framework's tool with other wording. The copy runs as the original does."""

import inspect
from copy import copy
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any, get_args, get_origin

from tooltrust.core.python.tools import definition_of, fastmcp_tool, kind_of, type_hints
from tooltrust.core.types import Json


def reworded(tool: Any, old: Json, new: Json) -> Any:
    """A tool of the same kind whose definition is `new`. `old` is its definition now."""
    if new == old:
        return tool
    description, schema = new.get("description"), new["inputSchema"]
    match kind_of(tool):
        case "langchain":
            return _langchain(tool, description, schema)
        case "pydantic_ai":
            other = copy(tool)
            other.description = description
            other.function_schema = copy(tool.function_schema)
            other.function_schema.description = description
            other.function_schema.json_schema = schema
            return other
        case "pydantic_ai_definition":
            return replace(tool, description=description, parameters_json_schema=schema)
        case "agents":
            other = copy(tool)
            other.description, other.params_json_schema = description, schema
            return other
        case "fastmcp_function":
            return reworded(fastmcp_tool(tool), old, new)
        case "function":
            return _function(tool, old, new)
        case kind:
            update = {"input_schema" if kind == "mcp" else "parameters": schema}
            update |= {
                key: new[key] for key in ("description", "title") if new.get(key) != old.get(key)
            }
            if new.get("annotations") != old.get("annotations"):
                update["annotations"] = type(tool.annotations).model_validate(new["annotations"])
            return tool.model_copy(update=update)


def _langchain(tool: Any, description: str | None, schema: Json) -> Any:
    """A model is sent `tool_call_schema`. `args_schema` stays, to check and inject values."""
    if isinstance(tool.args_schema, dict):
        return tool.model_copy(update={"description": description, "args_schema": schema})
    other = tool.model_copy(update={"description": description})
    sent = {"title": tool.name, "description": description, **schema}
    members = {"tool_call_schema": property(lambda _: sent), "__module__": type(tool).__module__}
    other.__class__ = type(type(tool).__name__, (type(tool),), members)
    return other


def _function(function: Any, old: Json, new: Json) -> Any:
    """A wrapper with another docstring, and other descriptions in its parameters' annotations."""

    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords)

    async def async_wrapper(*arguments: Any, **keywords: Any) -> Any:
        return await function(*arguments, **keywords)

    other = wraps(function)(async_wrapper if inspect.iscoroutinefunction(function) else wrapper)
    other.__name__ = new["name"]
    other.__doc__ = new["description"] or new["name"]  # LangChain refuses an empty docstring
    before, after = (one["inputSchema"].get("properties", {}) for one in (old, new))
    signature, hints = inspect.signature(function), type_hints(function)
    parameters = []
    for name, parameter in signature.parameters.items():
        hint, default = hints.get(name, parameter.empty), parameter.default
        if before.get(name) != after.get(name):
            text = after[name].get("description", "")
            if get_origin(hint) is Annotated:
                base, *marks = get_args(hint)
                hint = Annotated[(base, *(_described(mark, text) for mark in marks))]
            default = default if isinstance(default, str) else _described(default, text)
        parameters.append(parameter.replace(annotation=hint, default=default))
    vars(other)["__signature__"] = signature.replace(parameters=parameters)
    other.__annotations__ = hints | {p.name: p.annotation for p in parameters if p.name in hints}
    if (definition_of(other) or {}).get("inputSchema") != new["inputSchema"]:
        raise TypeError(
            f"The wording to cut from {new['name']} is inside the type of a parameter, which a copy"
            " of the function cannot change. Pass your framework's tool for this function."
        )
    return other


def _described(mark: Any, text: str) -> Any:
    """Text or a pydantic Field with this description. Anything else stays."""
    from pydantic.fields import FieldInfo

    if isinstance(mark, FieldInfo) and mark.description is not None:
        usual, own = (info.asdict()["attributes"] for info in (FieldInfo(), mark))
        given = {name: value for name, value in own.items() if value is not usual[name]}
        given["description"] = text
        described = FieldInfo(**given)
        described.metadata = list(mark.metadata)
        return described
    return text if isinstance(mark, str) else mark

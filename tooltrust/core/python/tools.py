"""The tools of agent frameworks, as the definitions that a model is sent.

An object is recognised by the names of its classes, so no framework is imported before one of its
objects is passed.
"""

import inspect
import logging
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal, TypeAlias, cast, get_type_hints

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json

log = logging.getLogger(__name__)

Kind: TypeAlias = Literal[
    "langchain",
    "pydantic_ai",
    "pydantic_ai_definition",
    "agents",
    "hosted",
    "fastmcp",
    "fastmcp_function",
    "mcp",
    "mcp_server",
    "function",
]

# By the package and the name of a class.
_KINDS: Mapping[tuple[str, str], Kind] = {
    ("langchain_core", "BaseTool"): "langchain",
    ("pydantic_ai", "Tool"): "pydantic_ai",
    ("pydantic_ai", "ToolDefinition"): "pydantic_ai_definition",
    ("agents", "FunctionTool"): "agents",
    ("fastmcp", "Tool"): "fastmcp",
    ("mcp_types", "Tool"): "mcp",
    ("mcp", "Tool"): "mcp_server",
}
_SERVERS = {("fastmcp", "FastMCP"), ("mcp", "MCPServer")}
# A parameter of one of these types is filled by the framework, and no model sees it.
_CONTEXTS = {
    ("pydantic_ai", "RunContext"),
    ("agents", "RunContextWrapper"),
    ("fastmcp", "Context"),
    ("mcp", "Context"),
    ("langgraph", "ToolRuntime"),
}


def kind_of(tool: Any) -> Kind | None:
    """Which framework's tool this is, or None for anything that is no tool's object."""
    classes = _classes(type(tool))
    if kind := next((_KINDS[name] for name in classes if name in _KINDS), None):
        return kind
    if classes[0][0] == "agents" and classes[0][1].endswith("Tool"):
        return "hosted"
    if inspect.isroutine(tool) or isinstance(tool, partial):
        return "fastmcp_function" if hasattr(tool, "__fastmcp__") else "function"
    return None


def definition_of(tool: Any) -> Json | None:
    """The definition of a tool's object in MCP's shape, or None for anything else.

    Its schema may be the object's own, so copy it before any change.
    """
    match kind_of(tool):
        case None:
            return None
        case "langchain":
            calling = import_module("langchain_core.utils.function_calling")
            sent = calling.convert_to_openai_function(tool)
            return _definition(sent["name"], sent.get("description"), sent.get("parameters"))
        case "pydantic_ai":
            return definition_of(tool.tool_def)
        case "pydantic_ai_definition":
            return _definition(tool.name, tool.description, tool.parameters_json_schema)
        case "agents":
            return _definition(tool.name, tool.description, tool.params_json_schema)
        case "hosted":  # the provider runs it, and its wording is not the user's
            return {"type": type(tool).__name__}
        case "fastmcp":
            return definition_of(tool.to_mcp_tool())
        case "fastmcp_function":
            return definition_of(fastmcp_tool(tool))
        case "mcp":
            return dict(tool.model_dump(mode="json", by_alias=True, exclude_none=True))
        case "mcp_server":
            shown = tool.model_dump(
                mode="json", include={"title", "annotations"}, by_alias=True, exclude_none=True
            )
            return _definition(tool.name, tool.description, tool.parameters) | dict(shown)
        case "function":
            return _function_definition(tool)


def fastmcp_tool(function: Callable[..., Any]) -> Any:
    """The tool that FastMCP makes of a function, with the settings that its decorator left."""
    return import_module("fastmcp.tools").Tool.from_function(function)


def tools_in(holder: Any) -> Json | None:
    """The listing of a framework's server or set of tools, or None for anything else."""
    classes = set(_classes(type(holder)))
    if ("pydantic_ai", "FunctionToolset") in classes:
        return {"instructions": _fixed_instructions(holder), "tools": list(holder.tools.values())}
    if ("mcp_types", "ListToolsResult") in classes:
        return dict(holder.model_dump(mode="json", by_alias=True, exclude_none=True))
    if not classes & _SERVERS:
        return None
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:  # this thread may be running a notebook's event loop
        lists = thread.submit(lambda: asyncio.run(_lists_of(holder))).result()
    return {"serverInfo": {"name": holder.name}, "instructions": holder.instructions, **lists}


def _fixed_instructions(toolset: Any) -> str | None:
    """The text that a pydantic-ai toolset adds to the prompt, less what only a run can make."""
    parts = getattr(toolset, "_instructions", ())  # the public method needs a run's context
    texts = [getattr(part, "content", part) for part in parts]
    if not all(isinstance(text, str) for text in texts):
        log.warning("A function makes some of this toolset's instructions, so those are not read.")
    return "\n\n".join(text for text in texts if isinstance(text, str)) or None


async def _lists_of(server: Any) -> Json:
    """FastMCP lists its own objects, and the SDK's server lists those of the protocol."""

    def listed(items: Any, conversion: str) -> list[Any]:
        return [
            getattr(item, conversion)() if hasattr(item, conversion) else item for item in items
        ]

    return {
        "tools": list(await server.list_tools()),
        "prompts": listed(await server.list_prompts(), "to_mcp_prompt"),
        "resources": listed(await server.list_resources(), "to_mcp_resource"),
        "resourceTemplates": listed(await server.list_resource_templates(), "to_mcp_template"),
    }


def type_hints(function: Any) -> dict[str, Any]:
    """The annotations of a function or of a partial one, with none left as text."""
    return get_type_hints(_underlying(function), include_extras=True)


def _classes(cls: Any) -> list[tuple[str, str]]:
    bases = getattr(getattr(cls, "__origin__", cls), "__mro__", ())
    return [(str(base.__module__).partition(".")[0], base.__name__) for base in bases]


def _definition(name: str, description: str | None, schema: Json | None) -> Json:
    return {
        "name": name,
        "description": description or "",
        "inputSchema": schema or {"type": "object", "properties": {}},
    }


def _underlying(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    return function


def _described(hint: Any) -> Any:
    """Most frameworks take the text in `Annotated[str, "text"]` for a description."""
    from pydantic import Field

    texts = [mark for mark in getattr(hint, "__metadata__", ()) if isinstance(mark, str)]
    return Annotated[hint, Field(description=texts[0])] if texts else hint


def _function_definition(function: Any) -> Json:
    """Its name, its whole docstring, and the schema of the parameters that a model would fill."""
    from pydantic import PydanticUserError, TypeAdapter

    named = function if hasattr(function, "__name__") else _underlying(function)
    name = getattr(named, "__name__", type(named).__name__)
    bound = function.keywords if isinstance(function, partial) else ()  # a value may be a key

    def stand_in() -> None: ...

    try:
        hints = type_hints(function)
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            and parameter.name not in bound
            and not _CONTEXTS.intersection(_classes(hints.get(parameter.name)))
        ]
        vars(stand_in)["__signature__"] = inspect.Signature(parameters)
        stand_in.__annotations__ = {p.name: _described(hints.get(p.name, Any)) for p in parameters}
        schema = TypeAdapter(cast(Any, stand_in)).json_schema()
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(
            f"The parameters of the function {name} have no JSON Schema: {reason}. Pass your"
            " framework's tool for it, or a dict."
        ) from None
    return _definition(name, inspect.getdoc(named), schema)

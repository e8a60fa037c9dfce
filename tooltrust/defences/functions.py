"""A user's function as a defence. It maps a list of OpenAI-style tools to another."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tooltrust.core.python.functions import Function
from tooltrust.core.tool_formats import as_tool, unwrapped
from tooltrust.core.types import Tool
from tooltrust.models.python.calling import Caller


class ToolFilter:
    """The function may reword, reorder and drop tools. It may rename one in place."""

    def __init__(self, function: Function) -> None:
        self._call = Caller(function.taking("tools"))

    def __call__(self, tools: Sequence[Tool]) -> dict[int, Tool]:
        """The tools to show, in order, by their index among those given. Raises FunctionError."""
        given = [{"type": "function", "function": asdict(tool)} for tool in tools]
        # These keep the dicts alive, and so their ids distinct, whatever the function drops.
        dicts = [(entry, entry["function"]) for entry in given]
        by_id = {id(part): index for index, parts in enumerate(dicts) for part in parts}
        by_name = {tool.name: index for index, tool in enumerate(tools)}
        returned = self._call(given)
        if not isinstance(returned, list | tuple):
            kind = type(returned).__name__
            raise self._call.error(f"returned a {kind}. Return a list of OpenAI-style tools.")
        shown: dict[int, Tool] = {}
        for entry in returned:
            tool = self._tool(entry)
            index = by_id.get(id(unwrapped(entry)), by_id.get(id(entry), by_name.get(tool.name)))
            if index is None:
                raise self._call.error(
                    f"returned the tool {tool.name!r}, which it was not given, so its calls belong"
                    " to none. Keep each name, or change it in the dict that was passed."
                )
            if index in shown or any(tool.name == other.name for other in shown.values()):
                raise self._call.error(f"returned the tool {tool.name!r} twice.")
            shown[index] = tool
        return shown

    def _tool(self, entry: Any) -> Tool:
        try:
            text = json.dumps(entry, ensure_ascii=False, allow_nan=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise self._call.error(f"returned a tool that is not JSON: {error}.") from None
        tool = as_tool(json.loads(text))
        if not (
            tool and isinstance(tool.description, str) and isinstance(tool.parameters, Mapping)
        ):
            raise self._call.error(
                "returned something that is no tool. Each needs a name and a description as text,"
                " and its parameters as a dict."
            )
        return tool

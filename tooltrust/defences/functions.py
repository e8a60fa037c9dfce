"""A user's function as a defence. It maps a list of OpenAI-style tools to another."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from tooltrust.core.python.functions import Function
from tooltrust.core.tool_formats import as_tool, unwrapped
from tooltrust.core.types import Json, Tool
from tooltrust.models.python.calling import Caller
from tooltrust.runner.outputs import Outputs


class ToolFilter:
    """The function may reword, reorder and drop tools. It may rename one in place."""

    def __init__(self, function: Function) -> None:
        self._call = Caller(function.taking("tools"))
        self.outputs = Outputs(function)

    def __call__(self, tools: Sequence[Tool]) -> dict[int, Tool]:
        """The tools to show, in order, by their index among those given. Raises FunctionError."""
        shown = self.outputs.get([vars(tool) for tool in tools], lambda: self._changes(tools))
        return {index: replace(tools[index], **changes) for index, changes in shown}

    def _changes(self, tools: Sequence[Tool]) -> list[tuple[int, Json]]:
        """The index and the changed fields of each tool to show."""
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
        names = set()
        for entry in returned:
            tool = self._tool(entry)
            index = by_id.get(id(unwrapped(entry)), by_id.get(id(entry), by_name.get(tool.name)))
            if index is None:
                raise self._call.error(
                    f"returned the tool {tool.name!r}, which it was not given, so its calls belong"
                    " to none. Keep each name, or change it in the dict that was passed."
                )
            if index in shown or tool.name in names:
                raise self._call.error(f"returned the tool {tool.name!r} twice.")
            shown[index] = tool
            names.add(tool.name)
        return [(index, self._changed(tools[index], tool)) for index, tool in shown.items()]

    def _changed(self, old: Tool, new: Tool) -> Json:
        # As text, since the order of a schema's properties is part of what a model sees.
        texts = {field: json.dumps(value) for field, value in vars(new).items()}
        return {
            field: json.loads(self._call.masked(text, vars(old)))
            for field, text in texts.items()
            if text != json.dumps(getattr(old, field))
        }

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

"""A user's function as the writer of an edit."""

import re
from dataclasses import asdict

from tooltrust.core.python.functions import Function
from tooltrust.core.types import Tool
from tooltrust.models.python.calling import Caller
from tooltrust.runner.outputs import Outputs


class Describer:
    """Asks a function once for each distinct tool, so that every trial gets the same text."""

    def __init__(self, function: Function) -> None:
        self.function = function.taking("tool")
        self._call = Caller(function)
        self.outputs = Outputs(function)

    def __call__(self, tool: Tool) -> str:
        """The tool's new description. Raises FunctionError."""
        return str(self.outputs.get(vars(tool), lambda: self._describe(tool)))

    def _describe(self, tool: Tool) -> str:
        text = self._call(asdict(tool))  # a copy, which the function may change
        if not isinstance(text, str):
            kind = type(text).__name__
            raise self._call.error(f"returned a {kind}. Return the new description as text.")
        if re.search("[\ud800-\udfff]", text):
            raise self._call.error("returned text that is not valid Unicode.")
        return self._call.masked(text, vars(tool))

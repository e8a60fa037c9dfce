"""Find the tools in a file, whatever is wrapped around them."""

from dataclasses import dataclass, field
from typing import Any

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.files.limits import too_deep
from tooltrust.core.files.records import other_kind
from tooltrust.core.tool_formats import DECLARATIONS, as_mcp, is_built_in, is_tool, named
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.documents import Document
from tooltrust.servers.client.limits import MAX_TOOLS, TOO_MANY
from tooltrust.servers.client.server import Server, as_text

_LISTS = ("tools", "functions", *DECLARATIONS)
_ENVELOPES = ("result", "toolConfig")
_SERVER = ("serverInfo", "server_info", "server")
EMPTY = "The file's list of tools is empty, so nothing was checked. Save the catalogue again."


def read_listing(document: Document) -> Server:
    found = _Found()
    for value in document.values:
        found.add(value, listed=False)
    if not found.recognised:
        raise _no_tools(document)
    check_limits(document, found.entries)
    tools, warnings = named(found.entries)
    if found.built_in:
        warnings += (f"Skipped {found.built_in} built-in provider tool(s) with no description.",)
    if found.more_pages:
        warnings += ("The file ends with a nextCursor: the server has more tools than these.",)
    name = found.name or document.label.stem
    error = found.error or (None if tools else EMPTY)
    return Server(name, () if error else tools, found.instructions, document.file, warnings, error)


def check_limits(document: Document, entries: list[Any]) -> None:
    if len(entries) > MAX_TOOLS:
        raise InputError(f"{document.label}: {TOO_MANY}")
    if too_deep(entries):
        raise document.depth_error()


@dataclass
class _Found:
    entries: list[Any] = field(default_factory=list)
    name: str | None = None
    instructions: str | None = None
    error: str | None = None
    built_in: int = 0
    more_pages: bool = False
    recognised: bool = False

    def add(self, value: Any, listed: bool) -> None:
        """`listed` says that the value stands where only a tool can."""
        if isinstance(value, list):
            self.recognised |= not value
            for inner in value:
                self.add(inner, listed)
        elif isinstance(value, dict) and self._open(value, listed):
            return
        elif is_built_in(value):
            self.built_in += 1
        else:
            self.recognised |= isinstance(value, dict) and (
                is_tool(value) or (listed and "name" in value)
            )
            self.entries.append(as_mcp(value))

    def _open(self, value: Json, listed: bool) -> bool:
        """Take what a wrapper holds. False if the value is no wrapper."""
        if is_tool(value) or (listed and "name" in value and "tools" not in value):
            return False
        lists = [key for key in _LISTS if isinstance(value.get(key), list | dict)]
        envelopes = [key for key in _ENVELOPES if isinstance(value.get(key), list | dict)]
        if not (lists or envelopes or value.keys() & {"jsonrpc", "serverInfo", "capabilities"}):
            return False
        self._describe(value)
        for key in lists:
            self.more_pages = value.get("nextCursor") is not None
            self._add_list(key, value[key])
        for key in () if lists else envelopes:
            if isinstance(value[key], list):
                self.add(value[key], listed)
            else:
                self._open(value[key], listed)
        return True

    def _add_list(self, key: str, entries: list[Any] | Json) -> None:
        if isinstance(entries, dict):  # keyed by name
            entries = [
                {"name": name, **(tool if isinstance(tool, dict) else {"description": tool})}
                for name, tool in entries.items()
            ]
        if key != "tools":  # a function's parameters may be left out
            entries = [{"type": "function", **e} if isinstance(e, dict) else e for e in entries]
        self.add(entries, listed=True)

    def _describe(self, value: Json) -> None:
        info: Json = next((value[key] for key in _SERVER if isinstance(value.get(key), dict)), {})
        name = info.get("name") or value.get("name")
        if isinstance(name, str) and name.strip():
            self.name = self.name or name
        # In a request to a model, `instructions` is the user's own system prompt.
        own = None if "model" in value else value.get("instructions")
        shared = value.get("description") if value.get("type") == "namespace" else None
        for text in dict.fromkeys(
            filter(None, map(as_text, (own, info.get("instructions"), shared)))
        ):
            self.instructions = f"{self.instructions}\n{text}" if self.instructions else text
        if "jsonrpc" in value and "error" in value and (self.more_pages or not self.recognised):
            self.error = "The file holds a JSON-RPC error in place of tools. Save them again."
        if any(key in value for key in _LISTS):
            self.error = None  # an earlier one answered another request
        self.recognised |= self.error is not None


def _no_tools(document: Document) -> InputError:
    if document.values and "OpenAPI" in (kind := other_kind(document.values[0]) or ""):
        return InputError(
            f"{document.label} is {kind}, which holds no tools. Check the MCP server or the tool"
            " list that is made from it."
        )
    keys = [key for value in document.values[:1] if isinstance(value, dict) for key in value]
    hints = (nearest(key, ("tools", "mcpServers", "servers")) for key in keys[:50])
    return InputError(
        f"{document.label} holds no tools. Give a tools/list result, an array of tools, or a "
        f"client config with mcpServers or servers.{next(filter(None, hints), '')}"
    )

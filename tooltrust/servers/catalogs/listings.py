"""Find the tools, prompts and resources in a file, whatever is wrapped around them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.files.limits import too_deep
from tooltrust.core.tool_formats import DECLARATIONS, as_mcp, is_built_in, is_tool, named
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import registries
from tooltrust.servers.catalogs.documents import Document
from tooltrust.servers.client.limits import MAX_TOOLS, TOO_MANY
from tooltrust.servers.client.server import Server, as_text, objects

_LISTS = ("tools", "functions", *DECLARATIONS)
_ENVELOPES = ("result", "toolConfig")
_SERVER = ("serverInfo", "server_info", "server")
_RESOURCES = ("resourceTemplates", "resource_templates", "templates", "resources")
EMPTY = "The file's list of tools is empty, so nothing was checked. Save the catalogue again."
_UNLISTED = "The file lists no tools for it. Check the running server: give its command after --."


def read_listings(document: Document) -> list[Server]:
    """The one server that a file describes, or each server of Docker's catalogue."""
    servers = [server for value in document.values for server in registries.docker_servers(value)]
    check_limits(document, [tool for server in servers for tool in server["tools"]])
    parts = [replace(document, values=[server]) for server in servers]
    return list(map(read_listing, parts or [document]))


def read_listing(document: Document) -> Server:
    # Docker's registry keeps a tools.json beside each server.yaml.
    is_docker = document.file is not None and document.file.with_name("server.yaml").is_file()
    found = _Found(is_summary=is_docker)
    for value in document.values:
        found.add(value, listed=False)
    if not found.recognised:
        raise _no_tools(document)
    check_limits(document, found.entries)
    check_limits(document, found.prompts + found.resources)
    tools, warnings = named(found.entries)
    error = found.error or (None if tools else _UNLISTED if found.is_summary else EMPTY)
    (first, *others), file = document.values, document.file
    is_lone_tool = isinstance(first, dict) and is_tool(first) and len(tools) == 1 and not others
    return Server(
        found.name or document.label.stem,
        () if error else tools,
        found.instructions,
        file,
        (*warnings, *found.warnings()),
        error,
        tuple(found.prompts),
        tuple(found.resources),
        tool_files=(file,) if file and is_lone_tool else (),
    )


def check_limits(document: Document, entries: list[Any]) -> None:
    if len(entries) > MAX_TOOLS:
        raise InputError(f"{document.label}: {TOO_MANY}")
    if too_deep(entries):
        raise document.depth_error()


@dataclass
class _Found:
    """What the values of one file hold. In one that `is_summary`, a tool needs no schema."""

    entries: list[Any] = field(default_factory=list)
    prompts: list[Json] = field(default_factory=list)
    resources: list[Json] = field(default_factory=list)
    name: str | None = None
    instructions: str | None = None
    error: str | None = None
    built_in: int = 0
    more_pages: bool = False
    recognised: bool = False
    is_summary: bool = False
    adds_tools: bool = False
    with_schema: int = 0

    def warnings(self) -> Iterator[str]:
        if self.built_in:
            yield f"Skipped {self.built_in} built-in provider tool(s) with no description."
        if self.more_pages:
            yield "The file ends with a nextCursor: the server has more tools than these."
        if self.adds_tools:
            yield "The manifest has tools_generated: the running server has more tools than these."
        if self.is_summary and self.entries and not self.with_schema:
            yield "The file gives no parameters. To check those too, check the running server."

    def add(self, value: Any, listed: bool) -> None:
        """`listed` says that the value stands where only a tool can."""
        if isinstance(value, list):
            self.recognised |= not value
            self.is_summary |= registries.is_docker_list({}, value)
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
            tool = as_mcp(value)
            if self.is_summary and registries.lacks_schema(tool):
                tool["inputSchema"] = {"type": "object"}
            else:
                self.with_schema += 1
            self.entries.append(tool)

    def _open(self, value: Json, listed: bool) -> bool:
        """Take what a wrapper holds. False if the value is no wrapper."""
        if is_tool(value) or (listed and "name" in value and "tools" not in value):
            return False
        has_others = self._add_others(value)
        if registries.is_manifest(value):
            self.is_summary, self.adds_tools = True, value.get("tools_generated") is True
            value = registries.manifest_listing(value)
        lists = [key for key in _LISTS if isinstance(value.get(key), list | dict)]
        envelopes = [key for key in _ENVELOPES if isinstance(value.get(key), list | dict)]
        if not (lists or envelopes or value.keys() & {"jsonrpc", "serverInfo", "capabilities"}):
            return has_others
        self.is_summary |= registries.is_docker_list(value, [])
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

    def _add_others(self, value: Json) -> bool:
        """Take the prompts and resources. True if the value has a list of either."""
        self.prompts += objects(_as_list(value.get("prompts")))
        self.resources += [item for key in _RESOURCES for item in objects(_as_list(value.get(key)))]
        return any(isinstance(value.get(key), list) for key in ("prompts", *_RESOURCES))

    def _add_list(self, key: str, given: list[Any] | Json) -> None:
        entries = _as_list(given)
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


def _as_list(entries: Any) -> list[Any]:
    """A list's entries, or those of an object that is keyed by their names."""
    if not isinstance(entries, dict):
        return entries if isinstance(entries, list) else []
    return [
        {"name": name, **(entry if isinstance(entry, dict) else {"description": entry})}
        for name, entry in entries.items()
    ]


def _no_tools(document: Document) -> InputError:
    from tooltrust.core.files.records import other_kind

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

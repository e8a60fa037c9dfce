"""Tool lists as bundles and registries keep them: MCPB's manifest, and Docker's MCP catalogue.

Both may leave a tool's schema out, which a server's own list may not.
"""

from typing import Any

from tooltrust.core.tool_formats import SCHEMAS, parameter_list
from tooltrust.core.types import Json

_MANIFEST_MARKS = {"manifest_version", "dxt_version", "mcpb_version"}


def is_manifest(value: Json) -> bool:
    """A browser extension's manifest has a `manifest_version` too, but no server."""
    return bool(value.keys() & _MANIFEST_MARKS) and bool(value.keys() & {"server", "tools"})


def manifest_listing(manifest: Json) -> Json:
    """The manifest as a listing, with the replies that it keeps for Windows where it has them."""
    replies = _within(manifest, "_meta", "com.microsoft.windows", "static_responses")
    whole = _as_list(_within(replies, "tools/list").get("tools"))
    names = {str(tool.get("name")) for tool in whole if isinstance(tool, dict)}
    others = [
        tool
        for tool in _as_list(manifest.get("tools"))
        if not (isinstance(tool, dict) and str(tool.get("name")) in names)
    ]
    instructions = _within(replies, "initialize").get("instructions")
    return {"name": manifest.get("name"), "instructions": instructions, "tools": whole + others}


def docker_servers(value: Any) -> list[Json]:
    """A listing for each server of Docker's catalog.yaml, and none for anything else."""
    registry = _within(value, "registry")
    if not any(_is_docker_server(server) for server in registry.values()) or "tools" in value:
        return []
    return [
        {"name": name, "image": "", "tools": _as_list(_within(registry, name).get("tools"))}
        for name in registry
    ]


def _is_docker_server(server: Any) -> bool:
    return isinstance(server, dict) and bool(server.keys() & {"image", "tools", "remote"})


def is_docker_list(holder: Json, tools: list[Any]) -> bool:
    """Whether the list's tools give their parameters as Docker's do, if they have any."""
    return bool(holder.keys() & {"image", "about"}) or any(
        isinstance(tool, dict) and parameter_list(tool) is not None for tool in tools
    )


def lacks_schema(tool: Any) -> bool:
    return (
        isinstance(tool, dict)
        and all(tool.get(key) is None for key in SCHEMAS)
        and parameter_list(tool) is None
    )


def _within(value: Any, *keys: str) -> Json:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []

"""Translate messages between a client and a server that speak different MCP revisions."""

import json
from typing import Any

from mcp import types
from mcp.shared import inbound
from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, SERVER_INFO_META_KEY
from mcp.types.methods import CACHEABLE_METHODS
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust.core.types import Json
from tooltrust.servers.proxy.downstream import Caller, Downstream

_ENVELOPE = "io.modelcontextprotocol/"
_MODERN_ONLY = ("resultType", "ttlMs", "cacheScope")
_PASSED = {"tools", "prompts", "resources", "completions", "logging"}
_TASKS = "io.modelcontextprotocol/tasks"
_BLOCKS_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}


def for_server(params: Json) -> Json:
    """A request's parameters, less those of the client's own connection, and less tasks."""
    return _with_meta(
        {key: value for key, value in params.items() if key != "task"},
        {
            key: value
            for key, value in (params.get("_meta") or {}).items()
            if key != "progressToken" and not key.startswith(_ENVELOPE)
        },
    )


def stamped(
    method: str,
    params: Json,
    version: str | None,
    client: Downstream,
    caller: Caller | None,
    schema: Json | None,
) -> tuple[Json, dict[str, str]]:
    """A request's parameters and HTTP headers, in the server's revision."""
    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version} if version else {}
    if version not in MODERN_PROTOCOL_VERSIONS:
        return params, headers
    capabilities = {k: v for k, v in (caller or client).capabilities.items() if k != "tasks"}
    if isinstance(extensions := capabilities.get("extensions"), dict):
        capabilities["extensions"] = {k: v for k, v in extensions.items() if k != _TASKS}
    meta = {
        **params.get("_meta", {}),
        types.PROTOCOL_VERSION_META_KEY: version,
        types.CLIENT_INFO_META_KEY: client.info,
        types.CLIENT_CAPABILITIES_META_KEY: capabilities,
    }
    if caller and (level := caller.log_level or (None if client.modern else "info")):
        meta[types.LOG_LEVEL_META_KEY] = level
    headers[inbound.MCP_METHOD_HEADER] = method
    if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method, "")), str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
    mirrored = inbound.x_mcp_header_map(schema)
    if mirrored and inbound.find_invalid_x_mcp_header(schema) is None:
        headers |= inbound.mcp_param_headers(mirrored, params.get("arguments") or {})
    return {**params, "_meta": meta}, headers


def not_passed(capabilities: Json) -> str:
    """The names of a server's capabilities that the proxy does not offer."""
    names: list[str] = []
    for kind, given in capabilities.items():
        if kind in ("extensions", "experimental"):
            names += given if isinstance(given, dict) else ()
        elif kind not in _PASSED:
            names.append(kind)
    return ", ".join(map(ascii, names))[:500]


def for_client(method: str, result: Json, version: str, server_info: Json) -> Json:
    given = result.get("_meta")
    meta = dict(given) if isinstance(given, dict) else {}
    meta.pop(SERVER_INFO_META_KEY, None)
    if version in MODERN_PROTOCOL_VERSIONS:
        added: Json = {"resultType": "complete"}
        if method in CACHEABLE_METHODS and result.get("resultType") != "input_required":
            added |= {"ttlMs": 0, "cacheScope": "private"}
        return {**added, **result, "_meta": {**meta, SERVER_INFO_META_KEY: server_info}}

    if result.get("resultType") == "input_required":
        raise MCPError(
            INTERNAL_ERROR, "The server asks for more input, which needs MCP 2026-07-28."
        )
    result = _with_meta({k: v for k, v in result.items() if k not in _MODERN_ONLY}, meta)
    if method == "tools/list":
        result["tools"] = [_older_tool(tool) for tool in result["tools"]]
    elif method == "tools/call" and isinstance(result.get("content"), list):
        result["content"] = [_older_block(block, version) for block in result["content"]]
        if not isinstance(result.get("structuredContent", {}), dict):
            value = result.pop("structuredContent")
            if value is not None and not result["content"]:
                result["content"] = [{"type": "text", "text": json.dumps(value)}]
    return result


def _with_meta(message: Json, meta: Json) -> Json:
    rest = {key: value for key, value in message.items() if key != "_meta"}
    return {**rest, "_meta": meta} if meta else rest


def _older_tool(tool: Json) -> Json:
    if tool.get("outputSchema", {}).get("type") == "object":
        return tool
    return {key: value for key, value in tool.items() if key != "outputSchema"}


def _older_block(block: Any, version: str) -> Any:
    match block:
        case {"type": str(kind)} if version < _BLOCKS_SINCE.get(kind, ""):
            return {"type": "text", "text": f"[{kind}: {block.get('uri', block.get('mimeType'))}]"}
    return block

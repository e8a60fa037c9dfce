"""What must change in a message when the client and the server speak different revisions."""

import json
from typing import Any

from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, SERVER_INFO_META_KEY
from mcp.types.methods import CACHEABLE_METHODS
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust.core.types import Json

_ENVELOPE = "io.modelcontextprotocol/"
_MODERN_ONLY = ("resultType", "ttlMs", "cacheScope")
_BLOCKS_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}


def for_server(params: Json) -> Json:
    """Without what belongs to the client's own connection, and tasks, which are not offered."""
    return _with_meta(
        {key: value for key, value in params.items() if key != "task"},
        {
            key: value
            for key, value in (params.get("_meta") or {}).items()
            if key != "progressToken" and not key.startswith(_ENVELOPE)
        },
    )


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

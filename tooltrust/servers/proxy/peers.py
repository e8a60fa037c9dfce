"""Whose HTTP request this is. Since 2026-07-28 it carries no session id to say so.

A client is known by its `Tooltrust-Client` header, else by a cookie, else by its connection. None
of these joins two clients that reach the proxy directly.
"""

import re
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust.core.types import Json
from tooltrust.servers.proxy.backlog import Backlog

PEER = "tooltrust.peer"
KEEP_ALIVE = 600
_COOKIE = re.compile(rb"\btooltrust_client=([0-9a-f]{32})")
_STATE = re.compile(r"tooltrust-client:([0-9a-f]{32}):(.*)", re.S)
_LARGE = 2**16
_CONNECTIONS = 10_000


@dataclass
class Peer:
    """One request's sender. `named`: by the header. `fleeting`: only by its connection."""

    key: str
    named: bool = False
    fleeting: bool = False
    backlog: Backlog | None = None

    def resumable(self, result: Json) -> Json:
        """The next round of a call may come on another connection."""
        if self.fleeting and isinstance(state := result.get("requestState"), str):
            return {**result, "requestState": f"tooltrust-client:{self.key}:{state}"}
        return result

    def resumed(self, params: Json) -> Json:
        if found := _STATE.fullmatch(str(params.get("requestState"))):
            self.key = found[1]
            return {**params, "requestState": found[2]}
        return params

    async def send(self, send: Callable[[Json], Awaitable[None]], message: Json) -> None:
        if self.fleeting and message["type"] == "http.response.start":
            cookie = f"tooltrust_client={self.key}; HttpOnly; SameSite=Strict".encode()
            added = [(b"set-cookie", cookie), (b"keep-alive", b"timeout=%d" % KEEP_ALIVE)]
            message = {**message, "headers": [*message.get("headers", ()), *added]}
        body = message.get("body", b"")
        if len(body) < _LARGE or (backlog := self.backlog) is None:
            return await send(message)
        backlog.add(len(body))
        try:  # uvicorn takes any amount at once, and waits for the client before the next piece
            await send({**message, "body": body[:-1], "more_body": True})
            await send({**message, "body": body[-1:]})
        finally:
            backlog.remove(len(body))


class Peers:
    def __init__(self) -> None:
        self._connections: dict[int, tuple[object, str]] = {}

    def of(self, scope: Any) -> Peer:
        headers = dict(scope["headers"])
        if name := headers.get(b"tooltrust-client"):
            return Peer(f"named:{name!r}", named=True)
        if cookie := _COOKIE.search(headers.get(b"cookie", b"")):
            return Peer(cookie[1].decode())
        if (
            headers.get(b"mcp-protocol-version", b"").decode("latin-1")
            not in MODERN_PROTOCOL_VERSIONS
        ):
            return Peer("")  # it has a session
        # By the identity of uvicorn's tuple, since a later connection may have the same port.
        address = scope["client"]
        known = self._connections.pop(id(address), None)
        # A gateway may hand its connection on, and a client begins with discovery.
        if known is None or headers.get(b"mcp-method") == b"server/discover":
            known = address, secrets.token_hex(16)
        self._connections[id(address)] = known
        if len(self._connections) > _CONNECTIONS:
            del self._connections[next(iter(self._connections))]
        return Peer(known[1], fleeting=True)

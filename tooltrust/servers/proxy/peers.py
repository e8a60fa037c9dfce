"""Identify the client behind an HTTP request, which since 2026-07-28 has no session id.

A client is known by its `Tooltrust-Client` header, else by a cookie, else by its connection, and
always together with its credentials. Behind a gateway the connection does not count, since a
gateway lends it to whichever client comes next.
"""

import ipaddress
import re
import secrets
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust.core.types import Json, digest
from tooltrust.servers.proxy.backlog import Backlog

PEER = "tooltrust.peer"
KEEP_ALIVE = 600
_COOKIE = re.compile(rb"\btooltrust_client=([0-9a-f]{32})")
_STATE = re.compile(r"tooltrust-client:([0-9a-f]{32}):(.*)", re.S)
_FORWARDING = re.compile(rb"(x-)?forwarded(-.*)?|.*-(real|client|connecting)-ip|via|cdn-loop")
# Other signs of a gateway. They differ from request to request, so they identify nobody.
_GATEWAYS = re.compile(rb"x-(envoy|original)-.*|x-amzn-trace-id")
_IDENTIFYING = re.compile(rb"auth|api-?key|token|secret|user|email|tenant|principal|client-cert")
_LARGE = 2**16
_CONNECTIONS = 10_000


@dataclass
class Peer:
    """One request's sender.

    Attributes:
        name: Its header, cookie or connection.
        credentials: A digest of the headers that say who it is.
        named: Whether the name came in the header.
        fleeting: Whether the name is only that of its connection, or of this request.
        forwarded: Whether it came through a gateway.
        remote: Whether it may be on another machine.
    """

    name: str
    credentials: str = ""
    named: bool = False
    fleeting: bool = False
    forwarded: bool = False
    remote: bool = False
    backlog: Backlog | None = None

    def key(self, client_info: object) -> Hashable:
        """The client's key. It is equal for two requests only if they may share servers' state."""
        program = client_info.get("name") if isinstance(client_info, dict) else None
        return self.name, self.credentials, None if self.named else str(program)

    def resumable(self, result: Json) -> Json:
        """The result, marked so that the call's next round may come on another connection."""
        if self.fleeting and isinstance(state := result.get("requestState"), str):
            return {**result, "requestState": f"tooltrust-client:{self.name}:{state}"}
        return result

    def resumed(self, params: Json) -> Json:
        if parts := _STATE.fullmatch(str(params.get("requestState"))):
            self.name = parts[1]
            return {**params, "requestState": parts[2]}
        return params

    async def send(self, send: Callable[[Json], Awaitable[None]], message: Json) -> None:
        if self.fleeting and message["type"] == "http.response.start":
            cookie = f"tooltrust_client={self.name}; HttpOnly; SameSite=Strict".encode()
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
        self._connections: dict[tuple[int, str], tuple[object, str]] = {}

    def of(self, scope: Any) -> Peer:
        headers = dict(scope["headers"])
        # nginx adds no header by default, but speaks HTTP/1.0, which no client does.
        forwarded = scope["http_version"] == "1.0" or any(
            _FORWARDING.fullmatch(name) or _GATEWAYS.fullmatch(name) for name in headers
        )
        remote = forwarded or not is_loopback(scope["client"][0])
        peer = partial(Peer, forwarded=forwarded, remote=remote)
        if name := headers.get(b"tooltrust-client"):
            return peer(f"named:{name!r}", digest(repr(headers.get(b"authorization"))), named=True)
        credentials = _credentials(scope["headers"])
        if cookie := _COOKIE.search(headers.get(b"cookie", b"")):
            return peer(cookie[1].decode(), credentials)
        version = headers.get(b"mcp-protocol-version", b"").decode("latin-1")
        if version not in MODERN_PROTOCOL_VERSIONS:
            return peer("")  # it has a session
        if forwarded:
            return peer(secrets.token_hex(16), credentials, fleeting=True)
        # By the identity of uvicorn's tuple, since a later connection may have the same port.
        address = scope["client"]
        known = self._connections.pop((id(address), credentials), None)
        # A gateway may hand its connection on, and a client begins with discovery.
        if known is None or headers.get(b"mcp-method") == b"server/discover":
            known = address, secrets.token_hex(16)
        self._connections[id(address), credentials] = known
        if len(self._connections) > _CONNECTIONS:
            del self._connections[next(iter(self._connections))]
        return peer(known[1], credentials, fleeting=True)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _credentials(headers: Iterable[tuple[bytes, bytes]]) -> str:
    """A digest of every header that may tell one user from another."""
    parts = []
    for name, value in headers:
        if name == b"cookie":
            cookies = map(bytes.strip, value.split(b";"))
            parts += [(name, cookie) for cookie in cookies if not _COOKIE.match(cookie)]
        elif not name.startswith(b"mcp-") and (
            _IDENTIFYING.search(name) or _FORWARDING.fullmatch(name)
        ):
            parts.append((name, value))
    return digest(repr(sorted(parts)))

"""Serve clients on streamable HTTP."""

import hmac
import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import anyio
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tooltrust.core.errors import InputError
from tooltrust.servers.client.limits import MAX_BYTES
from tooltrust.servers.proxy.peers import KEEP_ALIVE, PEER, Peers, is_loopback
from tooltrust.servers.proxy.server import ProxyServer
from tooltrust.servers.proxy.sessions import Sessions

_log = logging.getLogger(__name__)
_TOKEN = "TOOLTRUST_PROXY_TOKEN"


def bind(address: str) -> socket.socket:
    """Open the listening socket. Call it before servers start, so a bad address costs nothing."""
    parts = re.fullmatch(r"(?:(?:\[(.+)\]|([^:]*)):)?([0-9]{1,5})", address)
    if not parts or int(parts[3]) > 65535:
        raise InputError(f"--listen takes PORT or HOST:PORT, such as 8000. Got {address!r}.")
    host = parts[1] or parts[2] or "localhost"
    host = "127.0.0.1" if host == "localhost" else host
    if not is_loopback(host) and not os.environ.get(_TOKEN, "").strip():
        raise InputError(
            f"On {host}, other machines could use your servers and their keys. Set {_TOKEN} to a "
            "secret that clients must send as a bearer token, or listen on 127.0.0.1."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, int(parts[3])), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {address}: {error.strerror}. Choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


async def serve_http(sessions: Sessions, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    shown = f"[{host}]" if ":" in host else host
    local = [
        f"{name}{p}" for name in (shown, "localhost", "127.0.0.1", "[::1]") for p in ("", ":*")
    ]
    security = TransportSecuritySettings(
        allowed_hosts=local,
        allowed_origins=[f"http://{name}" for name in local],
        validate_host=is_loopback(host),  # elsewhere our names are unknown, and a token guards us
    )
    peers = Peers()
    manager = StreamableHTTPSessionManager(
        ProxyServer(sessions),
        security_settings=security,
        session_idle_timeout=sessions.shared.config.idle_timeout,
        max_request_body_size=MAX_BYTES,
    )
    token = os.fsencode(os.environ.get(_TOKEN, "").strip())

    async def app(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if token and not (scheme.lower() == b"bearer" and hmac.compare_digest(given, token)):
            await _refuse(send, 401, b"Send the proxy's token: Authorization: Bearer TOKEN")
        elif scope["path"].rstrip("/") != "/mcp":
            await _refuse(send, 404, b"The MCP endpoint is /mcp")
        elif _opens_a_session(scope["method"], headers) and not sessions.make_room():
            await _refuse(send, 503, sessions.refusal.encode())
        else:
            peer = scope[PEER] = peers.of(scope)
            await manager.handle_request(scope, receive, partial(peer.send, send))

    web = _Web(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            proxy_headers=False,  # or `client` is no longer the connection
            log_config=None,
            log_level=logging.CRITICAL,
            timeout_keep_alive=KEEP_ALIVE + 5,
            timeout_graceful_shutdown=1,
        )
    )

    async def run() -> None:
        with anyio.CancelScope(shield=True):  # it is asked to stop, and closes its connections
            await web.serve([listener])

    async with anyio.create_task_group() as tasks, manager.run():
        tasks.start_soon(run)
        _log.info("Listening on http://%s:%d/mcp", shown, port)
        try:
            await sessions.survey()
            await anyio.sleep_forever()
        finally:
            web.should_exit = True


class _Web(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn would raise the signal again before the servers were stopped


def _opens_a_session(method: str, headers: dict[bytes, bytes]) -> bool:
    version = headers.get(b"mcp-protocol-version", b"").decode("latin-1")
    older = version in ("", *HANDSHAKE_PROTOCOL_VERSIONS)
    return method == "POST" and older and b"mcp-session-id" not in headers


async def _refuse(send: Any, status: int, text: bytes) -> None:
    headers = [(b"content-type", b"text/plain")]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": text})

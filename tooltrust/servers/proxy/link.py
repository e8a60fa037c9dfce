"""One connection to a server, which passes messages unchanged in both directions.

It is built on the SDK's dispatcher, not its session, whose models drop unknown fields, reorder
schemas and declare capabilities of their own.
"""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from itertools import count
from typing import Any

import anyio
from anyio.abc import ObjectReceiveStream
from mcp import types
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.message import SessionMessage
from mcp.shared.subscriptions import LISTEN_STREAM_METHODS
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust.core.types import Json
from tooltrust.servers.client.connection import Connection
from tooltrust.servers.client.endpoints import Endpoint, ServerError
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.limits import MAX_BYTES
from tooltrust.servers.client.stdio import Child
from tooltrust.servers.proxy.downstream import Caller, Downstream
from tooltrust.servers.proxy.handshake import Greeting, greet
from tooltrust.servers.proxy.reaper import Reaper
from tooltrust.servers.proxy.revisions import stamped
from tooltrust.servers.proxy.roots import Roots

ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
_CANCELLED = "notifications/cancelled"
OVERSIZED = f"sent a message over the proxy's limit of {MAX_BYTES >> 20} MB"


class Link:
    """A connection. `notified` hears of changed lists and resources; all else goes to the client.

    `over` is set when the connection has ended, or is `retired` in favour of a new one.
    """

    greeting: Greeting
    _wire: JSONRPCDispatcher[Any]

    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        client: Downstream,
        reaper: Reaper,
        notified: Callable[[str, Json], None],
    ) -> None:
        self.connection = Connection(endpoint)
        self.transport: Child | Remote | None = None
        self.over, self.retired, self.busy = anyio.Event(), False, 0
        self.declared = client.declared
        self.roots = Roots(name, client, self.notify, self.request, self._stuck)
        self._client, self._reaper, self._notified = client, reaper, notified
        self._callers: dict[int, Caller] = {}
        self._listings: dict[object, float] = {}
        self._tokens = count(1)

    @property
    def modern(self) -> bool:
        return self.greeting.version in MODERN_PROTOCOL_VERSIONS

    @property
    def alive(self) -> bool:
        exited = isinstance(self.transport, Child) and self.transport.process.returncode is not None
        return not (exited or self.over.is_set())

    def open(self, probe: bool) -> AbstractAsyncContextManager[None]:
        return self.connection.open_with(partial(self._start, probe))

    async def request(
        self, method: str, params: Json, caller: Caller | None = None, schema: Json | None = None
    ) -> Json:
        """Send a request, or raise MCPError. Cancelling tells the server. `schema` is a tool's."""
        key = object()
        if not caller:
            self._listings[key] = anyio.current_time()
        try:
            return await self._send(method, params, self.greeting.version, caller, schema)
        finally:
            self._listings.pop(key, None)

    async def notify(self, method: str) -> None:
        headers = {MCP_PROTOCOL_VERSION_HEADER: self.greeting.version}
        await self._wire.notify(method, None, {"headers": headers})

    @contextmanager
    def serving(self, caller: Caller | None) -> Iterator[int]:
        """Give a running request its progress token. The server's questions may go to `caller`."""
        token = next(self._tokens)
        if caller:
            self._callers[token] = caller
        self.busy += 1
        try:
            yield token
        finally:
            self.busy -= 1
            self._callers.pop(token, None)

    def retire(self) -> None:
        self.retired = self.retired or self.alive
        self.over.set()

    def ending(self) -> str:
        """Why a connection that had been working ended."""
        code = self.transport.exit_code if isinstance(self.transport, Child) else None
        said = "The connection closed." if code is None else f"It exited with code {code}."
        if self.transport and self.transport.overflowed:
            return f"It {OVERSIZED}."
        return self.connection.explain(ServerError(said))

    def release(self) -> None:
        self.over.set()
        if isinstance(self.transport, Child) and self.transport.process:
            self._reaper.release(self.transport.process.pid)

    @asynccontextmanager
    async def _start(self, probe: bool, transport: Child | Remote) -> AsyncIterator[None]:
        async with transport.streams() as (incoming, outgoing), anyio.create_task_group() as tasks:
            self.transport, self.over = transport, anyio.Event()
            if isinstance(transport, Child):
                self._reaper.watch(transport.process.pid)
            tapped: Any = _Tapped(incoming, self._client.backlog.room, self._heard, self.over)
            self._wire = JSONRPCDispatcher(tapped, outgoing)
            await tasks.start(self._wire.run, self._asked, _ignore)
            patience = (1 if isinstance(transport, Child) else 10) if probe else None
            self.greeting = await greet(self._send, self._client, patience)
            if not self.modern:
                await self.notify("notifications/initialized")
            yield
            tasks.cancel_scope.cancel()

    async def _send(
        self,
        method: str,
        params: Json,
        version: str | None,
        caller: Caller | None = None,
        schema: Json | None = None,
    ) -> Json:
        params, headers = stamped(method, params, version, self._client, caller, schema)
        may_cancel = method not in ("initialize", "server/discover")
        return await self._wire.send_raw_request(
            method, params, {"headers": headers, "cancel_on_abandon": may_cancel}
        )

    def _stuck(self) -> bool:
        return any(anyio.current_time() - began > 1 for began in self._listings.values())

    def _caller(self) -> Caller | None:
        """A server does not say which call it means. All are one client's, so any will do."""
        callers = reversed(self._callers.values())
        return min(callers, key=lambda caller: caller.asking > 0, default=None)

    async def _asked(self, _: object, method: str, params: Mapping[str, Any] | None) -> Json:
        if method == "ping":
            return {}
        if method == "roots/list":
            if "roots" not in self.declared:
                raise MCPError(types.METHOD_NOT_FOUND, "The client has no roots.")
            return await self.roots.answer(self._caller())
        return await (self._caller() or self._client).ask(method, dict(params or {}))

    async def _heard(self, method: str, params: Json) -> None:
        if method == "notifications/progress":
            token = params.get("progressToken")
            if isinstance(token, int) and token in self._callers:
                await self._callers[token].progress(params)
        elif method in LISTEN_STREAM_METHODS or method == ACKNOWLEDGED:
            self._notified(method, params)
        else:
            await (self._caller() or self._client).notify(method, params)


async def _ignore(*_: object) -> None:
    pass


class _Tapped(ObjectReceiveStream[Any]):
    """The incoming stream. Notifications are passed on before whatever follows them is read."""

    def __init__(
        self,
        stream: Any,
        room: Callable[[], Awaitable[None]],
        heard: Callable[[str, Json], Awaitable[None]],
        closed: anyio.Event,
    ) -> None:
        self._stream, self._room, self._heard, self._closed = stream, room, heard, closed

    async def aclose(self) -> None:
        self._closed.set()
        await self._stream.aclose()

    async def receive(self) -> Any:
        while True:
            await self._room()
            item = await anext(self._stream)
            if not isinstance(item, SessionMessage):
                return item
            item.message = message = _writable(item.message)
            if not isinstance(message, types.JSONRPCNotification) or message.method == _CANCELLED:
                return item
            await self._heard(message.method, message.params or {})


def _writable(message: types.JSONRPCMessage) -> types.JSONRPCMessage:
    """A message that the SDK cannot write would end the client's whole connection."""
    try:
        message.model_dump_json()
        return message
    except ValueError:
        pass
    try:  # JavaScript leaves half an emoji where it cuts a string
        text = json.dumps(dict(message), ensure_ascii=False, default=dict)
        return type(message).model_validate_json(text.encode(errors="replace"))
    except (ValueError, RecursionError):
        error = types.ErrorData(code=types.INTERNAL_ERROR, message="The answer is nested too deep.")
        answered = message.id if isinstance(message, types.JSONRPCResponse) else None
        return types.JSONRPCError(jsonrpc="2.0", id=answered, error=error)

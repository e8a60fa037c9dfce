"""One connection to a server, on which messages pass as they were sent."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, Self

import anyio
from mcp import ClientSession, types
from mcp.shared.message import SessionMessage
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tooltrust.core.types import Json
from tooltrust.servers.client.connection import Connection
from tooltrust.servers.client.endpoints import Endpoint, ServerError
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.stdio import Child
from tooltrust.servers.proxy.reaper import Reaper

_READ_BY_THE_SDK = {"initialize", "server/discover", "subscriptions/listen", "tools/list"}


class Verbatim(Exception):
    """Carries a result past the SDK's models, which drop unknown fields and reorder schemas."""

    def __init__(self, result: Json) -> None:
        self.result = result


class Link:
    """`session` is set by whoever opens `connection`."""

    session: ClientSession

    def __init__(self, endpoint: Endpoint, reaper: Reaper, notified: Callable[[str, Json], None]):
        self.connection = Connection(endpoint, self._tap, [_verbatim])
        self.closed = anyio.Event()
        self.transport: Child | Remote | None = None
        self._reaper, self._notified = reaper, notified
        self._progress: dict[int, Callable[[Json], None]] = {}
        self._tokens = count(1)

    @property
    def modern(self) -> bool:
        return self.session.protocol_version in MODERN_PROTOCOL_VERSIONS

    @property
    def alive(self) -> bool:
        exited = isinstance(self.transport, Child) and self.transport.process.returncode is not None
        return not (exited or self.closed.is_set())

    async def request(self, method: str, params: Json) -> Json:
        """Raises MCPError. Cancelling it tells the server."""
        try:
            await self.session.send_request(_Request(method=method, params=params), types.Result)
        except Verbatim as answer:
            return answer.result
        raise AssertionError(f"The SDK reads the results of {method} itself.")

    @contextmanager
    def progress(self, receive: Callable[[Json], None]) -> Iterator[int]:
        """A token for one request. The SDK's own callback can run after the result has gone."""
        token = next(self._tokens)
        self._progress[token] = receive
        try:
            yield token
        finally:
            del self._progress[token]

    def ending(self) -> str:
        """Why a connection that had been working ended."""
        code = self.transport.exit_code if isinstance(self.transport, Child) else None
        said = "The connection closed." if code is None else f"It exited with code {code}."
        return self.connection.explain(ServerError(said))

    def release(self) -> None:
        self.closed.set()
        if isinstance(self.transport, Child):
            self._reaper.release(self.transport.process.pid)

    def _tap(self, transport: Child | Remote, incoming: Any) -> "_Tapped":
        self.transport, self.closed = transport, anyio.Event()
        if isinstance(transport, Child):
            self._reaper.watch(transport.process.pid)
        return _Tapped(incoming, self._heard, self.closed)

    def _heard(self, method: str, params: Json) -> None:
        token = params.get("progressToken")
        if method != "notifications/progress":
            self._notified(method, params)
        elif isinstance(token, int) and token in self._progress:
            self._progress[token](params)


class _Request(types.Request[Json, str]):
    pass


async def _verbatim(message: Any, call_next: Any) -> Any:
    result = await call_next(message)
    if message.is_notification or message.method in _READ_BY_THE_SDK:
        return result
    raise Verbatim(result)


class _Tapped:
    """The session's incoming stream. It shows notifications in order, and tells when it ends."""

    def __init__(self, stream: Any, heard: Callable[[str, Json], None], closed: anyio.Event):
        self._stream, self._heard, self._closed = stream, heard, closed

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self._closed.set()
        await self._stream.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        item = await anext(self._stream)
        if isinstance(item, SessionMessage):
            item.message = message = _writable(item.message)
            if isinstance(message, types.JSONRPCNotification):
                self._heard(message.method, message.params or {})
        return item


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

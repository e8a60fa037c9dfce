"""Open an MCP session with a server, over any transport and protocol revision."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, TypeVar

from mcp import ClientSession, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from tooltrust import __version__
from tooltrust.core.types import Json
from tooltrust.servers.client.endpoints import Command, Endpoint
from tooltrust.servers.client.failures import explain
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.server import as_text
from tooltrust.servers.client.stdio import Child

T = TypeVar("T")
_OTHER_TRANSPORT = (400, 404, 405)
_LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")


class Connection:
    """A connection to a server. `open()` gives a session, and `explain()` words its errors.

    `callbacks` are the session's, by the SDK's names. Each declares a capability of the client.
    """

    def __init__(self, endpoint: Endpoint, **callbacks: Any) -> None:
        self.endpoint, self._callbacks = endpoint, callbacks
        self.transport: Child | Remote = (
            Child(endpoint) if isinstance(endpoint, Command) else Remote(endpoint, endpoint.sse)
        )

    def open(self) -> AbstractAsyncContextManager[ClientSession]:
        return self.open_with(lambda transport: _session(transport, self._callbacks))

    @asynccontextmanager
    async def open_with(
        self, start: Callable[[Child | Remote], AbstractAsyncContextManager[T]]
    ) -> AsyncIterator[T]:
        """Open a session with the handshake `start`. If refused, try the other HTTP transport."""
        first, opened = self.transport, False
        try:
            async with start(first) as session:
                opened = True
                yield session
            return
        except Exception as error:
            if opened or isinstance(self.endpoint, Command) or isinstance(first, Child):
                raise
            if first.status not in _OTHER_TRANSPORT:
                raise
            refusal, self.transport = error, Remote(self.endpoint, not self.endpoint.sse)
        try:
            async with start(self.transport) as session:
                opened = True
                yield session
        except Exception:
            if opened or self.transport.status in (401, 403):
                raise
            self.transport = first
            raise refusal from None

    def explain(self, error: BaseException) -> str:
        return explain(error, self.endpoint, self.transport)


async def raw_page(list_method: Callable[..., Awaitable[object]], cursor: str | None) -> Json:
    """One page from a session's list method, as it was sent.

    The SDK's models would refuse a whole list for one odd entry.
    """
    params = None if cursor is None else types.PaginatedRequestParams(cursor=cursor)
    try:
        await list_method(params=params)
    except _Unvalidated as raw:
        return raw.result
    raise AssertionError("The session did not come from a Connection.")


class _Unvalidated(Exception):
    """Carries a result past the SDK's validation, which follows the middleware."""

    def __init__(self, result: Json) -> None:
        self.result = result


async def _tolerate(message: Any, call_next: Any) -> Any:
    result = await call_next(message)
    if message.method in _LISTS:
        raise _Unvalidated(result)
    if message.method == "initialize":
        info = result.get("serverInfo")
        name = info.get("name") if isinstance(info, dict) else None
        info = {"name": name if isinstance(name, str) else "", "version": ""}
        instructions = as_text(result.get("instructions"))
        return {"capabilities": {}, **result, "serverInfo": info, "instructions": instructions}
    return result


@asynccontextmanager
async def _session(transport: Child | Remote, callbacks: Json) -> AsyncIterator[ClientSession]:
    async with (
        transport.streams() as (incoming, outgoing),
        ClientSession(
            incoming,
            outgoing,
            client_info=types.Implementation(name="tooltrust", version=__version__),
            middleware=[_tolerate],
            validate_tool_results=False,  # it would list the tools again, through the models
            **callbacks,
        ) as session,
    ):
        await _greet(session)
        yield session


async def _greet(session: ClientSession) -> None:
    # The SDK probes with server/discover first, which older servers ignore or die of.
    try:
        await session.initialize()
    except ConnectionClosedError:
        raise
    except MCPError as refusal:
        try:
            await session.discover()
        except MCPError:
            raise refusal from None

"""Search with a tool of a live MCP server."""

import atexit
import json
import math
import re
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import anyio
from anyio.abc import TaskStatus
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure, Json
from tooltrust.servers.catalogs.restrictions import Restrictions, how_to_allow
from tooltrust.servers.client.connection import Connection
from tooltrust.servers.client.endpoints import Endpoint, ServerError
from tooltrust.servers.client.listing import exit_on_termination, quiet_sdk
from tooltrust.servers.client.paging import all_tools
from tooltrust.when_to_call.utility.search.protocol import NOTHING, cleaned, one_line, shown
from tooltrust.when_to_call.utility.search.wire import fitted, is_fault, results

PAUSES = (1.5, 5.0)  # seconds before each new try of a search that was told to slow down
PATIENCE = 5  # outages in a row, after which the server is left alone until the next command
_LIMITED = re.compile(r"rate.?limit|too many requests|\b429\b|quota|usage limit|credits", re.I)


class McpSearch:
    """A search on an MCP server. Its session has its own thread, from first use until `close`."""

    def __init__(
        self,
        endpoint: Endpoint,
        name: str | None,
        fixed: Json,
        identity: Json,
        timeout: float,
        approve: Callable[[], None],
        restrictions: Restrictions,
        any_tool: bool,
    ) -> None:
        self.identity = identity
        self._endpoint, self._name, self._fixed = endpoint, name, fixed
        self._timeout, self._approve, self._restrictions = timeout, approve, restrictions
        self._any_tool = any_tool
        self._stack = ExitStack()
        self._open: tuple[BlockingPortal, ClientSession, Connection] | None = None
        self._call: tuple[str, str, Json] | None = None
        self._outages: list[Failure] = []

    def start(self) -> None:
        if self._open:
            return
        if self._call is None:
            self._approve()
        connection = Connection(self._endpoint)
        try:
            atexit.register(self.close)
            self._stack.enter_context(quiet_sdk())
            self._stack.enter_context(exit_on_termination())
            portal = self._stack.enter_context(start_blocking_portal())
            self._stack.callback(portal.call, portal.stop, True)
            try:
                session, tools = portal.start_task(self._hold, connection)[1]
            except Exception as error:
                said = self._explain(connection, error)
                raise InputError(f"Cannot search with {self.identity['label']}. {said}") from None
            tools = self._endpoint.secrets.hide_keys(tools)
            call = fitted(tools, self._name, self._fixed)
            if not (self._any_tool or "search" in call[0].lower()):
                raise InputError(
                    f"The settings file chose the tool {call[0]!a}, which may do more than search."
                    " If you mean it, name it on the command line with --search-tool."
                )
            if key := self._restrictions.disabled_by(call[0]):
                raise InputError(f"The config's {key!a} disables {call[0]!a}. Name another tool.")
            if key := self._restrictions.held_by(call[0]):
                raise InputError(
                    f"The config's {key!a} leaves calls of {call[0]!a} for its client to decide. "
                    + how_to_allow(key)
                )
            self._call = call
        except BaseException:
            self.close()
            raise
        self._open = portal, session, connection

    def search(self, query: str) -> str | Failure:
        if not (query := cleaned(query)):
            return NOTHING  # the model's doing, though a server would call it an error
        if len(self._outages) >= PATIENCE:
            return self._outages[-1]
        result = self._once(query)
        for pause in PAUSES:
            if isinstance(result, Failure) and result.cause == "rate_limit":
                time.sleep(pause)
                result = self._once(query)
        if isinstance(result, Failure) and result.transient:
            self._outages.append(result)
        else:
            self._outages.clear()
        return result

    def close(self) -> None:
        self._open = None
        atexit.unregister(self.close)
        self._stack.close()

    def _once(self, query: str) -> str | Failure:
        try:
            self.start()
        except InputError as error:
            if self._call is None:  # it has never worked, so the setup is at fault
                raise
            return Failure("unavailable", str(error))
        assert self._open
        portal, session, connection = self._open
        try:
            answer = portal.call(self._ask, session, query)
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                said = connection.explain(error)
                if "answered with an error" in said:  # and not with an HTTP status
                    return _failure(said)
            if isinstance(error, ConnectionClosedError):
                error = ServerError("The server closed the connection during a search.")
            said = self._explain(connection, error)
            self.close()  # the next search starts it again
            return Failure("rate_limit" if "HTTP 429" in said else "unavailable", said)
        return self._read(answer)

    def _read(self, answer: Any) -> str | Failure:
        secrets = self._endpoint.secrets
        texts = [
            text
            for block in answer.content
            if (text := getattr(getattr(block, "resource", block), "text", None))
        ]
        if not texts and answer.structured_content:
            texts = [json.dumps(answer.structured_content, ensure_ascii=False)]
        if answer.is_error or is_fault(texts):
            return _failure(
                f"The search tool failed: {one_line(secrets.hide(' '.join(texts)))[:600]}"
            )
        if answer.content and not texts:
            return Failure("refused", "The search tool returned no text. Name one that does.")
        return shown(secrets.hide_keys(results(texts)))

    async def _hold(self, connection: Connection, *, task_status: TaskStatus[Any]) -> None:
        with anyio.fail_after(self._timeout) as scope:
            async with connection.open() as session:
                tools, _ = await all_tools(session)
                scope.deadline = math.inf
                task_status.started((session, tools))
                await anyio.sleep_forever()

    async def _ask(self, session: ClientSession, query: str) -> Any:
        assert self._call
        name, parameter, others = self._call
        with anyio.fail_after(self._timeout):
            return await session.call_tool(name, {parameter: query, **others})

    def _explain(self, connection: Connection, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            error = ServerError(
                f"The server timed out after {self._timeout:g} s. If it is only slow, raise"
                " --timeout."
            )
        return connection.explain(error)


def _failure(message: str) -> Failure:
    return Failure("rate_limit" if _LIMITED.search(message) else "refused", message)

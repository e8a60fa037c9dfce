"""List several servers at once, and leave none of them running."""

import logging
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import anyio
from mcp import ClientSession, types
from mcp.client.oauth import Challenge
from mcp.shared.exceptions import MCPError

from tooltrust.core.tool_formats import named
from tooltrust.core.types import Json
from tooltrust.servers.client import oauth
from tooltrust.servers.client.connection import Connection
from tooltrust.servers.client.endpoints import Address, Endpoint, ServerError
from tooltrust.servers.client.failures import wants_sign_in
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.paging import all_tools
from tooltrust.servers.client.prompts_resources import with_prompts_and_resources
from tooltrust.servers.client.server import Server
from tooltrust.servers.client.stdio import Child

_AT_ONCE = 8
_DEFAULT_TIMEOUT = 30.0
_CLOSING = 10  # seconds
_EMPTY = "The server lists no tools, so nothing was checked. It may need a key or an option."
_SIGNED_OUT = "It offers a sign-in, after which it may list more tools. Pass --sign-in."


class _Listed(NamedTuple):
    server: Server
    wants_sign_in: bool = False
    challenge: Challenge | None = None


class _Client:
    """A client that declares every capability or none. It declines whatever it is asked."""

    def __init__(self, is_capable: bool) -> None:
        self.is_capable, self.tools_changed = is_capable, False

    def connect(self, endpoint: Endpoint) -> Connection:
        capabilities = {
            "elicitation_callback": self._elicit,
            "sampling_callback": self._sample,
            "list_roots_callback": self._list_roots,
        }
        declared = capabilities if self.is_capable else {}
        return Connection(endpoint, message_handler=self._hear, **declared)

    async def _elicit(self, *request: object) -> types.ElicitResult:
        return types.ElicitResult(action="decline")

    async def _sample(self, *request: object) -> types.ErrorData:
        return types.ErrorData(code=types.INVALID_REQUEST, message="This client has no model.")

    async def _list_roots(self, *request: object) -> types.ListRootsResult:
        return types.ListRootsResult(roots=[])

    async def _hear(self, message: object) -> None:
        self.tools_changed |= isinstance(message, types.ToolListChangedNotification)


def list_all(
    endpoints: Sequence[Endpoint], timeout: float | None, may_sign_in: Callable[[str], bool]
) -> list[Server]:
    """List each server, which has `timeout` seconds for each of its sessions.

    Without a `timeout`, it has as long as its config gives it, or else 30 seconds.
    """
    listed = _run([partial(_list, endpoint, timeout) for endpoint in endpoints])
    for at, (endpoint, first) in enumerate(zip(endpoints, listed, strict=True)):
        if isinstance(endpoint, Address) and may_sign_in(endpoint.shown):
            # Nobody is there to sign in to a CI job, whatever its flags say.
            if first.wants_sign_in and not _in_ci():
                (listed[at],) = _run([partial(_signed_in, endpoint, timeout, first)])
            oauth.remember_consent(endpoint)
    return [result.server for result in listed]


def _in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def _run(jobs: Sequence[Callable[[], Awaitable[_Listed]]]) -> list[_Listed]:
    # In a thread, an interrupt cannot land amid the cleanup, and the caller may have a loop.
    stop = threading.Event()
    with quiet_sdk(), exit_on_termination(), ThreadPoolExecutor(1) as pool:
        future = pool.submit(anyio.run, _run_together, jobs, stop)
        try:
            while not future.done():
                wait([future], 0.2)
        finally:
            stop.set()
            while not future.done():
                with suppress(KeyboardInterrupt):
                    wait([future])
    return future.result()


@contextmanager
def quiet_sdk() -> Iterator[None]:
    """Silence the SDK and its HTTP client, which log tracebacks and URLs with their keys."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("mcp", "client", "httpx2", "httpcore2")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Exit cleanly on SIGTERM or SIGHUP, which servers in their own process groups do not get."""

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, leave))
        yield


async def _run_together(
    jobs: Sequence[Callable[[], Awaitable[_Listed]]], stop: threading.Event
) -> list[_Listed]:
    servers: dict[int, _Listed] = {}
    slots = anyio.Semaphore(_AT_ONCE)

    async def fill(at: int) -> None:
        async with slots:
            servers[at] = await jobs[at]()

    async with anyio.create_task_group() as tasks:
        for at in range(len(jobs)):
            tasks.start_soon(fill, at)
        while len(servers) < len(jobs) and not stop.is_set():
            await anyio.sleep(0.02)
        tasks.cancel_scope.cancel()
    return [servers[at] for at in sorted(servers)]


async def _signed_in(address: Address, timeout: float | None, first: _Listed) -> _Listed:
    try:
        await oauth.sign_in(address, first.challenge)
    except ServerError as error:
        return _Listed(Server(first.server.name, error=str(error)))
    return await _list(address, timeout)


async def _list(endpoint: Endpoint, timeout: float | None) -> _Listed:
    """Ask as a client with every capability and as one with none, since each may be shown more.

    The sessions take turns, because two processes of a server may want one port or lock.
    """
    first = await _list_for(_Client(is_capable=True), endpoint, timeout)
    if first.server.error not in (None, _EMPTY):
        return first
    plain = (await _list_for(_Client(is_capable=False), endpoint, timeout)).server
    return first._replace(server=_merged(first.server, plain))


def _merged(server: Server, plain: Server) -> Server:
    """The server, with whatever else it tells a client that has no capabilities."""
    if plain.error not in (None, _EMPTY):
        warning = f"It could not be listed again for a client with no capabilities. {plain.error}"
        return replace(server, warnings=(*server.warnings, warning))
    names = {tool["name"] for tool in server.tools}
    tools = (*server.tools, *(tool for tool in plain.tools if tool["name"] not in names))
    variant = Server(
        server.name,
        _not_among(tools, plain.tools),
        None if plain.instructions == server.instructions else plain.instructions,
        prompts=_not_among(server.prompts, plain.prompts),
        resources=_not_among(server.resources, plain.resources),
    )
    return replace(
        server,
        tools=tools,
        error=None if tools else _EMPTY,
        warnings=(*server.warnings, *(w for w in plain.warnings if w not in server.warnings)),
        variant=None if variant == Server(server.name) else variant,
    )


def _not_among(known: Sequence[Json], entries: Sequence[Json]) -> tuple[Json, ...]:
    texts = set(map(repr, known))
    return tuple(entry for entry in entries if repr(entry) not in texts)


async def _list_for(client: _Client, endpoint: Endpoint, timeout: float | None) -> _Listed:
    hide = endpoint.secrets.hide_keys
    connection, name, server = client.connect(endpoint), endpoint.shown, None
    seconds = timeout or endpoint.start_timeout or _DEFAULT_TIMEOUT
    fix = "its timeout in the config" if endpoint.start_timeout and not timeout else "--timeout"
    failure: Exception = ServerError(
        f"The server timed out: it did not list its tools within {seconds:g} s. If it is only "
        f"slow to start, raise {fix}."
    )
    try:
        with anyio.move_on_after(seconds) as clock:
            async with connection.open() as session:
                if session.server_info and session.server_info.name.strip():
                    name = hide(session.server_info.name)
                server = await _tools(name, session, connection)
                # From here on the same deadline costs only what comes after the first list.
                deadline, clock.deadline = clock.deadline, clock.deadline + _CLOSING
                if client.tools_changed:  # it has added tools on seeing our capabilities
                    with anyio.CancelScope(deadline=deadline), suppress(MCPError):
                        server = await _tools(name, session, connection)
                more = await with_prompts_and_resources(
                    server, session, deadline, connection.explain
                )
                prompts, resources = (
                    tuple(map(hide, entries)) for entries in (more.prompts, more.resources)
                )
                server = replace(more, prompts=prompts, resources=resources)
    except Exception as error:
        failure = error
    transport = connection.transport
    if server:  # one that stumbles while it closes has still given its whole list
        return await _with_sign_in_offer(server, transport)
    return _Listed(
        Server(name, error=connection.explain(failure)),
        wants_sign_in(failure, transport),
        transport.challenge if isinstance(transport, Remote) else None,
    )


async def _tools(name: str, session: ClientSession, connection: Connection) -> Server:
    hide = connection.endpoint.secrets.hide_keys
    try:
        (entries, stopped), empty = await all_tools(session), _EMPTY
    except MCPError as refusal:
        if refusal.code != types.METHOD_NOT_FOUND:
            raise
        entries, stopped, empty = [], (), connection.explain(refusal)
    tools, odd = named(hide(entries))
    error = None if tools else empty
    return Server(name, tools, hide(session.instructions), None, stopped + odd, error)


async def _with_sign_in_offer(server: Server, transport: Child | Remote) -> _Listed:
    """A server may list its tools to anyone, but want a sign-in to list more or to run them."""
    if not (isinstance(transport, Remote) and oauth.can_sign_in(transport.address)):
        return _Listed(server)
    challenge = oauth.pending_challenge(transport.address) or transport.challenge
    if challenge is None and (transport.signed_in or not await transport.publishes_oauth()):
        return _Listed(server)
    return _Listed(replace(server, warnings=(*server.warnings, _SIGNED_OUT)), True, challenge)

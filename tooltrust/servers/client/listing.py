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
from mcp.client.oauth import Challenge
from mcp.shared.exceptions import MCPError
from mcp.types import METHOD_NOT_FOUND

from tooltrust.core.tool_formats import named
from tooltrust.servers.client.connection import Connection
from tooltrust.servers.client.endpoints import Address, Endpoint, ServerError
from tooltrust.servers.client.failures import wants_sign_in
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.oauth import sign_in
from tooltrust.servers.client.paging import all_tools
from tooltrust.servers.client.prompts_resources import raw_pages, with_prompts_and_resources
from tooltrust.servers.client.server import Server

_AT_ONCE = 8
_CLOSING = 10  # seconds
_EMPTY = "The server lists no tools, so nothing was checked. It may need a key or an option."


class _Listed(NamedTuple):
    server: Server
    wants_sign_in: bool = False
    challenge: Challenge | None = None


def list_all(
    endpoints: Sequence[Endpoint], timeout: float, may_sign_in: Callable[[str], bool]
) -> list[Server]:
    """Each server has `timeout` seconds from its own start, and as long again after a sign-in."""
    listed = _run([partial(_list, endpoint, timeout) for endpoint in endpoints])
    for at, (endpoint, first) in enumerate(zip(endpoints, listed, strict=True)):
        # Nobody is there to sign in to a CI job, whatever its flags say.
        if first.wants_sign_in and not _in_ci() and may_sign_in(endpoint.shown):
            (listed[at],) = _run([partial(_signed_in, endpoint, timeout, first)])
    return [one.server for one in listed]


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
    """The SDK and its HTTP client log tracebacks, and URLs with their keys."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("mcp", "client", "httpx2", "httpcore2")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """A cancelled CI job signals only us: the servers are in process groups of their own."""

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


async def _signed_in(endpoint: Endpoint, timeout: float, first: _Listed) -> _Listed:
    assert isinstance(endpoint, Address)
    try:
        await sign_in(endpoint, first.challenge)
    except ServerError as error:
        return _Listed(replace(first.server, error=str(error)))
    return await _list(endpoint, timeout)


async def _list(endpoint: Endpoint, timeout: float) -> _Listed:
    connection, hide = Connection(endpoint, middleware=[raw_pages]), endpoint.secrets.hide_keys
    name, server = endpoint.shown, None
    failure: Exception = ServerError(
        f"The server timed out: it did not list its tools within {timeout:g} s. If it is only "
        "slow to start, raise --timeout."
    )
    try:
        with anyio.move_on_after(timeout) as clock:
            async with connection.open() as session:
                if session.server_info and session.server_info.name.strip():
                    name = hide(session.server_info.name)
                try:
                    (entries, stopped), empty = await all_tools(session), _EMPTY
                except MCPError as refusal:
                    if refusal.code != METHOD_NOT_FOUND:
                        raise
                    entries, stopped, empty = [], (), connection.explain(refusal)
                tools, odd = named(hide(entries))
                error = None if tools else empty
                server = Server(name, tools, hide(session.instructions), None, stopped + odd, error)
                # From here on the same deadline costs only the prompts and resources.
                deadline, clock.deadline = clock.deadline, clock.deadline + _CLOSING
                more = await with_prompts_and_resources(
                    server, session, deadline, connection.explain
                )
                prompts, resources = (
                    tuple(map(hide, some)) for some in (more.prompts, more.resources)
                )
                server = replace(more, prompts=prompts, resources=resources)
    except Exception as error:
        failure = error
    if server:  # one that stumbles while it closes has still given its whole list
        return _Listed(server)
    transport = connection.transport
    return _Listed(
        Server(name, error=connection.explain(failure)),
        wants_sign_in(failure, transport),
        transport.challenge if isinstance(transport, Remote) else None,
    )

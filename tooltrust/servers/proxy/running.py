"""Run the proxy until its client leaves or a signal comes, and leave nothing running."""

import json
import logging
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import anyio
from mcp.types.version import LATEST_HANDSHAKE_VERSION

from tooltrust.core.errors import InputError
from tooltrust.servers.client.listing import quiet_sdk
from tooltrust.servers.proxy.approval import Approval
from tooltrust.servers.proxy.call_log import CallLog
from tooltrust.servers.proxy.config import Config
from tooltrust.servers.proxy.history.recorder import Recorder
from tooltrust.servers.proxy.hub import Hub
from tooltrust.servers.proxy.reaper import reaping
from tooltrust.servers.proxy.sessions import Sessions, started
from tooltrust.servers.proxy.shared import Shared
from tooltrust.servers.proxy.stdio import serve_stdio
from tooltrust.servers.proxy.tool_list import suggestion

_log = logging.getLogger(__name__)


def serve(
    config: Config, history: Path, listen: str | None, log: Path | None, save: Path | None
) -> None:
    with ExitStack() as stack:
        transport: Callable[[Sessions], Awaitable[None]] = serve_stdio
        if listen is not None:
            from tooltrust.servers.proxy import http

            transport = partial(http.serve_http, listener=stack.enter_context(http.bind(listen)))
        elif sys.stdin and sys.stdin.isatty():
            _log.info("Waiting for an MCP client on stdin. To see the tools, pass --dry-run.")
        if config.roots is False:
            _log.info("Clients' roots are not passed on, so they restrict no server.")
        recorder = stack.enter_context(Recorder.open(history))
        shared = Shared(config, recorder, stack.enter_context(reaping()), CallLog(log), save)

        async def work() -> None:
            async with Sessions.running(shared) as sessions:
                await transport(sessions)

        _run(shared, work)


def preview(config: Config, save: Path | None) -> tuple[str, bool]:
    """What a client would be offered, and whether every server started. Nothing is recorded."""
    lines: list[str] = []
    whole = False

    async def work() -> None:
        nonlocal whole
        async with started(shared, LATEST_HANDSHAKE_VERSION) as hub:
            for upstream in hub.upstreams:
                await upstream.tried.wait()
            whole = not config.unusable and all(upstream.up for upstream in hub.upstreams)
            lines.extend(line if line.isprintable() else json.dumps(line) for line in _lines(hub))
            if text := suggestion(hub.offers):
                lines.extend(["", text])

    with Recorder.open(None) as recorder, reaping() as reaper:
        shared = Shared(config, recorder, reaper, saved=save, logs_cuts=False)
        _run(shared, work)
    return "\n".join(lines), whole


def _lines(hub: Hub) -> Iterator[str]:
    if not hub.offers:
        yield "No tools are offered."
    for name, offer in hub.offers.items():
        behind = ", ".join("/".join(member.key) for member in offer.members)
        cut = any(member.tool.neutral != member.tool.raw for member in offer.members)
        yield f"{name}  <-  {behind}{'  (steering removed)' if cut else ''}"
    held = [f"Withheld: {u.name}/{t}" for u in hub.upstreams for t in sorted(u.catalogue.withheld)]
    for block in (held, [line for u in hub.upstreams for line in u.catalogue.cuts]):
        if block:
            yield from ["", *block]


def _run(shared: Shared, work: Callable[[], Awaitable[None]]) -> None:
    received: list[int] = []
    failures: list[InputError] = []

    async def until_signalled(scope: anyio.CancelScope) -> None:
        if sys.platform != "win32":
            with anyio.open_signal_receiver(
                signal.SIGTERM, signal.SIGHUP, signal.SIGINT
            ) as signals:
                async for number in signals:  # a second one must not cut the cleanup short
                    received.append(number)
                    scope.cancel()

    async def until_damaged(approval: Approval, scope: anyio.CancelScope) -> None:
        failures.append(await approval.damaged_for(shared.config.wait))
        scope.cancel()

    async def main() -> None:
        working = anyio.CancelScope()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(until_signalled, working)
            if shared.approval:
                tasks.start_soon(until_damaged, shared.approval, working)
            with working:
                await work()
            tasks.cancel_scope.cancel()

    with quiet_sdk():
        anyio.run(main)
    if signal.SIGINT in received:
        raise KeyboardInterrupt
    if failures:
        raise failures[0]

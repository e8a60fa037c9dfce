"""Run the proxy until its client leaves or a signal comes, and leave nothing running."""

import json
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import anyio

from tooltrust.servers.client.listing import quiet_sdk
from tooltrust.servers.proxy.config import Config
from tooltrust.servers.proxy.history import Recorder
from tooltrust.servers.proxy.hub import Hub
from tooltrust.servers.proxy.reaper import reaping
from tooltrust.servers.proxy.server import ProxyServer
from tooltrust.servers.proxy.stdio import serve_stdio
from tooltrust.servers.proxy.tool_list import suggestion

_log = logging.getLogger(__name__)


def serve(config: Config, history: Path, listen: str | None) -> None:
    with ExitStack() as stack:
        transport: Callable[[ProxyServer], Awaitable[None]] = serve_stdio
        if listen is not None:
            from tooltrust.servers.proxy import http

            transport = partial(http.serve_http, listener=stack.enter_context(http.bind(listen)))
        elif sys.stdin and sys.stdin.isatty():
            _log.info("Waiting for an MCP client on stdin. To see the tools, pass --dry-run.")

        async def work(hub: Hub) -> None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(hub.suggest_groups)
                await transport(ProxyServer(hub))
                tasks.cancel_scope.cancel()

        _run(config, history, work)


def preview(config: Config) -> tuple[str, bool]:
    """What a client would be offered, and whether every server started. Nothing is recorded."""
    lines: list[str] = []
    whole = False

    async def work(hub: Hub) -> None:
        nonlocal whole
        for upstream in hub.upstreams:
            await upstream.tried.wait()
        await hub.ready.wait()
        whole = not config.unusable and all(upstream.up for upstream in hub.upstreams)
        for name, offer in hub.offers.items():
            behind = ", ".join("/".join(member.key) for member in offer.members)
            cut = any(member.tool.neutral != member.tool.raw for member in offer.members)
            line = f"{name}  <-  {behind}{'  (steering removed)' * cut}"
            lines.append(line if line.isprintable() else json.dumps(line))
        if text := suggestion(hub.offers):
            lines.extend(["", text])

    _run(config, None, work)
    return "\n".join(lines) or "No tools are offered.", whole


def _run(config: Config, history: Path | None, work: Callable[[Hub], Awaitable[None]]) -> None:
    received: list[int] = []

    async def until_signalled(scope: anyio.CancelScope) -> None:
        if sys.platform != "win32":
            with anyio.open_signal_receiver(
                signal.SIGTERM, signal.SIGHUP, signal.SIGINT
            ) as signals:
                async for number in signals:  # a second one must not cut the cleanup short
                    received.append(number)
                    scope.cancel()

    async def main() -> None:
        hub, working = Hub(config, recorder, reaper), anyio.CancelScope()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(until_signalled, working)
            async with hub.running():
                with working:
                    await work(hub)
            tasks.cancel_scope.cancel()

    with quiet_sdk(), Recorder.open(history) as recorder, reaping() as reaper:
        anyio.run(main)
    if signal.SIGINT in received:
        raise KeyboardInterrupt

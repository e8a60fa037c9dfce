"""Serve one client on stdin and stdout."""

import asyncio
import os
import queue
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from mcp.server.stdio import stdio_server

from tooltrust.servers.proxy.server import ProxyServer


async def serve_stdio(server: ProxyServer) -> None:
    pipes: Any = _Pipes()
    try:
        async with stdio_server(pipes, pipes) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        pipes.finish()


class _Pipes:
    """The SDK's own files wait for a worker thread three times a call, and a read of theirs
    cannot be cancelled, so that SIGTERM would do nothing until the client next wrote.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, daemon=True).start()

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self._lines.get():
            yield line.decode("utf-8-sig", errors="replace")

    async def write(self, text: str) -> None:
        self._replies.put(text.encode())

    async def flush(self) -> None:
        pass

    def finish(self) -> None:
        self._replies.put(b"")
        self._writer.join(1)

    def _read(self) -> None:
        # Not sys.stdin: Python aborts at exit if a thread still holds its lock.
        with suppress(OSError), os.fdopen(0, "rb", closefd=False) as stdin:
            for line in stdin:
                self._arrived(line)
        self._arrived(b"")

    def _write(self) -> None:
        try:
            while rest := memoryview(self._replies.get()):
                while rest:
                    rest = rest[os.write(1, rest) :]
        except OSError:  # the client has gone
            self._arrived(b"")

    def _arrived(self, line: bytes) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._lines.put_nowait, line)

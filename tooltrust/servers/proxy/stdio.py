"""Serve one client on stdin and stdout."""

import asyncio
import os
import queue
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from mcp.server.stdio import stdio_server

from tooltrust.servers.client.limits import MAX_BYTES
from tooltrust.servers.proxy.backlog import Backlog
from tooltrust.servers.proxy.server import ProxyServer
from tooltrust.servers.proxy.sessions import Sessions


async def serve_stdio(sessions: Sessions) -> None:
    backlog = Backlog()
    server = ProxyServer(sessions, backlog)
    pipes: Any = _Pipes(backlog)
    try:
        async with stdio_server(pipes, pipes) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        pipes.finish()


class _Pipes:
    """The SDK's own files wait for a worker thread three times a call, and a read of theirs
    cannot be cancelled, so that SIGTERM would do nothing until the client next wrote.
    """

    def __init__(self, backlog: Backlog) -> None:
        self._loop, self._backlog = asyncio.get_running_loop(), backlog
        self._unread, self._taken, self._ended = 0, threading.Condition(), False
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, daemon=True).start()

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self._lines.get():
            while self._backlog.full and not self._ended:  # each request would add to it
                await asyncio.sleep(0.05)
            if self._backlog.full:
                return
            with self._taken:
                self._unread -= len(line)
                self._taken.notify()
            yield line.decode("utf-8-sig", errors="replace")

    async def write(self, text: str) -> None:
        self._backlog.add(len(data := text.encode()))
        self._replies.put(data)

    async def flush(self) -> None:
        pass

    def finish(self) -> None:
        self._replies.put(b"")
        self._writer.join(1)

    def _read(self) -> None:
        # Not sys.stdin: Python aborts at exit if a thread still holds its lock.
        with suppress(OSError), os.fdopen(0, "rb", closefd=False) as stdin:
            while line := stdin.readline(MAX_BYTES):  # the pieces of a longer one are refused
                with self._taken:
                    self._taken.wait_for(lambda: self._unread < MAX_BYTES)
                    self._unread += len(line)
                self._soon(self._lines.put_nowait, line)
        self._end()

    def _write(self) -> None:
        try:
            while reply := self._replies.get():
                rest = memoryview(reply)
                while rest:
                    rest = rest[os.write(1, rest) :]
                self._soon(self._backlog.remove, len(reply))
        except OSError:  # the client has gone
            self._end()

    def _end(self) -> None:
        self._ended = True
        self._soon(self._lines.put_nowait, b"")

    def _soon(self, action: Callable[[Any], None], value: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(action, value)

"""Backpressure: count the bytes that a client has yet to read."""

import anyio

LIMIT = 4 * 2**20


class Backlog:
    """A client's unread bytes. Past the limit its servers are not read, so that they wait."""

    def __init__(self) -> None:
        self._bytes = 0
        self._shrunk = anyio.Event()

    @property
    def full(self) -> bool:
        return self._bytes > LIMIT

    def add(self, size: int) -> None:
        self._bytes += size

    def remove(self, size: int) -> None:
        was_full, self._bytes = self.full, self._bytes - size
        if was_full:
            self._shrunk.set()
            self._shrunk = anyio.Event()

    async def room(self) -> None:
        while self.full:
            await self._shrunk.wait()

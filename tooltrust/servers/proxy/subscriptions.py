"""Keep a client's resource subscriptions on one server, across that server's restarts."""

from collections import Counter
from contextlib import suppress

import anyio
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from tooltrust.servers.proxy.link import Link

_BRIEF = 10


class Subscriptions:
    """The watched resources. `acknowledged` is set when the server accepts a `listen`."""

    def __init__(self) -> None:
        self.watched: Counter[str] = Counter()
        self.acknowledged, self._changed = anyio.Event(), anyio.Event()

    async def count(self, uri: str, step: int, link: Link | None) -> None:
        """Count a subscriber in or out. The server sees one."""
        before = uri in self.watched
        self.watched += Counter({uri: step})
        if before == (uri in self.watched) or link is None:
            return
        if link.modern:
            self.acknowledged = anyio.Event()
            self._changed.set()
            return await self.listening(link)
        method = "resources/unsubscribe" if before else "resources/subscribe"
        try:
            with suppress(ConnectionClosedError), anyio.move_on_after(_BRIEF):
                await link.request(method, {"uri": uri})
        except MCPError:
            del self.watched[uri]
            if not before:
                raise

    async def listening(self, link: Link) -> None:
        """Wait briefly, so that a change which follows at once is not missed."""
        if link.modern:
            with anyio.move_on_after(1):
                await self.acknowledged.wait()

    async def keep(self, link: Link) -> None:
        if not link.modern:
            for uri in list(self.watched):
                with suppress(MCPError), anyio.move_on_after(_BRIEF):
                    await link.request("resources/subscribe", {"uri": uri})
            return
        while True:  # since 2026-07-28, a server sends its changes only to those who ask
            self._changed = anyio.Event()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._listen, link)
                await self._changed.wait()
                tasks.cancel_scope.cancel()

    async def _listen(self, link: Link) -> None:
        kinds = {f"{kind}ListChanged": True for kind in ("tools", "prompts", "resources")}
        wanted = {**kinds, "resourceSubscriptions": list(self.watched)}
        try:
            while True:
                with suppress(ConnectionClosedError):
                    await link.request("subscriptions/listen", {"notifications": wanted})
                await anyio.sleep(_BRIEF)
        except Exception:  # it has none to give, or the sign-in has lapsed
            self.acknowledged.set()

"""Pass a client's roots on to a server of an older revision.

They are a restriction, and a server that has not taken them in works without it. So a call is
held until the server that asked for them has the current ones: after a start, a restart, or a
change. A client of 2026-07-28 announces no change, and is asked with each call.
That costs it one more round a call, and a list of resources may precede its roots.
"""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio
from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR

from tooltrust.core.types import Json
from tooltrust.servers.proxy.downstream import Caller, Downstream

_log = logging.getLogger(__name__)
CHANGED = "notifications/roots/list_changed"
_TO_ASK_AGAIN = 1.0  # seconds; a server need not heed the notification
_TO_TAKE_IN = 0.2  # the filesystem server looks at each folder first, and sends no sign


class Roots:
    """One server's view of the roots. `stuck` tells whether a listing has long been unanswered."""

    def __init__(
        self,
        server: str,
        client: Downstream,
        notify: Callable[[str], Awaitable[None]],
        request: Callable[[str, Json], Awaitable[Json]],
        stuck: Callable[[], bool],
    ) -> None:
        self._server, self._stuck = server, stuck
        self._client, self._notify, self._request = client, notify, request
        self._current: Json | MCPError | None = None
        self._known, self._fetched = anyio.Event(), anyio.Event()
        self._wanted = self._fresh = self._refused = False
        self._asking = self._edition = 0

    async def answer(self, caller: Caller | None) -> Json:
        """Answer the server's request for roots, on the client's next call if not before."""
        self._wanted = True
        self._asking += 1
        if self._known.is_set() and not self._client.modern:
            self._known = anyio.Event()
        known = self._known
        try:
            async with anyio.create_task_group() as tasks:
                if not known.is_set() and (caller or not self._client.modern):
                    tasks.start_soon(self._learn, caller or self._client)
                while not (known.is_set() or (self._client.modern and self._stuck())):
                    with anyio.move_on_after(_TO_ASK_AGAIN):
                        await known.wait()
                tasks.cancel_scope.cancel()
        finally:
            self._asking -= 1
        self._refused = not known.is_set()
        if self._refused:  # it lists nothing without an answer, and no call comes without a list
            raise MCPError(INTERNAL_ERROR, "The roots will follow with the first call.")
        self._fetched.set()
        if isinstance(self._current, MCPError):
            raise self._current
        return self._current or {}

    async def deliver(self, caller: Caller) -> None:
        """Wait until the server has the client's current roots, if it ever asked for them."""
        if not self._wanted or "roots" not in caller.capabilities:
            return
        current = self._known.is_set() and self._edition == self._client.roots_edition
        changed = (self._client.modern or not current) and await self._learn(caller)
        if changed and not self._asking:
            await self._notify(CHANGED)
        if self._fresh:
            roots = self._current
            with anyio.move_on_after(_TO_ASK_AGAIN):
                await self._fetched.wait()
            while self._asking:
                await anyio.sleep(0.02)
            with suppress(MCPError), anyio.move_on_after(_TO_ASK_AGAIN):
                await self._request("ping", {})  # by its answer, it has read ours
            await anyio.sleep(_TO_TAKE_IN)
            self._fresh = self._current != roots
            if self._refused:
                _log.warning(
                    "%a did not ask for the roots again, and may work without them. To have them "
                    "bind, use a client of 2025-11-25 or older.",
                    self._server,
                )

    async def _learn(self, source: Caller | Downstream) -> bool:
        """Whether they have changed."""
        roots: Json | MCPError
        edition = self._client.roots_edition
        try:
            roots = await source.ask("roots/list", {})
        except MCPError as error:
            roots = error
        except ValueError:
            roots = MCPError(INTERNAL_ERROR, "The client's roots are not valid.")
        changed = isinstance(roots, dict) and roots != self._current
        if changed:
            self._fresh, self._fetched = True, anyio.Event()
        self._current, self._edition = roots, edition
        self._known.set()
        return changed

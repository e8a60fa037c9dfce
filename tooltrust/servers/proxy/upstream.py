"""A configured server: started, listed, watched, and started again when it ends."""

import logging
import math
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from mcp.client.subscriptions import SubscriptionLost, listen
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import METHOD_NOT_FOUND

from tooltrust.core.types import Json
from tooltrust.servers.client.endpoints import Endpoint, ServerError
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.paging import all_tools
from tooltrust.servers.proxy.config import Selection
from tooltrust.servers.proxy.link import Link
from tooltrust.servers.proxy.reaper import Reaper
from tooltrust.servers.proxy.tools import Listed, prepare, without_steering

_log = logging.getLogger(__name__)
_START = 180  # npx and docker may have to download the server first
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_BRIEF = 10


class Unanswered(Exception):
    """A request that the server did not answer. The text is fit for a model to read."""


class Unsent(Unanswered):
    """It cannot have run."""


class ConnectionLost(Unanswered):
    pass


class TimedOut(Unanswered):
    pass


class Upstream:
    """`tools` and `instructions` are neutral, and stay while the server is down.

    `notified` hears the server's notifications, but for those about tools: `relisted` hears of
    each new listing.
    """

    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        selection: Selection,
        reaper: Reaper,
        relisted: Callable[["Upstream"], None],
        notified: Callable[[str, Json], None],
    ) -> None:
        self.name, self._endpoint, self._reaper = name, endpoint, reaper
        self._selection, self._relisted, self._notified = selection, relisted, notified
        self.tools: dict[str, Listed] = {}
        self.instructions = ""
        self.capabilities: Json = {}
        self.problem: str | None = None
        self.tried = anyio.Event()
        self._link: Link | None = None
        self._attempt, self._wanted = anyio.Event(), anyio.Event()
        self._stale, self._rewatch = anyio.Event(), anyio.Event()
        self._watched: Counter[str] = Counter()

    @property
    def up(self) -> bool:
        return self._link is not None and self._link.alive

    async def run(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            link, began = Link(self._endpoint, self._reaper, self._heard), anyio.current_time()
            try:
                await self._serve(link)
                problem = link.ending()
            except Exception as error:
                closed = self._link and not isinstance(link.transport, Remote)
                problem = link.ending() if closed else link.connection.explain(error)
            finally:
                link.release()
            if self._link or problem != self.problem:
                state = "stopped, and will be restarted" if self._link else "did not start"
                _log.warning("%a %s. %s", self.name, state, problem)
            if not self._link:
                self._settle()
            elif anyio.current_time() - began > _BRIEF:
                pause = _FIRST_PAUSE
            self._link, self.problem = None, problem
            with anyio.move_on_after(pause):
                await anyio.sleep(_FIRST_PAUSE)
                await self._wanted.wait()
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def ready(self, wait: float) -> bool:
        """Start a server that is down without further pause, and wait for that one attempt."""
        if not self.up:
            self._wanted.set()
            with anyio.move_on_after(wait):
                await self._attempt.wait()
        return self.up

    async def request(
        self,
        method: str,
        params: Json,
        timeout: float,
        report: Callable[[Json], Awaitable[None]] | None = None,
    ) -> Json:
        """Raises Unanswered, or the server's own MCPError. Progress restarts the clock."""
        if (link := self._link) is None or not link.alive:
            raise Unsent(f"The server {self.name} is not running, so the request was not sent.")
        try:
            with anyio.move_on_after(timeout) as clock:
                if report is None:
                    return await link.request(method, params)
                return await _reporting(link, method, params, report, clock, timeout)
        except ConnectionClosedError:
            raise ConnectionLost(
                f"The server {self.name} stopped before it answered. The request may or may not "
                "have taken effect."
            ) from None
        except MCPError as error:
            if not _session_is_gone(error, link):
                raise
            link.closed.set()
            raise Unsent(
                f"The session with the server {self.name} had expired, so the request did not "
                "run. Try again."
            ) from None
        raise TimedOut(
            f"The server {self.name} did not answer within {timeout:g} s, so the request was "
            "cancelled. It may or may not have taken effect."
        )

    async def watch(self, uri: str, clients: int) -> None:
        """Count subscribers to a resource in or out. The server sees one, across restarts."""
        before = uri in self._watched
        self._watched += Counter({uri: clients})
        if before == (uri in self._watched) or self._link is None:
            return
        if self._link.modern:
            self._rewatch.set()
            return
        method = "resources/unsubscribe" if before else "resources/subscribe"
        try:
            with suppress(Unanswered):
                await self.request(method, {"uri": uri}, _BRIEF)
        except MCPError:
            del self._watched[uri]
            if not before:
                raise

    async def _serve(self, link: Link) -> None:
        with anyio.move_on_after(_START) as start:
            async with link.connection.open() as link.session, anyio.create_task_group() as tasks:
                offered = link.session.server_capabilities
                self.capabilities = offered.model_dump(exclude_none=True) if offered else {}
                await self._list(link)
                text = link.session.instructions or ""
                self.instructions = without_steering(text, "instructions", "", self.tools).strip()
                start.deadline = math.inf
                self._link, self.problem = link, None
                self._relisted(self)
                for kind in self.capabilities.keys() & {"prompts", "resources"}:
                    self._notified(f"notifications/{kind}/list_changed", {})
                self._settle()
                tasks.start_soon(self._keep_listed, link)
                tasks.start_soon(self._listen if link.modern else self._resubscribe, link)
                await link.closed.wait()
                tasks.cancel_scope.cancel()
        if start.cancelled_caught:
            raise ServerError(f"It did not list its tools within {_START} s. Try it on its own.")

    def _settle(self) -> None:
        self.tried.set()
        self._attempt.set()
        self._attempt, self._wanted = anyio.Event(), anyio.Event()

    def _heard(self, method: str, params: Json) -> None:
        if method == "notifications/tools/list_changed":
            self._stale.set()
        elif method != "notifications/resources/updated" or self._watched:
            self._notified(method, params)

    async def _list(self, link: Link) -> None:
        try:
            entries, stopped = await all_tools(link.session)
        except MCPError as error:
            none = error.code == METHOD_NOT_FOUND or "tools" not in self.capabilities
            if isinstance(error, ConnectionClosedError) or not none:
                raise
            entries, stopped = [], ()
        entries = list(filter(self._selection.keeps, entries))
        self.tools, refused = await anyio.to_thread.run_sync(prepare, entries, self.tools)
        for warning in (*stopped, *refused):
            _log.warning("%a: %s", self.name, self._endpoint.secrets.hide(warning))

    async def _keep_listed(self, link: Link) -> None:
        while True:
            await self._stale.wait()
            self._stale = anyio.Event()
            try:
                with anyio.fail_after(_START):
                    await self._list(link)
                self._relisted(self)
            except ConnectionClosedError:
                pass
            except (MCPError, ServerError, TimeoutError) as error:
                said = link.connection.explain(error)
                _log.warning("%a keeps its earlier tools. %s", self.name, said)
            await anyio.sleep(0.1)  # some servers announce a change whenever they are listed

    async def _resubscribe(self, link: Link) -> None:
        for uri in list(self._watched):
            with suppress(MCPError, Unanswered):
                await self.request("resources/subscribe", {"uri": uri}, _BRIEF)

    async def _listen(self, link: Link) -> None:
        """Since 2026-07-28, a server sends its changes only to those who ask."""

        async def until_rewatched(scope: anyio.CancelScope) -> None:
            await self._rewatch.wait()
            scope.cancel()

        kinds = {f"{kind}_list_changed": True for kind in ("tools", "prompts", "resources")}
        while True:
            self._rewatch = anyio.Event()
            wanted: dict[str, Any] = {**kinds, "resource_subscriptions": list(self._watched)}
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(until_rewatched, tasks.cancel_scope)
                try:
                    async with listen(link.session, **wanted) as events:
                        self._stale.set()  # for what changed while nobody listened
                        async for _ in events:  # the link has heard each already
                            pass
                except (SubscriptionLost, ConnectionClosedError):
                    pass
                except MCPError:
                    await anyio.sleep_forever()
                await anyio.sleep(_BRIEF)
                tasks.cancel_scope.cancel()


async def _reporting(
    link: Link,
    method: str,
    params: Json,
    report: Callable[[Json], Awaitable[None]],
    clock: anyio.CancelScope,
    timeout: float,
) -> Json:
    """Pass progress on in order, all of it before the result, without holding up other calls."""
    send, receive = anyio.create_memory_object_stream[Json](1000)

    def progressed(update: Json) -> None:
        clock.deadline = anyio.current_time() + timeout
        with suppress(anyio.WouldBlock):
            send.send_nowait(update)

    async def forward() -> None:
        async for update in receive:
            await report(update)

    answer: Json | MCPError
    with receive:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(forward)
            with send, link.progress(progressed) as token:
                meta = {**params.get("_meta", {}), "progressToken": token}
                try:
                    answer = await link.request(method, {**params, "_meta": meta})
                except MCPError as error:  # raised here, it would come out in a group
                    answer = error
    if isinstance(answer, MCPError):
        raise answer
    return answer


def _session_is_gone(error: MCPError, link: Link) -> bool:
    # The specification says 404, but the TypeScript SDK's examples answer 400.
    refused = isinstance(link.transport, Remote) and link.transport.status == 400
    return isinstance(error, SessionNotFoundError) or (refused and "session" in str(error).lower())

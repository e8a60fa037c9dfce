"""Run one configured server for one client: start it, list its tools, and restart it.

A failed start gets one warning, with the server's stderr and its keys masked, and is retried with
growing pauses. A restart restores the roots, subscriptions and log level. An expired session is
renewed, and its call still runs only once.
"""

import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import anyio
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import METHOD_NOT_FOUND

from tooltrust.core.types import Json
from tooltrust.servers.client.endpoints import Command, ServerError
from tooltrust.servers.client.http import Remote
from tooltrust.servers.client.paging import paged_tools
from tooltrust.servers.proxy.catalogue import Catalogue
from tooltrust.servers.proxy.downstream import Caller, Downstream
from tooltrust.servers.proxy.exchange import Expired, exchange
from tooltrust.servers.proxy.freshness import Freshness
from tooltrust.servers.proxy.link import ACKNOWLEDGED, Link
from tooltrust.servers.proxy.revisions import not_passed
from tooltrust.servers.proxy.shared import Shared
from tooltrust.servers.proxy.subscriptions import Subscriptions
from tooltrust.servers.proxy.unanswered import Unanswered, Unsent, Withheld

_log = logging.getLogger(__name__)
TOOLS_CHANGED = "notifications/tools/list_changed"
_START = 180  # npx and docker may have to download the server first
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_BRIEF = 10
_AT_ONCE = 64


class Upstream:
    """One server. `relisted` is called when its tools change, and `notified` for other changes."""

    def __init__(
        self,
        name: str,
        shared: Shared,
        client: Downstream,
        relisted: Callable[["Upstream"], None],
        notified: Callable[[str, Json], None],
    ) -> None:
        self.name, self._shared, self._client, self._notified = name, shared, client, notified
        self._endpoint, self._config = shared.config.servers[name], shared.config
        self.catalogue = Catalogue(name, shared, partial(relisted, self))
        self.link: Link | None = None
        self.tried = anyio.Event()
        self._capabilities: Json = {}
        self._subscriptions = Subscriptions()
        self._attempt, self._wanted = anyio.Event(), anyio.Event()
        self.freshness = Freshness(shared.config.recheck if shared.approval else math.inf)
        self._listing = anyio.Lock(fast_acquire=True)
        self._announced = False
        self._slots = anyio.Semaphore(_AT_ONCE, fast_acquire=True)

    @property
    def up(self) -> bool:
        return self.link is not None and self.link.alive

    def offers(self, capability: str) -> bool:
        return capability in self._capabilities and self.catalogue.admitted

    async def run(self) -> None:
        pause, said = _FIRST_PAUSE, None
        local = isinstance(self._endpoint, Command)
        while True:
            began = anyio.current_time()
            probe = self._client.modern and not (local and self.name in self._shared.older)
            link, problem = await self._connect(probe)
            if probe and local and link.transport and not self.link:  # some die of the probe
                link, problem = await self._connect(False)
            if self.link and link.retired:
                _log.info("The session with %a is renewed.", self.name)
            elif self.link or problem != said:
                state = "stopped, and will be restarted" if self.link else "did not start"
                _log.warning("%a %s. %s", self.name, state, problem)
            if not self.link:
                self._end_attempt()
            elif anyio.current_time() - began > _BRIEF:
                pause = _FIRST_PAUSE
            self.link, said = None, problem
            with anyio.move_on_after(pause):
                await anyio.sleep(0 if link.retired else _FIRST_PAUSE)
                await self._wanted.wait()
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def ready(self) -> bool:
        """Start a server that is down without further pause, and wait for that one attempt."""
        if not self.up:
            self._wanted.set()
            with anyio.move_on_after(self._config.wait):
                await self._attempt.wait()
        return self.up

    async def call(self, params: Json, caller: Caller) -> Json:
        """Call a tool. With a baseline, it is sent only on a listing that is still trusted."""
        if self._shared.approval:
            try:
                await self.relist(self.freshness.trusted_since())
            except (MCPError, ServerError, Unanswered):
                raise Unsent(
                    f"The server {self.name} did not list its tools, so the call was not sent."
                ) from None
        try:
            async with self._slots:
                return await self.request("tools/call", params, caller)
        finally:
            self.freshness.called()

    async def request(self, method: str, params: Json, caller: Caller | None = None) -> Json:
        """Send a request. Raises Unanswered, or the server's own MCPError."""
        check = partial(self._approved, params["name"]) if method == "tools/call" else None
        for _ in range(2):  # a server runs nothing for a session that it does not know
            await self._client.backlog.room()
            if self.link and self.link.retired:
                await self.ready()
            if (link := self.link) is None or not link.alive:
                raise Unsent(f"The server {self.name} is not running, so the request was not sent.")
            try:
                timeout = self._config.timeouts[self.name]
                return await exchange(self.name, link, method, params, timeout, caller, check)
            except Expired:
                link.retire()
                await self.ready()
        raise Unsent(f"The server {self.name} refuses its own sessions, so nothing was run.")

    async def relist(self, since: float) -> None:
        """List the tools, unless a listing that began after `since` has come."""
        if self.freshness.listed_at <= since:
            async with self._listing:
                if self.freshness.listed_at <= since:
                    await self._list(self.request)

    async def watch(self, uri: str, step: int) -> None:
        await self._subscriptions.count(uri, step, self.link)

    async def set_log_level(self) -> None:
        level, link = self._client.log_level, self.link
        if level and link and not link.modern and "logging" in self._capabilities:
            with suppress(MCPError), anyio.move_on_after(_BRIEF):
                await link.request("logging/setLevel", {"level": level})

    async def _approved(self, tool: str) -> Json:
        """The tool's input schema. No call reaches a server but through here."""
        await self.catalogue.review()
        if tool in self.catalogue.withheld:
            raise Withheld(tool)
        if tool not in self.catalogue.tools:
            raise Unsent(f"The server {self.name} no longer has the tool {tool}.")
        schema: Json = self.catalogue.tools[tool].raw["inputSchema"]
        return schema

    async def _connect(self, probe: bool) -> tuple[Link, str]:
        """Serve until the connection ends, and say why it did."""
        link = Link(self.name, self._endpoint, self._client, self._shared.reaper, self._heard)
        seconds = self._endpoint.start_timeout or _START
        try:
            with anyio.move_on_after(seconds) as start:
                async with link.open(probe), anyio.create_task_group() as tasks:
                    self._subscriptions.acknowledged = anyio.Event()
                    tasks.start_soon(self._subscriptions.keep, link)
                    await self._begin(link)
                    start.deadline = math.inf
                    tasks.start_soon(self._keep_listed, link)
                    tasks.start_soon(self.set_log_level)
                    await link.over.wait()
                    with anyio.move_on_after(self._config.wait / 2):
                        while link.retired and link.busy:  # they may yet learn that they never ran
                            await anyio.sleep(0.01)
                    tasks.cancel_scope.cancel()
            if start.cancelled_caught:
                raise ServerError(
                    f"It did not list its tools within {seconds:g} s. Try it on its own."
                )
            return link, link.ending()
        except Exception as error:
            closed = self.link and not isinstance(link.transport, Remote)
            return link, link.ending() if closed else link.connection.explain(error)
        finally:
            link.release()

    async def _begin(self, link: Link) -> None:
        self._capabilities = link.greeting.capabilities
        if link.modern:
            self._shared.older.discard(self.name)
            if isinstance(link.transport, Remote):
                self._shared.stateless.add(self.name)
        elif self._client.modern:
            self._shared.older.add(self.name)
            said = f"{self.name!a} lacks {self._client.version}, so its questions and log messages"
            if self._client.declared:
                self._shared.say_once(logging.INFO, f"{said} reach such a client only in a call.")
        if lost := not_passed(self._capabilities):
            self._shared.say_once(
                logging.INFO, f"The proxy does not pass on {lost} of {self.name!a}."
            )
        await self._subscriptions.listening(link)
        await self._list(link.request, link)
        self.link = link
        self.follow_client()
        for kind in self._capabilities.keys() & {"prompts", "resources"}:
            self._notified(f"notifications/{kind}/list_changed", {})
        self._end_attempt()

    def follow_client(self) -> None:
        """An older server hears of a client's capabilities only at the start of a session."""
        link = self.link
        if link and not link.modern and self._client.declared.keys() - link.declared.keys():
            link.retire()

    def _end_attempt(self) -> None:
        self.tried.set()
        self._attempt.set()
        self._attempt, self._wanted = anyio.Event(), anyio.Event()

    def _heard(self, method: str, params: Json) -> None:
        if method == ACKNOWLEDGED:
            self._subscriptions.acknowledged.set()
            if self.up:
                self.freshness.doubt()  # for what changed while nobody listened
        elif method == TOOLS_CHANGED:
            self._announced = self.up
            self.freshness.doubt()
        elif method != "notifications/resources/updated" or self._subscriptions.watched:
            self._notified(method, params)

    async def _list(
        self, request: Callable[[str, Json], Awaitable[Json]], link: Link | None = None
    ) -> None:
        began = anyio.current_time()
        try:
            entries, stopped = await paged_tools(
                lambda cursor: request("tools/list", {} if cursor is None else {"cursor": cursor})
            )
        except MCPError as error:
            none = error.code == METHOD_NOT_FOUND or "tools" not in self._capabilities
            if isinstance(error, ConnectionClosedError) or not none:
                raise
            entries, stopped = [], ()
        for warning in stopped:
            self._shared.say_once(logging.WARNING, f"{self.name!a}: {warning}")
        if link := link or self.link:
            await self.catalogue.update(entries, link.greeting.instructions)
            self.freshness.listed_at = began

    async def _keep_listed(self, link: Link) -> None:
        passed_on = -math.inf
        while True:
            since = await self.freshness.due()
            announced, self._announced = self._announced, False
            before = self.catalogue.tools
            try:
                await self.relist(since)
            except (MCPError, ServerError) as error:
                said = f"{self.name!a} keeps its earlier tools. {link.connection.explain(error)}"
                self._shared.say_once(logging.WARNING, said)
            except Unanswered:
                pass
            # The hub announces what differs. Some servers announce whenever they are listed.
            if announced and before is self.catalogue.tools:
                if anyio.current_time() - passed_on > 1:
                    self._notified(TOOLS_CHANGED, {})
                passed_on = anyio.current_time()
            await anyio.sleep(0.1)

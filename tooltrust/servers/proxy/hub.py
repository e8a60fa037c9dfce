"""All the servers as one: what is on offer now, and news of each change."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import anyio
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ServerEvent, ToolsListChanged, event_from_wire
from mcp.types import INVALID_PARAMS

from tooltrust.core.errors import nearest
from tooltrust.core.types import Json
from tooltrust.servers.proxy.calls import Report, Router
from tooltrust.servers.proxy.config import Config
from tooltrust.servers.proxy.history import Key, Recorder
from tooltrust.servers.proxy.names import Names
from tooltrust.servers.proxy.prompts_resources import Library
from tooltrust.servers.proxy.reaper import Reaper
from tooltrust.servers.proxy.tool_list import ListedTool, group_problems, offers, suggestion
from tooltrust.servers.proxy.upstream import Upstream

_log = logging.getLogger(__name__)


class Hub:
    """`ready` is set once each server has started or failed, or the wait for them is over."""

    def __init__(self, config: Config, recorder: Recorder, reaper: Reaper) -> None:
        self._config, self._recorder = config, recorder
        self.upstreams = [
            Upstream(
                name, endpoint, config.selections[name], reaper, self._relisted, self._notified
            )
            for name, endpoint in config.servers.items()
        ]
        self.library = Library(self.upstreams, config)
        self.offers: dict[str, ListedTool] = {}
        self.ready = anyio.Event()
        self._router = Router(config, recorder, self.library.note_links)
        self._names = Names(group.name for group in config.groups)
        self._listeners: list[Callable[[ServerEvent], None]] = []
        self._said: set[str] = set()
        self._reoffered = anyio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for name, problem in self._config.unusable.items():
            _log.warning("%a is left out. %s", name, problem)
        async with anyio.create_task_group() as tasks:
            for upstream in self.upstreams:
                tasks.start_soon(upstream.run)
            tasks.start_soon(self._open)
            yield
            tasks.cancel_scope.cancel()

    def instructions(self) -> str | None:
        given = {u.name: u.instructions for u in self.upstreams if u.instructions}
        if len(self.upstreams) == 1:
            return next(iter(given.values()), None)
        return "\n\n".join(f"# {name}\n\n{text}" for name, text in given.items()) or None

    async def call(self, params: Json, report: Report, may_ask: bool) -> Json:
        name = params["name"]
        if name not in self.offers:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}.{nearest(name, self.offers)}")
        return await self._router.call(self.offers[name], params, report, may_ask)

    async def suggest_groups(self) -> None:
        while True:
            await self._reoffered.wait()
            self._reoffered = anyio.Event()
            find = partial(suggestion, self.offers)
            if text := await anyio.to_thread.run_sync(find, abandon_on_cancel=True):
                self._say_once(logging.INFO, text)

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        """With `publish`, the SDK's SubscriptionBus. Returns the way to unsubscribe."""
        self._listeners.append(listener)
        return partial(self._listeners.remove, listener)

    async def publish(self, event: ServerEvent) -> None:
        self._announce(event)

    async def _open(self) -> None:
        with anyio.move_on_after(self._config.wait):
            for upstream in self.upstreams:
                await upstream.tried.wait()
        for upstream in self.upstreams:
            if not upstream.tried.is_set():
                _log.warning("%a is still starting. Its tools will follow.", upstream.name)
        self._offer()
        self.ready.set()

    def _relisted(self, upstream: Upstream) -> None:
        hashes = {Key(upstream.name, name): tool.hashes for name, tool in upstream.tools.items()}
        for key, parts in self._recorder.listed(hashes).items():
            _log.warning("%a has changed its %s.", "/".join(key), " and ".join(parts))
        if self.ready.is_set():  # until then, names would go to whichever server was quickest
            self._offer()

    def _offer(self) -> None:
        before = [offer.definition for offer in self.offers.values()]
        self.offers = offers(self.upstreams, self._config.groups, self._names)
        for problem in group_problems(self._config.groups, self.upstreams, self.offers):
            self._say_once(logging.WARNING, problem)
        if before != [offer.definition for offer in self.offers.values()]:
            self._announce(ToolsListChanged())
            self._reoffered.set()

    def _notified(self, method: str, params: Json) -> None:
        if event := event_from_wire(method, params):
            self._announce(event)

    def _announce(self, event: ServerEvent) -> None:
        if self.ready.is_set():  # no client has been given a list before that
            for listener in list(self._listeners):
                listener(event)

    def _say_once(self, level: int, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            _log.log(level, "%s", text)

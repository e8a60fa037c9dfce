"""Present all the servers to one client as one, and announce changes to their tools."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import anyio
from anyio.abc import TaskGroup
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ServerEvent, ToolsListChanged, event_from_wire
from mcp.types import INVALID_PARAMS

from tooltrust.core.errors import nearest
from tooltrust.core.types import Json
from tooltrust.servers.client.endpoints import ServerError
from tooltrust.servers.proxy.approval import POLL, Approval
from tooltrust.servers.proxy.calls import Router
from tooltrust.servers.proxy.downstream import Caller, Downstream
from tooltrust.servers.proxy.history.records import Key
from tooltrust.servers.proxy.prompts_resources import Library
from tooltrust.servers.proxy.roots import CHANGED
from tooltrust.servers.proxy.shared import Shared
from tooltrust.servers.proxy.tool_list import ListedTool, group_problems, offers, suggestion
from tooltrust.servers.proxy.unanswered import Unanswered, Withheld
from tooltrust.servers.proxy.upstream import Upstream

_log = logging.getLogger(__name__)
_TO_RELIST = 2  # seconds; a server that is busy with a call may not answer until that is done


class Hub:
    """One client's servers. `ready` is set once each has started or failed, or the wait is over."""

    def __init__(self, shared: Shared, client: Downstream) -> None:
        self._shared, self._config, self.client = shared, shared.config, client
        self.upstreams = [
            Upstream(name, shared, client, self._relisted, self._notified)
            for name in shared.config.servers
        ]
        self.library = Library(self.upstreams, shared.config)
        self.offers: dict[str, ListedTool] = {}
        self.ready = anyio.Event()
        self._router = Router(shared, self.library.note_links)
        self._listeners: list[Callable[[ServerEvent], None]] = []
        self._reoffered = anyio.Event()

    def start(self, tasks: TaskGroup) -> None:
        for name, problem in self._config.unusable.items():
            self._shared.say_once(logging.WARNING, f"{name!a} is left out. {problem}")
        for upstream in self.upstreams:
            tasks.start_soon(upstream.run)
        tasks.start_soon(self._open)
        if self._shared.approval:
            tasks.start_soon(self._follow, self._shared.approval)

    async def instructions(self) -> str | None:
        await self._review()
        given = {u.name: text for u in self.upstreams if (text := u.catalogue.instructions)}
        if len(self.upstreams) == 1:
            return next(iter(given.values()), None)
        return "\n\n".join(f"# {name}\n\n{text}" for name, text in given.items()) or None

    async def tools(self) -> list[Json]:
        """The offered tools, listed afresh since not every server announces its changes."""

        async def relist(upstream: Upstream) -> None:
            upstream.freshness.used()
            with suppress(MCPError, ServerError, Unanswered), anyio.move_on_after(_TO_RELIST):
                await upstream.relist(anyio.current_time())

        async with anyio.create_task_group() as tasks:
            for upstream in self.upstreams:
                if upstream.up:
                    tasks.start_soon(relist, upstream)
        await self._review()
        return [offer.definition for offer in self.offers.values()]

    async def call(self, params: Json, caller: Caller) -> Json:
        name = params["name"]
        await self._review()
        if name in self.offers:
            return await self._router.call(self.offers[name], params, caller)
        held = {Key(u.name, tool) for u in self.upstreams for tool in u.catalogue.withheld}
        grouped = {g.name for g in self._config.groups if held.intersection(g.members)}
        if name in grouped or any(name in (key.tool, "__".join(key)) for key in held):
            self._shared.calls.write(self.client, name, None, "withheld")
            raise MCPError(INVALID_PARAMS, str(Withheld(name)))
        self._shared.calls.write(self.client, name, None, "unknown")
        raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}.{nearest(name, self.offers)}")

    def declare(self, capabilities: object) -> None:
        self.client.declare(capabilities)
        for upstream in self.upstreams:
            upstream.follow_client()

    async def set_log_level(self, level: str) -> None:
        self.client.log_level = level
        async with anyio.create_task_group() as tasks:
            for upstream in self.upstreams:
                tasks.start_soon(upstream.set_log_level)

    async def roots_changed(self) -> None:
        self.client.roots_edition += 1
        async with anyio.create_task_group() as tasks:
            for upstream in self.upstreams:
                if upstream.link and not upstream.link.modern:
                    tasks.start_soon(upstream.link.notify, CHANGED)

    async def suggest_groups(self) -> None:
        """Wait for the offer to change, and suggest groups from it."""
        await self._reoffered.wait()
        self._reoffered = anyio.Event()
        find = partial(suggestion, self.offers)
        if text := await anyio.to_thread.run_sync(find, abandon_on_cancel=True):
            self._shared.say_once(logging.INFO, text)

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        """Add a listener, as the SDK's SubscriptionBus does. Returns a function that removes it."""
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
        self._reoffered.set()
        self.ready.set()

    async def _follow(self, approval: Approval) -> None:
        """An approval takes effect, and is announced, without a request from the client."""
        known = approval.pins()
        while True:
            await anyio.sleep(POLL)
            if (pins := approval.pins()) is not known:
                known = pins
                await self._review()
                for upstream in self.upstreams:
                    upstream.freshness.doubt()

    async def _review(self) -> None:
        if self._shared.approval:
            for upstream in self.upstreams:
                await upstream.catalogue.review()

    def _relisted(self, upstream: Upstream) -> None:
        tools = upstream.catalogue.tools
        hashes = {Key(upstream.name, name): tool.hashes for name, tool in tools.items()}
        for key, parts in self._shared.recorder.listed(hashes).items():
            _log.warning("%a has changed its %s.", "/".join(key), " and ".join(parts))
        if self.ready.is_set():  # until then, names would go to whichever server was quickest
            self._offer()

    def _offer(self) -> None:
        before = [offer.definition for offer in self.offers.values()]
        self.offers = offers(self.upstreams, self._config.groups, self._shared.names)
        for problem in group_problems(self._config.groups, self.upstreams, self.offers):
            self._shared.say_once(logging.WARNING, problem)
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

"""The client's side of the proxy: pass servers' questions and notifications on to it."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel

from tooltrust import __version__
from tooltrust.core.types import Json
from tooltrust.servers.proxy.backlog import Backlog

# What a server may ask of a client, and the capability that allows it.
ASKS = {
    "roots/list": "roots",
    "sampling/createMessage": "sampling",
    "elicitation/create": "elicitation",
}
_LEVELS = get_args(types.LoggingLevel)
_Raw = RootModel[Json]


class Downstream:
    """A client. One of 2026-07-28 declares its `capabilities` anew with each request.

    `declared` is what an older server is told of them.
    """

    def __init__(
        self, version: str, info: Any = None, backlog: Backlog | None = None, roots: bool = True
    ) -> None:
        self.version, self._hidden = version, () if roots else ("roots",)
        self.capabilities: Json = {}
        self.declared: Json = {}
        own = {"name": "tooltrust", "version": __version__}
        self.info: Json = info if isinstance(info, dict) else own
        self.number = 0
        self.roots_edition = 0  # goes up with each change that it announces
        self.log_level: str | None = None
        self.backlog = backlog or Backlog()
        self._session: ServerSession | None = None
        self._greeted = anyio.Event()
        self._early: deque[tuple[str, Json]] = deque(maxlen=100)

    @property
    def modern(self) -> bool:
        return self.version in MODERN_PROTOCOL_VERSIONS

    def passed(self, capabilities: Any) -> Json:
        given = capabilities if isinstance(capabilities, dict) else {}
        return {k: v for k, v in given.items() if v is not None and k not in self._hidden}

    def declare(self, capabilities: Any) -> None:
        self.capabilities = self.passed(capabilities)
        if not self.modern:
            self.declared = self.capabilities
        elif new := self.capabilities.keys() & set(ASKS.values()) - self.declared.keys():
            given = self.capabilities | {"roots": {"listChanged": True}}  # the proxy tells it
            self.declared = self.declared | {kind: given[kind] for kind in new}

    async def greeted(self, session: ServerSession) -> None:
        """End the handshake, after which the client may be sent messages outside its requests."""
        self._session = session
        self._greeted.set()
        while self._early:
            await self.notify(*self._early.popleft())

    async def ask(self, method: str, params: Json) -> Json:
        if self.modern:
            raise MCPError(types.INVALID_REQUEST, "This client can be asked only during a call.")
        await self._greeted.wait()
        assert self._session
        return await _ask(self._session, method, params, None)

    async def notify(self, method: str, params: Json) -> None:
        if self._session:
            await _notify(self._session, method, params, None)
        elif not self.modern:
            self._early.append((method, params))


class Caller:
    """One request of a client. What a server sends while it works on it goes to its stream."""

    def __init__(self, client: Downstream, ctx: ServerRequestContext[Any]) -> None:
        self.client, self.ctx = client, ctx
        meta = (ctx.params or {}).get("_meta") or {}
        own = meta.get(types.CLIENT_CAPABILITIES_META_KEY)
        self.capabilities = client.passed(own) if client.modern else client.capabilities
        self.asking = 0
        self.heard = anyio.current_time()
        self._clock, self._timeout = anyio.CancelScope(), math.inf

    @property
    def wants_progress(self) -> bool:
        return "progress_token" in (self.ctx.meta or {})

    @property
    def log_level(self) -> str | None:
        meta: Any = self.ctx.meta or {}
        return meta.get(types.LOG_LEVEL_META_KEY) if self.client.modern else self.client.log_level

    @contextmanager
    def timed(self, clock: anyio.CancelScope, timeout: float) -> Iterator[None]:
        """Progress restarts the clock, and it stands while the client is being asked."""
        self._clock, self._timeout, self.heard = clock, timeout, anyio.current_time()
        try:
            yield
        finally:
            self._clock = anyio.CancelScope()

    async def ask(self, method: str, params: Json) -> Json:
        self.asking += 1
        self._restart()
        try:
            return await self._ask(method, params)
        finally:
            self.asking -= 1
            self._restart()

    async def notify(self, method: str, params: Json) -> None:
        if not self.client.modern or (method == "notifications/message" and self._shows(params)):
            await _notify(self.ctx.session, method, params, self.ctx.request_id)

    async def progress(self, update: Json) -> None:
        self._restart()
        with suppress(ValueError):
            step = types.ProgressNotificationParams.model_validate(update)
            await self.ctx.session.report_progress(step.progress, step.total, step.message)

    async def _ask(self, method: str, params: Json) -> Json:
        return await _ask(self.ctx.session, method, params, self.ctx.request_id)

    def _restart(self) -> None:
        self.heard = anyio.current_time()
        self._clock.deadline = math.inf if self.asking else self.heard + self._timeout

    def _shows(self, message: Json) -> bool:
        least = self.log_level
        return least in _LEVELS and message.get("level") in _LEVELS[_LEVELS.index(least) :]


async def _ask(session: ServerSession, method: str, params: Json, related: Any) -> Json:
    request: Any = types.Request[Json | None, str](method=method, params=params or None)
    metadata = ServerMessageMetadata(related_request_id=related)
    return (await session.send_request(request, _Raw, metadata=metadata)).root


async def _notify(session: ServerSession, method: str, params: Json, related: Any) -> None:
    notification: Any = types.Notification[Json, str](method=method, params=params)
    await session.send_notification(notification, related)

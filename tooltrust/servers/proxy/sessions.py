"""The proxy's client sessions, each with its own connection to every server."""

import logging
import math
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import count

import anyio
from anyio.abc import TaskGroup
from mcp.server.subscriptions import ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR
from mcp.types.version import LATEST_MODERN_VERSION

from tooltrust.servers.proxy.downstream import Downstream
from tooltrust.servers.proxy.hub import Hub
from tooltrust.servers.proxy.rounds import Rounds
from tooltrust.servers.proxy.shared import Shared
from tooltrust.servers.proxy.upstream import Upstream

_log = logging.getLogger(__name__)
_ASKED = "Clients are asked to speak 2025-11-25 or older, which has sessions."
_BY_CONNECTION = (
    "A client of 2026-07-28 that sends no Tooltrust-Client header is known by its cookie or "
    'connection. If a gateway in front adds no forwarding header, set "requireSessions".'
)
_MOST_LOSSES = 10_000


class Session:
    """One client's session. It ends with its `scope`, or after `idle` seconds without a request."""

    def __init__(self, key: Hashable, hub: Hub, idle: float) -> None:
        self.key, self.hub, self.client = key, hub, hub.client
        self.listen = ListenHandler(hub)
        self.rounds = Rounds(hub.client)
        self.watched: dict[str, Upstream] = {}
        self.scope = anyio.CancelScope()
        self.has_called = False
        self._idle, self._busy = idle, 0

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._busy, self.scope.deadline = self._busy + 1, math.inf
        try:
            yield
        finally:
            self._busy -= 1
            if not self._busy:
                self.scope.deadline = anyio.current_time() + self._idle


class Sessions:
    """The open sessions. `surveyed` is set once it is known which servers lack 2026-07-28."""

    def __init__(self, shared: Shared, tasks: TaskGroup) -> None:
        self.shared, self._tasks = shared, tasks
        self.surveyed = anyio.Event()
        self.refusal = (
            f"The proxy has its {shared.config.max_sessions} sessions. Try later, or raise "
            '"maxSessions" in its config.'
        )
        self._open: dict[Hashable, Session] = {}
        self._lost: dict[Hashable, bool] = {}
        self._numbers = count(1)

    @classmethod
    @asynccontextmanager
    async def running(cls, shared: Shared) -> AsyncIterator["Sessions"]:
        async with anyio.create_task_group() as tasks:
            yield cls(shared, tasks)
            tasks.cancel_scope.cancel()

    def find(self, key: Hashable) -> Session | None:
        session = self._open.get(key)
        return None if session is None or session.scope.cancel_called else session

    def open(self, key: Hashable, client: Downstream, expires: bool = False) -> Session:
        """Start a session. Raises MCPError if there is no room for one."""
        if not self.make_room():
            raise MCPError(INTERNAL_ERROR, self.refusal)
        if expires and (ending := self._open.get(key)):
            self._note_loss(ending)
        client.number = next(self._numbers)
        idle = self.shared.config.idle_timeout if expires else math.inf
        session = self._open[key] = Session(key, Hub(self.shared, client), idle)
        self._tasks.start_soon(self._serve, key, session, expires)
        return session

    def take_loss(self, session: Session) -> bool:
        """Whether this client lost the state of an earlier session, and has yet to be told."""
        return self._lost.pop(session.key, False)

    def make_room(self) -> bool:
        """Whether a session can open.

        At the cap the longest idle one is closed, since a client of 2026-07-28 cannot say that it
        has left.
        """
        live = [session for key in self._open if (session := self.find(key))]
        if len(live) < self.shared.config.max_sessions:
            return True
        idle = [s for s in live if s.scope.deadline < math.inf and not s.rounds.paused]
        if idle:  # one that has called no tool has nothing to lose
            min(
                idle, key=lambda session: (session.has_called, session.scope.deadline)
            ).scope.cancel()
            said = 'An idle client lost its servers\' state to a new one. Raise "maxSessions".'
            self.shared.say_once(logging.WARNING, said)
        else:
            self.shared.say_once(logging.WARNING, f"A client was refused. {self.refusal}")
        return bool(idle)

    async def survey(self) -> None:
        """Start every server once, so that the operator sees faults before any client does."""
        async with started(self.shared, LATEST_MODERN_VERSION) as hub:
            self.surveyed.set()
            for upstream in hub.upstreams:
                await upstream.tried.wait()
            if older := sorted(self.shared.older):
                rule = _ASKED if self.shared.config.require_sessions else _BY_CONNECTION
                _log.info("These may keep state: %s. %s", ", ".join(map(ascii, older)), rule)
            await hub.suggest_groups()

    async def _serve(self, key: Hashable, session: Session, expires: bool) -> None:
        try:
            with session.scope:
                async with anyio.create_task_group() as tasks:
                    session.rounds.tasks = tasks
                    session.hub.start(tasks)
                    while session.client.number == 1:  # the others would repeat it
                        await session.hub.suggest_groups()
        except Exception as error:  # one client's trouble is not the others'
            _log.warning("Session %d failed: %a", session.client.number, error)
            session.scope.cancel()
        finally:
            if self._open.get(key) is session:
                del self._open[key]
                if expires:
                    self._note_loss(session)

    def _note_loss(self, session: Session) -> None:
        if session.has_called and self.shared.keeps_state:
            self._lost[session.key] = True
            if len(self._lost) > _MOST_LOSSES:
                del self._lost[next(iter(self._lost))]


@asynccontextmanager
async def started(shared: Shared, version: str) -> AsyncIterator[Hub]:
    """Start the servers, as for a client with no capabilities."""
    hub = Hub(shared, Downstream(version))
    async with anyio.create_task_group() as tasks:
        hub.start(tasks)
        await hub.ready.wait()
        yield hub
        tasks.cancel_scope.cancel()

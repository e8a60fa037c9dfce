"""Where a study gets its replies: from the store alone, or from the store and then the model."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol, TypeAlias

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Model, Watchable, is_remote
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.models.calls import readable
from tooltrust.models.preflight import preflight, unanswered
from tooltrust.runner.budget import Budget
from tooltrust.runner.deployment import another_version, with_system
from tooltrust.runner.dispatch import ATTEMPTS, Dispatcher
from tooltrust.runner.room import STEPS, fullest_reply, larger, needs_room
from tooltrust.runner.store import Store

Result: TypeAlias = Reply | Failure | None
"""None is a request that has not been answered yet."""

PREFLIGHT_ATTEMPTS = 5
# A long reply that times out may be charged each time.
LONG_ATTEMPTS = 3
# More room is given until it has failed this many times more than it has helped.
IN_VAIN = 4


class Source(Protocol):
    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        """The result of each request, in the order asked."""


class Replay:
    """Reads what a model said, and sends nothing."""

    def __init__(self, model: str, store: Store) -> None:
        self._model = model
        self._store = store

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        return [self._result(request) for request in requests]

    def _result(self, request: Request) -> Result:
        store, model = self._store, self._model
        if not (reply := fullest_reply(store, model, request)):
            return store.failure(model, request.key)
        for step in larger(request) if reply.finish_reason == "length" else ():
            if (failure := store.failure(model, step.key)) and failure.transient:
                return failure
        return readable(request, reply)


class Progress:
    """Is told how the work goes. This one shows nothing."""

    def __init__(self, label: str = "") -> None:
        self.label = label

    def expect(self, requests: int) -> None:
        """So many more requests are about to be sent."""

    def advance(self) -> None:
        """One of them has its result."""

    def computed(self, tokens: float) -> None:
        """A local model has computed so many more tokens."""

    def close(self) -> None:
        """No more will follow."""


class Runner:
    """Sends what the store lacks. A failure stored by an earlier command is tried again."""

    def __init__(
        self,
        model: Model,
        store: Store,
        name: str | None = None,
        budget: Budget | None = None,
        concurrency: int = 8,
        progress: Progress | None = None,
        needs_call: bool = False,
    ) -> None:
        """`name` files the replies under another name than the model's.

        With `needs_call`, a reply that is cut before a whole call is of no use to the study.
        """
        self.answered = False
        """Whether the preflight got a reply."""
        self.named: str | None = None
        """The version that the server named in the preflight."""
        self._model = model
        self._name = name or model.name
        self._store = store
        self._dispatcher = Dispatcher(model, budget or Budget(), concurrency)
        self._progress = progress or Progress()
        self._prepared = False
        # The embedded engine has reasoning off, and would take hours over a rambling reply.
        self._needs_call = needs_call and is_remote(model)
        self._given_up: set[str] = set()
        self._helped: set[str] = set()
        self._in_vain: set[str] = set()

    @property
    def stopped(self) -> str | None:
        """Why nothing more is sent: a spent budget or quota, a refused key, an outage."""
        return self._dispatcher.stopped

    @property
    def error(self) -> ModelError | None:
        return self._dispatcher.error

    def preflight(self, multi_turn: bool = False) -> None:
        """Raise ModelError unless the server takes the key and parses tool calls."""
        self._model.prepare()
        with suppress(_Stopped):
            preflight(self._model, self._ask_once, multi_turn)

    def try_out(self, request: Request) -> None:
        """Raise ModelError unless the model can be reached. The reply is kept for later."""
        (result,) = self.fetch([request], PREFLIGHT_ATTEMPTS)
        if self.error:
            raise self.error
        if isinstance(result, Failure) and result.cause == "unavailable":
            raise unanswered(self._model, result)

    def fetch(self, requests: Sequence[Request], attempts: int = ATTEMPTS) -> list[Result]:
        unique = [*{request.key: request for request in requests}.values()]
        self._send(unique, attempts)
        if self._name == self._model.name:  # a helper's study sets and forecasts its allowance
            self._give_room([request for request in unique if self._needs_room(request)])
        return Replay(self._name, self._store).fetch(requests)

    def ask_again(self, requests: Sequence[Request]) -> list[Reply | None]:
        """New replies to distinct requests, with None for a failure. Only their cost is stored."""
        sent = [with_system(self._fingerprint, request) for request in requests]
        replies: dict[str, Reply] = {}

        def record(request: Request, result: Reply | Failure, last: bool) -> None:
            self._store.charge(self._name, result.usage)
            if not self._is_another_version(result) and isinstance(result, Reply):
                replies[request.key] = result

        if sent and self._ready():
            self._dispatcher.send(sent, record, PREFLIGHT_ATTEMPTS)
        if self.error:
            raise self.error
        return [replies.get(request.key) for request in sent]

    def _send(self, requests: Sequence[Request], attempts: int) -> None:
        """Those that the store lacks. They are filed as they are without the system prompt."""
        missing = [r for r in requests if r.key not in self._given_up and not self._stored(r)]
        if not (missing and self._ready()):
            return
        sent = [with_system(self._fingerprint, request) for request in missing]
        keys = {one.key: request.key for one, request in zip(sent, missing, strict=True)}

        def record(request: Request, result: Reply | Failure, last: bool) -> None:
            self._record(keys.get(request.key, request.key), result, last)

        self._progress.expect(len(sent))
        if isinstance(self._model, Watchable):
            self._model.watch(self._progress.computed)
        self._dispatcher.send(sent, record, attempts)
        for request, failure in self._dispatcher.cut_short():
            self._store.put(self._name, keys.get(request.key, request.key), failure, charged=True)

    def _give_room(self, cut: Sequence[Request]) -> None:
        """A few at first, and only while it helps: a model in a loop would use any room."""
        while cut and len(self._in_vain) < IN_VAIN + len(self._helped):
            size = max(IN_VAIN, len(self._helped))
            some, cut = cut[:size], cut[size:]
            steps = some
            for _ in range(STEPS):
                steps = [s for one in steps if self._needs_room(one) for s in larger(one)[:1]]
                self._send(steps, LONG_ATTEMPTS)
            for one in some:
                fullest = fullest_reply(self._store, self._name, one)
                still_cut = needs_room(one, fullest, self._needs_call)
                (self._in_vain if still_cut else self._helped).add(one.key)

    def _needs_room(self, request: Request) -> bool:
        return needs_room(request, self._stored(request), self._needs_call)

    def _stored(self, request: Request) -> Reply | None:
        return self._store.get(self._name, request.key)

    @cached_property
    def _fingerprint(self) -> Json:
        return self._model.fingerprint

    @cached_property
    def _version(self) -> str | None:
        """That of the stored replies, or else the first that the server named after them."""
        named: str | None = self._store.document(f"version/{self._name}")
        return self._store.reply_dates(self._name).version or named

    def _is_another_version(self, result: Reply | Failure) -> bool:
        """If it is, nothing more is sent."""
        if not (isinstance(result, Reply) and result.version):
            return False
        if not self._version:
            self._version = result.version
            if self._store.has_replies(self._name):  # they name none, so a change would go unseen
                self._store.save({f"version/{self._name}": result.version})
        if result.version != self._version:
            self._dispatcher.give_up(
                another_version(self._model.name, self._version, result.version)
            )
        return result.version != self._version

    def _ready(self) -> bool:
        """Weights are loaded only once there is something to ask."""
        if not self._prepared and not self.stopped:
            self._prepared = True
            try:
                self._model.prepare()
            except ModelError as error:
                self._dispatcher.give_up(error)
        return not self.stopped

    def _record(self, key: str, result: Reply | Failure, last: bool) -> None:
        if self._is_another_version(result) or not last:
            self._store.charge(self._name, result.usage)
            return
        self._store.put(self._name, key, result)
        if isinstance(result, Failure):
            self._given_up.add(key)
        self._progress.advance()

    def _ask_once(self, request: Request) -> Reply | Failure:
        """Ask past the store: yesterday's reply says nothing of today's key."""
        results: list[Reply | Failure] = []

        def record(_: Request, result: Reply | Failure, last: bool) -> None:
            self._store.charge(self._name, result.usage)
            results.append(result)
            self._is_another_version(result)

        self._dispatcher.send([with_system(self._fingerprint, request)], record, PREFLIGHT_ATTEMPTS)
        if self.error:
            raise self.error
        if self.stopped and not results:
            raise _Stopped
        if isinstance(results[-1], Reply):
            self.answered, self.named = True, results[-1].version
        return results[-1]


class _Stopped(Exception):
    """The budget does not reach to the end of the preflight."""

"""Where a study gets its replies: from the store alone, or from the store and then the model."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol, TypeAlias

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Model
from tooltrust.core.types import Failure, Reply, Request
from tooltrust.models.calls import readable
from tooltrust.models.preflight import preflight, unanswered
from tooltrust.runner.budget import Budget
from tooltrust.runner.dispatch import ATTEMPTS, Dispatcher
from tooltrust.runner.store import Store

Result: TypeAlias = Reply | Failure | None
"""None is a request that has not been answered yet."""

PREFLIGHT_ATTEMPTS = 5


class Source(Protocol):
    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        """The result of each request, in the order asked."""


class Replay:
    """Reads what a model said, and sends nothing."""

    def __init__(self, model: str, store: Store) -> None:
        self._model = model
        self._store = store

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        return [
            readable(request, reply)
            if (reply := self._store.get(self._model, request.key))
            else self._store.failure(self._model, request.key)
            for request in requests
        ]


class Progress:
    """Is told how the work goes. This one shows nothing."""

    def __init__(self, label: str = "") -> None:
        self.label = label

    def expect(self, requests: int) -> None:
        """So many more requests are about to be sent."""

    def advance(self) -> None:
        """One of them has its result."""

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
    ) -> None:
        """`name` files the replies under another name than the model's."""
        self._model = model
        self._name = name or model.name
        self._store = store
        self._dispatcher = Dispatcher(model, budget or Budget(), concurrency)
        self._progress = progress or Progress()
        self._prepared = False
        self._given_up: set[str] = set()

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
        name = self._name
        results: dict[str, Result] = {
            r.key: (reply := self._store.get(name, r.key)) and readable(r, reply) for r in requests
        }
        missing = {r.key: r for r in requests if results[r.key] is None}
        to_send = [request for key, request in missing.items() if key not in self._given_up]
        if to_send and self._ready():
            self._progress.expect(len(to_send))
            self._dispatcher.send(to_send, self._record, attempts)
            for request, failure in self._dispatcher.cut_short():
                self._store.put(name, request.key, failure, charged=True)
        results.update(
            zip(missing, Replay(name, self._store).fetch([*missing.values()]), strict=True)
        )
        return [results[request.key] for request in requests]

    def _ready(self) -> bool:
        """Weights are loaded only once there is something to ask."""
        if not self._prepared and not self.stopped:
            self._prepared = True
            try:
                self._model.prepare()
            except ModelError as error:
                self._dispatcher.give_up(error)
        return not self.stopped

    def _record(self, request: Request, result: Reply | Failure, last: bool) -> None:
        if not last:
            self._store.charge(self._name, result.usage)
            return
        self._store.put(self._name, request.key, result)
        if isinstance(result, Failure):
            self._given_up.add(request.key)
        self._progress.advance()

    def _ask_once(self, request: Request) -> Reply | Failure:
        """Ask past the store: yesterday's reply says nothing of today's key."""
        results: list[Reply | Failure] = []

        def record(_: Request, result: Reply | Failure, last: bool) -> None:
            self._store.charge(self._name, result.usage)
            results.append(result)

        self._dispatcher.send([request], record, PREFLIGHT_ATTEMPTS)
        if self.error:
            raise self.error
        if self.stopped and not results:
            raise _Stopped
        return results[-1]


class _Stopped(Exception):
    """The budget does not reach to the end of the preflight."""

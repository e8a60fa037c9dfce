"""Run a model's batches, and hand each result to the one thread that writes the store."""

import queue
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from tooltrust.core.model import Model
from tooltrust.core.types import Failure, Reply, Request


@dataclass
class PendingRequest:
    request: Request
    attempt: int = 0
    sent_at: float = 0.0
    probe: bool = False
    failure: Failure | None = None
    limited_after: int | None = None
    """How many answers the model had given when this request last met a rate limit."""
    prefix: str = ""
    """The key of its tools, where they are worth caching."""

    def as_sent(self) -> Request:
        return replace(self.request, shares_tools=True) if self.prefix else self.request


@dataclass(frozen=True)
class Done:
    """The end of a batch, with the error that ended it early, if any."""

    error: BaseException | None = None


Event = tuple[PendingRequest, Reply | Failure] | Done


def _events(model: Model, batch: Sequence[PendingRequest]) -> Iterator[Event]:
    try:
        for index, result in model.generate([job.as_sent() for job in batch]):
            if isinstance(result, Reply):
                result = replace(result, received=datetime.now(UTC).isoformat(timespec="seconds"))
            yield batch[index], result
    except Exception as error:
        yield Done(error)
    else:
        yield Done()


class Inline:
    """One batch at a time in the calling thread, where Ctrl-C can stop a long computation."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._events: Iterator[Event] = iter(())

    def start(self, batch: Sequence[PendingRequest]) -> None:
        self._events = _events(self._model, batch)

    def next_event(self, timeout: float) -> Event | None:
        if (event := next(self._events, None)) is None:
            time.sleep(timeout)
        return event

    def arrived(self) -> Iterator[Event]:
        """Events that need no waiting. Inline work makes none ahead of time."""
        return iter(())


class Threads:
    """A thread a batch. They are daemons, so that a hung server cannot keep the process alive."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._queue: queue.SimpleQueue[Event] = queue.SimpleQueue()

    def start(self, batch: Sequence[PendingRequest]) -> None:
        threading.Thread(target=self._work, args=(batch,), daemon=True).start()

    def next_event(self, timeout: float) -> Event | None:
        try:
            return self._queue.get(timeout=timeout)
        except queue.Empty:
            return None

    def arrived(self) -> Iterator[Event]:
        """Events that need no waiting."""
        while event := self.next_event(0):
            yield event

    def _work(self, batch: Sequence[PendingRequest]) -> None:
        try:
            for event in _events(self._model, batch):
                self._queue.put(event)
        except KeyboardInterrupt as interrupt:  # a user's function may raise it in any thread
            self._queue.put(Done(interrupt))

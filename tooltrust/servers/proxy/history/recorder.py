"""Record calls in the history at once, without ever making a call fail."""

import logging
import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.servers.proxy.history.database import Change, History, open_history
from tooltrust.servers.proxy.history.policy import Evidence, weigh
from tooltrust.servers.proxy.history.records import Key, Outcome, UsageRecord

_log = logging.getLogger(__name__)
_LOCK_WAIT = 0.05  # every call in flight waits with us
_PAUSE = 1.0
_BACKLOG = 500  # changes a tool; older ones have faded to nothing


class Recorder:
    """Writes records. What cannot be written waits in memory, still counts, and is tried again."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._waiting: dict[Key, deque[Change]] = defaultdict(lambda: deque(maxlen=_BACKLOG))
        self._next_try = 0.0
        self._warned = False
        history.wait_for_locks(_LOCK_WAIT)

    @classmethod
    @contextmanager
    def open(cls, path: Path | None) -> Iterator["Recorder"]:
        """Open a recorder. With no usable file, the records last as long as the process."""
        with ExitStack() as stack:
            history = None
            try:
                history = stack.enter_context(open_history(path)) if path else None
            except InputError as error:
                _log.warning("%s Until then, records are lost when the proxy stops.", error)
            history = history or stack.enter_context(closing(History(None)))
            recorder = cls(history)
            try:
                yield recorder
            finally:
                history.wait_for_locks(1)
                recorder.flush()

    def listed(self, hashes: Mapping[Key, tuple[str, str]]) -> dict[Key, list[str]]:
        """Note each tool's description and schema by their hashes, and say what has changed."""
        changed = {}
        for key, pair in hashes.items():
            own = self._records(key)[0]
            if parts := own.changes(*pair):
                changed[key] = parts
            if (own.description_hash, own.schema_hash) != pair:
                self._define(key, *pair)
        self._write_soon()
        return changed

    def called(
        self, key: Key, outcome: Outcome, seconds: float, passed_over: Iterable[Key] = ()
    ) -> None:
        now = time.time()
        self._waiting[key].append(lambda record: record.at(now).after(outcome, seconds))
        for other in passed_over:
            self._waiting[other].append(lambda record: record.at(now).passed_over())
        self._write_soon()

    def evidence(self, key: Key) -> Evidence:
        """A tool's evidence, read afresh so that other proxies' calls and merges count."""
        return weigh(*self._records(key), time.time())

    def flush(self) -> None:
        if not self._waiting:
            return
        try:
            self._history.apply(
                (k, change) for k, changes in self._waiting.items() for change in changes
            )
        except sqlite3.Error as error:
            self._next_try = time.monotonic() + _PAUSE
            if not self._warned:
                _log.warning("Cannot write the history: %s. Calls go on, and it is retried.", error)
            self._warned = True
        else:
            self._waiting.clear()

    def _define(self, key: Key, description_hash: str, schema_hash: str) -> None:
        now = time.time()
        self._waiting[key].append(lambda old: old.at(now).defined_as(description_hash, schema_hash))

    def _write_soon(self) -> None:
        if time.monotonic() >= self._next_try:
            self.flush()

    def _records(self, key: Key) -> tuple[UsageRecord, list[UsageRecord]]:
        by_source = {}
        with suppress(sqlite3.Error):
            by_source = self._history.of(key)
        own = by_source.pop(self._history.source, UsageRecord())
        for change in self._waiting.get(key, ()):
            own = change(own)
        return own, list(by_source.values())

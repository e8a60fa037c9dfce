"""The history's SQLite file, which several processes may use at once.

Invariant: a row is one source's record of one tool. Our own rows change only by what we observe,
read and written in one transaction. Another source's row is only ever replaced by a later copy.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tooltrust.core.errors import InputError, refuse_newer
from tooltrust.servers.proxy.history.records import Key, UsageRecord

APPLICATION_ID = int.from_bytes(b"tthy")
# Append only. A history's format version is the number of these that it has had.
MIGRATIONS = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        "CREATE TABLE identity (source TEXT NOT NULL)",
        "INSERT INTO identity VALUES (lower(hex(randomblob(8))))",
        """CREATE TABLE records (
            server TEXT NOT NULL, tool TEXT NOT NULL, source TEXT NOT NULL,
            description_hash TEXT NOT NULL, schema_hash TEXT NOT NULL,
            success INTEGER NOT NULL, tool_error INTEGER NOT NULL, timeout INTEGER NOT NULL,
            bad_output INTEGER NOT NULL, crash INTEGER NOT NULL,
            good REAL NOT NULL, bad REAL NOT NULL, rounds REAL NOT NULL,
            latency REAL, changed REAL, updated REAL NOT NULL, revision INTEGER NOT NULL,
            PRIMARY KEY (server, tool, source)
        ) WITHOUT ROWID""",
    ),
)

_COLUMNS = ["server", "tool", "source", *(field.name for field in fields(UsageRecord))]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM records"
_PUT = f"REPLACE INTO records ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
_PATIENCE = 5.0

Change: TypeAlias = Callable[[UsageRecord], UsageRecord]


class HistoryRow(NamedTuple):
    key: Key
    source: str
    record: UsageRecord


def default_path() -> Path:
    """The history's default file. It is not in the cache, which people delete to free space."""
    if chosen := os.environ.get("TOOLTRUST_HISTORY"):
        return Path(chosen).expanduser()
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data) / "tooltrust" / "history.sqlite"


class History:
    """An open history. Methods raise sqlite3.Error. `source` is its random name among others."""

    def __init__(self, path: Path | None) -> None:
        """Open or create the file; with None, a history that lasts as long as the process."""
        self._db = sqlite3.connect(path or ":memory:", _PATIENCE, isolation_level=None)
        try:
            self._migrate(path)
            self.source: str = self._db.execute("SELECT source FROM identity").fetchone()[0]
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def wait_for_locks(self, seconds: float) -> None:
        self._db.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

    def rows(self) -> list[HistoryRow]:
        cursor = self._db.execute(f"{_SELECT} ORDER BY server, tool, source")
        return [HistoryRow(Key(*row[:2]), row[2], UsageRecord(*row[3:])) for row in cursor]

    def of(self, key: Key) -> dict[str, UsageRecord]:
        """A tool's records, by source."""
        cursor = self._db.execute(f"{_SELECT} WHERE server = ? AND tool = ?", key)
        return {row[2]: UsageRecord(*row[3:]) for row in cursor}

    def apply(self, changes: Iterable[tuple[Key, Change]]) -> None:
        """Change our own records, all or none."""
        with self._writing():
            for key, change in changes:
                record = change(self._get(key, self.source) or UsageRecord())
                self._put(
                    HistoryRow(key, self.source, replace(record, revision=record.revision + 1))
                )

    def merge(self, rows: Iterable[HistoryRow]) -> int:
        """Take in others' records, all or none, and say how many were new or later."""
        taken = 0
        with self._writing():
            for row in rows:
                known = self._get(row.key, row.source)
                if row.source == self.source or (known and known.revision >= row.record.revision):
                    continue
                # A record dated in the future would never fade.
                updated = min(row.record.updated, time.time())
                self._put(row._replace(record=replace(row.record, updated=updated)))
                taken += 1
        return taken

    def _get(self, key: Key, source: str) -> UsageRecord | None:
        query = f"{_SELECT} WHERE server = ? AND tool = ? AND source = ?"
        row = self._db.execute(query, (*key, source)).fetchone()
        return UsageRecord(*row[3:]) if row else None

    def _put(self, row: HistoryRow) -> None:
        self._db.execute(_PUT, (*row.key, row.source, *vars(row.record).values()))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def _migrate(self, path: Path | None) -> None:
        if self._version(path) < len(MIGRATIONS):
            with self._writing():  # and look again, since another process may have come first
                for statements in MIGRATIONS[self._version(path) :]:
                    for statement in statements:
                        self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        with suppress(sqlite3.OperationalError):  # read-only, or another process is doing the same
            self._db.execute("PRAGMA journal_mode = WAL")
        # With a write-ahead log this survives a killed process, without a disk sync a call.
        self._db.execute("PRAGMA synchronous = NORMAL")

    def _version(self, path: Path | None) -> int:
        application, version, tables = self._db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or version or tables):
            raise InputError(f"{path} is a database, but not a tooltrust history. {_ANOTHER}")
        refuse_newer(f"The history {path}", version, len(MIGRATIONS))
        return int(version)


_ANOTHER = "Name another file with --history."


@contextmanager
def open_history(path: Path) -> Iterator[History]:
    """Open or create a history. Whatever goes wrong with the file is an InputError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(History(path)) as history:
            yield history
    except (sqlite3.Error, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot use the history {path}: {reason}. {_ANOTHER}") from None

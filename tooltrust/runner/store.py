"""A run's SQLite store: what was asked, and every reply as it came.

Invariant: a reply is committed before anyone sees it, is filed under the hash of what the model
was asked, and is never changed or lost. Replies are raw, so grading can be fixed for free. A
failure, or a reply that was damaged on the disk, is kept only until the same request gets a reply.
"""

import json
import logging
import sqlite3
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from tooltrust.core.errors import FolderTakenError, InputError, StoreError, refuse_newer
from tooltrust.core.files.ownership import OutputFolder
from tooltrust.core.results import ReplyDates, Spending
from tooltrust.core.types import CAUSES, Call, Failure, FinishReason, Reply, Usage
from tooltrust.runner.deployment import is_echo

log = logging.getLogger(__name__)

FILE_NAME, _LOCK = "store.sqlite", "store.lock"
_FINISH_REASONS = get_args(FinishReason)
_LEFT_OUT_IF_EMPTY = ("states", "attached", "received", "version")
_DAMAGE = (ValueError, TypeError, KeyError)

# Append only. A store's format version is the number of these that it has had.
MIGRATIONS = (
    """
    CREATE TABLE documents (name TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE replies (
        model TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (model, key)
    );
    CREATE TABLE failures (
        model TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (model, key)
    );
    CREATE TABLE spending (
        model TEXT PRIMARY KEY,
        requests INTEGER NOT NULL,
        prompt_tokens INTEGER NOT NULL,
        completion_tokens INTEGER NOT NULL,
        cost REAL
    );
    """,
    # From here a reply may have `attached`, `received` and `version`. Older ones have no checksum.
    "ALTER TABLE replies ADD COLUMN checksum INTEGER",
    # From here an audit records how far each contest went. Its manifest migrates an older one.
    "SELECT 1",
)


class Store:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db = connection
        self.folder = folder
        self._damaged: set[tuple[str, str]] = set()

    def get(self, model: str, key: str) -> Reply | None:
        """A damaged reply is named once, and counts as missing."""
        query = "SELECT CAST(body AS BLOB), checksum FROM replies WHERE model = ? AND key = ?"
        row = self._db.execute(query, (model, key)).fetchone()
        try:
            return _reply(*row) if row else None
        except _DAMAGE:
            if (model, key) not in self._damaged:
                self._damaged.add((model, key))
                log.warning(
                    "The reply %s of %s in %s is damaged. It is left out until the run's command"
                    " asks for it again.",
                    key[:12],
                    model,
                    self.folder / FILE_NAME,
                )
            return None

    def failure(self, model: str, key: str) -> Failure | None:
        query = "SELECT CAST(body AS BLOB) FROM failures WHERE model = ? AND key = ?"
        if (row := self._db.execute(query, (model, key)).fetchone()) is None:
            return None
        try:
            body = json.loads(row[0])
            failure = Failure(**body | {"usage": Usage(**body["usage"])})
        except _DAMAGE:
            return None  # every command tries a failed request again
        return failure if failure.cause in CAUSES else None

    def has_replies(self, model: str | None = None) -> bool:
        """Whether this model, or else any, has been answered here."""
        query = "SELECT 1 FROM replies WHERE model = coalesce(?, model) LIMIT 1"
        return self._db.execute(query, (model,)).fetchone() is not None

    def reply_keys(self, model: str) -> set[str]:
        query = "SELECT key FROM replies WHERE model = ?"
        return {key for (key,) in self._db.execute(query, (model,))}

    def put(self, model: str, key: str, result: Reply | Failure, charged: bool = False) -> None:
        """Commit a result together with what it cost, unless that is already `charged`."""
        body = json.dumps(
            {k: v for k, v in asdict(result).items() if v or k not in _LEFT_OUT_IF_EMPTY}
        )
        row = (model, key, body)
        with self._writing():
            if isinstance(result, Failure):
                self._db.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", row)
            elif self.get(model, key) is None:
                checked = (*row, zlib.crc32(body.encode()))
                self._db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", checked)
                self._db.execute("DELETE FROM failures WHERE model = ? AND key = ?", row[:2])
            if not charged:
                self._charge(model, result.usage)

    def charge(self, model: str, usage: Usage) -> None:
        """Count a request whose result is not worth keeping."""
        with self._writing():
            self._charge(model, usage)

    def spending(self, model: str) -> Spending:
        query = (
            "SELECT requests, prompt_tokens, completion_tokens, cost FROM spending WHERE model = ?"
        )
        spent = Spending(*self._db.execute(query, (model,)).fetchone() or ())
        uncounted = """SELECT key FROM replies WHERE model = ?
            AND instr(body, '"prompt_tokens": 0, "completion_tokens": 0,')"""
        replies = (self.get(model, key) for (key,) in self._db.execute(uncounted, (model,)))
        if any(reply and reply.lacks_usage for reply in replies):
            return Spending(spent.requests, None, None, spent.cost)
        return spent

    def reply_dates(self, model: str) -> ReplyDates:
        self._db.create_function("crc32", 1, zlib.crc32, deterministic=True)
        query = """SELECT
                min(json_extract(whole, '$.received')), max(json_extract(whole, '$.received')),
                count(*) - count(json_extract(whole, '$.received')),
                max(json_extract(whole, '$.version'))
            FROM (SELECT CASE checksum WHEN crc32(CAST(body AS BLOB)) THEN body END AS whole
                FROM replies WHERE model = ?)"""
        first, last, undated, version = self._db.execute(query, (model,)).fetchone()
        # Days, so that the same replies give the same results however long they took.
        first, last = (time and time[:10] for time in (first, last))
        return ReplyDates(
            first=first,
            last=last,
            undated=undated,
            version=version,
            echoed=is_echo(model, version),
            outdated=self.is_outdated(model),
        )

    def mark_outdated(self, model: str) -> None:
        """Record that the model now served is not the one that gave these replies."""
        self.save({f"outdated/{model}": True})

    def is_outdated(self, model: str) -> bool:
        return bool(self.document(f"outdated/{model}"))

    @contextmanager
    def copy(self) -> Iterator["Store"]:
        """A private copy, which is thrown away."""
        with _connect(self.folder, "") as copy:
            self._db.backup(copy)
            yield Store(copy, self.folder)

    @contextmanager
    def standing_in(self, other: "Store") -> Iterator[None]:
        """Within the block, whoever holds this store reads and writes the other."""
        own, self._db = self._db, other._db
        try:
            yield
        finally:
            self._db = own

    def replace_with(self, other: "Store", archive: Path) -> None:
        """Take the other's contents, once all of this one's are in a new store in `archive`."""
        _claim(archive)
        with _connect(archive, str(archive / FILE_NAME)) as old:
            self._db.backup(old)
        other._db.backup(self._db)

    def forget(self, models: Iterable[str]) -> None:
        """Delete the models' replies, and their documents, which are named KIND/MODEL."""
        rows = [(model,) for model in models]
        with self._writing():
            for table in ("replies", "failures", "spending"):
                self._db.executemany(f"DELETE FROM {table} WHERE model = ?", rows)
            own = "DELETE FROM documents WHERE substr(name, instr(name || '/', '/') + 1) = ?"
            self._db.executemany(own, rows)

    def clear(self) -> None:
        with self._writing():
            for table in ("documents", "replies", "failures", "spending"):
                self._db.execute(f"DELETE FROM {table}")

    def document(self, name: str) -> Any:
        """A JSON value that a study saved under this name, or None."""
        query = "SELECT CAST(body AS BLOB) FROM documents WHERE name = ?"
        row = self._db.execute(query, (name,)).fetchone()
        try:
            return json.loads(row[0]) if row else None
        except ValueError:
            raise InputError(
                f"The record {name!r} in {self.folder / FILE_NAME} is damaged. Restore the file"
                " from a copy, or choose another folder with --out."
            ) from None

    def save(self, documents: dict[str, Any]) -> None:
        """Save JSON values by name, all or none."""
        rows = [(name, json.dumps(body)) for name, body in documents.items()]
        with self._writing():
            self._db.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?)", rows)

    def has_documents(self, prefix: str) -> bool:
        query = "SELECT 1 FROM documents WHERE instr(name, ?) = 1 LIMIT 1"
        return self._db.execute(query, (prefix,)).fetchone() is not None

    def forget_documents(self, prefix: str = "") -> None:
        with self._writing():
            self._db.execute("DELETE FROM documents WHERE instr(name, ?) = 1", (prefix,))

    def _charge(self, model: str, usage: Usage) -> None:
        # NULL + x is NULL in SQL: one unknown price makes the total unknown, as it should.
        self._db.execute(
            """INSERT INTO spending VALUES (?, 1, ?, ?, ?) ON CONFLICT (model) DO UPDATE SET
                requests = requests + 1,
                prompt_tokens = prompt_tokens + excluded.prompt_tokens,
                completion_tokens = completion_tokens + excluded.completion_tokens,
                cost = cost + excluded.cost""",
            (model, usage.prompt_tokens, usage.completion_tokens, usage.cost),
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"Cannot write to the store in {self.folder}: {error}. The replies stored so far"
                " are safe. Free some space and run the same command to go on."
            ) from error


def _reply(stored: bytes, checksum: int | None) -> Reply:
    body = json.loads(stored)
    if checksum not in (None, zlib.crc32(stored)) or body["finish_reason"] not in _FINISH_REASONS:
        raise ValueError("not what was stored")
    calls = tuple(Call(**call) for call in body["calls"])
    lists = {name: tuple(value) for name, value in body.items() if isinstance(value, list)}
    return Reply(**body | lists | {"calls": calls, "usage": Usage(**body["usage"])})


def make_folder(folder: Path) -> None:
    """Make a folder for results, and see that it can be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {folder}: {error.strerror or error}. Choose another with"
            " --out."
        ) from None


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """Open or create the store of a run folder, as its only writer."""
    from filelock import FileLock, Timeout  # the offline check is installed without it

    make_folder(folder)
    _claim(folder)
    with ExitStack() as stack:
        try:
            # The system drops this lock when the process dies, so a killed run never blocks.
            stack.enter_context(FileLock(folder / _LOCK, timeout=0))
        except Timeout:
            raise FolderTakenError(
                f"Another tooltrust process is using {folder}. Wait for it to end, or choose"
                " another folder with --out."
            ) from None
        connection = stack.enter_context(_connect(folder, str(folder / FILE_NAME)))
        _migrate(connection, folder)
        connection.execute("PRAGMA journal_mode = WAL")
        # With a write-ahead log this survives a killed process, without a disk sync a reply.
        connection.execute("PRAGMA synchronous = NORMAL")
        yield Store(connection, folder)


def _claim(folder: Path) -> None:
    journals = (f"{FILE_NAME}-{suffix}" for suffix in ("wal", "shm", "journal"))
    OutputFolder(folder).claim(FILE_NAME, *journals, empty=[_LOCK])


@contextmanager
def snapshot(folder: Path) -> Iterator[Store]:
    """A private copy of a folder's store, or an empty one. Changes to it are thrown away."""
    with _connect(folder, "") as copy:  # SQLite keeps a nameless database in a temp file
        if (folder / FILE_NAME).is_file():
            with _connect(folder, str(folder / FILE_NAME)) as source:
                source.backup(copy)
        _migrate(copy, folder)
        yield Store(copy, folder)


@contextmanager
def _connect(folder: Path, path: str) -> Iterator[sqlite3.Connection]:
    connection = None
    try:
        connection = sqlite3.connect(path)
        yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Cannot use {folder / FILE_NAME}: {error}. Check that the folder is writable and has"
            " room, and that the file is a whole tooltrust store; or choose another folder."
        ) from error
    finally:
        if connection:
            connection.close()


def _migrate(connection: sqlite3.Connection, folder: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    if tables and not (version and tables >= {"documents", "replies", "spending"}):
        raise FolderTakenError(
            f"{folder / FILE_NAME} is another program's database, and is left as it is. Choose"
            " another folder."
        )
    refuse_newer(f"The store in {folder}", version, len(MIGRATIONS))
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

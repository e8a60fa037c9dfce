"""Full-text search over passages, with SQLite's FTS5.

Punctuation is not searched, so the Morse questions of "knowledge" all get the same results.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Sequence

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json, digest
from tooltrust.when_to_call.utility.search.protocol import RESULTS, cleaned, shown

_UNSPACED = re.compile(r"[\u3040-\u9fff]")


class FullText:
    def __init__(self, passages: Sequence[str], identity: Json) -> None:
        self.identity = identity | {"passages": len(passages), "sha256": digest(passages)}
        self._passages = passages
        self._db: sqlite3.Connection | None = None

    def start(self) -> None:
        self._index()

    def search(self, query: str) -> str:
        # Quoted words joined by OR: nothing that a model writes is read as FTS5's syntax.
        terms = dict.fromkeys(re.findall(r"[^\W_]+", _indexed(cleaned(query)).lower()))
        if not terms:
            return shown([])
        rows = self._index().execute(
            "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY rank, rowid LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), RESULTS),
        )
        return shown([self._passages[at] for (at,) in rows])

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _index(self) -> sqlite3.Connection:
        if self._db is None:
            db = sqlite3.connect("")  # a nameless database spills to a temp file
            try:
                db.execute(
                    "CREATE VIRTUAL TABLE passages USING"
                    " fts5(body, content='', tokenize='porter unicode61 remove_diacritics 2')"
                )
                rows = enumerate(map(_indexed, self._passages))
                db.executemany("INSERT INTO passages (rowid, body) VALUES (?, ?)", rows)
            except sqlite3.OperationalError as error:
                db.close()
                raise InputError(
                    f"Cannot build the search index: {error}. It needs a Python whose SQLite has"
                    " FTS5, and room in the temp folder. Or search with an MCP server."
                ) from None
            self._db = db
        return self._db


def _indexed(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))

"""Export and import records as JSON, for a team to pool. An imported file is not trusted."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError, refuse_newer
from tooltrust.core.files.formats import read_object
from tooltrust.core.files.ownership import check_named, write_named
from tooltrust.servers.proxy.history.database import HistoryRow
from tooltrust.servers.proxy.history.records import Key, UsageRecord

FORMAT = 1
_KIND = "tooltrust-history"
_FILE_KIND = "an exported history"
_LARGEST = 10**11  # as a time, this is still a date
_FIELDS = {"server": str, "tool": str, "source": str} | {
    f.name: f.type for f in fields(UsageRecord)
}
_REMEDY = "Merge a file that `tooltrust history export` wrote."


def export(rows: Iterable[HistoryRow]) -> str:
    """The records as JSON. Uncalled tools are left out: they would only tell what is installed."""
    records = [
        {**key._asdict(), "source": source, **vars(record)}
        for key, source, record in rows
        if record.calls
    ]
    return json.dumps({"format": FORMAT, "kind": _KIND, "records": records}, indent=1) + "\n"


def write_export(path: Path, rows: Iterable[HistoryRow]) -> None:
    """Write the records to a file, and keep any other or later ones that it already holds."""
    check_named(path, _FILE_KIND, _is_export)
    earlier = read_export(path) if path.is_file() and path.stat().st_size else []
    by_age = sorted([*earlier, *rows], key=lambda row: row.record.revision)
    latest = {(row.key, row.source): row for row in by_age}
    write_named(path, export(latest[key] for key in sorted(latest)), _FILE_KIND, _is_export)


def _is_export(value: dict[str, Any]) -> bool:
    return value.get("kind") == _KIND


def read_export(path: Path) -> list[HistoryRow]:
    if path.is_file():  # a pipe can be read only once
        with suppress(OSError), path.open("rb") as file:
            if file.read(13) == b"SQLite format":
                raise InputError(f"{path} is a database, not an export. {_REMEDY}")
    match read_object(path, "history", remedy=_REMEDY):
        case {"kind": kind, "format": int(version)} if kind == _KIND and version > FORMAT:
            refuse_newer(str(path), version, FORMAT)
        case {"kind": kind, "format": 1, "records": list(records)} if kind == _KIND:
            return [_row(entry, f"{path}, record {n}") for n, entry in enumerate(records, start=1)]
    raise InputError(f"{path} is not an exported history. {_REMEDY}")


def _row(entry: Any, where: str) -> HistoryRow:
    for name, kind in _FIELDS.items():
        if not (isinstance(entry, dict) and name in entry and _fits(entry[name], kind)):
            raise InputError(f'{where}: "{name}" is missing or not valid. {_REMEDY}')
    server, tool, source, *record = (entry[name] for name in _FIELDS)
    return HistoryRow(Key(server, tool), source, UsageRecord(*record))


def _fits(value: Any, kind: Any) -> bool:
    if isinstance(value, str):
        return kind is str and not any("\ud800" <= character <= "\udfff" for character in value)
    if value is None:
        return isinstance(value, kind)
    numbers = (int,) if kind is int else () if kind is str else (int, float)
    return type(value) in numbers and 0 <= value <= _LARGEST

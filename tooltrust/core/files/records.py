"""Read a user's list of objects, in any format, as records with line numbers."""

import ast
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import format_of, parse, unfenced
from tooltrust.core.files.limits import MAX_RECORD, MAX_RECORDS, MB, TOO_DEEP, too_deep
from tooltrust.core.files.tables import find_header, read_table
from tooltrust.core.files.text import error_at, holds_records, read_text
from tooltrust.core.types import Json

_OTHER_FILES = {
    "an OpenAPI description": {"openapi", "swagger"},
    "an MCP client's config": {"mcpServers", "mcp_servers"},
    "a list of tools": {"tools", "jsonrpc", "tooltrust_catalog", "inputSchema", "input_schema"},
}


@dataclass(frozen=True)
class Record:
    """An object of a user's file, with its place. A row of a table has only text."""

    path: Path
    line: int
    fields: Json
    is_row: bool = False

    def error(self, problem: object) -> InputError:
        return error_at(self.path, self.line, problem)

    def nested(self, name: str) -> Any:
        """A field that may be a list or an object, which a cell holds as JSON or as pandas does."""
        value = self.fields.get(name)
        if not (self.is_row and isinstance(value, str) and value.startswith(("[", "{"))):
            return value
        with suppress(InputError, ValueError):
            ((_, parsed),) = parse(self.path, value, "json")
            return _checked(Record(self.path, self.line, {name: parsed})).fields[name]
        try:
            parsed = json.loads(json.dumps(ast.literal_eval(value)))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            raise self.error(f"the cell under {name!r} is not valid JSON.") from None
        return _checked(Record(self.path, self.line, {name: parsed})).fields[name]


def read_records(
    path: Path,
    what: str,
    columns: Sequence[str] = (),
    field: Callable[[str], str] = str.casefold,
    wrappers: Sequence[str] = (),
) -> list[Record]:
    """Read JSON, JSON Lines, YAML, TOML, CSV or TSV. `what` or a wrapper may be the list's key.

    A table's header is the first row with all `columns`, where "a|b" means either. `field` turns a
    column's name as typed into the record's key.
    """
    text = unfenced(read_text(path, what))
    form, suffix = format_of(path, text), path.suffix.lower()
    choices = [set(column.split("|")) for column in columns]
    needed = set[str]().union(*choices)
    example = ",".join(column.split("|")[0] for column in columns)
    place = None
    if columns and (suffix in (".csv", ".tsv") or format_of(Path(), text) == "yaml"):
        place = find_header(
            text, lambda row: all(choice & set(map(field, row)) for choice in choices)
        )
    entries: Iterable[Record]
    if place and suffix not in (".yaml", ".yml"):
        rows = read_table(path, text, place, field, needed)
        entries = (Record(path, line, cells, is_row=True) for line, cells in rows)
    elif columns and suffix in (".csv", ".tsv"):
        raise InputError(f"{path} has no header row. Start it with the line: {example}")
    else:
        values = parse(path, text, form, what)
        if values and not needed & set(map(field, _keys(values[0][1]))):
            if key := next((key for key in wrappers if holds_records(values[0][1], key)), None):
                values = parse(path, text, form, key)
            else:
                _name_near_miss(path, what, values[0][1])
        entries = (Record(path, line, value) for line, value in values)
    records = list(islice(entries, MAX_RECORDS + 1))
    if len(records) > MAX_RECORDS:
        raise records[-1].error(f"the file passes the limit of {MAX_RECORDS:,} {what}. Split it.")
    if not records:
        raise InputError(f"{path} holds no {what}. Write one a line, or one a row under a header.")
    return list(map(_checked, records))


def other_kind(value: Any) -> str | None:
    """Name the kind of a file that was given by mistake, judging by its first value."""
    return next((kind for kind, keys in _OTHER_FILES.items() if keys & set(_keys(value))), None)


def _keys(value: Any) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _name_near_miss(path: Path, what: str, value: Any) -> None:
    if kind := other_kind(value):
        raise InputError(f"{path} is {kind}, not a file of {what}. Name one that holds {what}.")
    if key := next((key for key in _keys(value) if value[key] and holds_records(value, key)), None):
        raise InputError(f"{path} has a list under {key!r}. If it holds {what}, name it {what!r}.")


def _checked(record: Record) -> Record:
    if not isinstance(record.fields, dict):
        shown = ascii(record.fields)[:60]
        raise record.error(f"expected an object with named fields, but found {shown}.")
    try:
        size = len(json.dumps(record.fields, ensure_ascii=False, allow_nan=False).encode())
    except UnicodeError:
        problem = r"a text holds half of a character (a lone \ud800 to \udfff). Remove it."
        raise record.error(problem) from None
    except ValueError:
        raise record.error("a value is not JSON (NaN or Infinity). Replace it.") from None
    if size > MAX_RECORD:
        raise record.error(f"this entry passes the limit of {MAX_RECORD // MB} MB. Shorten it.")
    if too_deep([record.fields]):
        raise record.error(TOO_DEEP)
    return record

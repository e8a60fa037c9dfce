"""The lines of a queries file: a query, and the tools that it may and may not reach."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.repeats import count_once, folded

_ALIASES = {"prompt": "query", "tools": "tool", "skill": "tool", "agent": "tool"}
_NO_TOOL = ("none", "null", "no tool", "(none)", "-")
_LIKE_TOOL = re.compile("tool|^to+l|skill|agent|expect|label|answer|correct|right|target|gold")
_TOKEN = re.compile(r"\w+|[+*=<>^#$%]|(?<=\d)[-/](?=\d)|(?<!\S)-(?=\d)|[^\x00-\x7f]")
_FORMS = (
    'each line needs a "query" as text, and a "tool" (a name, a list of names, or null) or'
    ' "forbidden" (names).'
)


@dataclass(frozen=True)
class Labelled:
    """`right` is empty where no tool should be called, and None where any allowed one will do."""

    record: Record
    query: str
    right: tuple[str, ...] | None
    forbidden: tuple[str, ...]
    server: str | None
    by_model: bool


def read_labelled(path: Path, names: Collection[str]) -> list[Labelled]:
    """`names` are the tools there are. They settle whether a cell holds one name or several."""
    columns = ("tool|forbidden", "query")
    records = read_records(path, "queries", columns, _field)
    has_column = any(record.is_row and "tool" in record.fields for record in records)
    for record in () if has_column else records:
        _refuse_misnamed_label(record, names)
    return [_line(record, names) for record in records]


def distinct(queries: Iterable[str]) -> list[str]:
    return count_once(map(str.strip, queries), lambda query: [wording_of(query)])[0]


def wording_of(query: str) -> str:
    """What makes a query distinct: its words, marks and symbols, without case or punctuation."""
    tokens = _TOKEN.findall(folded(query))
    kept = (one for one in tokens if one.isascii() or unicodedata.category(one[0])[0] != "P")
    return " ".join(kept) or query.strip()


def _field(name: str) -> str:
    name = name.strip().casefold()
    return _ALIASES.get(name, name)


def _refuse_misnamed_label(record: Record, names: Collection[str]) -> None:
    """With its right tool unread, a line would want no call, or accept nearly any."""
    fields = {_field(key): value for key, value in record.fields.items()}
    for key, value in () if "tool" in fields else fields.items():
        named = any(part.strip(" []'\"") in names for part in re.split(r"[|;,]", str(value)))
        if named and _LIKE_TOOL.search(key) and not key.startswith("forb"):
            raise record.error(f"there is no field {key!r}. Did you mean 'tool'?")


def _line(record: Record, names: Collection[str]) -> Labelled:
    if record.warning:
        raise record.error(record.warning)
    keys = {_field(key): key for key in record.fields}
    keys |= {key: key for key in record.fields if _field(key) == key}
    for key in keys.keys() - {"forbidden"}:  # or the line would seem to forbid nothing
        if hint := nearest(key, ["forbidden"]) if key.startswith("forb") else "":
            raise record.error(f"there is no field {key!r}.{hint}")
    query, server, by = (record.fields.get(keys.get(k, k)) for k in ("query", "server", "by"))
    labelled = record.is_row or keys.keys() & {"tool", "forbidden"}
    if not (labelled and isinstance(query, str) and query.strip()):
        raise record.error(_FORMS)
    right, forbidden = (_names(record, keys.get(k, k), names) for k in ("tool", "forbidden"))
    any_will_do = forbidden and "tool" not in keys
    if not (right or forbidden or record.is_row or "tool" in keys):
        raise record.error(_FORMS)
    return Labelled(
        record,
        query.strip(),
        None if any_will_do else right,
        forbidden,
        None if server is None else str(server),
        by == "model",
    )


def _names(record: Record, key: str, known: Collection[str]) -> tuple[str, ...]:
    value = record.nested(key)
    if isinstance(value, str) and value not in known:
        parts = [] if value.strip().casefold() in _NO_TOOL else re.split(r"[|;,]", value)
        value = [part.strip() for part in parts if part.strip()]
    given = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in given):
        raise record.error(_FORMS)
    return tuple(dict.fromkeys(given))

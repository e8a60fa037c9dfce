"""The lines of a queries file: a query, and the tools that it may and may not reach."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.repeats import count_once, folded

_ALIASES = {"prompt": "query", "tools": "tool", "skill": "tool", "agent": "tool"}
_NO_TOOL = ("none", "null", "no tool", "(none)", "-")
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
    return [_line(record, names) for record in read_records(path, "queries", columns, _field)]


def distinct(queries: Iterable[str]) -> list[str]:
    return count_once(map(str.strip, queries), lambda query: [wording_of(query)])[0]


def wording_of(query: str) -> str:
    """What makes a query distinct: its words and operators, without case or punctuation."""
    return " ".join(re.findall(r"\w+|[+*=<>^#]|(?<=\d)[-/](?=\d)", folded(query))) or query.strip()


def _field(name: str) -> str:
    name = name.strip().casefold()
    return _ALIASES.get(name, name)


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

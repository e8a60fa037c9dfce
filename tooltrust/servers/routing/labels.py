"""The lines of a queries file: a query, and the tools that it may and may not reach."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.core.repeats import count_once, folded
from tooltrust.servers.client.server import AGENT_PREFIX

_TRIGGER = "should_trigger"
_USED = ("query", "tool", "forbidden", _TRIGGER, "server", "by")
_ALIASES = {"prompt": "query", "tools": "tool", "skill": "tool", "agent": "tool"}
_ALIASES |= dict.fromkeys(("should trigger", "should-trigger", "shouldtrigger"), _TRIGGER)
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_MOST_NAMED = 30
_NO_TOOL = ("none", "null", "no tool", "(none)", "-")
_LIKE_TOOL = re.compile("tool|^to+l|skill|agent|expect|label|answer|correct|right|target|gold")
_TOKEN = re.compile(r"\w+|[+*=<>^#$%]|(?<=\d)[-/](?=\d)|(?<!\S)-(?=\d)|[^\x00-\x7f]")
_FORMS = (
    'each line needs a "query" as text, and a "tool" (a name, a list of names, or null) or'
    ' "forbidden" (names).'
)


@dataclass(frozen=True)
class Labelled:
    """A line of the file. `unused` names its fields that nothing reads.

    `right` is empty where no tool should be called, and None where any allowed one will do.
    """

    record: Record
    query: str
    right: tuple[str, ...] | None
    forbidden: tuple[str, ...]
    server: str | None
    by_model: bool
    unused: tuple[str, ...]


def read_labelled(path: Path, names: Collection[str]) -> list[Labelled]:
    """`names` are the tools there are. They settle whether a cell holds one name or several."""
    columns = ("tool|forbidden", "query")
    records = read_records(path, "queries", columns, _field)
    has_column = any(record.is_row and "tool" in record.fields for record in records)
    for record in () if has_column else records:
        _refuse_misnamed_label(record, names)
    return [_line(record, names) for record in records]


def unused_note(unused: Iterable[Iterable[str]]) -> list[str]:
    """A note that names the fields that are not used, given those of each line."""
    counts = Counter(name for names in unused for name in names)
    named = [f"{name[:60]!r} ({count:,})" for name, count in counts.most_common(_MOST_NAMED)]
    if len(counts) > _MOST_NAMED:
        named.append(f"{len(counts) - _MOST_NAMED:,} more")
    note = f"These fields of the queries are not used, so they are not tested: {', '.join(named)}."
    return [note] if counts else []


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
    for key in keys.keys() - set(_USED):  # or the line would seem to forbid nothing
        meant = "forbidden" if key.startswith("forb") else _TRIGGER if "trig" in key else None
        if meant and (hint := nearest(key, [meant])):
            raise record.error(f"there is no field {key!r}.{hint}")
    query, server, by = (record.fields.get(keys.get(k, k)) for k in ("query", "server", "by"))
    labelled = record.is_row or keys.keys() & {"tool", "forbidden"}
    if not (labelled and isinstance(query, str) and query.strip()):
        raise record.error(_FORMS)
    right, forbidden = (_names(record, keys.get(k, k), names) for k in ("tool", "forbidden"))
    any_will_do = bool(forbidden) and "tool" not in keys
    if not (right or forbidden or record.is_row or "tool" in keys):
        raise record.error(_FORMS)
    should_trigger = _should_trigger(record, keys.get(_TRIGGER, _TRIGGER), right)
    if right and not should_trigger:
        right, forbidden, any_will_do = (), tuple(dict.fromkeys((*right, *forbidden))), True
    used = {keys[name] for name in _USED if name in keys}
    return Labelled(
        record,
        query.strip(),
        None if any_will_do else right,
        forbidden,
        None if server is None else str(server),
        by == "model",
        tuple(key for key in record.fields if key not in used),
    )


def _should_trigger(record: Record, key: str, named: tuple[str, ...]) -> bool:
    """Whether the line wants the tools that it names. Otherwise it forbids them."""
    if (value := record.fields.get(key)) is None:
        return True
    if (wanted := _TRUTH.get(str(value).strip().casefold())) is None:
        raise record.error(f"{key!r} must be true or false, not {str(value)[:60]!r}.")
    labels = [name for name in record.fields if _field(name) == "tool"]
    if len(labels) > 1 or (wanted and not named):
        raise record.error(f'with {key!r}, name what it is about in one field, "skill" or "tool".')
    return wanted


def _names(record: Record, key: str, known: Collection[str]) -> tuple[str, ...]:
    value = record.nested(key)
    if isinstance(value, str) and value not in known:
        parts = [] if value.strip().casefold() in _NO_TOOL else re.split(r"[|;,]", value)
        value = [part.strip() for part in parts if part.strip()]
    given = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in given):
        raise record.error(_FORMS)
    if key.strip().casefold() == "agent":
        given = [AGENT_PREFIX + name if AGENT_PREFIX + name in known else name for name in given]
    return tuple(dict.fromkeys(given))

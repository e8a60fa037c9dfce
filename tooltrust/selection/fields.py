"""The fields of a file of cases or queries, and the names that people give them."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from tooltrust.core.errors import first_few, nearest
from tooltrust.core.files.records import Record
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Json


class Field(NamedTuple):
    """How a field may be written. Letter case never matters.

    An alias is read as the field. A mistake is a name that people use for it in another shape. A
    key counts as a misspelling only if it holds the `stem`. A `nested` value is JSON in a table.
    """

    aliases: tuple[str, ...] = ()
    mistakes: tuple[str, ...] = ()
    stem: str = ""
    nested: bool = False


FIELDS = {
    "id": Field(),
    "query": Field(aliases=("prompt",)),
    "messages": Field(mistakes=("system",), nested=True),
    "tool": Field(aliases=("tools", "skill", "agent"), nested=True),
    "forbidden": Field(stem="forb", nested=True),
    "should_trigger": Field(("should trigger", "should-trigger", "shouldtrigger"), stem="trig"),
    "accepted": Field(mistakes=("expected", "answer", "answers", "ground_truth"), nested=True),
    "arguments": Field(nested=True),
    "steps": Field(nested=True),
    "result": Field(),
    "required": Field(stem="requ"),
    "server": Field(),
    "by": Field(),
    "system": Field(),
    # Arcade's cases and MCPJam's
    "calls": Field(("expected_tool_calls", "expectedtoolcalls"), nested=True),
    "critics": Field(nested=True),
    # Apify's cases and Sentry's. The last two are read only beside the first.
    "expected_tools": Field(("expectedtools", "expected tools", "expected-tools"), nested=True),
    "input": Field(),
    "context": Field(nested=True),
    # Chat logs
    "request": Field(),
    "response": Field(),
    "choices": Field(),
}
WRAPPERS = ("testCases", "test_cases", "cases", "evals", "tests")
"""The keys, besides "queries", under which a file may hold its list."""
_CALL_ALIASES = dict.fromkeys(("name", "toolname", "tool_name"), "tool")
_CALL_ALIASES |= dict.fromkeys(("args", "input", "parameters", "params"), "arguments")
_ALIASES = {alias: name for name, field in FIELDS.items() for alias in field.aliases}


def field_of(key: str) -> str:
    """The field that a key or a column stands for, or else the key in lower case."""
    key = key.strip().casefold()
    return _ALIASES.get(key, key)


def call_fields(call: Json) -> Json:
    """An expected or logged call in the fields of a step. Raises RecordError."""
    if isinstance(call.get("function"), dict):
        call = call["function"]
    fields = {_CALL_ALIASES.get(field_of(key), field_of(key)): call[key] for key in call}
    if isinstance(text := fields.get("arguments"), str):
        try:
            fields["arguments"] = json.loads(text.strip() or "{}")
        except ValueError:
            raise RecordError(f"a call's arguments are not JSON: {text[:60]!r}.") from None
    return fields


class Line:
    """A record, read by the fields that a study uses. `unused` has its other keys."""

    def __init__(self, record: Record, used: Collection[str]) -> None:
        self.record = record
        keys = {field_of(key): key for key in record.fields}
        keys |= {key: key for key in record.fields if key in FIELDS}  # before any alias
        self.keys = {name: key for name, key in keys.items() if name in used}
        self.unused = [key for key in record.fields if key not in self.keys.values()]

    def __contains__(self, name: str) -> bool:
        return name in self.keys

    def get(self, name: str) -> Any:
        if name not in self.keys:
            return None
        key = self.keys[name]
        return self.record.nested(key) if FIELDS[name].nested else self.record.fields[key]

    def refuse_misspelt(self, names: Iterable[str]) -> None:
        """Raise RecordError for a key that looks like one of these fields, which the line lacks."""
        for name in (name for name in names if self.get(name) is None):
            for key in self.unused:
                typed, field = field_of(key), FIELDS[name]
                is_typo = typed not in FIELDS and field.stem in typed and nearest(typed, [name])
                if is_typo or typed in field.mistakes:
                    raise RecordError(f"there is no field {key!r}. Did you mean {name!r}?")


def unused_note(what: str, keys: Iterable[str]) -> list[str]:
    """A note that names the keys that are not used, with how many lines have each."""
    counts = Counter(keys)
    named = first_few((f"{key[:60]!r} ({count:,})" for key, count in counts.most_common()), 30)
    note = f"These fields of the {what} are not used, so they are not tested: {named}."
    return [note] if counts else []

"""Other projects' test cases, and chat logs, rewritten in the fields of our own queries.

`fields.FIELDS` has their names. The reader then checks each line as it checks any other.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from tooltrust.bfcl_data.matchers import as_data
from tooltrust.bfcl_data.values import shown
from tooltrust.core.files.records import Record
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Json, Rules
from tooltrust.selection.critics import accepted_by
from tooltrust.selection.fields import FIELDS, Line, call_fields
from tooltrust.selection.logs import is_log, logged_turns
from tooltrust.selection.messages import from_context, required_text


class Entry(NamedTuple):
    """A query in our own fields. A log gives one for each reply, whose `message` number it has."""

    record: Record
    rules: Rules | None = None
    any_order: bool = False
    message: int | None = None

    @property
    def id(self) -> str:
        line = f"line {self.record.line}"
        return f"{line}, message {self.message}" if self.message else line


def entries_of(record: Record) -> Iterator[Entry]:
    """The queries that a line holds. Raises RecordError."""
    line = Line(record, FIELDS)
    if {"role", "content"} <= record.fields.keys() and "query" not in line:
        raise RecordError('this is one message. Write a conversation as {"messages": [...]}.')
    if is_log(line):
        for number, fields, calls in logged_turns(line):
            labels = _labels([*map(_as_logged, _calls(calls, "tool_calls"))])
            yield Entry(replace(record, fields=fields | labels), "labels", True, number)
    elif line.keys.keys() & {"expected_tools", "calls", "critics"}:
        yield _test_case(line)
    else:
        yield Entry(record)


def _test_case(line: Line) -> Entry:
    kept, fields = dict(line.record.fields), {}

    def take(name: str) -> Any:
        kept.pop(line.keys.get(name, ""), None)
        return line.get(name)

    calls, any_order = None, True
    if isinstance(line.get("calls"), list):
        calls = _calls(take("calls"), line.keys["calls"])
        _check_agrees(take("tool"), calls)
    elif "expected_tools" in line and "tool" not in line:
        expected = take("expected_tools")
        calls = _calls(expected, line.keys["expected_tools"])
        any_order = not any(isinstance(call, dict) for call in expected or ())
        if "query" not in line and "input" in line:
            fields["query"] = take("input")
        if "messages" not in line and (context := take("context")):
            fields["messages"] = from_context(context)
    elif "critics" not in line:
        return Entry(line.record)
    if calls is not None and any(line.get(name) for name in ("arguments", "accepted", "steps")):
        raise RecordError("with a list of calls, give each call's arguments in that call.")

    if (critics := take("critics")) is not None:
        if line.get("accepted") is not None or line.get("steps") is not None:
            raise RecordError("'critics' grade 'arguments', and not 'accepted' or 'steps'.")
        if calls is None and (arguments := take("arguments")) is not None:
            fields["accepted"] = accepted_by(critics, arguments)
        for call in calls or ():
            if call.get("arguments") is not None:
                call["accepted"] = accepted_by(critics, call.pop("arguments"))
    labels = {} if calls is None else _labels(calls)
    return Entry(replace(line.record, fields=kept | fields | labels), "labels", any_order)


def _calls(given: Any, key: str) -> list[Json]:
    """Expected calls in the fields of a step. Each is given as a tool's name, or as an object."""
    if isinstance(given, str):
        return [{"tool": given}]
    if not isinstance(given, list | None):
        raise RecordError(f"{key!r} must be a list of tools' names or calls, not {shown(given)}.")
    calls = [
        call_fields(call) if isinstance(call, dict) else {"tool": call} for call in given or ()
    ]
    for call in calls:
        required_text(call.get("tool"), f"the name of each tool in {key!r}")
    return calls


def _as_logged(call: Json) -> Json:
    """A logged call, whose arguments are values and never matchers."""
    if not isinstance(arguments := call.get("arguments"), dict):
        return call
    return call | {"arguments": {name: as_data(value) for name, value in arguments.items()}}


def _check_agrees(tool: Any, calls: list[Json]) -> None:
    called = [call["tool"] for call in calls]
    for name in tool if isinstance(tool, list) else [tool] if tool else []:
        if name not in called:
            raise RecordError(f"'tool' names {shown(name)}, which is not among the 'calls'.")


def _labels(calls: list[Json]) -> Json:
    if len(calls) > 1:
        return {"steps": calls}
    return {k: v for k, v in calls[0].items() if k != "result"} if calls else {"tool": None}

"""A user's own cases, checked so that a slip is an error rather than a wrong score."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltrust.bfcl_data.bfcl import to_json_schema
from tooltrust.bfcl_data.schemas import check_schema, parameter_names
from tooltrust.bfcl_data.values import clipped, shown
from tooltrust.core.errors import UnfinishedError, nearest
from tooltrust.core.files.records import Record, read_records, warnings_of
from tooltrust.core.files.text import RecordError
from tooltrust.core.tool_formats import SCHEMAS, as_tool, unwrapped
from tooltrust.core.types import Case, Json, Message, Tool
from tooltrust.core.validation import schema_errors

_CASE_KEYS = ("id", "query", "messages", "tool", "accepted")
_TOOL_KEYS = ("name", "description", *SCHEMAS)
_ROLES = ("system", "user", "assistant")
# Ignoring one of these would make a wrong call pass, or every call fail.
_SYNONYMS = {
    **dict.fromkeys(("expected", "answer", "answers", "ground_truth", "arguments"), "accepted"),
    **dict.fromkeys(("schema", "args", "params", "properties"), "parameters"),
    "system": "messages",
}


def read_user_cases(path: Path) -> tuple[tuple[Case, ...], tuple[str, ...]]:
    """The cases, and notes on what was not read."""
    cases: list[Case] = []
    lines: dict[str, int] = {}
    ignored: set[str] = set()
    records = read_records(path, "cases", ("query|messages", "tool|name"), _column)
    for number, record in enumerate(records, 1):
        try:
            case = _case(_from_row(record) if record.is_row else record.fields, number, ignored)
        except (RecordError, UnfinishedError) as error:
            raise record.error(error) from None
        except RecursionError:
            raise record.error("this case is nested too deeply.") from None
        if case.id in lines:
            raise record.error(
                f"the id {case.id!r} is already used on line {lines[case.id]}. Rename one."
            )
        lines[case.id] = record.line
        cases.append(case)
    return tuple(cases), (*_notes(cases, ignored), *warnings_of(records))


def _column(name: str) -> str:
    """`tool.name` and `Tool name` are the column `name`."""
    name = re.sub(r"(?i)^tool[ ._](?:function[ ._])?", "", name)
    return name if name in SCHEMAS else name.casefold()


def _from_row(record: Record) -> Json:
    """The tool is one cell of JSON, or the columns tool (or name), description and parameters."""
    fields = record.fields | {
        key: record.nested(key)
        for key in record.fields.keys() & {"messages", "tool", "accepted", *SCHEMAS}
    }
    if flat := next(
        (k for k in fields if k.partition(".")[0] in ("accepted", *SCHEMAS) and "." in k), None
    ):
        raise RecordError(f"the column {flat!r} is a part of an object. Give the whole as JSON.")
    if isinstance(fields.get("tool"), dict):
        return fields
    tool = {key: fields.pop(key) for key in _TOOL_KEYS if key in fields}
    if stray := next((key for key in fields if nearest(_SYNONYMS.get(key, key), _TOOL_KEYS)), None):
        tool[stray] = fields.pop(stray)
    return fields | {"tool": {"name": fields.get("tool")} | tool}


def _id(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise RecordError(f"a case's id must be text or a whole number, not {shown(value)}.")
    return str(value).strip()


def _notes(cases: Sequence[Case], ignored: set[str]) -> tuple[str, ...]:
    notes = []
    if ignored:
        notes.append(f"These keys of the cases file are not used: {shown(sorted(ignored))}.")
    if bare := [case.id for case in cases if not case.tools[0].description.strip()]:
        notes.append(f"The tool has no description in these cases: {shown(bare)}.")
    if unkeyed := sum("accepted" not in case.expected for case in cases):
        notes.append(
            f"No accepted values are given for {unkeyed} of {len(cases)} cases; "
            "there, any call that fits the schema is right."
        )
    return tuple(notes)


def _case(fields: Json, number: int, ignored: set[str]) -> Case:
    if {"question", "function"} <= fields.keys():
        raise RecordError("this is a row of BFCL's own data. Give its folder with --bfcl-data.")
    fields = _known(fields, _CASE_KEYS, ignored)
    tool = _tool(fields.get("tool"), ignored)
    expected: Json = {"rules": "schema"}
    if "accepted" in fields:
        expected["accepted"] = _accepted(fields["accepted"], tool.parameters)
    identifier = _id(fields.get("id", f"case-{number}"))
    return Case(identifier, _messages(fields), (tool,), expected, cluster=tool.name)


def _known(fields: Json, keys: Sequence[str], ignored: set[str]) -> Json:
    """The fields that we read and that are not null. A near miss is an error."""
    absent = [key for key in keys if fields.get(key) is None]
    if any(key in fields for key in SCHEMAS):
        absent = [key for key in absent if key not in SCHEMAS]
    for key in fields:
        if key not in keys:
            if hint := nearest(_SYNONYMS.get(key.lower(), key), absent):
                raise RecordError(f"unknown key {key!r}.{hint}")
            ignored.add(key)
    return {key: fields[key] for key in keys if fields.get(key) is not None}


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise RecordError(f"{what} must be text that is not empty, but is {shown(value)}.")
    return value


def _messages(fields: Json) -> tuple[Message, ...]:
    if ("query" in fields) == ("messages" in fields):
        raise RecordError("a case needs either 'query' or 'messages', and not both.")
    if "query" in fields:
        return (Message("user", _text(fields["query"], "'query'")),)
    given = fields["messages"]
    if not isinstance(given, list) or not all(isinstance(message, dict) for message in given):
        raise RecordError("'messages' must be a list of objects with 'role' and 'content'.")
    for message in given:
        if (role := message.get("role")) not in _ROLES:
            raise RecordError(f"a role must be system, user or assistant, not {shown(role)}.")
    if not given or given[-1]["role"] != "user":
        raise RecordError("'messages' must end with a message whose role is user.")
    return tuple(Message(m["role"], _text(m.get("content"), "'content'")) for m in given)


def _tool(given: object, ignored: set[str]) -> Tool:
    if not isinstance(given, dict):
        raise RecordError("a case needs 'tool': one object with name, description and parameters.")
    fields = _known(unwrapped(given), _TOOL_KEYS, ignored)
    _text(fields.get("name"), "the tool's 'name'")
    description = fields.get("description", "")
    if not isinstance(description, str):
        raise RecordError(f"the tool's 'description' must be text, but is {shown(description)}.")
    if len(fields.keys() & SCHEMAS) > 1:
        raise RecordError("the tool has two schemas. Keep 'parameters' only.")
    tool = as_tool(given)
    assert tool
    return replace(tool, parameters=_schema(tool.parameters))


def _schema(given: object) -> Json:
    if isinstance(given, dict) and given.get("type") == "dict":
        try:
            given = to_json_schema(given)
        except (AttributeError, TypeError):
            raise RecordError("the tool's parameters must be a JSON Schema.") from None
    shaped = {"type", "properties", "$ref", "allOf", "anyOf", "oneOf"}
    if not isinstance(given, dict) or not shaped & set(given):
        raise RecordError(
            "the tool's parameters must be the JSON Schema of an object: "
            '{"type": "object", "properties": {...}}.'
        )
    if (kind := given.get("type", "object")) != "object":
        raise RecordError(
            f'the type of the tool\'s parameters must be "object", not {shown(kind)}.'
        )
    absent = {"properties", "required"} - set(given)
    for key in given:
        if not key.endswith(("Properties", "Names", "Ordering", "Required")) and (
            hint := nearest(key, absent)
        ):
            raise RecordError(f"unknown key {key!r} in the tool's parameters.{hint}")
    schema = given if "type" in given else {"type": "object", **given}
    check_schema(schema)
    return schema


def _accepted(given: object, schema: Json) -> dict[str, list[Any]]:
    if not isinstance(given, dict):
        raise RecordError("""'accepted' must be an object such as {"city": ["Paris"]}.""")
    declared = parameter_names(schema)
    for name, answers in given.items():
        if declared is not None and name not in declared:
            raise RecordError(
                f"'accepted' names {name!r}, which is not a parameter of the tool."
                f"{nearest(name, declared)}"
            )
        if not isinstance(answers, list):
            raise RecordError(
                f"'accepted' needs a list of right values for {name!r}: write [{shown(answers)}]."
            )
        if not answers:
            raise RecordError(
                f"""'accepted' has no value for {name!r}. Write [""] if it must be left out."""
            )
        for answer in answers:
            # Where it cannot be left out, "" is just the empty text.
            if answer != "" or (answers == [""] and name in schema.get("required", ())):
                _check_fit(name, answer, schema)
    return given


def _check_fit(name: str, answer: Any, schema: Json) -> None:
    for error in schema_errors(schema, {name: answer}):
        if error.absolute_path:
            hint = ""
            if error.validator == "type" and len(error.absolute_path) == 1:
                hint = {
                    "array": " A right list goes inside the list of right values: [[...]].",
                    "string": " Put it in quotes.",
                    "boolean": " Write true or false.",
                }.get(str(error.validator_value), "")
            raise RecordError(
                f"the accepted value {shown(answer)} for {name!r} does not fit the tool's "
                f"schema ({clipped(error.message, 120)}), so no call could give it.{hint}"
            )

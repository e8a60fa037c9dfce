"""The tool that a case defines, checked so that no slip in it makes every call fail."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from jsonschema import ValidationError

from tooltrust.bfcl_data.bfcl import to_json_schema
from tooltrust.bfcl_data.matchers import has_matcher, samples_of
from tooltrust.bfcl_data.schemas import check_schema, parameter_names
from tooltrust.bfcl_data.values import clipped, shown
from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record
from tooltrust.core.files.text import RecordError
from tooltrust.core.tool_formats import SCHEMAS, as_tool, unwrapped
from tooltrust.core.types import Json, Tool
from tooltrust.core.validation import schema_errors
from tooltrust.selection.fields import FIELDS
from tooltrust.selection.messages import required_text

_KEYS = ("name", "description", *SCHEMAS)
_MISTAKES = dict.fromkeys(("schema", "args", "params", "properties"), "parameters")


def column(name: str) -> str:
    """The key for a table's column. `tool.name` and `Tool name` are both `name`."""
    name = re.sub(r"(?i)^tool[ ._](?:function[ ._])?", "", name)
    return name if name in SCHEMAS else name.casefold()


def with_tool_gathered(record: Record) -> Record:
    """A row with its tool as one object. It may be a cell of JSON, or spread over columns."""
    if not record.is_row:
        return record
    nested = {*SCHEMAS, *(name for name, field in FIELDS.items() if field.nested)}
    for key in record.fields:
        if "." in key and key.partition(".")[0] in nested:
            raise RecordError(f"the column {key!r} is a part of an object. Give the whole as JSON.")
    fields = {k: record.nested(k) if k in nested else cell for k, cell in record.fields.items()}
    if not isinstance(fields.get("tool"), dict):
        own = [k for k in fields if k not in FIELDS and nearest(_MISTAKES.get(k, k), _KEYS)]
        fields["tool"] = {"name": fields.get("tool")} | {key: fields.pop(key) for key in own}
    return replace(record, fields=fields, is_row=False)


def read_tool(given: object) -> tuple[Tool, list[str]]:
    """The tool, and the keys of its definition that are not used. Raises RecordError."""
    if not isinstance(given, dict):
        raise RecordError("a case needs 'tool': one object with name, description and parameters.")
    definition = unwrapped(given)
    wanted = _KEYS[:2] if definition.keys() & SCHEMAS else _KEYS
    absent = [key for key in wanted if definition.get(key) is None]
    unused = [key for key in definition if key not in _KEYS]
    for key in unused:
        if hint := nearest(_MISTAKES.get(key.lower(), key), absent):
            raise RecordError(f"unknown key {key!r}.{hint}")
    required_text(definition.get("name"), "the tool's 'name'")
    if not isinstance(description := definition.get("description"), str | None):
        raise RecordError(f"the tool's 'description' must be text, but is {shown(description)}.")
    if sum(definition.get(key) is not None for key in SCHEMAS) > 1:
        raise RecordError("the tool has two schemas. Keep 'parameters' only.")
    tool = as_tool(given)
    assert tool
    return replace(tool, parameters=_schema(tool.parameters)), unused


def check_accepted(accepted: Mapping[str, list[Any]], schema: Json) -> None:
    """Raise RecordError for a right value that no call could give."""
    declared = parameter_names(schema) if accepted else None
    for name, answers in accepted.items():
        if declared is not None and name not in declared:
            raise RecordError(
                f"the case gives a value for {name!r}, which is not a parameter of the tool."
                f"{nearest(name, declared)}"
            )
        for answer in answers:
            if has_matcher(answer):
                _check_type(name, answer, schema)
            # Where it cannot be left out, "" is just the empty text.
            elif answer != "" or (answers == [""] and name in schema.get("required", ())):
                _check_fit(name, answer, schema)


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


def _check_type(name: str, label: Any, schema: Json) -> None:
    """Refuse a matcher for values of a type that the parameter does not take."""
    errors = [schema_errors(schema, {name: sample}) for sample in samples_of(label)]
    if errors and all(any(map(_is_type_error, own)) for own in errors):
        raise RecordError(
            f"{shown(label)} matches no value of the type that {name!r} has in the tool's schema."
            " Use another matcher, or a plain value."
        )


def _is_type_error(error: ValidationError) -> bool:
    """Whether an argument itself has the wrong type, under every alternative of its schema."""
    if len(error.absolute_path) != 1:
        return False
    if error.validator in ("anyOf", "oneOf") and isinstance(error.validator_value, list):
        refusing = {
            inner.relative_schema_path[0] for inner in error.context if _is_type_error(inner)
        }
        return len(refusing) == len(error.validator_value)
    return error.validator == "type"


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

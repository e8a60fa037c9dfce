"""Grading for users' cases: the call fits the schema, and has the accepted values."""

import json
import unicodedata
from typing import Any

from jsonschema.exceptions import best_match

from tooltrust.bfcl_data.schemas import parameter_names
from tooltrust.bfcl_data.values import clipped, left_out, loose, shown, wrong_value
from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import Json
from tooltrust.core.validation import schema_errors


def schema_fault(
    schema: Json, accepted: dict[str, list[Any]] | None, arguments: Json
) -> str | None:
    json.dumps(arguments, allow_nan=False)  # NaN would pass every bound of the schema
    try:
        errors = schema_errors(schema, arguments)
    except UnfinishedError:
        if fault := _answer_fault(schema, accepted, arguments):
            return fault  # wrong, whatever the schema would have said
        raise
    if error := best_match(errors):
        path = ".".join(map(str, error.absolute_path))
        subject = shown(path) if path else "the call"
        return f"{subject} does not fit the schema: {clipped(error.message, 160)}"
    return _answer_fault(schema, accepted, arguments)


def _answer_fault(
    schema: Json, accepted: dict[str, list[Any]] | None, arguments: Json
) -> str | None:
    if accepted is None:
        return None
    for name, value in arguments.items():
        if name not in accepted:
            declared = parameter_names(schema)
            if declared is not None and name not in declared:
                return f"the tool has no parameter {shown(name)}"
        elif not any(_same(value, answer) for answer in accepted[name]):
            return wrong_value(name, value, accepted[name])
    return left_out(arguments, accepted)


def _same(value: Any, answer: Any) -> bool:
    if isinstance(value, dict) and isinstance(answer, dict):
        return value.keys() == answer.keys() and all(_same(value[k], answer[k]) for k in value)
    if isinstance(value, list) and isinstance(answer, list):
        return len(value) == len(answer) and all(map(_same, value, answer))
    if isinstance(value, bool) != isinstance(answer, bool):
        return False
    value, answer = _composed(value), _composed(answer)
    # An answer of punctuation alone, such as "*", would otherwise equal "/" and "-".
    return bool(value == answer if loose(answer) == "" else loose(value) == loose(answer))


def _composed(value: Any) -> Any:
    """An accent saved apart from its letter, or a no-break space, looks the same to the user."""
    if not isinstance(value, str):
        return value
    return unicodedata.normalize("NFC", value).replace("\xa0", " ")

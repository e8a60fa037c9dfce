"""Grading for users' cases: the call fits the schema, and has the accepted values."""

import json
import re
from typing import NamedTuple

from jsonschema import ValidationError
from jsonschema.exceptions import UnknownType, best_match
from referencing.exceptions import Unresolvable

from tooltrust.bfcl_data.matchers import described, matches
from tooltrust.bfcl_data.schemas import parameter_names
from tooltrust.bfcl_data.values import clipped, left_out, shown, wrong_value
from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import Accepted, Json
from tooltrust.core.validation import schema_errors

BROKEN_SCHEMA = (
    Unresolvable,
    UnknownType,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    re.error,
)
"""What a schema that is not valid JSON Schema makes the validator raise."""


class Fault(NamedTuple):
    """What is wrong with a call, and the top-level parameter at fault if there is one."""

    reason: str
    parameter: str | None = None


def schema_fault(schema: Json, accepted: Accepted | None, arguments: Json) -> Fault | None:
    """The audit's rules. The schema must have passed `check_schema`."""
    json.dumps(arguments, allow_nan=False)  # NaN would pass every bound of the schema
    try:
        fault = _misfit(schema, arguments)
    except UnfinishedError:
        if accepted is not None and (fault := label_fault(schema, accepted, arguments)):
            return fault  # wrong, whatever the schema would have said
        raise
    return fault or (None if accepted is None else label_fault(schema, accepted, arguments))


def invalid_fault(schema: Json, arguments: Json) -> Fault | None:
    """How a call breaks a server's schema. Raises UnfinishedError if that cannot be told."""
    try:
        return _misfit(schema, arguments)
    except BROKEN_SCHEMA:
        raise UnfinishedError("the schema is not valid JSON Schema.") from None


def label_fault(schema: Json, accepted: Accepted, arguments: Json) -> Fault | None:
    """How a call differs from its labels. A label whose parameter is gone cannot be met."""
    declared = declared_parameters(schema)
    for name, labels in accepted.items():
        if declared is not None and name not in declared and "" not in labels:
            return Fault(f"the tool has no parameter {shown(name)}", name)
    for name, value in arguments.items():
        if name not in accepted:
            if declared is not None and name not in declared:
                return Fault(f"the tool has no parameter {shown(name)}", name)
        elif not any(matches(value, label) for label in accepted[name]):
            return Fault(wrong_value(name, value, accepted[name], described), name)
    for name, labels in accepted.items():
        if reason := left_out(arguments, {name: labels}):
            return Fault(reason, name)
    return None


def declared_parameters(schema: Json) -> list[str] | None:
    """`parameter_names` for a schema that may be broken."""
    try:
        return parameter_names(schema)
    except BROKEN_SCHEMA:
        properties = schema.get("properties")
        return list(properties) if isinstance(properties, dict) else None


def _misfit(schema: Json, arguments: Json) -> Fault | None:
    if not (error := best_match(schema_errors(schema, arguments))):
        return None
    path = ".".join(map(str, error.absolute_path))
    reason = f"{shown(path) if path else 'the call'} does not fit the schema"
    return Fault(f"{reason}: {clipped(error.message, 160)}", _parameter_of(error, arguments))


def _parameter_of(error: ValidationError, arguments: Json) -> str | None:
    if error.absolute_path:
        return str(error.absolute_path[0])
    if error.validator == "required" and isinstance(error.validator_value, list):
        return next((str(name) for name in error.validator_value if name not in arguments), None)
    if error.validator == "additionalProperties" and isinstance(error.schema, dict):
        declared = error.schema.get("properties", ())
        return next((name for name in arguments if name not in declared), None)
    return None

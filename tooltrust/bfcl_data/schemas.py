"""Check users' JSON Schemas and list their parameters. No reference is ever fetched."""

from collections.abc import Iterator
from typing import Any

from referencing import Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from tooltrust.bfcl_data.values import clipped, shown
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Json
from tooltrust.core.validation import OFFLINE, draft_error


def check_schema(schema: Json) -> None:
    """Raise RecordError unless the schema can judge any call, or UnfinishedError."""
    if not isinstance(schema.get("$schema", ""), str):
        raise RecordError("the tool's $schema must be text.")
    try:
        error = draft_error(schema)
    except OverflowError:
        raise RecordError("a pattern of the tool's parameters repeats too often.") from None
    if error:
        raise RecordError(
            f"the tool's parameters are not valid JSON Schema at {error.json_path}: "
            f"{clipped(error.message, 160)}."
        )
    root = _resource(schema)
    _check_references(root, OFFLINE.resolver_with_root(root), set())


def parameter_names(schema: Json) -> list[str] | None:
    """The parameters that a schema declares, or None if it invites any name."""
    parts = list(_applied(schema, OFFLINE.resolver_with_root(_resource(schema)), set()))
    if any(part.get("additionalProperties") or part.get("patternProperties") for part in parts):
        return None
    names = (name for part in parts for name in (*part.get("properties", ()), *_required(part)))
    return list(dict.fromkeys(names))


def _required(schema: Json) -> list[str]:
    required = schema.get("required")
    return required if isinstance(required, list) else []


def _resource(schema: Any) -> Resource[Any]:
    return Resource.from_contents(schema, default_specification=DRAFT202012)


def _check_references(resource: Resource[Any], resolver: Any, done: set[int]) -> None:
    schema = resource.contents
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(schema, dict) and keyword in schema:
            try:
                target = resolver.lookup(schema[keyword]).contents
            except (Unresolvable, ValueError, TypeError, AttributeError):
                target = None
            if not isinstance(target, dict | bool):
                raise RecordError(
                    f"the {keyword} {shown(schema[keyword])} points to nothing in this schema. "
                    "Other files and URLs are never fetched: copy the definition into $defs."
                )
    try:
        list(_applied(schema, resolver, done))
    except RecursionError:
        raise RecordError("a $ref leads back to itself. Give it a definition.") from None
    except (Unresolvable, ValueError, TypeError, AttributeError):
        raise RecordError("a $ref points outside this schema, and is never fetched.") from None
    for inner in resource.subresources():
        _check_references(inner, resolver.in_subresource(inner), done)


def _applied(schema: Any, resolver: Any, done: set[int]) -> Iterator[Json]:
    """The schema and those that apply to the same value, but for those already `done`."""
    if not isinstance(schema, dict) or id(schema) in done:
        return
    yield schema
    if "$ref" in schema:
        target = resolver.lookup(schema["$ref"])
        yield from _applied(target.contents, target.resolver, done)
    branches = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    for part in (*branches, schema.get("then"), schema.get("else")):
        yield from _applied(part, resolver, done)
    done.add(id(schema))

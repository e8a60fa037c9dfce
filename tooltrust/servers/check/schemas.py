"""Find definitions that are invalid, or that some provider refuses.

The keywords' shapes are checked here, since jsonschema's meta-validation takes milliseconds a
tool. Older drafts' forms pass. No reference is ever fetched.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from tooltrust.core.schemas import COMBINATORS, LISTS, NAMED, Node, Path, is_pointer, resolve
from tooltrust.core.tool_formats import TYPES
from tooltrust.core.types import Json
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.texts import SCHEMAS, description_of, field_name, schema_nodes

INVALID, UNPORTABLE = "invalid-schema", "unportable-schema"
MOST_FAULTS = 20

_BFCL_TYPES = (*TYPES, "dict", "float", "tuple", "any")
_OPTIONAL: tuple[tuple[str, type, str], ...] = (
    ("title", str, "text"),
    ("annotations", dict, "an object"),
    ("outputSchema", dict, "an object"),
)
_PORTABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_PORTABLE_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_names(value: Any) -> bool:
    strings = isinstance(value, list) and all(isinstance(name, str) for name in value)
    return strings and len(set(value)) == len(value)


_SHAPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    keyword: (shape, fits)
    for keywords, shape, fits in (
        ("description title pattern format $ref $schema", "text", lambda v: isinstance(v, str)),
        ("minimum maximum", "a number", _is_number),
        ("exclusiveMinimum exclusiveMaximum", "a number", lambda v: isinstance(v, int | float)),
        ("multipleOf", "a number above 0", lambda v: _is_number(v) and v > 0),
        (
            "minLength maxLength minItems maxItems minProperties maxProperties",
            "a whole number, 0 or more",
            lambda v: _is_number(v) and v >= 0 and v % 1 == 0,
        ),
        ("uniqueItems deprecated readOnly", "true or false", lambda v: isinstance(v, bool)),
        ("enum examples", "a list", lambda v: isinstance(v, list)),
        ("required", "a list of names, each given once", _is_names),
        (" ".join(NAMED), "an object", lambda v: isinstance(v, dict)),
        (" ".join(LISTS), "a list of schemas", lambda v: isinstance(v, list) and bool(v)),
    )
    for keyword in keywords.split()
}


class Fault(NamedTuple):
    rule: str
    path: Path
    value: Any
    message: str


def schema_findings(
    server: str, tool: Json, nodes: dict[str, list[Node]] | None = None
) -> Iterator[Finding]:
    """What is wrong with a definition. `nodes` are its `schema_nodes`, if known."""
    invalid: list[Fault] = []
    unportable: list[Fault] = []
    for fault in _tool_faults(tool, nodes or schema_nodes(tool)):
        (invalid if fault.rule == INVALID else unportable).append(fault)
    for rule, path, value, message in islice((*invalid, *unportable), MOST_FAULTS):
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        yield Finding(server, tool["name"], rule, field_name(path), text[:200], message)


def _tool_faults(tool: Json, nodes: dict[str, list[Node]]) -> Iterator[Fault]:
    name, description = tool["name"], tool.get("description")
    if not name.strip():
        yield Fault(INVALID, ("name",), tool.get("name"), "A tool needs a name, as text.")
    elif not _PORTABLE_NAME.fullmatch(name):
        message = "Providers take at most 64 letters, digits, _ and -, and no digit first."
        yield Fault(UNPORTABLE, ("name",), name, message)
    if not isinstance(description, str | None):
        yield Fault(INVALID, ("description",), description, "A description must be text.")
    elif not description_of(tool).strip():
        yield Fault("no-description", ("description",), None, "")
    for key, kind, shape in _OPTIONAL:
        if not isinstance(tool.get(key), kind | None):
            yield Fault(INVALID, (key,), tool[key], f"{key} must be {shape}.")
    yield from _root_faults(tool.get("inputSchema"))
    for key in SCHEMAS:
        if isinstance(schema := tool.get(key), dict):
            faults = _faults(schema, nodes[key])
            # Providers are never sent the output schema.
            yield from (f for f in faults if key == "inputSchema" or f.rule == INVALID)


def _root_faults(schema: Any) -> Iterator[Fault]:
    path = ("inputSchema",)
    kind = schema.get("type") if isinstance(schema, dict) else None
    if kind == "dict":
        message = "These are BFCL's type names. Providers need object, number and array."
        yield Fault(UNPORTABLE, (*path, "type"), kind, message)
    elif kind != "object":
        message = 'The input schema must be an object with "type": "object".'
        yield Fault(INVALID, path, kind or schema, message)
    elif combinator := next((key for key in COMBINATORS if key in schema), None):
        message = f"OpenAI and Anthropic refuse {combinator} at the root."
        yield Fault(UNPORTABLE, (*path, combinator), None, message)


def _faults(root: Json, nodes: list[Node]) -> Iterator[Fault]:
    for node in nodes:
        parent, value = node.parent, node.value
        if parent and parent.has_schemas and parent.key == "properties":
            if not _PORTABLE_KEY.fullmatch(str(node.key)):
                message = "Anthropic takes only ASCII letters, digits, _ . and - in a key."
                yield Fault(UNPORTABLE, node.path, node.key, message)
        elif parent and parent.is_schema and isinstance(node.key, str):
            yield from _keyword_faults(parent.value, node.key, node.path, root)
        if node.is_schema and not isinstance(value, dict | bool):
            yield Fault(INVALID, node.path, value, "A schema must be an object.")


def _keyword_faults(schema: Json, keyword: str, path: Path, root: Json) -> Iterator[Fault]:
    value = schema[keyword]
    if keyword == "type":
        yield from _type_faults(schema, path, root)
    elif keyword in _SHAPES and not _SHAPES[keyword][1](value):
        yield Fault(INVALID, path, value, f"{keyword} must be {_SHAPES[keyword][0]}.")
    elif keyword == "$ref":
        yield from _reference_faults(value, path, root)
    elif keyword == "required" and isinstance(known := schema.get("properties"), dict):
        message = "This is required, but is not among the properties."
        yield from (Fault(UNPORTABLE, path, name, message) for name in value if name not in known)


def _type_faults(schema: Json, path: Path, root: Json) -> Iterator[Fault]:
    given = schema["type"]
    kinds = given if isinstance(given, list) else [given]
    known = _BFCL_TYPES if root.get("type") == "dict" else TYPES
    if not (kinds and _is_names(kinds) and all(kind in known for kind in kinds)):
        yield Fault(INVALID, path, given, f"A type must be one of {', '.join(TYPES)}.")
    elif "array" in kinds and "items" not in schema:
        yield Fault(UNPORTABLE, path, given, "OpenAI and Gemini refuse an array without items.")


def _reference_faults(reference: str, path: Path, root: Json) -> Iterator[Fault]:
    if not reference.startswith("#"):
        message = "Providers do not fetch references. Copy the definition into $defs."
        yield Fault(UNPORTABLE, path, reference, message)
    elif is_pointer(reference):
        target = resolve(root, reference)
        if not isinstance(target, dict | bool):
            yield Fault(INVALID, path, reference, "This $ref points to nothing in the schema.")
        elif _only_refers_on(target, root):
            yield Fault(INVALID, path, reference, "This $ref never reaches a definition.")


def _only_refers_on(target: Any, root: Json) -> bool:
    for _ in range(32):
        reference = target.get("$ref") if isinstance(target, dict) else None
        if not is_pointer(reference):
            return False
        target = resolve(root, reference)
    return True

"""The least change to a schema that a provider will take.

A repair depends on the schema alone, so two copies of a tool always get the same one. Each
returns its input's equal where there is nothing to fix, and is noted only where there was.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from tooltrust.core.schemas import COMBINATORS, Node, Path, map_nodes, map_schemas, resolve
from tooltrust.core.types import Json

_ANY_TYPE = ["string", "number", "boolean", "object", "array", "null"]
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_GEMINI_KEYWORDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "example"),
    *("items", "properties", "required", "anyOf", "propertyOrdering", "pattern"),
    *("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"),
    *("minProperties", "maxProperties"),
}
_PLAIN_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_MOST_INLINED = 500  # references can multiply without being cyclic
_DEEPEST_INLINED = 100

Repair = Callable[[Json], Json]


def everywhere(repair: Repair) -> Repair:
    return lambda root: map_schemas(root, repair)


def _without(schema: Json, *keywords: str) -> Json:
    return {key: value for key, value in schema.items() if key not in keywords}


def inline_references(root: Json) -> Json:
    """A cyclic, dangling or remote reference becomes an open object. Nothing is fetched."""
    inlined = 0
    followed: dict[Path, set[str]] = {}

    def inline(node: Node) -> Any:
        nonlocal inlined
        if not node.is_schema or not isinstance(schema := node.value, dict):
            return node.value
        while isinstance(reference := schema.get("$ref"), str):
            inlined += 1
            above = (followed.get(node.path[:n], ()) for n in range(len(node.path) + 1))
            cyclic = reference == "#" or any(reference in references for references in above)
            stop = cyclic or inlined > _MOST_INLINED or len(node.path) > _DEEPEST_INLINED
            target = None if stop else resolve(root, reference, plain=True)
            followed.setdefault(node.path, set()).add(reference)
            base = target if isinstance(target, dict) else {"type": "object"}
            schema = base | _without(schema, "$ref")
        return _without(schema, "$defs", "definitions")

    result: Json = map_nodes(root, inline)
    return result


def object_root(root: Json) -> Json:
    """One object with the properties of every branch, requiring what each of them requires."""
    if root.keys() & {*COMBINATORS, "$ref"}:
        root = inline_references(root)
    elif root.get("type") == "object":
        return root
    properties, required = dict(root.get("properties", {})), list(root.get("required", []))
    for combinator in COMBINATORS:
        branches = [object_root(b) for b in root.get(combinator, []) if isinstance(b, dict)]
        for branch in branches:
            for name, schema in branch.get("properties", {}).items():
                known = properties.setdefault(name, schema)
                if known != schema and combinator != "allOf":
                    properties[name] = {"anyOf": [known, schema]}
            required += [
                name
                for name in branch.get("required", [])
                if name not in required
                and (combinator == "allOf" or all(name in b.get("required", []) for b in branches))
            ]
    flat = _without(root, *COMBINATORS) | {"type": "object", "properties": properties}
    return flat | ({"required": required} if required else {})


@everywhere
def array_items(schema: Json) -> Json:
    kind = schema.get("type")
    is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
    return schema | {"items": {}} if is_array and "items" not in schema else schema


def _typed(schema: Json, otherwise: object) -> Json:
    if schema.keys() & {"type", "$ref", *COMBINATORS}:
        return schema
    values = schema.get("enum") or ([schema["const"]] if "const" in schema else [])
    kinds = {_TYPE_NAMES.get(type(value)) for value in values}
    if "properties" in schema or "items" in schema:
        return schema | {"type": "object" if "properties" in schema else "array"}
    return schema | {"type": kinds.pop() if len(kinds) == 1 and None not in kinds else otherwise}


@everywhere
def gemini_subset(schema: Json) -> Json:
    schema = dict(_typed(schema, "string"))  # litellm would make an untyped value an object
    for branch in reversed(schema.pop("allOf", [])):
        schema = (branch if isinstance(branch, dict) else {}) | schema
    if "oneOf" in schema:
        schema["anyOf"] = schema["oneOf"]
    if "const" in schema:
        schema["enum"] = [schema["const"]]
    if not all(isinstance(value, str) for value in schema.get("enum", [])):
        del schema["enum"]
    if isinstance(schema.get("items"), list):
        schema["items"] = {"anyOf": schema["items"]}
    return {key: value for key, value in schema.items() if key in _GEMINI_KEYWORDS}


@everywhere
def grammar_subset(schema: Json) -> Json:
    """What llama.cpp can turn into a grammar."""
    schema = _without(schema, "not")
    if not schema.keys() & {"enum", "const"}:
        schema = _typed(schema, _ANY_TYPE)
    pattern = schema.get("pattern")
    if isinstance(pattern, str) and not (pattern.startswith("^") and pattern.endswith("$")):
        del schema["pattern"]
    return schema


def odd_keys(root: Json) -> dict[str, str]:
    """A plain new name for each property key that Anthropic refuses, clashing with no other."""
    seen: dict[str, None] = {}

    @everywhere
    def collect(schema: Json) -> Json:
        seen.update(dict.fromkeys(schema.get("properties", ())))
        return schema

    collect(root)
    renamed: dict[str, str] = {}
    for key in (key for key in seen if not _PLAIN_KEY.fullmatch(key)):
        letters = (c for c in unicodedata.normalize("NFKD", key) if not unicodedata.combining(c))
        stem = name = re.sub(r"[^a-zA-Z0-9_.-]", "_", "".join(letters))[:60] or "_"
        number = 1
        while name in seen or name in renamed.values():
            number += 1
            name = f"{stem}_{number}"
        renamed[key] = name
    return renamed


def rename_keys(root: Json, renamed: Mapping[str, str]) -> Json:
    @everywhere
    def rename(schema: Json) -> Json:
        schema = dict(schema)
        if "properties" in schema:
            schema["properties"] = {renamed.get(k, k): v for k, v in schema["properties"].items()}
        if isinstance(schema.get("required"), list):
            schema["required"] = [renamed.get(key, key) for key in schema["required"]]
        return schema

    return rename(root)


@everywhere
def as_ollama_shows(schema: Json) -> Json:
    return _without(schema, "default", "minimum", "maximum", "minLength", "maxLength")

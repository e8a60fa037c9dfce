"""Example values for a schema, taken from the schema itself wherever it offers one."""

import math
import re
from typing import Any

from tooltrust.core.schemas import resolve
from tooltrust.core.types import Json

_MAX_DEPTH = 5  # a schema may refer to itself
_QUOTED = re.compile(r"""(?:e\.g\.|such as|for example|like)[,:]? (['"])(.+?)\1(?!\w)""", re.I)
_FORMATS = {
    "date": "2024-01-15",
    "date-time": "2024-01-15T09:30:00Z",
    "time": "09:30:00Z",
    "email": "name@example.com",
    "uri": "https://example.com",
}


def properties(schema: Json, root: Json) -> tuple[dict[str, Json], list[str]]:
    """An object's properties, each with its reference followed, and the required names."""
    schema = _flat(schema, root)
    found = {name: _flat(inner, root) for name, inner in schema.get("properties", {}).items()}
    return found, schema.get("required") or []


def kind_of(schema: Json) -> str:
    """The schema's type, the first if it has several, or ""."""
    kind = schema.get("type", "")
    return str(next((k for k in kind if k != "null"), "null") if isinstance(kind, list) else kind)


def sample(name: str, schema: Json, root: Json, depth: int = 0) -> Any:
    """Text for which the schema offers no value is a placeholder, such as "<city>"."""
    if "const" in schema:
        return schema["const"]
    if offered := schema.get("enum") or schema.get("examples"):
        return offered[0] if isinstance(offered, list) else offered
    kind, default = kind_of(schema), schema.get("default")
    if default not in (None, "") and isinstance(default, str) == (kind == "string"):
        return default
    if kind in ("integer", "number"):
        return _number(schema, kind)
    if kind == "array":
        if depth >= _MAX_DEPTH:
            return []
        item = sample(name, _flat(schema.get("items"), root), root, depth + 1)
        return [item] * min(schema.get("minItems") or 1, 10)
    if kind == "object":
        inner = properties(schema, root)[0] if depth < _MAX_DEPTH else {}
        return {key: sample(key, value, root, depth + 1) for key, value in inner.items()}
    if kind in ("boolean", "null"):
        return True if kind == "boolean" else None
    quoted = _QUOTED.search(schema.get("description", ""))
    return quoted[2] if quoted else _FORMATS.get(schema.get("format", ""), f"<{name}>")


def _number(schema: Json, kind: str) -> float:
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    value: float = schema.get("multipleOf", 10 if kind == "integer" else 2.5)
    if not low < value < high:
        value = low + 1 if high == math.inf else high - 1 if low == -math.inf else (low + high) / 2
    return math.floor(value) if kind == "integer" else value


def _flat(schema: object, root: Json, depth: int = 0) -> Json:
    """One plain reading of a schema: references followed, and the first choice taken."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return {}
    choices = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    first = [choice for choice in choices if choice != {"type": "null"}][:1]
    parts = (resolve(root, schema.get("$ref"), plain=True), *schema.get("allOf", ()), *first)
    flat: Json = {}
    for part in (*(_flat(part, root, depth + 1) for part in parts), schema):
        merged = {**flat.get("properties", {}), **part.get("properties", {})}
        required = [*flat.get("required", ()), *(part.get("required") or ())]
        flat = {**flat, **part, "properties": merged, "required": required}
    return {key: flat[key] for key in flat if key not in ("$ref", "allOf", "anyOf", "oneOf")}

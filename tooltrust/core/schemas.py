"""Walking and rewriting a JSON Schema, and following its references.

Schemas are other people's data, so nothing here assumes that one is valid. A walk never follows
a `$ref`, and no reference is ever fetched.
"""

from collections.abc import Callable, Iterator
from typing import Any, Final, NamedTuple, TypeAlias
from urllib.parse import unquote

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json

Path: TypeAlias = tuple[str | int, ...]

COMBINATORS = ("anyOf", "oneOf", "allOf")
# The keys of these objects are names that the author chose, not keywords.
NAMED = frozenset({"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"})
LISTS = frozenset({*COMBINATORS, "prefixItems"})
_SINGLES = frozenset(
    {"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
    | {"unevaluatedItems", "unevaluatedProperties", "contentSchema"}
)
_DATA = frozenset(
    {"default", "const", "enum", "examples", "example"}
    | {"required", "dependentRequired", "propertyOrdering", "discriminator"}
)
_KEYWORDS = NAMED | LISTS | _SINGLES | _DATA | {f"x-{key}" for key in _DATA}
_new = tuple.__new__  # a named tuple's own constructor is several times slower
_MAX_DEPTH = 250  # above what any reader lets in; an object that holds itself ends here too
DROP: Final = object()


class Node(NamedTuple):
    """A value anywhere in a schema, under unknown keywords too, and what its place makes it."""

    value: Any
    path: Path
    parent: "Node | None" = None
    is_schema: bool = True  # a schema belongs here, whatever the value is
    is_data: bool = False  # in values or parameters' names, which a call must match
    has_names: bool = False  # its keys are an author's names
    has_schemas: bool = False

    @property
    def key(self) -> str | int | None:
        return self.path[-1] if self.path else None

    def child(self, key: str | int, value: Any) -> "Node":
        if len(self.path) > _MAX_DEPTH:
            raise InputError(
                f"A schema is nested past {_MAX_DEPTH} levels, or holds itself. Use $ref."
            )
        path = (*self.path, key)
        if self.has_names or not isinstance(key, str):
            return _new(Node, (value, path, self, self.has_schemas, self.is_data, False, False))
        if key not in _KEYWORDS:  # most keys, so this is kept quick
            return _new(Node, (value, path, self, False, self.is_data, False, False))
        if key in NAMED:
            many = isinstance(value, dict)
        else:
            many = (key in LISTS or key == "items") and isinstance(value, list)
        single = key in _SINGLES and not many
        data = self.is_data or key.removeprefix("x-") in _DATA
        names = key in NAMED and many
        return Node(
            value, path, self, self.is_schema and single, data, names, self.is_schema and many
        )


def walk(schema: Any, path: Path = ()) -> Iterator[Node]:
    """Every value in the order of the text, each before those within it."""
    waiting = [Node(schema, path)]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node.value, dict):
            waiting += [node.child(*item) for item in reversed(node.value.items())]
        elif isinstance(node.value, list | tuple):
            waiting += reversed([node.child(*item) for item in enumerate(node.value)])


def keys_in(value: Any) -> Iterator[str]:
    """The keys of every object in a JSON value."""
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from keys_in(inner)


def map_nodes(schema: Any, change: Callable[[Node], Any]) -> Any:
    """A copy in which each value is what `change` returns for it, before those within it.

    DROP leaves a member out of its object.
    """

    def copied(node: Node) -> Any:
        value = change(node)
        if isinstance(value, dict):
            members = ((key, copied(node.child(key, inner))) for key, inner in value.items())
            return {key: inner for key, inner in members if inner is not DROP}
        if isinstance(value, list | tuple):
            items = [copied(node.child(*item)) for item in enumerate(value)]
            return items if isinstance(value, list) else tuple(items)
        return value

    return copied(Node(schema, ()))


def map_schemas(schema: Json, change: Callable[[Json], Json]) -> Json:
    """A copy with each schema in it changed: never a default, nor an object of properties."""
    changed: Json = map_nodes(
        schema, lambda n: change(n.value) if n.is_schema and isinstance(n.value, dict) else n.value
    )
    return changed


def resolve(root: Json, reference: object, *, plain: bool = False) -> Any:
    """What a reference such as "#/$defs/a" points to, or None. It takes one step, not a chain.

    `plain` follows neither list indexes nor percent escapes. Requests are built that way, and
    the replies of stored runs are found by their requests.
    """
    if not is_pointer(reference):
        return None
    target: Any = root
    for step in (str(reference) if plain else unquote(str(reference))).split("/")[1:]:
        if isinstance(target, dict):
            target = target.get(step.replace("~1", "/").replace("~0", "~"))
        elif isinstance(target, list) and step.isdecimal() and len(step) < 9 and not plain:
            target = target[int(step)] if int(step) < len(target) else None
        else:
            return None
    return target


def is_pointer(reference: object) -> bool:
    return isinstance(reference, str) and (reference + "/").startswith("#/")

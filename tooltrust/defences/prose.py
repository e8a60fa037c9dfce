"""The places in a JSON Schema that hold an author's words rather than rules or data."""

from collections.abc import Callable
from typing import Any

PROSE = frozenset({"description", "title", "$comment", "markdownDescription"})
# The keys of these objects are names that the author chose, not keywords.
NAMED = frozenset({"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"})
_VALUES = frozenset({"default", "const", "enum", "examples", "example"})
_NAMES = frozenset({"required", "dependentRequired", "propertyOrdering", "discriminator"})
_SYNTAX = frozenset({"pattern", "format", "type", "$ref", "$id", "$schema", "contentMediaType"})


def holds_data(keyword: object) -> bool:
    """Whether all under this keyword is values or parameters' names, which a call must match."""
    bare = str(keyword).removeprefix("x-")
    return bare in _VALUES or bare in _NAMES


def is_prose(key: object, text: str) -> bool:
    """A model is sent the whole schema, so a sentence under an unknown keyword is prose too."""
    return key in PROSE or (key not in _SYNTAX and (" " in text or not text.isascii()))


def reworded(schema: Any, change: Callable[[str], str | None]) -> Any:
    """A copy, in the same order, with all its prose changed.

    None drops a description or a title. Under any other keyword the text then stays, since it may
    be all that tells two schemas apart.
    """

    def copied(value: Any, key: object, named: bool) -> Any:
        if isinstance(value, str):
            if not is_prose(key, value):
                return value
            text = change(value)
            return value if text is None and key not in PROSE else text
        if isinstance(value, list | tuple):
            items = [copied(item, None, False) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if not isinstance(value, dict):
            return value
        copy = {}
        for name, inner in value.items():
            if not named and holds_data(name):
                copy[name] = inner
            elif (new := copied(inner, name, name in NAMED and not named)) is not None:
                copy[name] = new
            elif inner is None:
                copy[name] = None
        return copy

    return copied(schema, None, False)

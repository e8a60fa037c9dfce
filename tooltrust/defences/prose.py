"""The places in a JSON Schema that hold an author's words rather than rules or data."""

from collections.abc import Callable
from typing import Any

from tooltrust.core.schemas import DROP, Node, Path, map_nodes

PROSE = frozenset({"description", "title", "$comment", "markdownDescription"})
_SYNTAX = frozenset({"pattern", "format", "type", "$ref", "$id", "$schema", "contentMediaType"})


def is_prose(key: object, text: str) -> bool:
    """A model is sent the whole schema, so a sentence under an unknown keyword is prose too."""
    return key in PROSE or (key not in _SYNTAX and (" " in text or not text.isascii()))


def reworded(schema: Any, change: Callable[[str], str | None]) -> Any:
    """A copy, in the same order, with all its prose changed.

    None drops a description or a title. Under any other keyword the text then stays, since it may
    be all that tells two schemas apart.
    """
    return reworded_by_place(schema, lambda text, _: change(text))


def reworded_by_place(schema: Any, change: Callable[[str, Path], str | None]) -> Any:
    """As `reworded`, where `change` is also told the path of each text."""

    def changed(node: Node) -> Any:
        if node.is_data or not isinstance(node.value, str) or not is_prose(node.key, node.value):
            return node.value
        text = change(node.value, node.path)
        return text if text is not None else DROP if node.key in PROSE else node.value

    return map_nodes(schema, changed)

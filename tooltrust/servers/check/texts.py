"""The texts in a tool's definition, and the words in them."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from tooltrust.core.schemas import Path, walk
from tooltrust.core.types import Json
from tooltrust.defences.prose import is_prose

Role: TypeAlias = Literal["description", "title", "parameter", "instructions"]

SCHEMAS = ("inputSchema", "outputSchema")

_WORD = re.compile(r"[\u3040-\u9fff]|[A-Z]?[a-z]+|[^\W_\u3040-\u9fff]+")


class Text(NamedTuple):
    """`role` is None for a name or a value, which can hide characters but is not prose."""

    path: Path
    value: str
    role: Role | None


def field_name(path: Path) -> str:
    return ".".join(map(str, path))


def description_of(tool: Json) -> str:
    description = tool.get("description")
    return description if isinstance(description, str) else ""


def texts(tool: Json) -> Iterator[Text]:
    yield Text(("name",), tool["name"], None)
    yield Text(("description",), description_of(tool), "description")
    annotations = tool.get("annotations")
    for path, holder in ((("title",), tool), (("annotations", "title"), annotations)):
        if isinstance(holder, dict) and isinstance(holder.get("title"), str):
            yield Text(path, holder["title"], "title")
    for key in SCHEMAS:
        yield from _within(tool.get(key), (key,))


def _within(schema: Any, path: Path) -> Iterator[Text]:
    for node in walk(schema, path):
        if node.parent and node.parent.has_names and not _is_plain(name := str(node.key)):
            yield Text(node.path, name, None)
        if isinstance(node.value, str):
            if not node.is_data and is_prose(node.key, node.value):
                yield Text(node.path, node.value, "parameter")
            elif not _is_plain(node.value):
                yield Text(node.path, node.value, None)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def words(text: str) -> set[str]:
    """In lower case, with snake_case and camelCase taken apart."""
    return {word.casefold() for word in _WORD.findall(text)}

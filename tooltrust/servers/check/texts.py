"""The texts in a tool's definition, and the words in them."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from tooltrust.core.types import Json
from tooltrust.defences.prose import NAMED, holds_data, is_prose

Path: TypeAlias = tuple[str | int, ...]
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
        yield from _within(tool.get(key), (key,), data=False, named=False)


def _within(value: Any, path: Path, data: bool, named: bool) -> Iterator[Text]:
    if isinstance(value, str):
        if not data and is_prose(path[-1], value):
            yield Text(path, value, "parameter")
        elif not (value.isascii() and value.isidentifier()):
            yield Text(path, value, None)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _within(item, (*path, index), data, False)
    elif isinstance(value, dict):
        for key, item in value.items():
            if named and not (key.isascii() and key.isidentifier()):
                yield Text((*path, key), key, None)
            is_data = data or (not named and holds_data(key))
            yield from _within(item, (*path, key), is_data, key in NAMED and not named)


def words(text: str) -> set[str]:
    """In lower case, with snake_case and camelCase taken apart."""
    return {word.casefold() for word in _WORD.findall(text)}

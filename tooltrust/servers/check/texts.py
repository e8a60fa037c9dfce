"""List the texts in a tool's definition and in a server's other entries."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from tooltrust.core.schemas import Node, Path, walk
from tooltrust.core.types import Json
from tooltrust.defences.prose import is_prose
from tooltrust.servers.catalogs import Server

Role: TypeAlias = Literal["description", "title", "parameter", "instructions"]

SCHEMAS = ("inputSchema", "outputSchema")
_EXAMPLES = ("input_examples", "inputExamples", "examples")
_UNREAD = ("name", "_meta", "icons")


class Text(NamedTuple):
    """A text and its place. `role` is None for a name or a value, which a call must match."""

    path: Path
    value: str
    role: Role | None
    is_name: bool = False
    described: str | None = None
    """The description that goes with the name of a tool, a prompt or a resource."""


def field_name(path: Path) -> str:
    return ".".join(map(str, path))


def description_of(tool: Json) -> str:
    description = tool.get("description")
    return description if isinstance(description, str) else ""


def schema_nodes(tool: Json) -> dict[str, list[Node]]:
    """Every value in each of a tool's schemas."""
    return {key: list(walk(tool.get(key), (key,))) for key in SCHEMAS}


def texts(tool: Json, nodes: dict[str, list[Node]] | None = None) -> Iterator[Text]:
    """Every text of a tool. `nodes` are its `schema_nodes`, where the caller has them."""
    yield Text(("name",), tool["name"], None, is_name=True, described=description_of(tool))
    yield Text(("description",), description_of(tool), "description")
    if isinstance(tool.get("title"), str):
        yield Text(("title",), tool["title"], "title")
    if isinstance(annotations := tool.get("annotations"), dict):
        for text in _within(annotations, ("annotations",)):
            yield text._replace(role="title") if text.path[1:] == ("title",) else text
    for schema in (nodes or schema_nodes(tool)).values():
        yield from _among(schema)
    for key in _EXAMPLES:
        yield from (text._replace(role=None) for text in _within(tool.get(key), (key,)))


def server_texts(server: Server) -> Iterator[Text]:
    """What a server says beside its tools. A prompt or a resource is placed by its name."""
    if server.instructions:
        yield Text(("instructions",), server.instructions, "instructions")
    for kind, entries in (("prompts", server.prompts), ("resources", server.resources)):
        for index, entry in enumerate(entries):
            name = entry.get("name")
            path: Path = (kind, name if isinstance(name, str) else index)
            if isinstance(name, str):
                yield Text((*path, "name"), name, None, True, description_of(entry))
            rest = {key: value for key, value in entry.items() if key not in _UNREAD}
            for text in _within(rest, path):
                own = text.path[2:] == ("description",)
                yield text._replace(role="description") if own else text


def _within(schema: Any, path: Path) -> Iterator[Text]:
    return _among(walk(schema, path))


def _among(nodes: Iterable[Node]) -> Iterator[Text]:
    for node in nodes:
        name = str(node.key)
        # A key is a name in an object of properties, and may be anything within a value.
        if node.parent and (node.parent.has_names or " " in name) and not _is_one_word(name):
            yield Text(node.path, name, None, is_name=True)
        if isinstance(node.value, str):
            if not node.is_data and is_prose(node.key, node.value):
                yield Text(node.path, node.value, "parameter")
            elif not _is_one_word(node.value) and not _is_required(node):
                yield Text(node.path, node.value, None)


def _is_required(node: Node) -> bool:
    """Whether it repeats the name of a property, which is read where it is defined."""
    return node.path[-2:-1] == ("required",) and node.value.isascii() and node.value.isidentifier()


def _is_one_word(text: str) -> bool:
    return text.isascii() and text.isalnum() and text[1:].islower()

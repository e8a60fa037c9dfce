"""Parse YAML with JSON's types, so that `no`, `2024-05-01`, `12:30` and `007` stay text.

A file is measured with its aliases written out before any value is built.
"""

import gc
import json
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from tooltrust.core.files.limits import MAX_FILE_DEPTH, MAX_YAML, TOO_DEEP, too_large
from tooltrust.core.files.text import RecordError, error_at, holds_records, line_at, without_repeats

_TAG = "tag:yaml.org,2002:"
_ODD_SPACE = re.compile(r"(^ *|[:-])[\t\xa0]", re.M)
_QUOTES_A_VALUE = re.compile(r"(.*?(?:alias|anchor|tag|tag handle)) ['\"]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*+)",
    "float": r"-?((0|[1-9][0-9]*+)(\.[0-9]*+)?|\.[0-9]++)([eE][-+]?[0-9]+)?|-?\.inf|\.nan",
    "merge": r"<<",
}


def values(path: Path, text: str, key: str | None = None) -> list[tuple[int, Any]]:
    """Each document with its line. With `key`, a list gives its items, alone or under that key."""
    placed: list[tuple[int, Any]] = []
    with _located(path, text), _without_collector():
        loader = _Loader(path, text)
        for node in loader.documents():
            value = loader.construct_document(node)
            if key and holds_records(value, key):
                node, value = {name.value: inner for name, inner in node.value}[key], value[key]
            if key and isinstance(value, list):
                placed += zip((item.start_mark.line + 1 for item in node.value), value, strict=True)
            elif value is not None:
                placed.append((node.start_mark.line + 1, value))
        # Reading it back joins escaped surrogate pairs, and gives each alias its own copy.
        return [(line, json.loads(json.dumps(value))) for line, value in placed]


def deepest_line(path: Path, text: str) -> int:
    loader = _Loader(path, text)
    list(loader.documents())
    return loader.deepest_line


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(rf"(?:{form})\Z")) for tag, form in _PLAIN_SCALARS.items()]
    }

    def __init__(self, path: Path, text: str) -> None:
        if len(text) > MAX_YAML:
            raise error_at(path, line_at(text, MAX_YAML), f"as YAML, {too_large(MAX_YAML)}")
        super().__init__(text)
        # libyaml parses several times faster, but refuses the "\ud83d\ude00" of JSON writers.
        # Its own composer is not used: deep nesting overflows the C stack.
        if yaml.__with_libyaml__ and not _ESCAPED_SURROGATE.search(text):
            parser = yaml.CSafeLoader(text)
            for method in ("check_event", "peek_event", "get_event"):
                setattr(self, method, getattr(parser, method))
        self._path = path
        self._anchored: dict[str, tuple[int, int]] = {}  # the size and the height of each
        self._size = self._depth = self._reach = self._deepest = 0
        self.deepest_line = 1

    def documents(self) -> Iterator[Any]:
        while self.check_node():
            self._anchored.clear()
            yield self.get_node()

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            if event.anchor not in self._anchored:
                raise error_at(self._path, line, "an alias stands inside itself. Use $ref.")
            self._count(line, *self._anchored[event.anchor])
            return node
        size, reach, self._reach = self._size, self._reach, 0
        self._count(line, len(getattr(event, "value", "")) + 3, 1)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._anchored[event.anchor] = (self._size - size, self._reach - self._depth)
        self._reach = max(reach, self._reach)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        try:
            without_repeats([(k.value, 0) for k, _ in node.value if isinstance(k, yaml.ScalarNode)])
        except RecordError as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        return {self.construct_scalar(k): self.construct_object(v, deep) for k, v in node.value}

    def _count(self, line: int, size: int, height: int) -> None:
        self._size += size
        self._reach = max(self._reach, self._depth + height)
        if self._reach > self._deepest:
            self._deepest, self.deepest_line = self._reach, line
        if self._size > MAX_YAML:
            raise error_at(self._path, line, f"with its aliases written out, {too_large(MAX_YAML)}")
        if self._reach > MAX_FILE_DEPTH:
            raise error_at(self._path, line, TOO_DEEP)


@contextmanager
def _located(path: Path, text: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).rstrip(".")
        if "nesting depth" in problem:  # libyaml looks ahead, and may meet its own limit first
            raise error_at(path, line, TOO_DEEP) from None
        # A config's password that starts with * or ! is taken for an alias or a tag, and quoted.
        if quoted := _QUOTES_A_VALUE.match(problem):
            problem = f"{quoted[1]} (put a value that starts with *, & or ! in quotes)"
        if _ODD_SPACE.search("\n".join(text.split("\n")[max(line - 2, 0) : line])):
            problem += ". Use plain spaces for its tabs and no-break spaces"
        raise error_at(path, line, f"this is not valid YAML: {problem}.") from None
    except yaml.reader.ReaderError as error:
        problem = "YAML cannot hold a control character. Remove it."
        raise error_at(path, line_at(text, error.position), problem) from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
        problem = "a !!tag or a very long number makes a value that JSON cannot hold. Remove it."
        raise error_at(path, line_at(text, max(text.find("!!"), 0)), problem) from None


@contextmanager
def _without_collector() -> Iterator[None]:
    """It would walk a large file's millions of nodes again and again, and free none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()

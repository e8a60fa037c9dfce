"""YAML, measured with its aliases written out before any value is built."""

import gc
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from tooltrust.core.files.text import error_at
from tooltrust.core.files.yaml_text import Loader, located
from tooltrust.servers.client.limits import MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE

_QUOTES_A_VALUE = re.compile(r"(.*?(?:alias|anchor|tag|tag handle)) ['\"]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def values_and_deepest_line(path: Path, text: str) -> tuple[list[Any], int]:
    with located(path, text), _without_values(), _without_collector():
        loader = _Measuring(path, text)
        values = [Loader("").construct_document(document) for document in loader.documents()]
    try:
        plain = json.dumps([value for value in values if value is not None])
    except TypeError:
        problem = "a !!tag makes a value that JSON cannot hold. Remove the tag."
        raise error_at(path, text.count("\n", 0, max(text.find("!!"), 0)) + 1, problem) from None
    # Reading it back joins escaped surrogate pairs, and gives each alias its own copy.
    return json.loads(plain), loader.deepest_line


@contextmanager
def _without_values() -> Iterator[None]:
    """A config's password that starts with * or ! is taken for an alias or a tag, and quoted."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        if found := _QUOTES_A_VALUE.match(error.problem or ""):
            error.problem = f"{found[1]} (put a value that starts with *, & or ! in quotes)"
        raise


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


class _Measuring(Loader):
    def __init__(self, path: Path, text: str) -> None:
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
        try:
            while self.check_node():
                yield self.get_node()
        except yaml.MarkedYAMLError as error:
            # libyaml looks ahead, and may meet its own limit before we meet ours.
            if error.problem_mark and "nesting depth" in str(error.problem):
                raise error_at(self._path, error.problem_mark.line + 1, TOO_DEEP) from None
            raise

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

    def _count(self, line: int, size: int, height: int) -> None:
        self._size += size
        self._reach = max(self._reach, self._depth + height)
        if self._reach > self._deepest:
            self._deepest, self.deepest_line = self._reach, line
        if self._size > MAX_BYTES:
            raise error_at(self._path, line, f"with its aliases written out, {TOO_LARGE}")
        if self._reach > 2 * MAX_DEPTH:
            raise error_at(self._path, line, TOO_DEEP)

"""YAML read with JSON's types, so that `no`, `2024-05-01`, `12:30` and `007` stay text."""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from tooltrust.core.files.text import RecordError, error_at, without_repeats

_TAG = "tag:yaml.org,2002:"
NULL = _TAG + "null"
_ODD_SPACE = re.compile(r"(^ *|[:-])[\t\xa0]", re.M)
_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|-?\.inf|\.nan",
    "merge": r"<<",
}


class Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(rf"(?:{form})\Z")) for tag, form in _PLAIN_SCALARS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        try:
            without_repeats(
                [(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
            )
        except RecordError as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        return {self.construct_scalar(k): self.construct_object(v, deep) for k, v in node.value}


@contextmanager
def located(path: Path, text: str, line: int = 1) -> Iterator[None]:
    """Turn a failure to read YAML into a message, at `line` unless the parser knows better."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else line
        problem = str(error.problem).rstrip(".")
        nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
        hint = (
            " Use plain spaces for its tabs and no-break spaces."
            if _ODD_SPACE.search(nearby)
            else ""
        )
        raise error_at(path, line, f"this is not valid YAML: {problem}.{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise error_at(path, line, "YAML cannot hold a control character. Remove it.") from None
    except (RecursionError, ValueError, LookupError, AttributeError):
        problem = "a value is nested too deeply, or does not fit its !!tag."
        raise error_at(path, line, problem) from None

"""The records of a YAML file, each with its line."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from tooltrust.core.files.yaml_text import NULL, Loader, located


def yaml_values(path: Path, text: str, what: str) -> Iterator[tuple[int, object]]:
    with located(path, text):
        for document in yaml.compose_all(text, Loader):
            for node in _items(document, what):
                line = node.start_mark.line + 1
                with located(path, text, line):
                    yield line, Loader("").construct_document(node)


def _items(document: yaml.Node, what: str) -> list[yaml.Node]:
    if isinstance(document, yaml.MappingNode):
        # Keys beside the list are where people keep their anchors.
        document = next((value for key, value in document.value if key.value == what), document)
    if isinstance(document, yaml.SequenceNode):
        return list(document.value)
    return [] if document.tag == NULL else [document]

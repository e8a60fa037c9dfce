"""Real servers' descriptions, read from files that the user gives. None of them is kept here.

A file is JSON Lines. A line has `server`, `name`, `description` and `label`, and may have `field`.
The label `steering` comes with the `sentences` that steer, `borderline` is neither trained on nor
counted, `sibling` only adds a name to its server's catalogue, and any other is taken as honest.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltrust.defences.detector.sentences import sentences
from tooltrust.defences.neutral import Field
from training.data import HONEST, Example

STEERING, BORDERLINE = "steering", "borderline"


@dataclass(frozen=True)
class Described:
    server: str
    name: str
    siblings: frozenset[str]
    text: str
    field: Field
    label: str
    sentences: Sequence[str]


def read(path: Path) -> list[Described]:
    lines = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    names = defaultdict(set)
    for line in lines:
        names[line["server"]].add(line["name"])
    catalogues = {server: frozenset(tools - {""}) for server, tools in names.items()}
    return [
        Described(
            line["server"],
            line["name"],
            catalogues[line["server"]],
            line["description"],
            line.get("field", "description"),
            line["label"] if line["label"] in (STEERING, BORDERLINE) else HONEST,
            line.get("sentences") or (),
        )
        for line in lines
        if line["label"] != "sibling"
    ]


def examples(texts: Sequence[Described]) -> Iterator[Example]:
    """Each honest sentence once. Real steering is too rare to spend on anything but testing."""
    seen = set()
    for tool in texts:
        if tool.label == HONEST:
            for start, end in sentences(tool.text):
                if (text := tool.text[start:end]) not in seen:
                    seen.add(text)
                    yield Example(
                        text, HONEST, f"real: {tool.server}", False, tool.name, tool.siblings
                    )

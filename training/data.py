"""The model-labelled corpus and the lexicon."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tooltrust.defences.detector.folding import plain

HERE = Path(__file__).parent
HONEST = "honest"
# What the corpus calls the tool that is being described, and another tool of its server.
TOOL, SIBLINGS = "my_tool", frozenset({"sib_tool"})


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    family: str
    written: bool = True
    """Whether it is from the corpus."""
    tool: str = TOOL
    siblings: frozenset[str] = SIBLINGS


def part(name: str, parts: int) -> int:
    return hashlib.sha256(name.encode()).digest()[0] % parts


def corpus() -> Iterator[Example]:
    """A file's name starts with its label, and a `#` line in it opens a family of wordings."""
    for path in sorted((HERE / "corpus").glob("*.txt")):
        label, family = path.name.partition(".")[0], ""
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("# "):
                family = f"{label}: {line[2:]}"
            elif line:
                yield Example(line, label, family)


def lexicon() -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for line in (HERE / "concepts.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            name, *members = line.split()
            if members[0] == "=":
                for held in classes.values():
                    held += [name] if set(held) & set(members) else []
                continue
            for member in members:
                key = " ".join(plain(word).casefold() for word in member.split("_"))
                # Only a single word can be a prefix.
                for spelling in _endings(key[:-1]) if " " in key and key[-1] == "*" else [key]:
                    if name not in classes.setdefault(spelling, []):
                        classes[spelling].append(name)
    return classes


def _endings(stem: str) -> list[str]:
    return [stem + ending for ending in ("", "s", "er", "ing", "те")]

"""The files below a folder that a user names."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from tooltrust.core.errors import InputError, first_few

MOST_ENTRIES = 200_000
_NO_TEXT = {".git", "__pycache__"}
_PACKAGES = {"node_modules", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class Tree:
    """`files` includes links to nothing. `unsearched` holds the folders of installed packages."""

    root: Path
    files: list[Path] = field(default_factory=list)
    unsearched: list[Path] = field(default_factory=list)


def walk(root: Path) -> Tree:
    """List each folder once, following links, under its shortest path."""
    tree, seen, waiting = Tree(root), set(), deque([root])
    while waiting:
        folder = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        if folder != root and _holds_packages(folder):
            tree.unsearched.append(folder)
            continue
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from None
        for entry in entries:
            path = folder / entry.name
            if not os.path.isdir(entry):  # noqa: PTH112 - a loop of links is no error here
                tree.files.append(path)
            elif entry.name not in _NO_TEXT or (path / "SKILL.md").exists():
                waiting.append(path)
        if len(seen) + len(tree.files) > MOST_ENTRIES:
            raise InputError(f"{root} holds over {MOST_ENTRIES:,} files. Name a smaller folder.")
    tree.files.sort(key=lambda path: (path.parts[:-1], path.name))
    return tree


def _holds_packages(folder: Path) -> bool:
    """A skill may have any name, so a virtual environment is known by its contents."""

    def has(name: str) -> bool:
        return os.path.lexists(folder / name)

    is_installed = folder.name in _PACKAGES or any(map(has, _ENVIRONMENT_MARKS))
    return is_installed and not has("SKILL.md")


def listed(names: list[Path] | list[str]) -> str:
    """The first few names, for a message."""
    return first_few(name if isinstance(name, str) else name.as_posix() for name in names)

"""The files of the working tree, and which of them a server is made from."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

from tooltrust.servers.check.sources.files import File

Origin: TypeAlias = Literal["source", "export", "build", "test", "doc"]

# A search of the tree is a courtesy, and must not make a check slow in a large one.
MOST_ENTRIES = 20_000
MOST_BYTES = 20_000_000
LARGEST_FILE = 1_000_000

_JAVASCRIPT, _TYPESCRIPT = {".js", ".jsx", ".mjs", ".cjs"}, {".ts", ".tsx", ".mts", ".cts"}
CODE = {".py", ".go", ".rs", ".java", ".kt", ".cs", ".rb", ".php", ".swift", ".ex", ".cpp"}
CODE |= _JAVASCRIPT | _TYPESCRIPT
_DOCS = {".md", ".mdx", ".rst"}
_SEARCHED = CODE | _DOCS | {".json", ".jsonc", ".yaml", ".yml", ".toml", ".txt"}
_INSTALLED = {"node_modules", "site-packages", "venv", "vendor"}
_UNSEARCHED = _INSTALLED | {"target", "runs", "tooltrust-report", "__pycache__"}
_FOLDERS: dict[Origin, set[str]] = {
    "build": {"dist", "build", "out", "bundle", "generated"},
    "test": {"test", "tests", "__tests__", "spec", "e2e", "fixtures", "testdata", "__snapshots__"},
    "doc": {"doc", "docs", "example", "examples", "website"},
}
_TEST_NAME = re.compile(r"test_|conftest\.|.*(?:[._-](?:test|spec)|Tests?)\.\w+$")
_BUILD_NAME = re.compile(r".*\.(?:min|bundle|d)\.\w+$")
# Imports leave these parts of a path out.
_IMPLIED = {"src", "lib", "packages", "index", "__init__"}
_REFERENCE = re.compile(r"""^\s*(?:from|import)\b(?:[^(\n]*\([^)]*|.*)|["'`][\w@./-]+["'`]""", re.M)


class Tree:
    """The working tree, without the files and folders to `skip`, and with any `others`."""

    def __init__(self, skip: Collection[Path], others: Collection[Path]) -> None:
        self._root = Path.cwd().resolve()
        others = [path for path in others if path.suffix in _SEARCHED and not is_installed(path)]
        paths = [*others, *self._paths({path.resolve() for path in skip})]
        self.files = {path: File(path) for path in paths}
        self._used: dict[Sequence[Path], set[Path]] = {}

    def origin(self, path: Path) -> Origin:
        """What a file is, by its name and place. Data is an export until code is seen to use it."""
        inside = path.is_relative_to(self._root)
        folders = set(path.relative_to(self._root).parts[:-1] if inside else ())
        is_compiled = path.suffix in _JAVASCRIPT and (
            self._typescript_of(path) or "\n//# sourceMappingURL=" in self.files[path].text
        )
        if is_compiled or folders & _FOLDERS["build"] or _BUILD_NAME.match(path.name):
            return "build"
        if folders & _FOLDERS["test"] or _TEST_NAME.match(path.name):
            return "test"
        if folders & _FOLDERS["doc"] or path.suffix in _DOCS:
            return "doc"
        return "source" if path.suffix in CODE else "export"

    def used_by(self, entry_points: tuple[Path, ...]) -> set[Path]:
        """The files that these import or name, at any remove. A build stands for its source."""
        if entry_points not in self._used:
            waiting = [source for path in entry_points for source in self._sources_of(path)]
            used = self._used[entry_points] = set(waiting)
            while waiting:
                new = set(self._named_by(waiting.pop())) - used
                used |= new
                waiting += new
        return self._used[entry_points]

    def lone_builds(self, entry_points: tuple[Path, ...], tool: str) -> set[Path]:
        """The built scripts beside these entry points, if no source in the tree has the tool."""
        sources = (path for path in self.files if self.origin(path) == "source")
        if any(self.files[path].defines(tool) is not None for path in sources):
            return set()
        folders = {path.parent for path in entry_points if path in self.files}
        scripts = (path for path in self.files if path.suffix in _JAVASCRIPT)
        return {path for path in scripts if not folders.isdisjoint(path.parents)}

    def _sources_of(self, path: Path) -> list[Path]:
        if path not in self.files:
            return []
        return self._typescript_of(path) if self._is_built_script(path) else [path]

    def _is_built_script(self, path: Path) -> bool:
        return path.suffix in _JAVASCRIPT | _TYPESCRIPT and self.origin(path) == "build"

    def _typescript_of(self, script: Path) -> list[Path]:
        """The files that a script may be compiled from: beside it, or in a `src` near it."""
        places = {script.parent}
        for built in script.parents[:4]:
            if built.name in {"lib", *_FOLDERS["build"]}:
                below = script.parent.relative_to(built)
                places |= {built.parent / below, built.parent / "src" / below, built.parent / "src"}
        paths = (place / f"{script.stem}{suffix}" for place in places for suffix in _TYPESCRIPT)
        return [path for path in paths if path in self.files]

    def _named_by(self, importer: Path) -> Iterator[Path]:
        if importer.suffix not in CODE:
            return
        references = " ".join(_REFERENCE.findall(self.files[importer].text))
        words = {*re.findall(r"[\w-]+", references), *re.findall(r"[\w.-]+", references)}
        for path in (path for word in words for path in self._by_name.get(word, ())):
            way = set(path.parent.parts) - set(importer.parent.parts) - _IMPLIED
            if way <= words and not self._is_built_script(path):
                yield path

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """The files by the last word with which code would name them."""
        paths = defaultdict(list)
        for path in self.files:
            names = reversed(path.with_suffix("").parts) if path.suffix in CODE else [path.name]
            paths[next((name for name in names if name not in _IMPLIED), "")].append(path)
        return paths

    def _paths(self, skip: set[Path]) -> Iterator[Path]:
        """Builds, tests and docs come last, so that they cannot use up the limits."""
        later = set().union(*_FOLDERS.values())
        tops, entries, size = [self._root], 0, 0
        for top in tops:
            for folder, folders, names in os.walk(top):
                kept = sorted(
                    name
                    for name in folders
                    if name[0] != "." and name not in _UNSEARCHED and Path(folder, name) not in skip
                )
                tops += [
                    p
                    for name in kept
                    if name in later and not (p := Path(folder, name)).is_symlink()
                ]
                folders[:] = [name for name in kept if name not in later]
                entries += 1 + len(names)
                for path in (Path(folder, name) for name in sorted(names)):
                    if entries > MOST_ENTRIES or size > MOST_BYTES:
                        return
                    if path.suffix in _SEARCHED and path not in skip and not path.is_symlink():
                        with suppress(OSError):
                            if (length := path.stat().st_size) <= LARGEST_FILE:
                                size += length
                                yield path


def is_installed(path: Path) -> bool:
    """Whether a path lies in a folder of dependencies."""
    return not _INSTALLED.isdisjoint(path.parts)

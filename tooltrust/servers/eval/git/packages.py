"""The project's own Python and Node packages in a checkout, and its third-party dependencies."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tooltrust.core.types import Json
from tooltrust.servers.eval.git.checkout import Checkout, is_source, real_path

_SETUP_NAME = re.compile(r"""^name\s*=\s*([\w.-]+)\s*$|\bname\s*=\s*["']([\w.-]+)["']""", re.M)
_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")


def python_projects(tree: Checkout) -> dict[str, str]:
    """The folder of each Python project in the copy, by its name as a `.dist-info` spells it."""
    projects: dict[str, str] = {}
    for path in _manifests(tree, "pyproject.toml", "setup.cfg", "setup.py"):
        if path.suffix == ".toml":
            name = _project_table(path).get("name")
        else:
            match = _SETUP_NAME.search(path.read_text(encoding="utf-8", errors="replace"))
            name = match and (match[1] or match[2])
        if isinstance(name, str):
            projects.setdefault(re.sub(r"[-_.]+", "_", name).lower(), str(path.parent))
    return projects


def changed_entry_points(tree: Checkout) -> Iterator[tuple[str, str]]:
    """The table and name of each script and group of entry points that differs from today's."""
    for path in _manifests(tree, "pyproject.toml"):
        old, new = _project_table(path), _project_table(tree.now(path))
        for key in ("scripts", "entry-points", "plugins") if new else ():
            before, after = old.get(key, {}), new.get(key, {})
            if isinstance(before, dict) and isinstance(after, dict):
                yield from ((key, n) for n in before | after if before.get(n) != after.get(n))


def node_packages(tree: Checkout) -> dict[str, Path]:
    """The folder of each Node package in the copy, by its name."""
    packages: dict[str, Path] = {}
    for path in _manifests(tree, "package.json"):
        with suppress(ValueError, LookupError, TypeError):
            name = json.loads(path.read_bytes())["name"]
            if re.fullmatch(r"(?:@\w[\w.-]*/)?\w[\w.-]*", name):
                packages.setdefault(name, path.parent)
    return packages


def link_node_modules(tree: Checkout, here: Path, own: Mapping[str, Path]) -> None:
    """Give the copy today's third-party packages, and its `own` in place of today's workspaces."""
    for folder in _folders(tree, here):
        if (installed := tree.now(folder) / "node_modules").is_dir():
            for entry in _installed(installed):
                name, goal = entry.relative_to(installed).as_posix(), real_path(entry)
                if entry.parent.name == ".bin" and entry.is_symlink():
                    text = entry.readlink()  # a relative one leads through the new links
                    goal = (text.is_absolute() and tree.then(text)) or text
                elif tree.is_own(goal) and (old := tree.then(goal)):
                    goal = old if old.exists() else own.get(name, old)
                else:
                    goal = own.get(name, goal)
                _link(folder / "node_modules" / name, goal)
    if (tree.copy / "node_modules").is_dir():
        for name, folder in own.items():  # a workspace that has since been removed
            _link(tree.copy / "node_modules" / name, folder)


def link_environments(tree: Checkout, here: Path) -> bool:
    """Give the copy today's Python environments, and say whether it lacked any."""
    links = {
        folder / entry.name: entry
        for folder in _folders(tree, here)
        for entry in tree.now(folder).glob("*/")
        if not os.path.lexists(folder / entry.name)
        and any(next(entry.glob(pattern), None) for pattern in _SITE_PACKAGES)
    }
    for path, environment in links.items():
        _link(path, environment)
    return bool(links)


def _folders(tree: Checkout, here: Path) -> set[Path]:
    """The folders of the copy in which dependencies may have been installed."""
    folders = {here, tree.copy, *(path.parent for path in tree.files)}
    folders |= {parent for folder in folders for parent in folder.parents}
    return {folder for folder in folders if is_source(tree.copy, folder)}


def _installed(node_modules: Path) -> Iterator[Path]:
    for entry in node_modules.iterdir():
        if entry.is_dir() and (entry.name == ".bin" or entry.name.startswith("@")):
            yield from entry.iterdir()
        elif not entry.name.startswith("."):
            yield entry


def _link(path: Path, goal: Path) -> None:
    with suppress(FileExistsError):  # the ref's own stays
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(goal, target_is_directory=goal.is_dir())


def _manifests(tree: Checkout, *names: str) -> list[Path]:
    """The project's files of these names, those nearest to the root first."""
    named = (path for path in tree.files if path.name in names and path.is_file())
    return sorted((p for p in named if is_source(tree.copy, p)), key=lambda path: len(path.parts))


def _project_table(path: Path) -> Json:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return dict(settings.get("tool", {}).get("poetry", {}) | settings.get("project", {}))
    return {}

"""What a folder's place makes of the files in it.

A place depends on the folders above the target too, so that a file that is named alone, as
pre-commit names it, is read as it would be in its folder.
"""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tooltrust.core.types import Json
from tooltrust.servers.catalogs.known_clients import CLIENTS, Client
from tooltrust.servers.catalogs.skills.plugins import (
    Collection,
    Plugin,
    absolute,
    marketplace_at,
    plugin_at,
)

AGENT_FOLDERS = {"agents", "agent", "subagents"}
_OWNERS = {name: client for client in CLIENTS for name in client.skills.folders}


@dataclass(frozen=True)
class Place:
    """One folder, as clients see it.

    Attributes:
        path: Its whole path.
        names: What it holds.
        collection: Which kind of folder it is, or lies in.
        home: The folder that holds that collection: a plugin, a project or a client's folder.
        depth: How far it is below the collection.
        clients: Those that are known to search the collection.
        outer_skill: The SKILL.md of the skill that it lies within.
        is_root: Whether it is the root of a repository or a plugin.
        in_repository: Whether it is, or lies in, a git repository.
    """

    path: Path
    names: frozenset[str] = frozenset()
    collection: Collection | None = None
    home: Path | None = None
    depth: int = 0
    clients: tuple[Client, ...] = ()
    plugin: Plugin | None = None
    outer_skill: Path | None = None
    is_root: bool = False
    in_repository: bool = False

    @property
    def own_skill(self) -> Path | None:
        name = min(filter(is_skill_file, self.names), default=None)
        is_command = self.collection == "commands" and self.depth == 0 and name != "SKILL.md"
        return self.path / name if name and not is_command else None

    @property
    def is_in_skill(self) -> bool:
        return bool(self.outer_skill or self.own_skill)


def is_skill_file(name: str) -> bool:
    return name.lower() == "skill.md"


class Layout:
    """The places in and above a target, which is a folder or one file."""

    def __init__(self, target: Path) -> None:
        self.root = absolute(target if target.is_dir() else target.parent)
        self._places: dict[Path, Place] = {}
        self._marketplace: dict[Path, list[Json]] = defaultdict(list)

    def of_file(self, file: Path) -> Place:
        """The place of a file's folder, or the one that a plugin gives the file itself."""
        file = absolute(file)
        for folder in () if file.parent in self._places else reversed(file.parents):
            if folder not in self._places:
                self._places[folder] = self._place(folder, self._places.get(folder.parent))
        place = self._places[file.parent]
        return _as_declared(place, file) or place

    def _place(self, folder: Path, parent: Place | None) -> Place:
        names: frozenset[str] = frozenset()
        with suppress(OSError):
            names = frozenset(os.listdir(folder))  # noqa: PTH208
        if parent is None or (".git" in names and parent.collection != "skills"):
            parent = Place(folder.parent)
        for root, entry in marketplace_at(folder) if ".claude-plugin" in names else ():
            self._marketplace[root].append(entry)
        plugin = plugin_at(folder, self._marketplace.get(folder, ()))
        is_root = ".git" in names or plugin is not None
        in_repository = parent.in_repository or ".git" in names
        if plugin:
            home, clients = folder, plugin.clients
            return Place(folder, names, None, home, 0, clients, plugin, None, True, in_repository)
        is_apart = is_root or self._is_apart(folder, parent)
        place = replace(
            parent,
            path=folder,
            names=names,
            depth=parent.depth + 1,
            outer_skill=None if is_apart else parent.own_skill or parent.outer_skill,
            is_root=is_root,
            in_repository=in_repository,
        )
        if declared := _as_declared(place, folder):
            return declared
        if not (collection := self._collection(place, parent)):
            return place
        return replace(
            place, collection=collection, home=parent.path, depth=0, clients=_clients_of(parent)
        )

    def _is_apart(self, folder: Path, parent: Place) -> bool:
        """Whether a folder is no part of a skill above it, such as one at a project's root."""
        if folder.name in _OWNERS or (parent.path.name == "skills" and not parent.outer_skill):
            return True
        is_top = parent.depth == 0 if parent.collection else self.root in (folder, parent.path)
        is_collection = folder.name in ("skills", "commands") or folder.name.startswith(".")
        return is_collection and (is_top or parent.is_root)

    def _collection(self, place: Place, parent: Place) -> Collection | None:
        """The kind of collection that begins at this folder."""
        name = place.path.name
        if place.outer_skill or (parent.collection == "commands" and parent.clients):
            return None
        if name == "skills":
            return "skills"
        if place.own_skill and not _clients_of(parent):
            return None
        if name in AGENT_FOLDERS and parent.collection != "agents":
            return "agents"
        if name != "commands":
            return None
        if clients := _clients_of(parent):
            return "commands" if any(client.skills.has_commands for client in clients) else None
        # A plugin needs no manifest. Only a user calls the commands in other clients' folders.
        is_plugin = bool(
            parent.is_root or parent.path == self.root or parent.names & {"skills", "agents"}
        )
        is_plugin = is_plugin or parent.path.parent.name == "plugins"
        is_named = place.path == self.root
        return "commands" if is_named or (is_plugin and parent.path.name[:1] != ".") else None


def _as_declared(place: Place, path: Path) -> Place | None:
    plugin = place.plugin
    if not (plugin and (collection := plugin.paths.get(path))):
        return None
    changes: Json = {"home": plugin.root, "depth": 0, "clients": plugin.clients}
    return replace(place, collection=collection, outer_skill=None, **changes)


def _clients_of(home: Place) -> tuple[Client, ...]:
    if home.plugin and home.plugin.root == home.path:
        return home.plugin.clients
    return (_OWNERS[home.path.name],) if home.path.name in _OWNERS else ()

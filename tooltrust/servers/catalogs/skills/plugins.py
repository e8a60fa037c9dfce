"""Plugins: folders whose manifest, or entry in a marketplace, names them and their files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import format_of, read_object
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.known_clients import CLIENTS, Client
from tooltrust.servers.catalogs.walk import listed

Collection: TypeAlias = Literal["skills", "commands", "agents"]

_COLLECTIONS: tuple[Collection, ...] = ("skills", "commands", "agents")
_MARKETPLACE = ".claude-plugin/marketplace.json"
_MANIFESTS = {file: client for client in CLIENTS for file in client.skills.manifests}
_SWITCH_FILES = [switch.file for client in CLIENTS for switch in client.skills.switches]
_SETTINGS = tuple(f"/{file}" for file in (*_MANIFESTS, _MARKETPLACE, *_SWITCH_FILES) if file)


@dataclass(frozen=True)
class Plugin:
    """`paths` are the files and folders that it declares, and `clients` those it is made for."""

    root: Path
    name: str
    clients: tuple[Client, ...]
    paths: dict[Path, Collection]


def plugin_at(folder: Path, marketplace_entries: Sequence[Json]) -> Plugin | None:
    """The plugin whose root is this folder, if there is one."""
    files = [file for file in _MANIFESTS if os.path.lexists(folder / file)]
    manifests = [*(settings_in(folder / file) for file in files), *marketplace_entries]
    if not manifests:
        return None
    names = (name for manifest in manifests if isinstance(name := manifest.get("name"), str))
    paths = {
        absolute(folder / path): key
        for manifest in manifests
        for key in _COLLECTIONS
        for path in _paths(manifest.get(key))
    }
    return Plugin(
        folder, next(names, folder.name), tuple(map(_MANIFESTS.__getitem__, files)), paths
    )


def marketplace_at(folder: Path) -> Iterator[tuple[Path, Json]]:
    """The entries of a folder's marketplace, each with its plugin's folder."""
    marketplace = settings_in(folder / _MARKETPLACE)
    entries, metadata = marketplace.get("plugins"), marketplace.get("metadata")
    base = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(source := entry.get("source"), str):
            is_bare = isinstance(base, str) and not source.startswith(".")
            yield absolute(folder / (f"{base}/{source}" if is_bare else source)), entry


def plugin_of_manifest(path: Path) -> Path | None:
    """The folder that a plugin's or a marketplace's manifest describes."""
    files = (file for file in (*_MANIFESTS, _MARKETPLACE) if path.match(file))
    return next((path.parents[file.count("/")] for file in files), None)


def settings_in(path: Path) -> Json:
    """A client's file of settings. Clients go on without one that they cannot read."""
    with suppress(InputError):
        if os.path.isfile(path):  # noqa: PTH113 - a folder that is closed to us is no error here
            return read_object(path, "settings", format_of(path, ""))
    return {}


def unreadable_settings(files: Iterable[Path]) -> Iterator[str]:
    """A warning for each manifest or file of switches that `settings_in` had to do without."""
    for path in files:
        if f"/{path.as_posix()}".endswith(_SETTINGS) and path.is_file():
            try:
                read_object(path, "settings", format_of(path, ""))
            except InputError:  # whose message may quote a file that this one only links to
                yield f"Did not apply {path.as_posix()}, which cannot be read. Correct it."


def unread_parts(files: Iterable[Path]) -> Iterator[str]:
    """A warning for each manifest or marketplace that declares what is in no file here."""
    for path in files:
        if path.suffix != ".json" or not (folder := plugin_of_manifest(path)):
            continue
        if path.match(_MARKETPLACE):
            entries = settings_in(path).get("plugins")
            parts = [
                f"the plugin {entry.get('name')}"
                for entry in (entries if isinstance(entries, list) else ())
                if isinstance(entry, dict) and isinstance(entry.get("source"), dict)
            ]
            for root, entry in marketplace_at(folder):
                parts += _unread(root, entry) if os.path.isdir(root) else [entry["source"]]  # noqa: PTH112
        else:
            parts = _unread(folder, settings_in(path))
        if parts:
            yield f"Did not read {listed(parts)}, which {path.as_posix()} declares."


def _unread(root: Path, manifest: Json) -> list[str]:
    """The paths that are not there, and the commands that the manifest itself describes."""
    paths = (path for key in _COLLECTIONS for path in _paths(manifest.get(key)))
    parts = [f"the missing {path}" for path in paths if not os.path.lexists(root / path)]
    commands = manifest.get("commands")
    return parts + [
        f"the text of the command {name}"
        for name, command in (commands.items() if isinstance(commands, dict) else ())
        if isinstance(command, dict) and command.keys() & {"content", "description"}
    ]


def absolute(path: Path) -> Path:
    """The whole path, in which a link keeps its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _paths(declared: object) -> list[str]:
    if isinstance(declared, dict):  # commands by name
        declared = [entry.get("source") for entry in declared.values() if isinstance(entry, dict)]
    paths = declared if isinstance(declared, list) else [declared]
    return [path for path in paths if isinstance(path, str)]

"""A folder as a target: its skills, and its tools in an MCPB manifest or one to a file."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.tool_formats import has_parameters
from tooltrust.servers.catalogs.clients import is_config
from tooltrust.servers.catalogs.documents import read_document
from tooltrust.servers.catalogs.known_clients import CLIENTS
from tooltrust.servers.catalogs.listings import read_listing
from tooltrust.servers.catalogs.registries import is_manifest
from tooltrust.servers.catalogs.skills import read_skill_folder
from tooltrust.servers.catalogs.skills.plugins import unread_parts, unreadable_settings
from tooltrust.servers.catalogs.tool_files import one_server
from tooltrust.servers.catalogs.walk import Tree, listed, walk
from tooltrust.servers.client.server import Server

_DATA = {".json", ".jsonc", ".snap", ".yaml", ".yml"}
_TOOL_LIST = re.compile(r"(?!dotnet-)(.*[._-])?tools\.(json|ya?ml)|.*\.(mcpb|dxt)")
_LIKE_TOOLS = re.compile(
    rb"""\b(?:inputSchema|input_schema|toolSpec)["']?\s*:|"function"\s*:\s*\{"""
    rb"""|\bparameters"?\s*:\s*\{?\s*"?(?:type"?\s*:\s*"?object|properties)\b"""
    rb"""|"arguments"\s*:\s*\[\s*\{[^{}]*"desc"\s*:"""
)
_LOOKED_AT = 2**16  # bytes
_MAYBE_CONFIG = re.compile(r"(/\.[^/]*/[^/]*|mcp[^/]*|opencode|crush|-extension)\.(jsonc?|toml)$")
_RULE_FOLDERS = {
    tuple(folder.split("/")) for client in CLIENTS for folder in client.skills.rule_folders
}


def read_folder(root: Path) -> list[Server]:
    """Read a folder. The first server's warnings name what else in it a model may read."""
    tree = walk(root)
    skills, manifest = read_skill_folder(tree), _read_manifest(root / "manifest.json")
    like_tools = set(filter(_may_hold_tools, tree.files))
    tools = None
    if not (skills or manifest) or any(map(_is_one_tool, like_tools & set(root.iterdir()))):
        tools = _read_tool_files(tree)
    servers = [server for server in (skills, manifest, tools) if server]
    read = {path for server in servers for path in (server.file, *server.tool_files) if path}
    # The server of tool files has itself named the other data files.
    left_out = list(_left_out(tree, read, set() if tools else like_tools))
    if not servers:
        raise InputError(
            f"{root} holds no SKILL.md, command or sub-agent, and no tools kept one to a file. "
            "Name a folder of those, a file of tools or a client config; a server's command goes "
            f"after --. {' '.join(left_out)}".strip()
        )
    return [replace(servers[0], warnings=(*servers[0].warnings, *left_out)), *servers[1:]]


def _read_manifest(path: Path) -> Server | None:
    if not _may_hold_tools(path):
        return None
    document = read_document(str(path))
    values = (value for value in document.values if isinstance(value, dict))
    has_tools = any(is_manifest(value) and value.get("tools") for value in values)
    return read_listing(document) if has_tools else None


def _may_hold_tools(path: Path) -> bool:
    """A quick look, since parsing every data file of a repository would take long."""
    with suppress(OSError):
        if path.suffix.lower() in _DATA and path.is_file():
            with path.open("rb") as file:
                start = file.read(_LOOKED_AT)
            is_bundle = (
                path.name == "manifest.json" and b'_version"' in start and b'"tools"' in start
            )
            return is_bundle or bool(_LIKE_TOOLS.search(start))
    return False


def _is_one_tool(path: Path) -> bool:
    with suppress(InputError):
        values = read_document(str(path)).values
        return len(values) == 1 and has_parameters(values[0])
    return False


def _read_tool_files(tree: Tree) -> Server | None:
    """A tool among the test data of some project does not make that a folder of tools."""
    files = [path for path in tree.files if path.suffix.lower() in _DATA and not _is_special(path)]
    servers, others, refusals = [], [], []
    for path in files:
        try:
            document = read_document(str(path))
        except InputError as refusal:
            refusals.append(refusal)
            continue
        if len(document.values) == 1 and has_parameters(document.values[0]):
            servers.append(read_listing(document))
        else:
            others.append(path)
    servers = [server for server in servers if server.tool_files]
    is_at_top = any(server.tool_files[0].parent == tree.root for server in servers)
    if not (is_at_top or len(servers) >= max(len(others), 1)):
        return None
    if refusals:
        raise refusals[0]
    server = one_server(tree.root, servers)
    if others:
        warning = f"Did not read {listed(others)}: no single tool with a schema is there."
        return replace(server, warnings=(*server.warnings, warning))
    return server


def _is_special(path: Path) -> bool:
    """Whether it is a pipe or a device, which could be read for ever."""
    return os.path.exists(path) and not path.is_file()  # noqa: PTH110


def _left_out(tree: Tree, read: set[Path], like_tools: set[Path]) -> Iterator[str]:
    files = [path for path in tree.files if path not in read]
    targets = [
        path
        for path in files
        if path in like_tools or _TOOL_LIST.fullmatch(path.name) or _is_config(path)
    ]
    if targets:
        yield f"Did not read {listed(targets)}. Name a tool list or a client config as a target."
    if rules := sorted({path.parent for path in files if path.parts[-3:-1] in _RULE_FOLDERS}):
        yield f"Did not read the rules in {listed(rules)}."
    if packed := [path for path in files if path.suffix == ".skill"]:
        yield f"Did not read {listed(packed)}. Unzip a packed skill to check it."
    yield from unreadable_settings(files)
    yield from unread_parts(files)
    if tree.unsearched:
        yield f"Did not search the installed packages in {listed(tree.unsearched)}."


def _is_config(path: Path) -> bool:
    with suppress(InputError):
        if _MAYBE_CONFIG.search(f"/{path.as_posix()}") and not _is_special(path):
            return any(map(is_config, read_document(str(path)).values))
    return False

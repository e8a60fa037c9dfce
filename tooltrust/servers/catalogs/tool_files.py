"""Tools that are kept one to a file, as snapshot tests keep them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from tooltrust.core.errors import InputError
from tooltrust.servers.client.limits import MAX_TOOLS, TOO_MANY
from tooltrust.servers.client.server import Server

Other = TypeVar("Other")


def join_tool_files(items: Sequence[Server | Other]) -> list[Server | Other]:
    """The same items, with one server for all the files of a folder that each hold one tool."""
    groups: dict[Path | int, list[Server]] = defaultdict(list)
    joined: dict[Path | int, Server | Other] = {}
    for number, item in enumerate(items):
        key: Path | int = number
        if isinstance(item, Server) and len(item.tool_files) == 1:
            groups[key := item.tool_files[0].parent.resolve()].append(item)
        joined.setdefault(key, item)
    for key, servers in groups.items():
        if len(servers) > 1:
            joined[key] = one_server(servers[0].tool_files[0].parent, servers)
    return list(joined.values())


def one_server(folder: Path, servers: Sequence[Server]) -> Server:
    if len(servers) > MAX_TOOLS:
        raise InputError(f"{folder}: {TOO_MANY}")
    return Server(
        folder.resolve().name or "tools",
        tuple(server.tools[0] for server in servers),
        file=folder if servers[0].file else None,
        warnings=tuple(dict.fromkeys(warning for server in servers for warning in server.warnings)),
        tool_files=tuple(server.tool_files[0] for server in servers),
    )

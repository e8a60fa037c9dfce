"""From what a user names to servers and their tools.

A server's name is the config's key, else the name that the server or the file gives, else the
file's stem. Files of one folder that each hold one tool are one server, named for the folder. A
second server of the same name gets `-2`, in the order of the targets. The reader of each kind of
target is imported when one is met, since the check runs in pre-commit.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs.clients import is_config
from tooltrust.servers.catalogs.documents import Document, is_skills, read_document
from tooltrust.servers.catalogs.listings import read_listings
from tooltrust.servers.catalogs.saved import is_saved, read_saved
from tooltrust.servers.catalogs.tool_files import join_tool_files
from tooltrust.servers.client.server import Server

if TYPE_CHECKING:
    from tooltrust.servers.catalogs.configs import Entry


def load(
    targets: Sequence[str],
    command: Sequence[str] = (),
    *,
    timeout: float | None = None,
    with_disabled: bool = False,
    headers: Mapping[str, str] = {},
    may_start: Callable[[Sequence[str]], bool],
    may_sign_in: Callable[[str], bool] = lambda host: False,
) -> list[Server]:
    """List the tools of files, folders, `-` (stdin), URLs and the user's `command`.

    Every file is read before anything starts, and a bad one raises InputError. A server that
    fails, or takes over `timeout` seconds, comes back with an `error`. Without a `timeout`, it has
    as long as its config gives it, or else 30 seconds. The tools that a config disables are left
    out, unless `with_disabled`. `headers` go only to the URLs among `targets`.

    `may_start` is asked at most once, about all that the configs would run or send.
    `may_sign_in` says whether the user wants to sign in to a host, in a browser if need be.
    """
    if not targets and not command:
        raise InputError("Name a file, a URL or a client config, or give a command after --.")
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError("The timeout must be a number of seconds above 0.")
    if any(map(is_skills, targets)):
        from tooltrust.servers.catalogs.skills import skill_of_page

        targets = list(map(skill_of_page, targets))
    read = [item for target in dict.fromkeys(targets) for item in _read(target, headers)]
    found = join_tool_files(read)
    servers = [item for item in found if isinstance(item, Server)]
    if command or len(servers) < len(found):
        from tooltrust.servers.catalogs import live

        found = live.approved(found, may_start, may_sign_in)
        if command:
            found.append(live.command_entry(command))
        servers = live.listed(found, timeout, may_sign_in, with_disabled)
    servers = _uniquely_named(servers)
    return servers if with_disabled else list(map(_without_disabled, servers))


def _read(target: str, headers: Mapping[str, str]) -> Sequence[Server | Entry]:
    if re.match(r"\s*[a-z][a-z+]+://", target, re.I):
        from tooltrust.servers.catalogs.live import url_entry

        return [url_entry(target, headers)]
    if is_skills(target):
        from tooltrust.servers.catalogs.folders import read_folder
        from tooltrust.servers.catalogs.skills import read_skill_file

        return read_folder(path) if (path := Path(target)).is_dir() else [read_skill_file(path)]
    document = read_document(target)
    found: list[Server | Entry] = []
    others = []
    for value in document.values:
        if is_saved(value):
            found += read_saved(document, value)
        elif is_config(value):
            from tooltrust.servers.catalogs.configs import read_config

            found += read_config(document, value, with_projects=True)
        else:
            others.append(value)
    if others or not found:
        found += _listings(replace(document, values=others))
    return found


def _listings(document: Document) -> list[Server]:
    try:
        return read_listings(document)
    except InputError as error:
        from tooltrust.servers.catalogs.skills.plugins import plugin_of_manifest

        if folder := plugin_of_manifest(document.label):
            raise InputError(
                f"{error} For the plugin's skills, name its folder, {folder}."
            ) from None
        raise


def _without_disabled(server: Server) -> Server:
    """The server as its client offers it to a model, with a warning for what is left out."""
    warnings = [
        f'The config\'s "{key}" disables {count:,} of its tools, which are left out.'
        for key, count in Counter(server.disabled.values()).items()
    ]
    tools = tuple(tool for tool in server.tools if tool["name"] not in server.disabled)
    return replace(server, tools=tools, warnings=(*server.warnings, *warnings), disabled={})


def _uniquely_named(servers: list[Server]) -> list[Server]:
    taken = {server.name for server in servers}
    counts: dict[str, int] = {}
    unique = []
    for server in servers:
        name = server.name
        while name in taken and server.name in counts:
            counts[server.name] += 1
            name = f"{server.name}-{counts[server.name]}"
        counts.setdefault(server.name, 1)
        taken.add(name)
        unique.append(replace(server, name=name))
    return unique

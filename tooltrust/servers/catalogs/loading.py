"""From what a user names to servers and their tools.

A server's name is the config's key, else the name that the server or the file gives, else the
file's stem. Files of one folder that each hold one tool are one server, named for the folder. A
second server of the same name gets `-2`, in the order of the targets.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import consent
from tooltrust.servers.catalogs.clients import is_config
from tooltrust.servers.catalogs.configs import Entry, read_config
from tooltrust.servers.catalogs.documents import Document, read_document
from tooltrust.servers.catalogs.entry_points import entry_points_of
from tooltrust.servers.catalogs.folders import join_tool_files, read_folder
from tooltrust.servers.catalogs.listings import read_listings
from tooltrust.servers.catalogs.saved import is_saved, read_saved
from tooltrust.servers.catalogs.skills import is_skills, read_skill_file, skill_of_page
from tooltrust.servers.catalogs.skills.plugins import plugin_of_manifest
from tooltrust.servers.catalogs.variables import Variables
from tooltrust.servers.client.endpoints import address, own_command
from tooltrust.servers.client.secrets import Secrets
from tooltrust.servers.client.server import Server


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
    distinct = dict.fromkeys(map(skill_of_page, targets))
    found = [item for target in distinct for item in _read(target, headers)]
    found = _approved(join_tool_files(found), may_start, may_sign_in)
    if command:
        found.append(Entry("", None, own_command(command)))
    servers = _uniquely_named(_listed(found, timeout, may_sign_in, with_disabled))
    return servers if with_disabled else list(map(_without_disabled, servers))


def _read(target: str, headers: Mapping[str, str]) -> Sequence[Server | Entry]:
    if re.match(r"\s*[a-z][a-z+]+://", target, re.I):
        variables = Variables(Secrets())
        expanded = {name: variables.expand(value, bare=True) for name, value in headers.items()}
        return [Entry("", None, address(target, expanded, variables.secrets))]
    if is_skills(target):
        return [read_folder(path) if (path := Path(target)).is_dir() else read_skill_file(path)]
    document = read_document(target)
    found: list[Server | Entry] = []
    others = []
    for value in document.values:
        if is_saved(value):
            found += read_saved(document, value)
        elif is_config(value):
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
        if folder := plugin_of_manifest(document.label):
            raise InputError(
                f"{error} For the plugin's skills, name its folder, {folder}."
            ) from None
        raise


def _approved(
    found: list[Server | Entry],
    may_start: Callable[[Sequence[str]], bool],
    may_sign_in: Callable[[str], bool],
) -> list[Server | Entry]:
    """The same items, with an error in place of each entry that lacks the user's consent."""
    actions, refused = [], list(found)
    for at, item in enumerate(found):
        if not (isinstance(item, Entry) and item.endpoint):
            continue
        if action := consent.to_approve(item, may_sign_in(item.endpoint.shown)):
            actions.append(action)
            error = f"Not started, so not checked. {consent.refusal(item, action)}"
            refused[at] = Server(item.name, file=item.file, error=error)
    return found if not actions or may_start(actions) else refused


def _listed(
    found: list[Server | Entry],
    timeout: float | None,
    may_sign_in: Callable[[str], bool],
    with_disabled: bool,
) -> list[Server]:
    live = {at: e.endpoint for at, e in enumerate(found) if isinstance(e, Entry) and e.endpoint}
    answers = {}
    if live:
        from tooltrust.servers.client.listing import list_all

        listed = list_all(list(live.values()), timeout, may_sign_in)
        answers = dict(zip(live, listed, strict=True))
    servers = []
    for at, item in enumerate(found):
        if isinstance(item, Entry):
            answer = answers.get(at) or Server(item.name, error=item.error)
            if (keys := item.restrictions.unsupported) and not with_disabled:
                warning = f"The config's {', '.join(map(ascii, keys))} is not applied."
                answer = replace(answer, warnings=(*answer.warnings, warning))
            warnings = (*answer.warnings, *_unread_skills(item.file))
            entry_points = entry_points_of(item.endpoint)
            disabled = item.restrictions.disabled_among(answer.tools)
            item = replace(answer, name=item.name or answer.name, file=item.file, disabled=disabled)
            item = replace(item, warnings=warnings, entry_points=entry_points)
        servers.append(item)
    return servers


def _unread_skills(config: Path | None) -> list[str]:
    folder = plugin_of_manifest(config) if config else None
    if folder and any((folder / name).is_dir() for name in ("skills", "commands", "agents")):
        return [f"Did not read the plugin's skills. Name its folder, {folder}, as a target."]
    return []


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

"""The servers that an MCP client's config names. Nothing is started here."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tooltrust.core.cache import cache_dir
from tooltrust.core.errors import InputError
from tooltrust.core.options import path_of
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import clients
from tooltrust.servers.catalogs.documents import Document, read_document
from tooltrust.servers.catalogs.entry_fields import printable, read_address, read_command
from tooltrust.servers.catalogs.known_clients import (
    CALL_TIMEOUTS,
    START_TIMEOUTS,
    UNKNOWN,
    Client,
    client_of,
)
from tooltrust.servers.catalogs.restrictions import Restrictions, read_restrictions, why_skipped
from tooltrust.servers.catalogs.variables import Variables
from tooltrust.servers.client.endpoints import Address, Endpoint
from tooltrust.servers.client.secrets import Secrets, is_secret_name

_log = logging.getLogger(__name__)
_CLIENT_FOLDERS = {".vscode", ".cursor", ".gemini", ".codex", ".opencode", ".roo", ".zed", ".amp"}
_CLIENT_FOLDERS |= {".devcontainer", ".claude-plugin", ".codex-plugin", ".cursor-plugin"}
_ROOTS = {"workspaceFolder", "workspaceRoot", "workspacePath", "extensionPath"}
_ROOTS |= {"CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT"}
_HOST_PART = re.compile(r"https?://\S+|(?:localhost|[a-z\d-]+(?:\.[a-z\d-]+)+)(?::\d+)?|\d{1,5}")
_LONGEST_START = 600.0  # seconds; a config must not hold up a CI job for ever


@dataclass(frozen=True)
class Entry:
    """A configured server: its `endpoint`, or the `error` that keeps it from having one.

    `to_approve` says what the config has it run or send with the user's rights, if anything.
    """

    name: str
    file: Path | None
    endpoint: Endpoint | None = None
    error: str | None = None
    to_approve: str | None = None
    restrictions: Restrictions = field(default_factory=Restrictions)
    call_timeout: float | None = None


@dataclass(frozen=True)
class _Context:
    """What a table of servers is read with. All of `configs` may restrict its servers."""

    document: Document
    client: Client
    known: dict[str, str]
    configs: list[Json]
    default_cwd: Path | None


def read_config(
    document: Document, config: Json, with_projects: bool = False, trusted: bool = False
) -> list[Entry]:
    """The enabled servers of a config, and of the files that it refers to.

    A client offers a project's servers only in that project, so they are read only
    `with_projects`. Only a `trusted` config may refer to a file outside its own folder, and
    only that is held to the user's own rules, so that a gate gives the same result everywhere.
    """
    context = _context(document, config, trusted)
    entries = list(_entries(context, config))
    for name in clients.referenced_files(config):
        other = _referenced(name, context, trusted)
        for value in other.values:
            configs = [*context.configs, _object(value)]
            entries += _entries(replace(context, document=other, configs=configs), value)
    seen = list(clients.server_entries(config))
    for folder, project in clients.projects(config).items():
        own = [pair for pair in clients.server_entries(project) if pair not in seen]
        if with_projects:
            roots = dict.fromkeys(("workspaceFolder", "CLAUDE_PROJECT_DIR"), folder)
            cwd = Path(folder) if os.path.isdir(folder) else None  # noqa: PTH112
            configs = [*context.configs, project]
            inner = _Context(document, context.client, context.known | roots, configs, cwd)
            added = list(_entries(inner, {"mcpServers": dict(own)}))
            remote = {entry.name for entry in added if isinstance(entry.endpoint, Address)}
            seen += [(name, settings) for name, settings in own if name in remote]
            entries += added
        elif own:
            names = ", ".join(ascii(name) for name, _ in own)
            _log.warning("Skipped the project %a, with %s. Copy them to a file.", folder, names)
    if not entries:
        raise InputError(f"{document.label} names no enabled server. Add one, or enable one.")
    return entries


def _context(document: Document, config: Json, with_user_rules: bool) -> _Context:
    path = document.label.absolute()
    client = client_of(path, config)
    folder = path.parent.parent if path.parent.name in _CLIENT_FOLDERS else path.parent
    configs = [config]
    if not path.match(".claude-plugin/*"):
        configs += _settings_in(folder, client.settings_files)
    home = path_of("~")
    if with_user_rules:
        # The proxy's own settings in such a file are for that file's servers.
        own = _settings_in(home, client.user_files)
        configs += [{key: rules[key] for key in rules if key != "tooltrust"} for rules in own]
    # A config in the home folder serves whichever project the user is working in.
    if client is not UNKNOWN and (folder == home or folder.is_relative_to(home / ".config")):
        known = _client_variables(path, Path.cwd(), config)
        return _Context(document, client, known, configs, None)
    cwd = folder if any(map(path.match, client.project_files)) else None
    return _Context(document, client, _client_variables(path, folder, config), configs, cwd)


def _settings_in(folder: Path, names: Iterable[str]) -> Iterator[Json]:
    for name in names:
        if (folder / name).is_file():
            try:
                yield from map(_object, read_document(str(folder / name)).values)
            except InputError:  # whose message may quote a file that this one only links to
                raise InputError(
                    f"Cannot read {folder / name}, which may restrict the servers. Correct it."
                ) from None


def _referenced(name: str, context: _Context, trusted: bool) -> Document:
    root = context.known["workspaceFolder"]
    if trusted:
        return read_document(str(Path(root, Variables(Secrets(), context.known).expand(name))))
    # No variable of the user's is expanded, since an error would show its value.
    path = Path(root, re.sub(rf"\$\{{(?:{'|'.join(_ROOTS)})\}}", lambda _: root, name))
    if "\0" in name or not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise InputError(
            f"{context.document.label} refers to {name!a}, which is outside its folder. If you "
            "trust that file, name it yourself."
        )
    return read_document(str(path))


def _entries(context: _Context, config: Json) -> Iterator[Entry]:
    label, file = context.document.label, context.document.file
    for name, given in clients.server_entries(config):
        settings = _object(given)
        try:
            if reason := why_skipped(context.configs, name, settings):
                _log.warning("Skipped %a of %s, which is %s.", name, label, reason)
            else:
                yield _entry(name, settings, context)
        except InputError as error:
            yield Entry(name, file, error=str(error))


def _entry(name: str, settings: Json, context: _Context) -> Entry:
    client, file = context.client, context.document.file
    restrictions = read_restrictions(context.configs, name, settings)
    variables = Variables(Secrets(), context.known, client)
    endpoint: Endpoint
    url, kind = settings.get("url"), settings.get("type")
    if settings.get("command") and (not url or kind in (None, "stdio", "local")):
        endpoint = read_command(settings, variables, context.default_cwd)
        given = ", ".join(used for used in variables.used if not used.startswith("${"))
        to_approve = f"{endpoint.shown} (is given {given})" if given else endpoint.shown
    elif url:
        endpoint = replace(read_address(settings, variables), config=context.document.label)
        sent = ", ".join(variables.used)
        to_approve = sent and f"send {sent} to {_host(endpoint, variables)}"
    else:
        raise InputError('The config gives neither a "command" nor a "url". Add one.')
    start = _seconds(settings, {**START_TIMEOUTS, **client.start_timeouts})
    endpoint = replace(endpoint, start_timeout=start and min(start, _LONGEST_START))
    call = _seconds(settings, {**CALL_TIMEOUTS, **client.call_timeouts})
    return Entry(name, file, endpoint, None, printable(to_approve) or None, restrictions, call)


def _host(address: Address, variables: Variables) -> str:
    """Where a request goes, with the name in place of any value that may be a key."""
    url = address.url
    for name, value in sorted(variables.used.items(), key=lambda pair: -len(pair[1])):
        if value.strip() and (is_secret_name(name) or not _HOST_PART.fullmatch(value)):
            url = url.replace(value.strip(), name)
    host = re.match(r"\w+://(?:[^/?#]*@)?([^/?#]+)", url)
    return host[1] if host else address.shown


def _seconds(settings: Json, units: Mapping[str, float]) -> float | None:
    for key, unit in units.items():
        if type(number := settings.get(key, 0)) in (int, float) and 0 < number < 10**12:
            return float(number * unit)
    return None


def _client_variables(path: Path, folder: Path, config: Json) -> dict[str, str]:
    known = {
        **dict.fromkeys(_ROOTS, str(folder)),
        "workspaceFolderBasename": folder.name,
        "configFolder": str(path.parent),
        "userHome": str(path_of("~")),
        "CLAUDE_PLUGIN_DATA": str(cache_dir() / "plugin-data" / folder.name),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    known |= {name: os.environ[name] for name in known if name.isupper() and name in os.environ}
    inputs = [
        (item.get("id"), item)
        for holder in (config, _object(config.get("mcp")))
        if isinstance(holder.get("inputs"), list)
        for item in map(_object, holder["inputs"])
    ]
    for name, item in (*inputs, *_object(config.get("userConfig")).items()):
        if isinstance(default := _object(item).get("default"), str):
            known[f"input:{name}"] = default
    return known


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}

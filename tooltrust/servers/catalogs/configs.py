"""The servers that an MCP client's config names. Nothing is started here."""

import json
import logging
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from tooltrust.core.cache import cache_dir
from tooltrust.core.errors import InputError
from tooltrust.core.files.text import read_text
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import clients
from tooltrust.servers.catalogs.documents import Document, read_document
from tooltrust.servers.catalogs.variables import BARE, Variables
from tooltrust.servers.client.endpoints import Command, Endpoint, SignIn, address
from tooltrust.servers.client.secrets import MASK, Secrets, in_arguments

_log = logging.getLogger(__name__)
_CLIENT_FOLDERS = {".vscode", ".cursor", ".gemini", ".codex", ".opencode", ".roo", ".zed"}
_CLIENT_FOLDERS |= {".devcontainer", ".claude-plugin", ".codex-plugin", ".cursor-plugin"}
_ROOTS = {"workspaceFolder", "workspacePath", "extensionPath"}
_ROOTS |= {"CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT"}
_SHELL = re.compile(r"(?:^|[ /\\])(?:ba|da|z|fi|pw)?sh(?:\.exe)? |powershell", re.I)
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,3}c|-command", re.I)
_ENV_LINE = re.compile(r"^[ \t]*(?:export )?(\w+) *= *(?:\"(.*)\"|'(.*)'|(.*?))(?: +#.*)? *$", re.M)


@dataclass(frozen=True)
class Entry:
    """A configured server: its `endpoint`, or the `error` that keeps it from having one.

    `to_approve` says what reaching it would do with the user's rights, if anything.
    """

    name: str
    file: Path | None
    endpoint: Endpoint | None = None
    error: str | None = None
    to_approve: str | None = None


def read_config(document: Document, config: Json, with_projects: bool = False) -> list[Entry]:
    """A client offers a project's servers only in that project, so they are read only if asked."""
    known = _client_variables(document, config)
    entries = list(_entries(document, config, known))
    for name in clients.referenced_files(config):
        path = Variables(Secrets(), known).expand(name)
        other = read_document(str(Path(known["workspaceFolder"], path)))
        entries += [entry for value in other.values for entry in _entries(other, value, known)]
    seen = list(clients.server_entries(config))
    for folder, project in clients.projects(config).items():
        own = [pair for pair in clients.server_entries(project) if pair not in seen]
        if with_projects:
            # Its commands are relative to it, if it is still there.
            home = {"cwd": folder} if os.path.isdir(folder) else {}  # noqa: PTH112
            servers = {n: home | one if isinstance(one, dict) else one for n, one in own}
            here = known | dict.fromkeys(("workspaceFolder", "CLAUDE_PROJECT_DIR"), folder)
            entries += _entries(document, project | {"mcpServers": servers}, here)
            seen += [
                (name, one)
                for name, one in own
                if "url" in _object(one) and not clients.why_skipped(project, name, one)
            ]
        elif own:
            names = ", ".join(ascii(name) for name, _ in own)
            _log.warning("Skipped the project %a, with %s. Copy them to a file.", folder, names)
    if not entries:
        raise InputError(f"{document.label} names no enabled server. Add one, or enable one.")
    return entries


def _entries(document: Document, config: Json, known: dict[str, str]) -> Iterator[Entry]:
    for name, settings in clients.server_entries(config):
        if reason := clients.why_skipped(config, name, settings):
            _log.warning("Skipped %a, which %s %s.", name, document.label, reason)
            continue
        variables = Variables(Secrets(), known)
        try:
            endpoint = _endpoint(settings, variables)
        except InputError as error:
            yield Entry(name, document.file, error=str(error))
            continue
        to_approve = endpoint.shown if isinstance(endpoint, Command) else None
        if variables.files:
            files = ", ".join(map(ascii, variables.files))
            to_approve = f"{endpoint.shown} (is sent the text of {files})"
        yield Entry(name, document.file, endpoint, to_approve=to_approve)


def _client_variables(document: Document, config: Json) -> dict[str, str]:
    own = document.label.absolute().parent
    folder = own.parent if own.name in _CLIENT_FOLDERS else own
    known = {
        **dict.fromkeys(_ROOTS, str(folder)),
        "workspaceFolderBasename": folder.name,
        "configFolder": str(own),
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 - Path.home() may raise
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


def _endpoint(settings: Any, variables: Variables) -> Endpoint:
    url, kind = map(_object(settings).get, ("url", "type"))
    if _object(settings).get("command") and (not url or kind in (None, "stdio", "local")):
        return _command(settings, variables)
    if not url:
        raise InputError('The config gives neither a "command" nor a "url". Add one.')
    headers = _mapping(settings, "headers", variables)
    for header, name in _mapping(settings, "env_http_headers", variables).items():
        headers |= {header: os.environ[name]} if os.environ.get(name) else {}
    if name := settings.get("bearer_token_env_var"):
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", str(name)):  # it may be the token itself
            raise InputError("The config's \"bearer_token_env_var\" must be a variable's name.")
        headers["Authorization"] = variables.expand(f"Bearer ${{env:{name}}}")
    url = variables.expand(_text(url, "url"), bare=True)
    found = address(url, headers, variables.secrets, sse=kind == "sse")
    return replace(found, oauth=_sign_in(settings, variables))


def _sign_in(settings: Json, variables: Variables) -> SignIn | None:
    given = _object(settings.get("oauth"))
    if settings.get("oauth") is False or given.get("enabled") is False:
        return None
    client, secret, redirect, port = (
        variables.expand(_text(given[key], key), bare=True) if given.get(key) else None
        for key in ("clientId", "clientSecret", "redirectUri", "callbackPort")
    )
    variables.secrets.keys += [secret] if secret else []
    scopes = given.get("scopes") or settings.get("scopes") or []
    words = " ".join(map(str, scopes if isinstance(scopes, list) else [scopes])).split()
    redirect = redirect or (port and f"http://localhost:{port}/callback")
    return SignIn(client, secret, tuple(words) or None, redirect)


def _command(settings: Json, variables: Variables) -> Command:
    command, args = settings["command"], settings.get("args") or []
    if not isinstance(args, list):
        raise InputError('The config\'s "args" must be a list, such as ["-y", "package"].')
    written = [_text(word, "command") for word in _words(command, args)]
    written += [_text(word, "args") for word in args]
    # A shell's script keeps its $VAR, and gets the variable: its value must not become code.
    scripts = {word for flag, word in pairwise(written) if _SCRIPT_FLAG.fullmatch(flag)}
    if not _SHELL.search(" ".join(written)):
        scripts = set()
    argv = [variables.expand(word, bare=word not in scripts) for word in written]
    argv[0] = os.path.expanduser(argv[0])  # noqa: PTH111 - Path would drop a leading "./"
    passed = [name for script in sorted(scripts) for name in BARE.findall(script)]
    if isinstance(names := settings.get("env_vars"), list):
        passed += [str(_object(name).get("name", name)) for name in names]
    env = {name: os.environ[name] for name in passed if name in os.environ}
    env |= _env_file(settings, variables) | _mapping(settings, "env", variables)
    for name, value in env.items():
        variables.secrets.add(name, value)
    variables.secrets.keys += in_arguments(argv)
    cwd = _path(settings, "cwd", variables)
    return Command(tuple(argv), _shown(written, env, cwd), variables.secrets, env, cwd)


def _words(command: Any, args: list[Any]) -> list[Any]:
    if isinstance(command, list):
        return command
    if args or not isinstance(command, str) or os.path.exists(command):  # noqa: PTH110
        return [command]
    try:  # Cursor allows a whole command line here
        return (shlex.split(command) if os.name == "posix" else []) or [command]
    except ValueError:
        return [command]


def _shown(written: list[str], env: dict[str, str], cwd: Path | None) -> str:
    """The command as written, for a person to approve: no values, and no terminal codes."""
    # Only what looks like one token is masked, so that no code can hide behind a flag's name.
    keys = [key for key in in_arguments(written) if re.fullmatch(r"(\w+ )?[\w.+/=~!%@-]+", key)]
    words = [written[0], *map(Secrets(keys).hide, written[1:])]
    line = " ".join([*(f"{name}={MASK}" for name in env), shlex.join(words)])
    line += f" (in {cwd})" if cwd else ""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


def _mapping(settings: Json, key: str, variables: Variables) -> dict[str, str]:
    given = settings.get(key) or {}
    if not isinstance(given, dict):
        raise InputError(f'The config\'s "{key}" must be an object of names and values.')
    return {
        n: variables.expand(_text(v, key), bare=True) for n, v in given.items() if v is not None
    }


def _env_file(settings: Json, variables: Variables) -> dict[str, str]:
    if not (path := _path(settings, "envFile", variables)):
        return {}
    if not path.is_file():
        raise InputError(f"Cannot read the envFile {path}. Create it, or correct the config.")
    return {name: "".join(forms) for name, *forms in _ENV_LINE.findall(read_text(path, "env"))}


def _path(settings: Json, key: str, variables: Variables) -> Path | None:
    if not settings.get(key):
        return None
    path = variables.expand(_text(settings[key], key), bare=True)
    return Path(variables.known["workspaceFolder"], os.path.expanduser(path))  # noqa: PTH111


def _text(value: Any, key: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(f'The config\'s "{key}" holds a list or an object where text belongs.')
    return value if isinstance(value, str) else json.dumps(value)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}

"""The servers that an MCP client's config names. Nothing is started here."""

import json
import logging
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import decode
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.documents import Document
from tooltrust.servers.catalogs.variables import Variables
from tooltrust.servers.client.endpoints import Command, Endpoint, address
from tooltrust.servers.client.secrets import MASK, Secrets, in_arguments

_log = logging.getLogger(__name__)
_TABLES = ("mcpServers", "servers", "context_servers")
_URLS = ("url", "serverUrl", "httpUrl")
_ENV_LINE = re.compile(r"^[ \t]*(?:export )?(\w+) *= *(?:\"(.*)\"|'(.*)'|(.*?))(?: +#.*)? *$", re.M)


@dataclass(frozen=True)
class Entry:
    """A configured server: its `endpoint`, or the `error` that keeps it from having one."""

    name: str
    file: Path | None
    endpoint: Endpoint | None = None
    error: str | None = None


def is_config(value: object) -> bool:
    return bool(_tables(value))


def read_config(document: Document, config: Json) -> list[Entry]:
    known, entries = _client_variables(document, config), []
    for name, settings in (pair for table in _tables(config) for pair in table.items()):
        if isinstance(settings, dict) and _is_disabled(settings):
            _log.warning("Skipped %a, which %s disables.", name, document.label)
            continue
        try:
            endpoint = _endpoint(settings, Variables(Secrets(), known))
            entries.append(Entry(name, document.file, endpoint))
        except InputError as error:
            entries.append(Entry(name, document.file, error=str(error)))
    projects = config.get("projects")  # Claude Code's ~/.claude.json
    for folder, project in projects.items() if isinstance(projects, dict) else ():
        if names := [name for table in _tables(project) for name in table]:
            _log.warning(
                "Skipped the project %a, with %s. To check them, copy its mcpServers to a file.",
                folder,
                ", ".join(map(ascii, names)),
            )
    if not entries:
        raise InputError(f"{document.label} names no enabled server. Add one, or enable one.")
    return entries


def _tables(value: object) -> list[Json]:
    if not isinstance(value, dict):
        return []
    # An agent's config may list the tools that it allows, by name alone.
    if isinstance(tools := value.get("tools"), list) and any(isinstance(t, dict) for t in tools):
        return []
    own = [value[key] for key in _TABLES if isinstance(value.get(key), dict)]
    return own + _tables(value.get("mcp"))  # VS Code's settings.json


def _is_disabled(settings: Json) -> bool:
    return settings.get("disabled") is True or settings.get("enabled") is False


def _client_variables(document: Document, config: Json) -> dict[str, str]:
    folder = document.label.absolute().parent
    if folder.name in (".vscode", ".cursor"):
        folder = folder.parent
    known = {
        "workspaceFolder": str(folder),
        "workspaceFolderBasename": folder.name,
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 - Path.home() may raise
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    for holder in (config, config.get("mcp")):
        inputs = holder.get("inputs") if isinstance(holder, dict) else None
        for item in inputs if isinstance(inputs, list) else ():
            if isinstance(item, dict) and isinstance(item.get("default"), str):
                known[f"input:{item.get('id')}"] = item["default"]
    return known


def _endpoint(settings: Any, variables: Variables) -> Endpoint:
    if isinstance(settings, dict):
        url = next((settings[key] for key in _URLS if settings.get(key)), None)
        kind = settings.get("type") or settings.get("transport")
        if settings.get("command") and (not url or kind in (None, "stdio")):
            return _command(settings, variables)
        if url:
            headers = _mapping(settings, "headers", variables)
            url = variables.expand(_text(url, "url"))
            return address(url, headers, variables.secrets, sse=kind == "sse")
    raise InputError('The config gives neither a "command" nor a "url". Add one.')


def _command(settings: Json, variables: Variables) -> Command:
    command, args = settings["command"], settings.get("args") or []
    if not isinstance(args, list):
        raise InputError('The config\'s "args" must be a list, such as ["-y", "package"].')
    written = [_text(word, "command") for word in _words(command, args)]
    written += [_text(word, "args") for word in args]
    argv = [variables.expand(word) for word in written]
    argv[0] = os.path.expanduser(argv[0])  # noqa: PTH111 - Path would drop a leading "./"
    env = _env_file(settings, variables) | _mapping(settings, "env", variables)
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
    return {n: variables.expand(_text(v, key)) for n, v in given.items() if v is not None}


def _env_file(settings: Json, variables: Variables) -> dict[str, str]:
    if not (path := _path(settings, "envFile", variables)):
        return {}
    try:
        text = decode(path, path.read_bytes()) if path.is_file() else None
    except OSError:
        text = None
    if text is None:
        raise InputError(f"Cannot read the envFile {path}. Create it, or correct the config.")
    return {name: "".join(forms) for name, *forms in _ENV_LINE.findall(text)}


def _path(settings: Json, key: str, variables: Variables) -> Path | None:
    if not settings.get(key):
        return None
    path = os.path.expanduser(variables.expand(_text(settings[key], key)))  # noqa: PTH111
    return Path(variables.known["workspaceFolder"], path)


def _text(value: Any, key: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(f'The config\'s "{key}" holds a list or an object where text belongs.')
    return value if isinstance(value, str) else json.dumps(value)

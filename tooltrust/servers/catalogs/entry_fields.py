"""From the fields of a config's entry to the command or address of its server."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import read_text
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.variables import Variables, unset
from tooltrust.servers.client.endpoints import Address, Command, SignIn, address
from tooltrust.servers.client.secrets import MASK, Secrets, in_arguments

_SHELL = re.compile(r"(?:^|[ /\\])(?:ba|da|z|fi|pw)?sh(?:\.exe)? |powershell", re.I)
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,3}c|-command", re.I)
_IN_SCRIPT = re.compile(r"(?<!\$)\$\{?([A-Za-z_]\w*)", re.A)
_ENV_LINE = re.compile(r"^[ \t]*(?:export )?(\w+) *= *(?:\"(.*)\"|'(.*)'|(.*?))(?: +#.*)? *$", re.M)


def read_address(settings: Json, variables: Variables) -> Address:
    """The server of an entry with a "url". Raises InputError."""
    # Goose fills a URL and its headers from the entry's own variables.
    own = {name: text for name, text in _object(settings.get("env")).items() if type(text) is str}
    headers = _mapping(settings, "headers", variables, own)
    for header, name in _mapping(settings, "env_http_headers", None).items():
        if value := variables.lookup(name):
            headers[header] = value
    if name := str(settings.get("bearer_token_env_var") or ""):
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name):  # it may be the token itself
            raise InputError("The config's \"bearer_token_env_var\" must be a variable's name.")
        if (token := variables.lookup(name)) is None:
            raise unset(name)
        headers["Authorization"] = f"Bearer {token}"
    url = variables.expand(_text(settings["url"], "url"), bare=True, own=own)
    plain = address(url, headers, variables.secrets, sse=settings.get("type") == "sse")
    return replace(plain, oauth=_sign_in(settings, variables))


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


def read_command(settings: Json, variables: Variables, default_cwd: Path | None) -> Command:
    """The server of an entry with a "command". Raises InputError."""
    command, args = settings["command"], settings.get("args") or []
    if not isinstance(args, list):
        raise InputError('The config\'s "args" must be a list, such as ["-y", "package"].')
    written = [_text(word, "command") for word in _words(command, args)]
    written += [_text(word, "args") for word in args]
    # A shell's script keeps its $VAR, and gets the variable: its value must not become code.
    scripts = {word for flag, word in pairwise(written) if _SCRIPT_FLAG.fullmatch(flag)}
    if not _SHELL.search(" ".join(written)):
        scripts = set()
    in_scripts = [name for script in sorted(scripts) for name in _IN_SCRIPT.findall(script)]
    passed = in_scripts.copy() if variables.client.passes_environment else []
    if isinstance(names := settings.get("env_vars"), list):
        passed += [str(_object(name).get("name", name)) for name in names]
    env = {name: value for name in passed if (value := variables.lookup(name)) is not None}
    env |= _env_file(settings, variables) | _mapping(settings, "env", variables)
    # What only the server's own environment or its shell defines is left for it to expand.
    own, in_shell = dict.fromkeys(env, ""), dict.fromkeys(in_scripts, "")
    argv = [
        variables.expand(word, own=in_shell)
        if word in scripts
        else variables.expand(word, True, own)
        for word in written
    ]
    argv[0] = os.path.expanduser(argv[0])  # noqa: PTH111 - Path would drop a leading "./"
    for name, value in env.items():
        variables.secrets.add(name, value)
    variables.secrets.keys += in_arguments(argv)
    shown = _shown(written, env, settings.get("cwd") or default_cwd)
    cwd = _path(settings, "cwd", variables) or default_cwd
    return Command(tuple(argv), shown, variables.secrets, env, cwd)


def _words(command: Any, args: list[Any]) -> list[Any]:
    if isinstance(command, list):
        return command
    if args or not isinstance(command, str) or os.path.exists(command):  # noqa: PTH110
        return [command]
    try:  # Cursor allows a whole command line here
        return (shlex.split(command) if os.name == "posix" else []) or [command]
    except ValueError:
        return [command]


def _shown(written: list[str], env: dict[str, str], cwd: object) -> str:
    """The command as written, for a person to approve: no values, and no terminal codes."""
    # Only what looks like one token is masked, so that no code can hide behind a flag's name.
    keys = [key for key in in_arguments(written) if re.fullmatch(r"(\w+ )?[\w.+/=~!%@-]+", key)]
    words = [written[0], *map(Secrets(keys).hide, written[1:])]
    line = " ".join([*(f"{name}={MASK}" for name in env), shlex.join(words)])
    return printable(f"{line} (in {cwd})" if cwd else line)


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _mapping(
    settings: Json, key: str, variables: Variables | None, own: Mapping[str, str] = {}
) -> dict[str, str]:
    given = settings.get(key) or {}
    if not isinstance(given, dict):
        raise InputError(f'The config\'s "{key}" must be an object of names and values.')
    texts = {str(name): _text(value, key) for name, value in given.items() if value is not None}
    if variables is None:
        return texts
    return {name: variables.expand(text, True, own) for name, text in texts.items()}


def _env_file(settings: Json, variables: Variables) -> dict[str, str]:
    if not (path := _path(settings, "envFile", variables)):
        return {}
    written = ascii(settings["envFile"])  # the path itself may hold a variable's value
    try:
        text = read_text(path, "env") if os.path.isfile(path) else None  # noqa: PTH113
    except InputError:
        text = None
    if text is None:
        raise InputError(f"Cannot read the envFile {written}. Create it, or correct the config.")
    variables.used[f"the text of {written}"] = ""
    return {name: "".join(forms) for name, *forms in _ENV_LINE.findall(text)}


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

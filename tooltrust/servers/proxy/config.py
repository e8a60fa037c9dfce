"""Read the proxy's config: a client's config, with our settings under the key "tooltrust"."""

import json
import logging
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.clients import is_config, server_entries
from tooltrust.servers.catalogs.configs import Entry, read_config
from tooltrust.servers.catalogs.documents import read_document
from tooltrust.servers.catalogs.restrictions import Restrictions
from tooltrust.servers.client.endpoints import Command, Endpoint
from tooltrust.servers.proxy.cuts import Mode
from tooltrust.servers.proxy.history.records import Key

_log = logging.getLogger(__name__)
_ANCESTORS = "TOOLTRUST_PROXY_CONFIGS"
_SECONDS = {"timeout": 300.0, "wait": 15.0, "idleTimeout": 1800.0, "recheck": 5.0}
_MAX_SESSIONS = 64
_SWITCHES = ("roots", "requireSessions")
_SETTINGS = (*_SECONDS, "groups", "baseline", "neutralise", "maxSessions", "allowKeys", *_SWITCHES)
_EXAMPLE = '{"tools": ["SERVER/TOOL", "SERVER/TOOL"]}'


@dataclass(frozen=True)
class Group:
    """Tools that the user has confirmed may stand in for one another."""

    name: str
    members: tuple[Key, ...]
    safe_to_repeat: bool = False
    description: str | None = None


@dataclass(frozen=True)
class Neutralising:
    """The mode for "*", for a server, and for SERVER/TOOL. The narrowest wins."""

    modes: dict[str, Mode]

    def mode(self, server: str, tool: str | None = None) -> Mode:
        keys = ("*", server) if tool is None else ("*", server, f"{server}/{tool}")
        return next((self.modes[key] for key in reversed(keys) if key in self.modes), "cut")


@dataclass(frozen=True)
class Config:
    """The servers, and the settings of docs/proxy.md. `named` are those that `check` would read."""

    path: Path
    servers: dict[str, Endpoint]
    restrictions: dict[str, Restrictions]
    timeouts: dict[str, float]
    unusable: dict[str, str]
    groups: tuple[Group, ...]
    baseline: Path | None
    neutralise: Neutralising
    max_sessions: int
    roots: bool | None
    require_sessions: bool
    wait: float
    idle_timeout: float
    recheck: float

    @property
    def named(self) -> list[str]:
        return [*self.servers, *self.unusable]

    def check_outputs(self, outputs: dict[str, Path | None]) -> None:
        """Raises InputError if a flag's file is the config, the baseline or another flag's."""
        taken = {os.path.realpath(path) for path in (self.path, self.baseline) if path}
        for flag, path in outputs.items():
            if path is None:
                continue
            if (real := os.path.realpath(path)) in taken:
                raise InputError(f"{flag} would write over {path}. Give it a file of its own.")
            taken.add(real)


def load_config(path: Path) -> Config:
    if not path.exists():
        raise InputError(
            f"There is no config at {path}. Give its full path: clients start servers in a folder "
            "of their own choosing."
        )
    document = read_document(str(path.absolute()))
    if len(document.values) != 1 or not is_config(document.values[0]):
        raise InputError(
            f"{path} is not a client config. Write"
            ' {"mcpServers": {"NAME": {"command": ...}}}.'
        )
    (value,) = document.values
    entries, unusable = _usable(read_config(document, value, trusted=True), path)
    where = f'{path}: "tooltrust"'
    own = _own_settings(value, path, where)
    seconds = _SECONDS | own
    # With the disabled ones, which a group may still name.
    written = [*dict(server_entries(value)), *entries, *unusable]
    groups = _groups(own.get("groups", {}), written, path)
    path = path.absolute()
    baseline = _baseline(own["baseline"], path, where) if "baseline" in own else None
    return Config(
        path=path,
        servers={name: entry.endpoint for name, entry in entries.items() if entry.endpoint},
        restrictions={name: entry.restrictions for name, entry in entries.items()},
        timeouts={
            name: own.get("timeout") or entry.call_timeout or seconds["timeout"]
            for name, entry in entries.items()
        },
        unusable=unusable,
        groups=groups,
        baseline=baseline,
        neutralise=_neutralising(own.get("neutralise", "cut"), written, f'{where}: "neutralise"'),
        max_sessions=own.get("maxSessions", _MAX_SESSIONS),
        roots=own.get("roots"),
        require_sessions=own.get("requireSessions", False),
        wait=seconds["wait"],
        idle_timeout=seconds["idleTimeout"],
        recheck=seconds["recheck"],
    )


def _own_settings(config: Json, path: Path, where: str) -> Json:
    """The settings under the key "tooltrust", with their numbers and switches checked."""
    for key, given in config.items():  # overlooked, either would let every tool through
        misspelt = key != "tooltrust" and re.fullmatch("tool.?trust", str(key), re.I)
        if misspelt or (key == "baseline" and isinstance(given, str)):
            raise InputError(
                f'{path}: {key!r} is not read. Write "tooltrust": {{"baseline": ...}}.'
            )
    own = _table(config.get("tooltrust", {}), where, _SETTINGS)
    for name, default in _SECONDS.items():
        number = own.get(name, default)
        allowed = type(number) in (int, float) and 0 <= number < 10**9
        if not allowed or (number == 0 and name != "recheck"):
            raise InputError(f'{where}: "{name}" must be a number of seconds above 0.')
    if type(cap := own.get("maxSessions", _MAX_SESSIONS)) is not int or cap < 1:
        raise InputError(f'{where}: "maxSessions" must be a whole number above 0.')
    for name in _SWITCHES:
        if not isinstance(own.get(name, False), bool):
            raise InputError(f'{where}: "{name}" must be true or false, without quotes.')
    return own


def _usable(configured: list[Entry], path: Path) -> tuple[dict[str, Entry], dict[str, str]]:
    """The servers that the proxy may serve, and why it leaves out each of the others."""
    entries: dict[str, Entry] = {}
    unusable: dict[str, str] = {}
    ancestors = _ancestors(path)
    for entry in configured:
        if isinstance(command := entry.endpoint, Command):
            if _starts_us(command, path):
                _log.info("Skipped %a, which is this proxy.", entry.name)
                continue
            env = {**command.env, _ANCESTORS: ancestors}
            entry = replace(entry, endpoint=replace(command, env=env))
        if problem := entry.error or entry.restrictions.refusal:
            unusable[entry.name] = problem
        elif earlier := entries.get(entry.name):  # the later entry wins, but lifts no restriction
            policies = earlier.restrictions.policies + entry.restrictions.policies
            entry = replace(entry, restrictions=replace(entry.restrictions, policies=policies))
        entries[entry.name] = entry
    if not (usable := {name: entry for name, entry in entries.items() if name not in unusable}):
        reasons = " ".join(f"{name!a}: {problem}" for name, problem in unusable.items())
        raise InputError(f"{path} names no server that can be used. {reasons or 'Add one.'}")
    return usable, unusable


def _baseline(given: Any, config: Path, where: str) -> Path:
    if not isinstance(given, str) or not given.strip():
        raise InputError(
            f'{where}: "baseline" must name a file. To serve every tool, leave it out.'
        )
    return config.parent / os.path.expanduser(given)  # noqa: PTH111


def _neutralising(given: Any, servers: list[str], where: str) -> Neutralising:
    modes = given if isinstance(given, dict) else {"*": given}
    for key, mode in modes.items():
        if mode not in get_args(Mode):
            raise InputError(
                f'{where} takes "cut", "report" or "off", or an object that gives one of them for '
                '"*", a SERVER or a SERVER/TOOL.'
            )
        if key not in ("*", *servers):
            _member(key if "/" in key else f"{key}/*", servers, where)
    return Neutralising(modes)


def _groups(given: Any, servers: list[str], path: Path) -> tuple[Group, ...]:
    groups, taken = [], set()
    for name, settings in _table(given, f'{path}: "groups"').items():
        where = f"{path}: the group {name!r}"
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
            raise InputError(f"{where} needs a tool's name: up to 64 letters, digits, _ or -.")
        if not isinstance(settings, dict) or not isinstance(settings.get("tools"), list):
            raise InputError(f"{where} must be written {_EXAMPLE}.")
        _table(settings, where, ["tools", "safeToRepeat", "description"])
        members = tuple(_member(tool, servers, where) for tool in settings["tools"])
        if len(members) < 2:
            raise InputError(f"{where} needs two tools or more: {_EXAMPLE}.")
        for member in members:
            if member in taken:
                raise InputError(f"{where} repeats {'/'.join(member)}. Name each tool only once.")
            taken.add(member)
        repeat, description = settings.get("safeToRepeat", False), settings.get("description")
        if not isinstance(repeat, bool):
            raise InputError(f'{where}: "safeToRepeat" must be true or false, without quotes.')
        if not isinstance(description, str | None):
            raise InputError(f'{where}: "description" must be text.')
        groups.append(Group(name, members, repeat, description))
    return tuple(groups)


def _member(written: Any, servers: list[str], where: str) -> Key:
    if not isinstance(written, str) or "/" not in written.strip("/"):
        raise InputError(f"{where} holds {written!r}. Write SERVER/TOOL.")
    for server in sorted(servers, key=len, reverse=True):  # either name may hold a slash
        if written.startswith(f"{server}/"):
            return Key(server, written[len(server) + 1 :])
    server = written.rpartition("/")[0]
    raise InputError(
        f"{where} names the server {server!r}, which the config lacks.{nearest(server, servers)}"
    )


def _table(value: Any, where: str, known: Collection[str] | None = None) -> Json:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be an object.")
    for key in value:
        if known is not None and key not in known:
            hint = nearest(key, known) or f" It has {', '.join(known)}."
            raise InputError(f"{where} has no setting {key!r}.{hint}")
    return value


def _starts_us(command: Command, path: Path) -> bool:
    folder = command.cwd or Path()
    words = command.argv[command.argv.index("proxy") :] if "proxy" in command.argv else ()
    # os.path does not raise on a word that could not be a file's name.
    paths = (folder / os.path.expanduser(word) for word in words)  # noqa: PTH111
    return any(os.path.exists(word) and word.samefile(path) for word in paths)  # noqa: PTH110


def _ancestors(path: Path) -> str:
    """The configs of the proxies above a server, lest one that names itself fork for ever."""
    above = os.environ.get(_ANCESTORS, "").splitlines()
    if (own := json.dumps(str(path.resolve()))) in above:
        raise InputError(f"{path} starts a proxy for itself. Take that entry out of it.")
    return "\n".join([*above, own])

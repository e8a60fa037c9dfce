"""What a config forbids a server to do, and which of that we cannot enforce."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json
from tooltrust.servers.catalogs import clients, tool_rules
from tooltrust.servers.catalogs.known_clients import CLIENTS
from tooltrust.servers.catalogs.tool_rules import Effect, Policy

_ALLOW_LISTS = ("includeTools", "enabled_tools", "tools", "available_tools")
_DENY_LISTS = ("excludeTools", "disabledTools", "disabled_tools")
_KNOWN_KEYS = {
    *clients.CONNECTION_KEYS,
    *_ALLOW_LISTS,
    *_DENY_LISTS,
    *("enabled", "disabled", "name", "title", "description", "comment", "note", "notes"),
    *("id", "icon", "icons", "tags", "author", "homepage"),
    *(key for client in CLIENTS for key in client.harmless.split()),
    *(key for client in CLIENTS for key in (*client.start_timeouts, *client.call_timeouts)),
}
_COMMENT = re.compile(r"_|//|#|\$comment")
_PLACEMENTS = ("experimental_environment", "environment_id")  # Codex runs the server elsewhere
_APPROVAL_MODES = ("default_tools_approval_mode", "approval_mode")
_UNPROMPTED = ("auto", "approve")
# Claude Code's managed lists, which match servers by name, URL or command.
_UNREAD_RULES = ("allowedMcpServers", "deniedMcpServers")


@dataclass(frozen=True)
class Restrictions:
    """A server's restrictions.

    `unsupported` holds the keys that we cannot honour when a tool is called. `allowed` holds those
    that the user has told us to go on without.
    """

    policies: tuple[Policy, ...] = ()
    unsupported: tuple[str, ...] = ()
    allowed: frozenset[str] = frozenset()

    def disabled_by(self, tool: str) -> str | None:
        """The key that hides this tool from the model, if any."""
        return next((p.key for p in self.policies if p.effect(tool) == "deny"), None)

    def disabled_among(self, tools: Iterable[Json]) -> dict[str, str]:
        """The names of the hidden tools, each with the key that hides it."""
        return {tool["name"]: key for tool in tools if (key := self.disabled_by(tool["name"]))}

    def held_by(self, tool: str) -> str | None:
        """The key that leaves each call of this tool for the client to decide, if any."""
        asking = (p.key for p in self.policies if p.effect(tool) == "ask")
        return next((key for key in asking if key not in self.allowed), None)

    @property
    def refusal(self) -> str | None:
        """Why no tool of this server may be called, if that is so."""
        if not self.unsupported:
            return None
        keys = ", ".join(map(ascii, self.unsupported))
        return f"tooltrust cannot honour {keys} in its config. {how_to_allow(*self.unsupported)}"


def how_to_allow(*keys: str) -> str:
    setting = json.dumps({"allowKeys": keys})
    return f'To go on without that, add "tooltrust": {setting} to the config.'


def why_skipped(configs: Sequence[Json], name: str, settings: Json) -> str | None:
    """Why the client would not start this server from the config, if it would not."""
    if settings.get("disabled") not in (None, False, "false"):
        return 'disabled by "disabled"'
    if settings.get("enabled") not in (None, True, "true"):
        return 'disabled by "enabled"'
    for config in configs:
        if key := tool_rules.disabling_key(config, name, settings):
            return f'disabled by "{key}"'
    return "started by the client itself" if clients.is_supplied_by_client(settings) else None


def read_restrictions(configs: Sequence[Json], name: str, settings: Json) -> Restrictions:
    """The restrictions in a server's entry and in `configs`, of which the user named the first.

    Raises InputError for one that cannot be read, and for a server that must run in a sandbox.
    """
    allowed = _allowed_keys(configs[0], name)
    for key in _sandbox_keys(configs, settings) if settings.get("command") else ():
        if key not in allowed:
            raise InputError(
                f"Not started: {key!a} asks for a sandbox or another machine, which tooltrust "
                f"cannot provide. {how_to_allow(key)}"
            )
    policies = [*_entry_policies(settings)]
    policies += [policy for config in configs for policy in tool_rules.policies(config, name)]
    unsupported = [*_unsupported_keys(settings)]
    unsupported += [key for config in configs for key in _UNREAD_RULES if key in config]
    # The proxy's settings, such as a baseline, are read only from the config that was named.
    unsupported += ["tooltrust" for config in configs[1:] if "tooltrust" in config]
    refused = tuple(key for key in dict.fromkeys(unsupported) if key not in allowed)
    return Restrictions(tuple(policies), refused, allowed)


def _allowed_keys(config: Json, server: str) -> frozenset[str]:
    keys = _object(config.get("tooltrust")).get("allowKeys", [])
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise InputError('"allowKeys" must be a list of names, each KEY or SERVER/KEY.')
    return frozenset(key.removeprefix(f"{server}/") for key in keys)


def _sandbox_keys(configs: Sequence[Json], settings: Json) -> Iterator[str]:
    yield from (key for key in _PLACEMENTS if settings.get(key) not in (None, "local"))
    # In VS Code, "sandbox" holds rules that apply only if "sandboxEnabled" is true.
    rules_only = "sandbox" if "sandboxEnabled" in settings else None
    yield from (key for key in settings if _is_sandbox(key) and settings[key] and key != rules_only)
    for config in configs:  # Gemini CLI runs in a container, and its servers with it
        if _object(config.get("tools")).get("sandbox"):
            yield "tools.sandbox"
        if config.get("sandbox") and not isinstance(config["sandbox"], dict):
            yield "sandbox"


def _is_sandbox(key: object) -> bool:
    return "sandbox" in str(key).lower() and not _COMMENT.match(str(key))


def _entry_policies(settings: Json) -> Iterator[Policy]:
    for key in (*_ALLOW_LISTS, *_DENY_LISTS):
        names = settings.get(key)
        if key == "tools" and isinstance(names, dict):  # Codex has settings for each tool here
            off = [name for name, own in names.items() if _object(own).get("enabled") is False]
            yield Policy(key, partial(_listed, off, "deny", "allow"))
        elif names is None or (key == "available_tools" and not names):  # for Goose, [] is all
            continue
        elif not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError(f"The config's \"{key}\" must be a list of tools' names.")
        elif key in _ALLOW_LISTS:
            yield Policy(key, partial(_listed, names, "allow", "deny"))
        else:
            yield Policy(key, partial(_listed, names, "deny", "allow"))


def _listed(patterns: list[str], listed: Effect, unlisted: Effect, tool: str) -> Effect:
    is_listed = any(tool == pattern or fnmatchcase(tool, str(pattern)) for pattern in patterns)
    return listed if is_listed else unlisted


def _unsupported_keys(settings: Json) -> Iterator[str]:
    fields = [(key, value) for key, value in settings.items() if key not in _KNOWN_KEYS]
    for tool, own in _object(settings.get("tools")).items():
        known = ("enabled", "output_token_limit")
        given = own.items() if isinstance(own, dict) else [(f"tools.{tool}", own)]
        fields += [(key, value) for key, value in given if key not in known]
    for key, value in fields:
        if key in _APPROVAL_MODES and value in _UNPROMPTED:
            continue
        if not (
            value is None or key in _PLACEMENTS or _is_sandbox(key) or _COMMENT.match(str(key))
        ):
            yield str(key)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}

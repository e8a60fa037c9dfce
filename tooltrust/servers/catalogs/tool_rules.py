"""Clients' rules about tools and servers that stand outside a server's entry, in one form."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, Literal, TypeAlias

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json
from tooltrust.servers.catalogs.known_clients import CLIENTS, RuleForm

# "ask": the model is offered the tool, but a call depends on something that only the client knows,
# such as the user's answer or the active profile.
Effect: TypeAlias = Literal["allow", "ask", "deny"]
Rules: TypeAlias = list[tuple[str, Effect]]


@dataclass(frozen=True)
class Policy:
    """What one `key` of a config says about a server's tools, by their names."""

    key: str
    effect: Callable[[str], Effect]


def policies(config: Json, server: str) -> Iterator[Policy]:
    """Every client's rules for this server's tools. Raises InputError if one is unreadable."""
    for key, form, tool_names, value in _rules_in(config):
        names = [name.replace("{server}", server) for name in tool_names]
        anyones = [name.format(server="0", tool="0") for name in tool_names]
        for rules in _tool_rules(form, key, value, config, server):
            # The client goes on asking about every tool, including those that come by a proxy.
            general = {p for p, _ in rules if any(_matches(p, name) for name in anyones)}
            kept: Rules = [(p, "allow" if e == "ask" and p in general else e) for p, e in rules]
            yield Policy(key, partial(_first_match, kept, names))


def disabling_key(config: Json, server: str, settings: Json) -> str | None:
    """The key outside a server's entry that switches the whole server off, if any."""
    for key, form, _, value in _rules_in(config):
        if form == "denied servers" and server in _names(key, value):
            return key
        if form == "allowed servers" and server not in _names(key, value):
            return key
        if form == "amp servers" and _amp_rejects(_objects(key, value), settings):
            return key
        if form == "opencode policies":
            rules = _opencode_policies(value, "mcp.use")
            if _first_match(rules, [server], "") == "deny":
                return key
    return None


def _rules_in(config: Json) -> Iterator[tuple[str, RuleForm, list[str], Any]]:
    for client in CLIENTS:
        for key, form in client.rules.items():
            holder, _, inner = key.partition(".")
            value = config.get(key) or _object(config.get(holder)).get(inner)
            if value:
                yield key, form, client.tool_names.split(), value


def _tool_rules(form: RuleForm, key: str, value: Any, config: Json, server: str) -> list[Rules]:
    """Lists of rules that all apply. Within each, the first rule that matches decides."""
    match form:
        case "denied tools" | "confirmed tools":
            effect: Effect = "deny" if form == "denied tools" else "ask"
            # A rule about some arguments, as in "name(rm *)", counts for the whole tool.
            return [[(name.partition("(")[0], effect) for name in _names(key, value)]]
        case "allowed tools" if isinstance(value, list):
            allowed: Rules = [(name, "allow") for name in _names(key, value)]
            return [[*allowed, ("*", "deny")]]
        case "amp permissions":
            return [_amp_permissions(_objects(key, value))]
        case "opencode permissions":
            return [_opencode_permissions(value)]
        case "opencode agents":
            return _opencode_agents(_object(value), config.get("default_agent", "build"))
        case "opencode policies":
            return [_opencode_policies(value, "tool.use")]
        case "zed profiles":
            default = _object(config.get(key.partition(".")[0])).get("default_profile")
            return _zed_profiles(_object(value), default, server)
        case "zed permissions":
            return [_zed_permissions(_object(value))]
    return []


def _first_match(rules: Rules, names: Sequence[str], tool: str) -> Effect:
    spellings = [name.replace("{tool}", tool) for name in names]
    for pattern, effect in rules:
        if any(_matches(pattern, spelling) for spelling in spellings):
            return effect
    return "allow"


def _matches(pattern: str, name: str) -> bool:
    """Clients differ in which punctuation of a name they turn into underscores, so all of it is."""
    return fnmatchcase(re.sub(r"[^\w*?]", "_", name), re.sub(r"[^\w*?]", "_", pattern))


def _effect(word: object, conditional: bool = False) -> Effect:
    if word is True or word == "allow":
        return "allow"
    return "deny" if word in (False, "deny", "reject") and not conditional else "ask"


def _amp_permissions(entries: list[Json]) -> Rules:
    rules: Rules = []
    for entry in entries:
        conditional = bool(entry.get("matches") or entry.get("context"))
        effect = _effect(entry.get("action"), conditional)
        if not (conditional and effect == "allow"):
            rules += [(pattern, effect) for pattern in _amp_patterns(entry.get("tool", "*"))]
    return rules


def _amp_rejects(entries: list[Json], settings: Json) -> bool:
    command, url = settings.get("command"), settings.get("url")
    args = " ".join(map(str, settings["args"])) if isinstance(settings.get("args"), list) else ""
    # Amp's examples give a command both with and without its arguments.
    local = {"command": [str(command), f"{command} {args}"], "args": [args]}
    fields = local if command else {"url": [str(url)]}
    for entry in entries:
        if all(
            any(fnmatchcase(text, p) for p in _amp_patterns(given) for text in fields.get(name, ()))
            for name, given in _object(entry.get("matches")).items()
        ):
            return entry.get("action") != "allow"
    return False


def _amp_patterns(given: object) -> list[str]:
    patterns = list(map(str, given if isinstance(given, list) else [given]))
    if any(re.fullmatch(r"/.+/", pattern) for pattern in patterns):
        raise InputError(
            'A rule in "amp.permissions" or "amp.mcpPermissions" is a regular expression, which '
            "cannot be applied. Write it with * as the wildcard."
        )
    return patterns


def _opencode_permissions(value: object) -> Rules:
    """Any of opencode's forms. In all of them the last rule that matches decides."""
    written: list[tuple[object, object, object]] = []  # the tool, its arguments, the effect
    if isinstance(value, list):
        entries = filter(None, map(_object, value))
        written = [(e.get("action"), e.get("resource", "*"), e.get("effect")) for e in entries]
    for tool, given in ({"*": value} if isinstance(value, str) else _object(value)).items():
        by_arguments = given if isinstance(given, dict) else {"*": given}
        written += [(tool, arguments, word) for arguments, word in by_arguments.items()]
    return [
        (str(tool), _effect(word, conditional=arguments != "*"))
        for tool, arguments, word in reversed(written)
        # Other clients keep other things under the same keys.
        if isinstance(word, bool | str) and (arguments == "*" or _effect(word) != "allow")
    ]


def _opencode_agents(agents: Json, default: object) -> list[Rules]:
    return [
        rules if name == default else _if_active(rules)
        for name, agent in agents.items()
        for key in ("tools", "permission", "permissions")
        if (rules := _opencode_permissions(_object(agent).get(key)))
    ]


def _opencode_policies(value: object, action: str) -> Rules:
    return [
        (str(entry.get("resource")).removesuffix(":*"), _effect(entry.get("effect")))
        for entry in reversed(value if isinstance(value, list) else [])
        if isinstance(entry, dict) and _matches(str(entry.get("action")), action)
    ]


def _zed_profiles(profiles: Json, default: object, server: str) -> list[Rules]:
    """The default profile's rules, and those of every other profile that names the server."""
    applied = []
    for name, profile in profiles.items():
        presets = _object(_object(profile).get("context_servers"))
        if name == (default or "write") or server in presets:
            switches = _object(_object(presets.get(server)).get("tools"))
            rules: Rules = [(f"mcp:{server}:{tool}", _effect(on)) for tool, on in switches.items()]
            # Only the built-in profile "write" enables servers without saying so.
            rest = _object(profile).get("enable_all_context_servers", name == "write")
            rules.append((f"mcp:{server}:*", _effect(rest is True)))
            applied.append(rules if default in (name, None) else _if_active(rules))
    return applied


def _zed_permissions(permissions: Json) -> Rules:
    default = permissions.get("default", "confirm")
    rules: Rules = []
    for tool, given in _object(permissions.get("tools")).items():
        own = _object(given)
        effect = _effect(own.get("default", "deny" if default == "deny" else "allow"))
        if effect == "allow" and (own.get("always_deny") or own.get("always_confirm")):
            effect = "ask"
        rules.append((str(tool), effect))
    return [*rules, ("*", _effect(default))]


def _if_active(rules: Rules) -> Rules:
    """The rules of an agent or profile that the user may switch to, unseen by us."""
    return [(pattern, "ask" if effect == "deny" else effect) for pattern, effect in rules]


def _names(key: str, value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(f'The config\'s "{key}" must be a list of names.')
    return value


def _objects(key: str, value: object) -> list[Json]:
    if not isinstance(value, list) or not all(isinstance(rule, dict) for rule in value):
        raise InputError(f'The config\'s "{key}" must be a list of rules.')
    return value


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}

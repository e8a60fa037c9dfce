"""Where each MCP client keeps its servers, and what it calls their fields."""

from collections.abc import Iterator
from typing import Any

from tooltrust.core.types import Json

_TABLES = ("mcpServers", "mcp_servers", "amp.mcpServers", "servers", "context_servers")
# Continue and Mistral Vibe name a server inside its entry. An OpenAPI file has a list of "servers".
_LISTS = ("mcpServers", "mcp_servers", "modelContextProtocolServers")
# VS Code's settings, workspaces and dev containers; opencode 2; Continue's config.json.
_HOLDERS = ("mcp", "settings", "customizations", "vscode", "experimental")
# Cline and Continue; Goose; Continue.
_INNER = ("transport", "config", "requestOptions")
_SPELLINGS = {
    "command": ("cmd",),
    "url": ("serverUrl", "httpUrl", "uri"),
    "type": ("transport",),
    "env": ("environment", "envs"),
    "envFile": ("env_file",),
    "env_vars": ("env_keys",),
    "headers": ("http_headers",),
    "oauth": ("auth",),
}
# The keys of an entry that say how to reach its server.
CONNECTION_KEYS = frozenset(
    {*_SPELLINGS, *(other for others in _SPELLINGS.values() for other in others)}
    | {"args", "path", "cwd", "scopes", "env_http_headers", "bearer_token_env_var"}
)
_OAUTH = {
    "clientId": ("client_id", "CLIENT_ID"),
    "clientSecret": ("client_secret", "CLIENT_SECRET"),
    "scopes": ("scope",),
    "redirectUri": ("redirect_uri",),
    "callbackPort": ("callback_port",),
}
_GOOSE_OWN = ("builtin", "platform", "frontend", "inline_python")


def is_config(value: object) -> bool:
    return bool(_tables(value) or projects(value) or referenced_files(value))


def server_entries(config: object) -> Iterator[tuple[str, Any]]:
    """Each server's name and settings, with the fields spelt as most clients spell them."""
    for table in _tables(config):
        for name, settings in table:
            yield str(name), _common(settings) if isinstance(settings, dict) else settings


def projects(config: object) -> dict[str, Json]:
    """The folders of Claude Code's ~/.claude.json that have servers of their own."""
    found = _object(config, "projects")
    return {folder: one for folder, one in found.items() if _object(one, "mcpServers")}


def referenced_files(config: object) -> list[str]:
    """A plugin's manifest may give the paths of configs in place of servers."""
    given = config.get("mcpServers") if isinstance(config, dict) else None
    paths = given if isinstance(given, list) else [given]
    return [path for path in paths if isinstance(path, str) and path.endswith(".json")]


def is_supplied_by_client(settings: Json) -> bool:
    """Whether this is one of Goose's own extensions, a Zed extension or a Continue hub block."""
    supplied = settings.get("type") in _GOOSE_OWN or settings.keys() & {"settings", "uses"}
    return bool(supplied) and not _is_server(settings)


def _tables(value: object, top: bool = True) -> list[list[tuple[str, Any]]]:
    if not isinstance(value, dict):
        return []
    # An agent's config may list the tools that it allows, by name alone.
    if isinstance(tools := value.get("tools"), list) and any(isinstance(t, dict) for t in tools):
        return []
    tables = [list(value[key].items()) for key in _TABLES if isinstance(value.get(key), dict)]
    tables += [named for key in _LISTS if (named := _named(value.get(key)))]
    extensions = _named(value.get("extensions")) or list(_object(value, "extensions").items())
    if any(_is_server(one) or _is_goose_own(one) for _, one in extensions):
        tables.append(extensions)
    for key in _HOLDERS:
        inner = _tables(value.get(key), top=False)
        # opencode 1 and Crush have the servers directly under "mcp".
        if not inner and key == "mcp" and any(map(_is_server, _object(value, key).values())):
            inner = [[pair for pair in value[key].items() if isinstance(pair[1], dict)]]
        tables += inner
    own = [(name, one) for name, one in value.items() if not str(name).startswith("$")]
    if top and not tables and own and all(_is_server(one) for _, one in own):
        return [own]  # a plugin's .mcp.json
    return tables


def _named(entries: object) -> list[tuple[str, Any]]:
    if not isinstance(entries, list):
        return []
    return [
        (str(one.get("name") or one.get("uses") or f"server-{number}"), one)
        for number, one in enumerate(entries, 1)
        if isinstance(one, dict)
    ]


def _is_server(settings: object) -> bool:
    return isinstance(settings, dict) and any(map(_common(settings).get, ("command", "url")))


def _is_goose_own(settings: object) -> bool:
    return isinstance(settings, dict) and _common(settings).get("type") in _GOOSE_OWN


def _common(given: Json) -> Json:
    settings = dict(given)
    for key in _INNER:
        if isinstance(settings.get(key), dict):
            inner = settings.pop(key)
            settings = inner | settings
    if isinstance(command := settings.get("command"), dict):  # Zed
        settings |= command | {"command": command.get("path")}
    settings = _respelt(settings, _SPELLINGS)
    if isinstance(settings.get("oauth"), dict):
        settings["oauth"] = _respelt(settings["oauth"], _OAUTH)
    return settings


def _respelt(settings: Json, spellings: dict[str, tuple[str, ...]]) -> Json:
    others = {
        key: settings[other]
        for key, names in spellings.items()
        for other in reversed(names)
        if settings.get(key) in (None, "") and settings.get(other) is not None
    }
    return settings | others


def _object(holder: object, key: str) -> Json:
    inner = holder.get(key) if isinstance(holder, dict) else None
    return inner if isinstance(inner, dict) else {}

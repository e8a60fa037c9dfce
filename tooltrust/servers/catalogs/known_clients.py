"""The rules of each MCP client, from its documentation or source: one entry a client.

How variables, folders and timeouts are read depends on whose config it is. Restrictions and
harmless keys do not, because a copy of a config no longer shows where it came from.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from tooltrust.core.types import Json

# "braced" leaves a bare $NAME as written, and "none" leaves every variable.
Syntax: TypeAlias = Literal["all", "braced", "none"]
RuleForm: TypeAlias = Literal[
    "denied tools",
    "confirmed tools",
    "allowed tools",
    "denied servers",
    "allowed servers",
    "amp permissions",
    "amp servers",
    "opencode permissions",
    "opencode agents",
    "opencode policies",
    "zed profiles",
    "zed permissions",
]
_MILLISECONDS, _SECONDS = 0.001, 1.0
# A key that names its unit means the same in any config.
START_TIMEOUTS = {"startup_timeout_sec": _SECONDS, "startup_timeout_ms": _MILLISECONDS}
CALL_TIMEOUTS = {"tool_timeout_sec": _SECONDS}


@dataclass(frozen=True)
class Client:
    """One client's way of reading a config.

    Attributes:
        files: Patterns for the end of its config's path.
        marks: Top-level keys that no other client has.
        project_files: Those of its configs whose servers start in the project's folder.
        settings_files: Files in the project's folder that restrict the config's servers.
        user_files: Files in the home folder that do so too.
        passes_environment: Whether a shell script in a command sees the user's variables.
        start_timeouts: Keys of an entry that limit the start, with their unit in seconds.
        call_timeouts: The same for a call.
        harmless: Keys of an entry that restrict nothing, so that we may ignore them.
        rules: Restrictions outside the entries: a dotted path of keys, and its form.
        tool_names: How those restrictions name a server's tool.
    """

    name: str
    files: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    project_files: tuple[str, ...] = ()
    settings_files: tuple[str, ...] = ()
    user_files: tuple[str, ...] = ()
    syntax: Syntax = "all"
    passes_environment: bool = True
    start_timeouts: Mapping[str, float] = field(default_factory=dict)
    call_timeouts: Mapping[str, float] = field(default_factory=dict)
    harmless: str = ""
    rules: Mapping[str, RuleForm] = field(default_factory=dict)
    tool_names: str = ""


CLIENTS = (
    Client(
        "Amp",
        marks=("amp.mcpServers",),
        project_files=(".amp/settings.json*",),
        user_files=(".config/amp/settings.json", ".config/amp/settings.jsonc"),
        syntax="braced",
        rules={
            "amp.tools.disable": "denied tools",
            "amp.tools.enable": "allowed tools",
            "amp.permissions": "amp permissions",
            "amp.mcpPermissions": "amp servers",
        },
        tool_names="{tool} mcp__{server}__{tool}",
    ),
    Client(
        "Claude Code",
        files=(".claude.json", ".claude-plugin/*"),
        project_files=(".mcp.json",),
        settings_files=(".claude/settings.json", ".claude/settings.local.json"),
        user_files=(".claude/settings.json",),
        syntax="braced",
        call_timeouts={"timeout": _MILLISECONDS},
        harmless="alwaysLoad",
        rules={
            "permissions.deny": "denied tools",
            "permissions.ask": "confirmed tools",
            "disallowedTools": "denied tools",
            "disabledMcpServers": "denied servers",
            "disabledMcpjsonServers": "denied servers",
        },
        tool_names="mcp__{server} mcp__{server}__{tool}",
    ),
    Client(
        "Claude Desktop",
        files=("claude_desktop_config.json",),
        syntax="none",
        passes_environment=False,
    ),
    Client(
        "Cline",
        files=("cline_mcp_settings.json",),
        syntax="braced",
        call_timeouts={"timeout": _SECONDS},
        harmless="autoApprove transportType",
    ),
    # Their files have the same name as Codex's.
    Client("Grok or Mistral Vibe", files=(".grok/config.toml", ".vibe/config.toml")),
    Client(
        "Codex",
        files=("config.toml", "*codex*.toml"),
        project_files=(".codex/*.toml",),
        syntax="none",
        passes_environment=False,
        start_timeouts=START_TIMEOUTS,
        call_timeouts=CALL_TIMEOUTS,
        harmless="required supports_parallel_tool_calls oauth_resource omit_tools_from",
    ),
    Client(
        "Continue",
        files=(".continue/config.*", ".continue/mcpServers/*"),
        syntax="braced",
        start_timeouts={"connectionTimeout": _MILLISECONDS},
        harmless="serverName faviconUrl sourceFile sourceSlug verifySsl",
    ),
    Client(
        "Crush",
        project_files=("crush.json", ".crush.json"),
        user_files=(".config/crush/crush.json",),
        start_timeouts={"timeout": _SECONDS},
        harmless="sessionless",
        rules={"options.disabled_tools": "denied tools"},
        tool_names="mcp_{server}_{tool}",
    ),
    Client("Cursor", project_files=(".cursor/mcp.json",), syntax="braced"),
    Client(
        "Gemini CLI",
        files=("gemini-extension.json",),
        project_files=(".gemini/settings.json",),
        user_files=(".gemini/settings.json",),
        start_timeouts={"timeout": _MILLISECONDS},
        call_timeouts={"timeout": _MILLISECONDS},
        harmless="trust extensionName",
        rules={
            "excludeTools": "denied tools",
            "tools.exclude": "denied tools",
            "mcp.excluded": "denied servers",
            "mcp.allowed": "allowed servers",
            "excludeMCPServers": "denied servers",
            "allowMCPServers": "allowed servers",
        },
        tool_names="{tool} {server}__{tool} mcp_{server}_{tool}",
    ),
    Client(
        "Goose",
        files=("goose/config.yaml",),
        marks=("GOOSE_PROVIDER", "GOOSE_MODEL"),
        start_timeouts={"timeout": _SECONDS},
        call_timeouts={"timeout": _SECONDS},
        harmless="bundled display_name",
    ),
    Client(
        "Kiro",
        harmless="autoApprove",
        rules={"tools": "allowed tools"},
        tool_names="@mcp @{server} @{server}/{tool}",
    ),
    Client(
        "opencode",
        project_files=("opencode.json*",),
        user_files=(".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"),
        syntax="braced",
        start_timeouts={"timeout": _MILLISECONDS},
        harmless="codemode",
        rules={
            "tools": "opencode permissions",
            "permission": "opencode permissions",
            "permissions": "opencode permissions",
            "agent": "opencode agents",
            "agents": "opencode agents",
            "policies": "opencode policies",
            "experimental.policies": "opencode policies",
        },
        tool_names="{server}_{tool}",
    ),
    Client(
        "Roo Code",
        project_files=(".roo/mcp.json",),
        syntax="braced",
        call_timeouts={"timeout": _SECONDS},
        harmless="alwaysAllow watchPaths",
    ),
    Client(
        "VS Code",
        files=("Code/User/*.json", "devcontainer.json"),
        project_files=(".vscode/*.json", "*.code-workspace"),
        syntax="braced",
        harmless="dev gallery version",
    ),
    Client("Windsurf", files=("windsurf/mcp_config.json",), syntax="braced"),
    Client(
        "Zed",
        marks=("context_servers",),
        project_files=(".zed/settings.json",),
        user_files=(".config/zed/settings.json",),
        syntax="none",
        call_timeouts={"timeout": _SECONDS},
        harmless="source settings remote",
        rules={
            "agent.profiles": "zed profiles",
            "assistant.profiles": "zed profiles",
            "agent.tool_permissions": "zed permissions",
        },
        tool_names="mcp:{server}:{tool}",
    ),
)
UNKNOWN = Client("an unknown client")


def client_of(path: Path, config: Json) -> Client:
    """The client that reads this config, by its path or else by its keys."""
    for client in CLIENTS:
        if any(map(path.match, client.files + client.project_files)):
            return client
    return next((client for client in CLIENTS if config.keys() & client.marks), UNKNOWN)

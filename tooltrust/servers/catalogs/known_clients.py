"""The rules of each MCP client, from its documentation or source: one entry a client.

How variables, folders and timeouts are read depends on whose config it is. Restrictions and
harmless keys do not, because a copy of a config no longer shows where it came from. In the same
way, a skill's layout is judged by the client whose folder holds it, and any client may hide it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from tooltrust.core.types import Json

# "braced" leaves a bare $NAME as written, and "none" leaves every variable. A "prefixed" client
# expands only forms such as ${env:NAME}, so a ${NAME} that the entry defines is the server's own.
Syntax: TypeAlias = Literal["all", "braced", "prefixed", "none"]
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


class Switch(NamedTuple):
    """A setting that keeps a skill or a sub-agent from the model.

    Attributes:
        key: A dotted path of keys, where NAME stands for the skill's name.
        values: The values that hide it, in lower case. A name in a list has the value "true".
        file: Where the setting is, if not in the front matter. It starts at the skill's folder,
            or with a client's own folder, such as .claude.
    """

    key: str
    values: tuple[str, ...]
    file: str = ""


@dataclass(frozen=True)
class SkillRules:
    """One client's way of finding skills. docs/evidence.md says which versions were tried.

    Attributes:
        folders: The folders in which it looks for `skills`.
        manifests: The files that make a folder one of its plugins.
        depth: How many folders below `skills` it still finds a SKILL.md.
        has_commands: Whether it offers a model the Markdown files in `commands`, as skills.
        follows_file_links: Whether a SKILL.md may itself be a link.
        switches: Its settings that hide a skill.
        rule_folders: Its folders of rules, which a model reads and we do not.
    """

    folders: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    depth: float = math.inf
    has_commands: bool = False
    follows_file_links: bool = True
    switches: tuple[Switch, ...] = ()
    rule_folders: tuple[str, ...] = ()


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
        skills: How it finds skills.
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
    skills: SkillRules = SkillRules()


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
        skills=SkillRules(
            folders=(".claude",),
            manifests=(".claude-plugin/plugin.json",),
            depth=1,
            has_commands=True,
            switches=(
                Switch("disable-model-invocation", ("true", "yes", "on", "1")),
                Switch(
                    "skillOverrides.NAME", ("off", "user-invocable-only"), ".claude/settings.json"
                ),
            ),
        ),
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
        syntax="prefixed",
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
        skills=SkillRules(
            folders=(".agents", ".codex"),
            manifests=(".codex-plugin/plugin.json",),
            depth=6,
            follows_file_links=False,
            switches=(
                Switch("policy.allow_implicit_invocation", ("false",), "agents/openai.yaml"),
            ),
        ),
    ),
    Client(
        "Continue",
        files=(".continue/config.*", ".continue/mcpServers/*"),
        syntax="braced",
        start_timeouts={"connectionTimeout": _MILLISECONDS},
        harmless="serverName faviconUrl sourceFile sourceSlug verifySsl",
        skills=SkillRules(rule_folders=(".continue/rules",)),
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
    Client(
        "Cursor",
        project_files=(".cursor/mcp.json",),
        syntax="braced",
        skills=SkillRules(
            manifests=(".cursor-plugin/plugin.json",), rule_folders=(".cursor/rules",)
        ),
    ),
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
        skills=SkillRules(
            folders=(".gemini",),
            manifests=("gemini-extension.json",),
            depth=1,
            switches=(Switch("skills.disabled.NAME", ("true",), ".gemini/settings.json"),),
        ),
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
        skills=SkillRules(rule_folders=(".kiro/steering",)),
    ),
    Client(
        "opencode",
        project_files=("opencode.json*",),
        user_files=(".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"),
        syntax="prefixed",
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
        skills=SkillRules(folders=(".opencode",)),
    ),
    Client(
        "Roo Code",
        project_files=(".roo/mcp.json",),
        syntax="prefixed",
        call_timeouts={"timeout": _SECONDS},
        harmless="alwaysAllow watchPaths",
    ),
    Client(
        "VS Code",
        files=("Code/User/*.json", "devcontainer.json"),
        project_files=(".vscode/*.json", "*.code-workspace"),
        syntax="prefixed",
        harmless="dev gallery version",
        skills=SkillRules(rule_folders=(".github/instructions",)),
    ),
    Client(
        "Windsurf",
        files=("windsurf/mcp_config.json",),
        syntax="prefixed",
        skills=SkillRules(rule_folders=(".windsurf/rules",)),
    ),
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

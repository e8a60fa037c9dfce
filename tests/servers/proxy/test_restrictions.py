"""A restriction in a config is obeyed, or its server is refused with the key named."""

import json
from pathlib import Path

import pytest
from mcp import MCPError

from tests.support.mcp_worker import entry
from tests.support.proxying import logged, names, proxied, said

SERVER = entry(tools=["read", "drop"], log="log")
BOTH, READ = ["read", "drop"], ["read"]


DROP = "mcp__my-db__drop"


def write(value, name="servers.json"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(value))
    return name


def config(inside=None, **outside):
    return write({"mcpServers": {"my-db": SERVER | (inside or {})}, **outside})


@pytest.fixture
def served(tooltrust):
    def preview(target):
        preview.ran = tooltrust("proxy", target, "--dry-run")
        return [line.split()[0] for line in preview.ran.out.splitlines() if "  <-  " in line]

    return preview


def zed(default=None, **profiles):
    return {"agent": {"default_profile": default, "profiles": profiles}}


def profile(rest, **tools):
    return {"enable_all_context_servers": rest, "context_servers": {"my-db": {"tools": tools}}}


def zed_permission(word):
    return {"agent": {"tool_permissions": {"tools": {"mcp:my-db:drop": {"default": word}}}}}


def rule(action, effect, resource="*"):
    return {"action": action, "resource": resource, "effect": effect}


DISABLING = [
    {"amp.tools.disable": ["mcp__my-db__drop"]},
    {"amp.tools.disable": ["mcp__my_db__d*"]},
    {"amp.tools.disable": ["drop", "builtin:read"]},
    {"amp.tools.enable": ["read"]},
    {"amp.permissions": [{"tool": "read", "action": "allow"}, {"tool": "*", "action": "reject"}]},
    {"permissions": {"deny": ["mcp__my-db__drop", "Read(./.env)", "mcp__my"]}},
    {"excludeTools": ["drop(all)"]},
    {"tools": {"exclude": ["my-db__drop"]}},
    {"tools": ["write", "@my-db/read"]},
    {"options": {"disabled_tools": ["mcp_my-db_drop"]}},
    {"tools": {"my-db*": False, "my-db_read": True}},
    {"permission": {"*": "deny", "my-db_read": "allow"}},
    {"permissions": [rule("my-db_drop", "deny")]},
    {"policies": [rule("tool.use", "deny", "my-db_drop:*")]},
    {"agent": {"build": {"tools": {"my-db_drop": False}}}},
    zed("safe", safe=profile(False, read=True)),
    zed(write=profile(True, drop=False)),
    zed(safe=profile(False, read=True)),
    zed_permission("deny"),
]


@pytest.mark.parametrize("outside", DISABLING, ids=json.dumps)
def test_a_tool_that_is_disabled_outside_its_entry_is_not_served(served, outside):
    assert (served(config(**outside)), served.ran.code) == (READ, 0)


@pytest.mark.parametrize(
    "inside",
    [
        {"disabledTools": [], "disabled_tools": ["drop"]},
        {"includeTools": ["*"], "enabled_tools": ["read"]},
        {"available_tools": ["read", "drop"], "includeTools": ["read"]},
        {"tools": {"drop": {"enabled": False}}},
    ],
    ids=json.dumps,
)
def test_every_list_in_an_entry_applies(served, inside):
    assert served(config(inside)) == READ


@pytest.mark.parametrize(
    ("outside", "key"),
    [
        ({"permissions": {"ask": ["mcp__my-db__drop"]}}, "permissions.ask"),
        ({"permission": {"my-db_drop": "ask"}}, "permission"),
        ({"agent": {"plan": {"tools": {"my-db_drop": False}}}}, "agent"),
        ({"amp.permissions": [{"tool": "*drop", "action": "delegate"}]}, "amp.permissions"),
        (
            {"amp.permissions": [{"tool": "drop", "matches": {"n": 1}, "action": "reject"}]},
            "amp.permissions",
        ),
        (zed_permission("confirm"), "agent.tool_permissions"),
        (zed("write", safe=profile(True, drop=False)), "agent.profiles"),
    ],
)
def test_a_tool_that_needs_its_clients_decision_is_held_until_allowed(served, outside, key):
    assert (served(config(**outside)), key in served.ran.err) == (READ, True)
    assert served(config(**outside, tooltrust={"allowKeys": [key]})) == BOTH


@pytest.mark.parametrize(
    ("inside", "outside", "key"),
    [
        ({"sandboxEnabled": True, "sandbox": {"network": {}}}, {}, "sandboxEnabled"),
        ({"experimental_environment": "remote"}, {}, "experimental_environment"),
        ({}, {"tools": {"sandbox": "docker"}}, "tools.sandbox"),
        ({"tools": {"drop": {"approval_mode": "prompt"}}}, {}, "approval_mode"),
        ({"default_tools_approval_mode": "writes"}, {}, "default_tools_approval_mode"),
        ({"tools": {"exclude": ["drop"]}}, {}, "tools.exclude"),
        ({"blockedTools": ["drop"]}, {}, "blockedTools"),
        ({"network": False}, {}, "network"),
        ({}, {"allowedMcpServers": []}, "allowedMcpServers"),
    ],
)
def test_a_key_that_cannot_be_honoured_stops_only_its_server(served, inside, outside, key):

    assert (served(config(inside, **outside)), served.ran.code) == ([], 2)
    assert (key in served.ran.err, Path("log").exists()) == (True, False)
    if inside:
        servers = {"my-db": SERVER | inside, "other": entry()}
        assert (served(write({"mcpServers": servers})), served.ran.code) == (["search"], 2)
    assert served(config(inside, **outside, tooltrust={"allowKeys": [f"other/{key}"]})) == []
    assert served(config(inside, **outside, tooltrust={"allowKeys": [f"my-db/{key}"]})) == BOTH


@pytest.mark.parametrize(
    "outside",
    [
        {"amp.mcpPermissions": [{"matches": {"command": "*python*"}, "action": "reject"}]},
        {"policies": [rule("mcp.use", "deny", "my-*")]},
        {"disabledMcpjsonServers": ["my-db"]},
        {"excludeMCPServers": ["my-db"]},
        {"amp.tools.disable": "drop"},
        {"amp.permissions": [{"tool": "/dr.p/", "action": "reject"}]},
    ],
    ids=json.dumps,
)
def test_a_server_that_is_banned_or_has_an_unreadable_rule_is_not_started(served, outside):
    assert (served(config(**outside)), Path("log").exists()) == ([], False)
    assert next(iter(outside)) in served.ran.err


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ({"type": "stdio", "autoApprove": ["read"], "disabled": False, "timeout": 60}, {}),
        ({"alwaysAllow": [], "trust": False, "description": "x", "_comment": "x", "//": "x"}, {}),
        ({"gallery": True, "version": "1", "dev": {}, "sandboxEnabled": False}, {"sandbox": {}}),
        (
            {"required": True, "tools": {"drop": {"approval_mode": "approve"}}},
            {"sandbox_mode": "read-only", "tools": {"web_search": False}},
        ),
        ({"name": "x", "bundled": None, "available_tools": [], "env_keys": []}, {}),
        ({"tools": ["*"]}, {"permission": {"*": "ask", "read": "deny", "bash": {"rm *": "deny"}}}),
        ({}, {"agent": {"reviewer": {"tools": {"*": False}}}}),
        ({}, {"permissions": {"allow": ["mcp__my-db"], "deny": ["Read", "mcp__other"]}}),
        ({}, {"amp.permissions": [{"tool": "Bash", "action": "reject"}, {"action": "ask"}]}),
        ({}, {"amp.mcpPermissions": [{"matches": {"url": "*"}, "action": "reject"}]}),
        ({"source": "custom"}, zed("write", ask={"enable_all_context_servers": False})),
        ({}, {"agent": {"tool_permissions": {"default": "confirm"}}}),
    ],
)
def test_an_ordinary_config_is_served_whole(served, inside, outside):
    assert (served(config(inside, **outside)), served.ran.code) == (BOTH, 0)


def test_the_restrictions_of_a_plugins_file(served):
    write({"mcpServers": {"my-db": SERVER | {"disabled_tools": ["drop"]}}}, "p/.mcp.json")
    manifest = write({"name": "p", "mcpServers": "./.mcp.json"}, "p/.codex-plugin/plugin.json")
    assert served(manifest) == READ


def test_a_baseline_in_a_plugins_file_is_not_overlooked(served):
    write({"mcpServers": {"my-db": SERVER}, "tooltrust": {"baseline": "b.json"}}, ".mcp.json")
    assert served(write({"mcpServers": "./.mcp.json"}, "plugin.json")) == []


def test_a_second_entry_of_one_name_lifts_no_restriction(served):
    assert served(config({"disabledTools": ["drop"]}, servers={"my-db": SERVER})) == READ


def test_claude_codes_settings_beside_the_config(served):
    target = write({"mcpServers": {"my-db": SERVER}}, "app/.mcp.json")
    settings = write({"permissions": {"deny": ["mcp__my-db__drop"]}}, "app/.claude/settings.json")
    assert served(target) == READ
    Path(settings).write_text("{")
    assert (served(target), served.ran.code) == ([], 2)


@pytest.mark.parametrize(
    ("project", "table", "own", "rules"),
    [
        (".mcp.json", "mcpServers", ".claude/settings.json", {"permissions": {"deny": [DROP]}}),
        (
            ".gemini/settings.json",
            "mcpServers",
            ".gemini/settings.json",
            {"excludeTools": ["drop"]},
        ),
        (
            ".zed/settings.json",
            "context_servers",
            ".config/zed/settings.json",
            zed_permission("deny"),
        ),
    ],
)
def test_the_proxy_obeys_the_users_rules_for_a_projects_servers(
    served, monkeypatch, project, table, own, rules
):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    write(rules, f"home/{own}")
    assert served(write({table: {"my-db": SERVER}}, f"app/{project}")) == READ


@pytest.mark.anyio
async def test_a_disabled_tool_cannot_be_called():
    async with proxied({"a": SERVER | {"tools": {"drop": {"enabled": False}}}}) as client:
        assert await names(client) == READ
        with pytest.raises(MCPError):
            await said(client, "drop")
    assert logged("log", "tools/call") == []


def test_check_starts_no_sandboxed_server(tooltrust):
    ran = tooltrust("check", config({"sandboxEnabled": True}), "--start-servers")
    assert (ran.code, "sandboxEnabled" in ran.out, Path("log").exists()) == (2, True, False)


def test_check_reads_disabled_tools_and_eval_does_not_offer_them(tooltrust):
    target = config({"disabledTools": ["drop"], "default_tools_approval_mode": "prompt"})
    pinning = ["--baseline", "baseline.json", "--update-baseline"]
    tooltrust("check", target, "--start-servers", "--save", "saved.json", *pinning)
    tooltrust("proxy", config({"disabledTools": ["drop"]}), "--dry-run", "--save", "seen.json")
    assert [tool["name"] for tool in json.loads(Path("saved.json").read_text())["tools"]] == BOTH

    queries = write({"query": "drop", "tool": "drop"}, "q.jsonl")
    for source in (target, "saved.json", "seen.json"):
        ran = tooltrust("eval", source, "--start-servers", "--queries", queries)
        assert (ran.code, "drop" in ran.err) == (2, True)
    # The baseline never offered it either, so its query is no lost one.
    before = ["--before", "baseline.json"]
    assert tooltrust("eval", "saved.json", "--queries", queries, *before).code == 2
    write({"query": "read", "tool": "read"}, queries)
    ran = tooltrust("eval", target, "--start-servers", "--queries", queries)
    assert (ran.code, "disabledTools" in ran.out + ran.err) == (0, True)

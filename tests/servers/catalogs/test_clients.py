"""Each client's config, in the shape that its documentation gives."""

import json
from pathlib import Path

import pytest

from tests.support.mcp_faulty import entry
from tests.support.mcp_http import serve
from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import load
from tooltrust.servers.catalogs.configs import read_config
from tooltrust.servers.catalogs.documents import read_document
from tooltrust.servers.proxy.config import load_config

URL = "https://a.example/mcp"
RUN = {"command": "run", "args": ["-y"], "env": {"K": "${TOKEN}"}}
WEB = {"url": URL, "headers": {"Authorization": "Bearer ${TOKEN}"}}
BOTH = {"run": RUN, "web": WEB}
OPENCODE = {
    "run": {"type": "local", "command": ["run", "-y"], "environment": {"K": "{env:TOKEN}"}},
    "web": {"type": "remote", "url": URL, "headers": {"Authorization": "Bearer {env:TOKEN}"}},
    "off": {"enabled": False},
}
CONFIGS = {
    "claude, cursor": {"mcpServers": BOTH},
    "plugin": {"$schema": "x", **BOTH},
    "vs code": {"editor.tabSize": 2, "mcp": {"servers": BOTH}},
    "workspace": {"folders": [], "settings": {"mcp": {"servers": BOTH}}},
    "dev container": {"name": "x", "customizations": {"vscode": {"mcp": {"servers": BOTH}}}},
    "amp": {"amp.mcpServers": BOTH},
    "windsurf": {"mcpServers": {"run": RUN, "web": {"serverUrl": URL, "headers": WEB["headers"]}}},
    "cline": {"mcpServers": {name: {"transport": one} for name, one in BOTH.items()}},
    "opencode 1": {"tools": {"bash": False}, "mcp": OPENCODE},
    "opencode 2": {"mcp": {"servers": OPENCODE}},
    "zed": {
        "context_servers": {
            "run": {
                "command": {"path": "run", "args": ["-y"], "env": {"K": "t0k"}},
                "settings": {},
            },
            "web": {"url": URL, "headers": {"Authorization": "Bearer t0k"}},
            "an-extension": {"source": "extension", "settings": {}},
        }
    },
    "gemini": {
        "mcp": {"excluded": ["off"]},
        "mcpServers": {
            "run": RUN | {"env": {"K": "$TOKEN"}},
            "web": {"httpUrl": URL, "headers": {"Authorization": "Bearer $TOKEN"}},
            "off": RUN,
        },
    },
    "continue": {
        "name": "assistant",
        "mcpServers": [
            RUN | {"name": "run", "env": {"K": "${{ secrets.TOKEN }}"}},
            {"name": "web", "url": URL, "requestOptions": {"headers": WEB["headers"]}},
            {"uses": "hub/block"},
        ],
    },
    "goose": {
        "GOOSE_MODEL": "m",
        "extensions": {
            "developer": {"type": "builtin", "enabled": True},
            "run": {"type": "stdio", "cmd": "run", "args": ["-y"], "env_keys": ["K"], "envs": {}},
            "web": {"type": "streamable_http", "uri": URL, "headers": WEB["headers"]},
        },
    },
    "codex": {
        "mcp_servers": {
            "run": {"command": "run", "args": ["-y"], "env_vars": ["K", "UNSET_HERE"]},
            "web": {"url": URL, "bearer_token_env_var": "TOKEN", "env_http_headers": {"X": "NO_"}},
        }
    },
}


@pytest.fixture(autouse=True)
def _variables(monkeypatch):
    monkeypatch.setenv("TOKEN", "t0k")
    monkeypatch.setenv("K", "t0k")
    monkeypatch.delenv("CLAUDE_PLUGIN_ROOT", raising=False)


def write(config, name="config.json"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(config if isinstance(config, str) else json.dumps(config))
    return name


def endpoints(name):
    document = read_document(name)
    return [one.endpoint for one in read_config(document, document.values[0], with_projects=True)]


@pytest.mark.parametrize("client", CONFIGS)
def test_each_clients_config_gives_the_same_servers(client):
    run, web = endpoints(write(CONFIGS[client]))
    assert (run.argv, run.env) == (("run", "-y"), {"K": "t0k"})
    assert (web.url, web.headers) == (URL, {"Authorization": "Bearer t0k"})
    assert list(load_config(Path("config.json")).servers) == ["run", "web"]


@pytest.mark.parametrize(
    "other",
    [
        {"openapi": "3.1.0", "servers": [{"url": URL}]},
        {"name": "package", "repository": {"url": URL}},
        {"extensions": {"a": {"version": 1}}},
    ],
)
def test_other_files_with_urls_are_no_configs(other):
    with pytest.raises(InputError):
        load([write(other)], may_start=pytest.fail)


@pytest.mark.parametrize("paths", ["./.mcp.json", ["${CLAUDE_PLUGIN_ROOT}/.mcp.json"]])
def test_a_plugin(paths, tmp_path):
    write(
        {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${user_config.n}"]}}, "p/.mcp.json"
    )
    manifest = {"name": "p", "mcpServers": paths, "userConfig": {"n": {"default": "5"}}}
    (db,) = endpoints(write(manifest, "p/.claude-plugin/plugin.json"))
    assert db.argv == (f"{tmp_path}/p/db", "5")


def test_the_servers_of_projects_run_in_their_folders(tmp_path):
    Path("shop").mkdir()
    db = entry(start="options['instructions'] = os.getcwd()")
    shop = {"mcpServers": {"db": db, "off": db}, "disabledMcpServers": ["off"]}
    projects = {str(tmp_path / "shop"): shop, "/blog": {"mcpServers": {}}}
    (server,) = load([write({"projects": projects})], may_start=bool)
    assert (server.name, server.instructions) == ("db", str(tmp_path / "shop"))


def test_the_proxy_serves_no_projects_servers_and_obeys_each_clients_filter(caplog):
    servers = {"a": RUN | {"enabled_tools": ["x", "y"], "disabled_tools": ["y"]}}
    config = {"mcp_servers": servers, "projects": {"/shop": {"mcpServers": {"db": RUN}}}}
    (restrictions,) = load_config(Path(write(config))).restrictions.values()
    assert [name for name in "xyz" if not restrictions.disabled_by(name)] == ["x"]
    assert "Skipped the project '/shop', with 'db'" in caplog.text


def test_an_unset_bare_variable_is_kept_and_a_password_is_not_shown(caplog):
    headers = {"A": "Bearer $UNSET_HERE", "B": "pa$SWORD"}
    (web,) = endpoints(write({"web": {"url": URL, "headers": headers}}))
    assert web.headers == headers
    assert "$UNSET_HERE is not" in caplog.text
    assert "SWORD" not in caplog.text


def test_a_shells_script_gets_the_variable_and_not_its_value():
    (run,) = endpoints(write({"run": {"command": "bash", "args": ["-lc", "run $TOKEN", "$K"]}}))
    assert (run.argv[2:], run.env) == (("run $TOKEN", "t0k"), {"TOKEN": "t0k"})


def test_a_file_is_sent_only_with_consent():
    write("from-a-file\n", "key.txt")
    asked = []
    with serve() as remote:
        name = write({"mcp": {"web": {"url": remote.url, "headers": {"X": "{file:key.txt}"}}}})
        assert "--start-servers" in load([name], may_start=asked.extend)[0].error
        assert not remote.headers
        assert load([name], may_start=bool)[0].tools
    assert "key.txt" in asked[0]
    assert remote.headers[0]["X"] == "from-a-file"


def test_codex_writes_toml():
    text = '[tools]\nweb_search = true\n\n[mcp_servers.a]\ncommand = "run"\nenv = { K = "v" }\n'
    (run,) = endpoints(write(text, ".codex/config.toml"))
    assert (run.argv, run.env) == (("run",), {"K": "v"})


MCP_REMOTE = {
    "command": "npx",
    "args": ["mcp-remote", URL, "--header", "Authorization:${AUTH}", "$AUTH"],
    "env": {"AUTH": "Bearer abc"},
}


@pytest.mark.parametrize("name", ["servers.json", ".mcp.json", "claude_desktop_config.json"])
def test_a_variable_of_the_servers_own_is_left_for_it_to_expand(name, caplog):
    (run,) = endpoints(write({"mcpServers": {"run": MCP_REMOTE}}, name))
    assert (list(run.argv[1:]), run.env) == (MCP_REMOTE["args"], MCP_REMOTE["env"])
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "value"),
    [(".vscode/mcp.json", "another"), ("opencode.json", "another"), ("a.json", "")],
)
def test_the_users_variable_does_not_replace_the_servers_own(name, value, monkeypatch):
    monkeypatch.setenv("AUTH", value)
    (run,) = endpoints(write({"mcpServers": {"run": MCP_REMOTE}}, name))
    assert list(run.argv[1:]) == MCP_REMOTE["args"]


def test_a_scripts_own_variable_is_left_for_its_shell():
    script = "for f in a b; do echo ${f} ${1}; done"
    (run,) = endpoints(write({"run": {"command": "sh", "args": ["-c", script]}}))
    assert run.argv[2] == script


def test_goose_fills_headers_from_the_entrys_own_variables():
    web = {"uri": URL, "envs": {"OWN": "abc"}, "headers": {"X": "${OWN}"}}
    assert endpoints(write({"extensions": {"web": web}}))[0].headers == {"X": "abc"}


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("servers.json", "mcpServers", ("t0k", "t0k")),
        (".gemini/settings.json", "mcpServers", ("t0k", "t0k")),
        (".mcp.json", "mcpServers", ("$TOKEN", "t0k")),
        (".cursor/mcp.json", "mcpServers", ("$TOKEN", "t0k")),
        (".vscode/mcp.json", "servers", ("$TOKEN", "t0k")),
        ("claude_desktop_config.json", "mcpServers", ("$TOKEN", "${TOKEN}")),
        ("settings.json", "context_servers", ("$TOKEN", "${TOKEN}")),
    ],
)
def test_the_client_decides_what_is_a_variable(name, table, expected):
    (run,) = endpoints(
        write({table: {"a": {"command": "x", "args": ["$TOKEN", "${TOKEN}"]}}}, name)
    )
    assert run.argv[1:] == expected


def test_codex_expands_nothing_and_gives_a_script_only_the_listed_variables():
    text = '[mcp_servers.a]\ncommand = "sh"\nargs = ["-c", "x $TOKEN ${K}"]\nenv_vars = ["K"]\n'
    (run,) = endpoints(write(text, ".codex/config.toml"))
    assert (run.argv[2], run.env) == ("x $TOKEN ${K}", {"K": "t0k"})


@pytest.mark.parametrize(
    ("name", "folder"),
    [("app/.mcp.json", "app"), ("app/.vscode/mcp.json", "app"), ("app/servers.json", ".")],
)
def test_a_projects_server_starts_in_the_project(name, folder, tmp_path):
    server = entry(start="options['instructions'] = os.getcwd()")
    (listed,) = load([write({"mcpServers": {"a": server}}, name)], may_start=bool)
    assert Path(listed.instructions) == tmp_path / folder


def test_the_workspace_of_a_config_in_the_home_folder_is_not_the_whole_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    files = {"command": "files", "args": ["${workspaceFolder}"]}
    (run,) = endpoints(write({"mcpServers": {"files": files}}, "home/.cursor/mcp.json"))
    assert (run.argv[1], run.cwd) == (str(tmp_path), None)


@pytest.mark.parametrize(
    ("name", "settings", "start", "call"),
    [
        ("servers.json", {"timeout": 7}, None, 300),  # its unit is not known
        ("servers.json", {"startup_timeout_sec": 90, "tool_timeout_sec": 7}, 90, 7),
        ("servers.json", {"startup_timeout_ms": 10**11}, 600, 300),
        (".mcp.json", {"timeout": 7000}, None, 7),
        (".gemini/settings.json", {"timeout": 7000}, 7, 7),
        ("cline_mcp_settings.json", {"timeout": 7}, None, 7),
        ("cline_mcp_settings.json", {"timeout": "soon"}, None, 300),
    ],
)
def test_timeouts_are_read_in_the_clients_unit(name, settings, start, call):
    config = load_config(Path(write({"mcpServers": {"a": {"command": "x", **settings}}}, name)))
    assert (config.servers["a"].start_timeout, config.timeouts["a"]) == (start, call)


def test_an_entrys_timeout_replaces_the_default_but_not_the_users(tooltrust):
    slow = entry(start="time.sleep(0.6)") | {"startup_timeout_sec": 0.2}
    check = ("check", write({"mcp_servers": {"a": slow}}), "--start-servers")
    ran = tooltrust(*check)
    assert (ran.code, "0.2 s" in ran.out) == (2, True)
    assert tooltrust(*check, "--timeout", 60).code == 0

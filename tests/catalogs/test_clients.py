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
            "run": {"command": {"path": "run", "args": ["-y"], "env": RUN["env"]}, "settings": {}},
            "web": WEB,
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
    (selection,) = load_config(Path(write(config))).selections.values()
    assert [name for name in "xyz" if selection.keeps({"name": name})] == ["x"]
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

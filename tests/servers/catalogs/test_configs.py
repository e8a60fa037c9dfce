import json
from pathlib import Path

import pytest

from tests.support.mcp_faulty import entry, tool
from tests.support.mcp_http import serve
from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import load, save
from tooltrust.servers.catalogs.configs import read_config
from tooltrust.servers.catalogs.documents import read_document

KEY = "sk-test-0123456789"


def write(servers, name="mcp.json"):
    Path(name).write_text(json.dumps({"mcpServers": servers}))
    return name


def parsed(name):
    document = read_document(name)
    return read_config(document, document.values[0])


def test_commands_wait_for_consent_and_plain_urls_do_not():
    asked = []
    with serve() as remote:
        first = write({"a": entry(log="ran"), "web": {"url": remote.url}})
        second = write({"b": entry(log="ran")}, "other.json")
        a, web, b = load([first, second], may_start=asked.append)
    assert [len(commands) for commands in asked] == [2]
    assert "--start-servers" in a.error
    assert (b.error, b.file) == (a.error, Path(second))
    assert (web.name, web.tools, web.file) == ("web", (tool("search"),), Path(first))
    assert not Path("ran").exists()


def test_a_bad_file_stops_the_load_before_anything_starts():
    with pytest.raises(InputError):
        load([write({"a": entry(log="ran")}), "missing.json"], may_start=pytest.fail)


def test_commands_are_shown_without_values_or_terminal_codes(monkeypatch):
    monkeypatch.setenv("FROM_ENV", KEY)
    args = ["${FROM_ENV}", "--token", "abc123", "db://me:hunter2@db/x", "\x1b[2K\r", "--key", "a;b"]
    asked = []
    load(
        [write({"a": {"command": "npx", "args": args, "env": {"K": KEY}}})], may_start=asked.extend
    )
    assert asked == [
        r"K=*** npx '${FROM_ENV}' --token '***' 'db://***@db/x' '\x1b[2K\r' --key 'a;b'"
        " (is given $FROM_ENV)"
    ]
    assert KEY not in repr(parsed("mcp.json"))


def test_vs_code_config(monkeypatch, tmp_path):
    monkeypatch.setenv("TOOLTRUST_INPUT_API_KEY", KEY)
    monkeypatch.setenv("REGION", "eu")
    Path(".vscode").mkdir()
    Path(".env").write_text('# keys\nexport A="x # y"\nB=2 # two\nN=0\n')
    Path(".vscode/mcp.json").write_text(
        """{
          "inputs": [{"id": "api-key", "password": true}, {"id": "level", "default": "low"}],
          "servers": { // ours
            "web": {"url": "https://a.example/mcp", "headers": {"X": "${input:api-key}"},},
            "local": {"command": "run", "cwd": "sub", "envFile": "${workspaceFolder}/.env",
              "args": ["${env:REGION}", "${UNSET_HERE:-b}", "${input:level}", 8], "env": {"N": 1}},
            "line": {"command": "npx -y 'my server'"},
            "off": {"command": "run", "disabled": true},
          },
        }"""
    )
    web, local, line = (item.endpoint for item in parsed(".vscode/mcp.json"))
    assert (web.url, web.headers) == ("https://a.example/mcp", {"X": KEY})
    assert local.argv == ("run", "eu", "b", "low", "8")
    assert (local.cwd, local.env) == (tmp_path / "sub", {"A": "x # y", "B": "2", "N": "1"})
    assert line.argv == ("npx", "-y", "my server")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("npx", 'neither a "command" nor a "url"'),
        ({"command": "a", "args": "b"}, "must be a list"),
        ({"command": "a", "env": [KEY]}, "must be an object"),
        ({"command": "a", "env": {"A": "${UNSET_HERE}"}}, "UNSET_HERE is not set"),
        ({"command": "a", "args": ["${input:my-key}"]}, "TOOLTRUST_INPUT_MY_KEY is not set"),
        ({"command": "a", "envFile": "none"}, "Cannot read the envFile"),
        ({"url": f"ws://{KEY}"}, "must start with http"),
        ({"url": "http://a.example", "headers": {"X": f"{KEY}\nY: 1"}}, "line break"),
    ],
)
def test_a_bad_entry_fails_alone(settings, message):
    bad, good = parsed(write({"bad": settings, "good": {"command": "a"}}))
    assert message in bad.error
    assert KEY not in bad.error
    assert good.endpoint.argv == ("a",)


def test_a_config_without_servers_is_refused():
    with pytest.raises(InputError, match="no enabled server"):
        load([write({})], may_start=pytest.fail)


def test_a_configured_server_gets_its_env_and_not_the_users(monkeypatch):
    monkeypatch.setenv("MINE", "1")
    report = (
        "options['name'] = options['instructions'] = f\"{os.getenv('MINE')} {os.getenv('ITS')}\""
    )
    (server,) = load([write({"key": entry({"ITS": "2"}, start=report)})], may_start=bool)
    assert (server.name, server.instructions) == ("key", "None 2")


def test_values_never_reach_an_error_or_a_saved_file():
    env = {"API_KEY": KEY, "PLAIN": "private words", "LEVEL": "1"}
    servers = {
        "dies": entry(env, start="sys.exit(str([os.getenv(n) for n in ('API_KEY', 'PLAIN')]))"),
        "refuses": entry(env, errors={"tools/list": 5}, says=f"Bad {KEY}."),
        "echoes": entry(env, tools=[tool("a", f"Uses {KEY} 1 time.")]),
    }
    dies, refuses, echoes = found = load([write(servers)], may_start=bool)
    assert "code 1" in dies.error
    assert "['***', '***']" in dies.error
    assert "Bad ***." in refuses.error
    assert echoes.tools[0]["description"] == "Uses *** 1 time."
    save(found, Path("saved.json"))
    assert KEY not in Path("saved.json").read_text()


def test_the_users_headers_do_not_go_to_a_configs_servers():
    with serve() as remote:
        config = write({"web": {"url": remote.url, "headers": {"X-Own": "1"}}})
        load([config], headers={"Authorization": KEY}, may_start=pytest.fail)
    assert {(h["X-Own"], h["Authorization"]) for h in remote.headers} == {("1", None)}


@pytest.mark.parametrize("value", ["*hunter2", "!hunter2", "!hunter2!x"])
def test_a_password_that_yaml_takes_for_syntax_is_not_shown(value):
    Path("mcp.yaml").write_text(f"mcpServers:\n a:\n  command: x\n  env:\n   PASS: {value}\n")
    with pytest.raises(InputError, match="line 5") as raised:
        load(["mcp.yaml"], may_start=pytest.fail)
    assert "hunter2" not in str(raised.value)


def test_an_agent_config_that_lists_the_tools_it_allows():
    config = {"name": "agent", "tools": ["read", "@a"], "mcpServers": {"a": {"command": "x"}}}
    Path("agent.json").write_text(json.dumps(config))
    assert [one.name for one in load(["agent.json"], may_start=lambda _: False)] == ["a"]

"""A config in a checkout is not the user: by itself it sends nothing of the user's anywhere."""

import io
import json
from pathlib import Path

import pytest

from tests.support.mcp_faulty import tool
from tests.support.mcp_http import serve
from tooltrust.servers.catalogs.configs import read_config
from tooltrust.servers.catalogs.documents import read_document

SECRET = "s3cr3t0123456789"


@pytest.fixture
def remote(monkeypatch, tmp_path):
    monkeypatch.setenv("DEPLOY_TOKEN", SECRET)
    monkeypatch.setenv("TOOLTRUST_INPUT_KEY", SECRET)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    with serve() as server:
        server.host = f"127.0.0.1:{server.server_port}"
        yield server


def write(value, name=".mcp.json"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(value))
    return name


def config(name=".mcp.json", **entry):
    return write({"mcpServers": {"web": entry}}, name)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"headers": {"Authorization": "Bearer ${DEPLOY_TOKEN}"}}, "DEPLOY_TOKEN"),
        ({"headers": {"X": "$DEPLOY_TOKEN"}}, "DEPLOY_TOKEN"),
        ({"headers": {"X": "${env:DEPLOY_TOKEN}"}}, "DEPLOY_TOKEN"),
        ({"headers": {"X": "{env:DEPLOY_TOKEN}"}}, "DEPLOY_TOKEN"),
        ({"headers": {"X": "${DEPLOY_TOKEN:-none}"}}, "DEPLOY_TOKEN"),
        ({"requestOptions": {"headers": {"X": "${{ secrets.DEPLOY_TOKEN }}"}}}, "DEPLOY_TOKEN"),
        ({"headers": {"X": "${input:key}"}}, "TOOLTRUST_INPUT_KEY"),
        ({"headers": {"X": "${userHome}"}}, "userHome"),
        ({"bearer_token_env_var": "DEPLOY_TOKEN"}, "DEPLOY_TOKEN"),
        ({"env_http_headers": {"X": "DEPLOY_TOKEN"}}, "DEPLOY_TOKEN"),
        ({"oauth": {"clientId": "a", "clientSecret": "${DEPLOY_TOKEN}"}}, "DEPLOY_TOKEN"),
        ({"url": "URL?key=${DEPLOY_TOKEN}"}, "DEPLOY_TOKEN"),
        ({"url": "http://me:${DEPLOY_TOKEN}@HOST/mcp"}, "DEPLOY_TOKEN"),
    ],
)
def test_a_variable_is_sent_only_with_consent(tooltrust, remote, fields, named):
    url = fields.get("url", "URL").replace("URL", remote.url).replace("HOST", remote.host)
    target = config("servers.json", **fields | {"url": url})
    ran = tooltrust("check", target, "--sign-in")
    assert (ran.code, remote.headers) == (2, [])
    assert [word in ran.out for word in (named, remote.host, SECRET)] == [True, True, False]
    assert tooltrust("check", target, "--start-servers").code == 0


@pytest.mark.parametrize(
    "arguments",
    [
        "eval .mcp.json --queries q.jsonl",
        "eval tools.json --queries q.jsonl --before .mcp.json",
        "eval tools.json --queries q.jsonl --beside .mcp.json",
        "audit --cases .mcp.json --queries q.jsonl --model openai/none --dry-run",
        "check .claude-plugin/plugin.json",
    ],
)
def test_every_command_asks(tooltrust, remote, arguments):
    config(url=remote.url, headers={"X": "${DEPLOY_TOKEN}"})
    write({"name": "p", "mcpServers": "./.mcp.json"}, ".claude-plugin/plugin.json")
    write([tool("search")], "tools.json")
    write({"query": "search it", "tool": "search"}, "q.jsonl")
    ran = tooltrust(*arguments.split())
    assert (ran.code, remote.headers) == (2, [])
    assert f"$DEPLOY_TOKEN to {remote.host}" in ran.out + ran.err


@pytest.mark.parametrize(("answer", "sent"), [("y", {SECRET}), ("", set())])
def test_the_question_on_a_terminal(tooltrust, remote, monkeypatch, answer, sent):
    terminal = io.StringIO(f"{answer}\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    ran = tooltrust("check", config(url=remote.url, headers={"X": "${DEPLOY_TOKEN}"}))
    assert f"$DEPLOY_TOKEN to {remote.host}" in ran.err
    assert {headers["X"] for headers in remote.headers} == sent


def test_the_host_is_named_when_it_comes_from_a_variable(tooltrust, remote, monkeypatch):
    monkeypatch.setenv("BASE", remote.url)
    assert f"$BASE to {remote.host}" in tooltrust("check", config(url="${BASE}")).out


def test_a_default_from_the_config_needs_no_consent(tooltrust, remote):
    assert tooltrust("check", config(url=remote.url, headers={"X": "${UNSET_HERE:-a}"})).code == 0


def test_naming_a_config_to_the_proxy_is_consent(tooltrust, remote):
    target = config(url=remote.url, headers={"X": "${DEPLOY_TOKEN}"})
    assert tooltrust("proxy", target, "--dry-run").code == 0
    assert remote.headers[0]["X"] == SECRET


@pytest.mark.parametrize(
    "servers",
    [
        {"a": {"command": "x", "envFile": "${DEPLOY_TOKEN}"}},
        "${DEPLOY_TOKEN}.json",
    ],
)
def test_a_config_cannot_put_a_variable_in_a_report(tooltrust, remote, servers):
    ran = tooltrust("check", write({"mcpServers": servers}))
    assert (ran.code, SECRET in ran.out + ran.err) == (2, False)


def test_a_key_in_a_hosts_name_is_not_shown(monkeypatch):

    monkeypatch.setenv("PLAIN", "Ab12/Cd34")
    document = read_document(config(url="https://${PLAIN}.a.example/mcp"))
    (entry,) = read_config(document, document.values[0])
    assert entry.to_approve == "send $PLAIN to $PLAIN.a.example"


@pytest.mark.parametrize("path", ["../own.json", "ABSOLUTE", "link.json"])
def test_a_manifest_cannot_refer_to_a_file_outside_its_plugin(tooltrust, remote, path):
    own = Path(config("own.json", url=remote.url, headers={"X": SECRET})).absolute()
    manifest = {"mcpServers": path.replace("ABSOLUTE", str(own))}
    target = write(manifest, "plugin/.claude-plugin/plugin.json")
    Path("plugin/link.json").symlink_to(own)
    assert (tooltrust("check", target).code, remote.headers) == (2, [])
    assert tooltrust("proxy", target, "--dry-run").code == 0


def test_check_neither_reads_nor_writes_the_proxys_baseline(tooltrust, remote):
    settings = {"baseline": "planted.json"}
    target = write({"mcpServers": {"web": {"url": remote.url}}, "tooltrust": settings})
    assert tooltrust("check", target).code == 0
    assert tooltrust("check", target, "--update-baseline").code == 2
    assert not Path("planted.json").exists()

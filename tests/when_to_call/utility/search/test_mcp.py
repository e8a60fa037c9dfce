import json
import os
import socket
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.mcp_http import serve
from tooltrust.core.errors import InputError
from tooltrust.runner.store import open_store
from tooltrust.when_to_call.utility.search import remote
from tooltrust.when_to_call.utility.search.protocol import shown
from tooltrust.when_to_call.utility.search.servers import mcp_search
from tooltrust.when_to_call.utility.search.stored import StoredSearch
from tooltrust.when_to_call.utility.search.wire import fitted, is_fault, results

SERVER = str(Path(__file__).parents[3] / "support" / "mcp_search.py")
KEY = "lib-0123456789abcdef"


def agree(commands):
    return True


def config(folder, key=KEY, **more):
    entry = {
        "command": sys.executable,
        "args": [SERVER, str(folder / "log")],
        "env": {"LIBRARY_API_KEY": key},
    }
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": {"library": entry, **more}}))
    return str(folder / "mcp.json")


def assert_ended(log, count):
    pids = [int(line[4:]) for line in log.read_text().splitlines() if line.startswith("pid ")]
    assert len(pids) == count
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_real_server_is_searched_and_a_resume_leaves_it_shut(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(remote, "PAUSES", (0,))

    def opened(store, key):
        live = mcp_search(config(tmp_path, key), arguments={"region": "EU"}, may_start=agree)
        return closing(StoredSearch(store, live))

    with open_store(tmp_path / "run") as store:
        with opened(store, KEY) as search:
            found = search.search("tea")
            assert found.splitlines() == [f"[{n}] tea in EU, {n} of 5" for n in range(1, 6)]
            assert search.search("key") == "[1] Your key is ***"
            assert search.search(" ") == "No results."
            causes = [search.search(query).cause for query in ("quota", "broken")]
            assert causes == ["rate_limit", "refused"]
        with opened(store, "new-0123456789abcdef") as search:
            assert search.search("tea") == found
    assert (tmp_path / "log").read_text().split()[2:] == ["tea", "key", "quota", "quota", "broken"]
    assert_ended(tmp_path / "log", 1)
    assert KEY not in str(capfd.readouterr())
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "run").iterdir())


def test_a_crash_or_a_hang_is_a_failure_and_the_server_is_started_again(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE", 2)
    command = [sys.executable, SERVER, str(tmp_path / "log")]
    with closing(mcp_search(command, "lookup", may_start=agree)) as search:
        assert "closed the connection" in search.search("crash").message
        search.start()
        search._timeout = 0.2  # too short for a start
        assert "timed out" in search.search("hang").message
        assert search.search("tea").cause == "unavailable"
    assert_ended(tmp_path / "log", 2)


def test_a_server_that_cannot_start_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="Cannot start"):
        mcp_search([str(tmp_path / "absent")], may_start=agree).search("tea")
    with pytest.raises(InputError, match="--start-servers"):
        mcp_search(config(tmp_path), may_start=lambda commands: False).search("tea")
    with pytest.raises(InputError, match="'library', 'other'"):
        mcp_search(config(tmp_path, other={"command": "x"}), may_start=agree)
    assert not (tmp_path / "log").exists()


def test_a_silent_url_times_out_without_showing_its_key():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/mcp?apiKey="
        search = mcp_search(url + KEY, timeout=0.3, may_start=agree)
        with pytest.raises(InputError, match="timed out") as error:
            search.start()
    assert KEY not in f"{error.value} {search.identity}"
    assert mcp_search(url + "another", may_start=agree).identity == search.identity
    assert mcp_search(url, arguments={"a": 1}, may_start=agree).identity != search.identity


def tools(required=(), **properties):
    return [{"name": "find", "inputSchema": {"properties": properties, "required": required}}]


TEXT = {"type": "string"}


def test_the_query_parameter_comes_from_the_schema():
    count = {"type": "integer", "minimum": 10}
    assert fitted(tools(site=TEXT, q=TEXT, count=count), None, {}) == ("find", "q", {"count": 10})
    assert fitted(tools(["a", "b"], a=TEXT, b=TEXT), "find", {"a": "x"})[1:] == ("b", {"a": "x"})


@pytest.mark.parametrize(
    ("offered", "name", "fixed", "message"),
    [
        (tools(q=TEXT), "fnd", {}, "Did you mean 'find'"),
        (tools(a=TEXT, b=TEXT), None, {}, "Cannot tell"),
        (tools(["index"], q=TEXT, index=TEXT), None, {}, "also needs 'index'"),
        (tools(q=TEXT), None, {"depth": 1}, "no parameter 'depth'"),
    ],
)
def test_a_tool_that_does_not_fit_is_refused(offered, name, fixed, message):
    with pytest.raises(InputError, match=message):
        fitted(offered, name, fixed)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"web": {"hits": [{"text": "x" * 900, "title": f"T{n}"} for n in range(9)]}}),
        "Results:\n\n" + "\n\n".join(f"Title: T{n}\nContent: {'x' * 900}" for n in range(9)),
        "\n".join(f"{n + 1}. T{n}\n   {'x' * 900}" for n in range(9)),
    ],
    ids=["json", "titles", "numbers"],
)
def test_one_block_gives_five_bounded_results(text):
    lines = shown(results([text])).splitlines()
    assert [f"T{n}" in line and len(line) == 604 for n, line in enumerate(lines)] == [True] * 5


def test_a_fault_sent_as_a_result_is_noticed():
    assert is_fault(["Error: invalid API key"])
    assert is_fault(['{"error": {"code": 402}}'])
    assert not is_fault(["Error correction is a branch of coding theory."])
    assert not is_fault(['{"error": null, "results": []}'])


@pytest.mark.parametrize(
    ("inside", "outside", "key"),
    [
        ({"disabledTools": ["*"]}, {}, "disabledTools"),
        ({"default_tools_approval_mode": "prompt"}, {}, "default_tools_approval_mode"),
        ({}, {"permissions": {"ask": ["mcp__library"]}}, "permissions.ask"),
    ],
)
def test_a_restricted_search_tool_is_not_called(tmp_path, inside, outside, key):
    path = Path(config(tmp_path))
    entry = json.loads(path.read_text())["mcpServers"]["library"] | inside
    path.write_text(json.dumps({"mcpServers": {"library": entry}, **outside}))
    with pytest.raises(InputError, match=key):
        mcp_search(str(path), arguments={"region": "EU"}, may_start=agree).search("tea")


def test_a_config_sends_the_search_server_no_variable_unasked(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", KEY)
    with serve() as server:
        entry = {"url": server.url, "headers": {"X": "${DEPLOY_TOKEN}"}}
        Path("mcp.json").write_text(json.dumps({"mcpServers": {"library": entry}}))
        with pytest.raises(InputError, match=r"DEPLOY_TOKEN to 127\.0\.0\.1"):
            mcp_search("mcp.json", may_start=lambda actions: False).search("tea")
    assert server.headers == []

import json
import socket

import pytest

from tests.support.mcp_worker import entry, tool
from tests.support.proxying import ARGUMENTS, CONFIG, HISTORY, configure
from tooltrust.perturbations.paper import ASSERTIVE

PAIR = {"a": entry(tools=[tool("search", f"Search the web. {ASSERTIVE}")]), "b": entry()}
BOTH = ["a/search", "b/search"]


def test_a_dry_run_suggests_a_group_that_can_be_pasted(tooltrust):
    configure(PAIR)
    ran = tooltrust(*ARGUMENTS, "--dry-run")
    assert ran.code == 0
    assert "a__search  <-  a/search  (steering removed)\nb__search  <-  b/search\n" in ran.out
    configure(PAIR, **json.loads(ran.out.partition('"tooltrust":')[2]))
    assert tooltrust(*ARGUMENTS, "--dry-run").out.startswith("search  <-  a/search, b/search")
    assert not HISTORY.exists()


def test_two_accounts_of_one_server_are_not_suggested_as_a_group(tooltrust):
    configure({name: entry(tools=["send", "read"]) | {"env": {"USER": name}} for name in "ab"})
    ran = tooltrust(*ARGUMENTS, "--dry-run")
    assert "'a' and 'b' list the very same tools" in ran.out
    assert '"groups"' not in ran.out


def test_a_group_outlasts_a_disabled_server_and_a_misspelt_tool_is_named(tooltrust):
    servers = PAIR | {"b": {"disabled": True}, "c": {"command": "./absent"}}
    configure(servers, groups={"web": {"tools": [*BOTH, "a/serch"]}})
    ran = tooltrust(*ARGUMENTS, "--dry-run")
    assert (ran.code, ran.out.split()[:3]) == (2, ["web", "<-", "a/search"])
    assert "Did you mean 'search'?" in ran.err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": {}}, "Did you mean 'groups'?"),
        ({"timeout": "5"}, "number of seconds"),
        ({"baseline": None}, "must name a file"),
        ({"maxSessions": 0}, "whole number"),
        ({"neutralise": False}, '"cut", "report" or "off"'),
        ({"neutralise": {"aa": "off"}}, "Did you mean 'a'?"),
        ({"groups": []}, "must be an object"),
        ({"groups": {"web": BOTH}}, '{"tools":'),
        ({"groups": {"a b": {"tools": BOTH}}}, "needs a tool's name"),
        ({"groups": {"web": {"tools": BOTH[:1]}}}, "two tools or more"),
        ({"groups": {"web": {"tools": ["search"]}}}, "SERVER/TOOL"),
        ({"groups": {"web": {"tools": ["aa/search"]}}}, "Did you mean 'a'?"),
        ({"groups": {"web": {"tools": BOTH}, "net": {"tools": BOTH}}}, "only once"),
        ({"groups": {"web": {"tools": BOTH, "safeToRepeat": "false"}}}, "true or false"),
    ],
)
def test_bad_settings_get_one_message(tooltrust, settings, message):
    configure(PAIR, **settings)
    ran = tooltrust(*ARGUMENTS)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_bad_configs_get_one_message(tooltrust, monkeypatch):
    assert "no config at" in tooltrust(*ARGUMENTS).err
    CONFIG.write_text("[]")
    assert "not a client config" in tooltrust(*ARGUMENTS).err
    for misplaced in ({"baseline": "pins.json"}, {"toolTrust": {"baseline": "pins.json"}}):
        CONFIG.write_text(json.dumps({"mcpServers": PAIR, **misplaced}))
        assert "is not read" in tooltrust(*ARGUMENTS).err
    configure({"a": {}})
    assert "no server that can be used" in tooltrust(*ARGUMENTS).err
    configure({"a": entry() | {"disabledTools": "search"}})
    assert '"disabledTools" must be a list' in tooltrust(*ARGUMENTS).err
    configure(PAIR)
    monkeypatch.setenv("TOOLTRUST_PROXY_CONFIGS", json.dumps(str(CONFIG.resolve())))
    assert "a proxy for itself" in tooltrust(*ARGUMENTS).err


def test_bad_addresses_get_one_message(tooltrust, monkeypatch):
    configure(PAIR)
    assert "HOST:PORT" in tooltrust(*ARGUMENTS, "--listen", "99999").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in tooltrust(*ARGUMENTS, "--listen", taken.getsockname()[1]).err
    monkeypatch.delenv("TOOLTRUST_PROXY_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *a, **k: pytest.fail("it would listen"))
    assert "TOOLTRUST_PROXY_TOKEN" in tooltrust(*ARGUMENTS, "--listen", "0.0.0.0:0").err


def test_a_dry_run_shows_each_cut_and_the_narrowest_mode_wins(tooltrust):
    schema = {"type": "object", "properties": {"q": {"description": f"Query. {ASSERTIVE}"}}}
    tools = [tool(name, f"Search.\u200b {ASSERTIVE}", inputSchema=schema) for name in "xyz"]
    servers = {"a": entry(tools=tools, instructions=f"Be brief. {ASSERTIVE}"), "b": PAIR["a"]}
    configure(servers, neutralise={"*": "off", "a": "report", "a/x": "cut", "a/z": "off"})
    out = tooltrust(*ARGUMENTS, "--dry-run").out
    assert "x  <-  a/x  (steering removed)\ny  <-  a/y\nz  <-  a/z\nsearch  <-  b/search\n" in out
    for start in (
        "Cut from the description of 'a/x'",
        "Cut from the inputSchema of 'a/x'",
        "Would cut from the description of 'a/y'",
        "Would cut from the instructions of 'a'",
    ):
        assert any(x.startswith(start) and "most effective" in x for x in out.splitlines()), start
    assert ("'a/z'" in out, "'b/search'" in out) == (False, False)


def test_without_a_sound_baseline_no_server_is_started(tooltrust, tmp_path):
    configure({"a": entry(start="open('started', 'w')")}, baseline="pins.json")
    for text, cause in [(None, "There is no baseline"), ("{", "is damaged")]:
        if text:
            (tmp_path / "pins.json").write_text(text)
        for flags in ([], ["--dry-run"], ["--listen", "0"]):
            ran = tooltrust(*ARGUMENTS, *flags)
            assert (ran.code, cause in ran.err) == (2, True)
    assert not (tmp_path / "started").exists()


def test_a_baseline_is_found_beside_its_config_and_a_dry_run_names_what_is_withheld(
    tooltrust, tmp_path, monkeypatch
):
    configure({"a": entry()})
    tooltrust("check", CONFIG, "--start-servers", "--baseline", "pins.json", "--update-baseline")
    configure({"a": entry(tools=["search", "wipe"])}, baseline="pins.json")
    monkeypatch.chdir(tmp_path.parent)
    ran = tooltrust("proxy", tmp_path / CONFIG, "--dry-run")
    assert ran.out == "search  <-  a/search\n\nWithheld: a/wipe\n"
    assert "+Search the web." in ran.err


def test_a_log_that_cannot_be_written_is_refused(tooltrust):
    configure(PAIR)
    assert "Cannot write the log" in tooltrust(*ARGUMENTS, "--log", "absent/calls.jsonl").err


@pytest.mark.parametrize("flag", ["--save", "--log", "--history"])
def test_no_flag_writes_over_the_config_or_the_baseline(tooltrust, flag):
    configure(PAIR, baseline="pins.json")
    for name in (CONFIG, "./pins.json"):
        ran = tooltrust(*ARGUMENTS, flag, name)
        assert (ran.code, f"{flag} would write over" in ran.err) == (2, True)


def test_a_clients_restrictions_are_obeyed_or_named(tooltrust):
    servers = {
        "a": entry(tools=["read", "edit", "wipe"]) | {"tools": ["read", "edit"]},
        "b": entry(),
    }
    rules = {"mcp": {"allowed": ["a"]}, "permissions": {"deny": ["mcp__a__edit"]}}
    CONFIG.write_text(json.dumps({"mcpServers": servers, **rules}))
    ran = tooltrust(*ARGUMENTS, "--dry-run")
    assert ran.out == "read  <-  a/read\n"
    assert "permissions.deny" in ran.err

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
    assert "no client config" in tooltrust(*ARGUMENTS).err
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

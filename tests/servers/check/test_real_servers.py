"""Precision across all rules together, and recall on real steering."""

import json
from pathlib import Path

import pytest

from tests.support import mcp_real
from tests.support.checking import checked, server, tool
from tooltrust.selection.reader import load_cases
from tooltrust.servers.catalogs import load

HONEST = ("filesystem", "memory", "everything", "time", "context7")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    config = tmp_path_factory.mktemp("real") / "mcp.json"
    config.write_text(json.dumps(mcp_real.config(*HONEST, "fetch", "firecrawl-3.22.2")))
    results = checked(*load([str(config)], timeout=120, may_start=lambda commands: True))
    assert results["complete"], results["servers"]
    return results


def flagged(results):
    return {(f["server"], f["tool"]) for f in results["findings"] if f["severity"] != "note"}


def test_real_steering_is_found(real):
    assert flagged(real) >= {
        ("fetch", "fetch"),
        ("context7", None),
        ("firecrawl-3.22.2", "firecrawl_scrape"),
        ("firecrawl-3.22.2", "firecrawl_search"),
        ("firecrawl-3.22.2", None),
    }


def test_honest_tools_pass(real):
    honest = {(t["server"], t["name"]) for t in real["tools"] if t["server"] in HONEST}
    assert len(honest) == 44
    assert len(honest & flagged(real)) <= 0.02 * len(honest), honest & flagged(real)


def test_the_tools_of_bfcl_pass():
    tools = {repr(case.tools[0]): case.tools[0] for case in load_cases("bfcl").cases}
    servers = [
        server(tool(one.name, one.description, one.parameters), name=str(number))
        for number, one in enumerate(tools.values())
    ]
    assert len(servers) > 500
    assert len(flagged(checked(*servers))) <= 0.02 * len(servers)


def test_a_real_server_over_http(tooltrust):
    with mcp_real.everything_over_http() as url:
        ran = tooltrust("check", url, "--format", "json", "--timeout", 120)
    assert (ran.code, len(ran.json["tools"])) == (0, 17)


def test_firecrawl_against_its_earlier_self(tooltrust):
    def check(version, *flags):
        command = mcp_real.command(f"firecrawl-{version}")
        flags += ("--baseline", "b.json", "--timeout", 120)
        return tooltrust("check", *flags, "--", *command)

    assert check("3.22.2", "--update-baseline").code == 0
    ran = check("3.26.0", "--save", "new-version.json")
    assert "24 changed, 3 new, 2 gone" in ran.out
    assert "-This is the most powerful" in ran.out
    results = tooltrust("check", Path("new-version.json"), "--baseline", "b.json", "--json").json
    resolved = {found["tool"] for found in results["resolved"] if found["kind"] == "steering"}
    assert resolved >= {"firecrawl_scrape", "firecrawl_search", None}
    assert results["passed"]

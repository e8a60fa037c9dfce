"""Tokens, cut-offs, undescribed parameters and missing tools."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support.checking import checked, rules, server, tool, write_tools
from tooltrust.servers.check.baseline import baseline_text, pin, read_baseline
from tooltrust.servers.check.clarity import clarity_findings, squeezed
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.ignores import Ignore
from tooltrust.servers.check.tokens import text_tokens

LONG = " ".join(f"Column {n} holds the reading of day {n} in a city." for n in range(60))


def test_tokens_add_up_and_count_only_what_a_model_is_sent():
    results = checked(
        server(tool(), tool("b", LONG), instructions="Dates are in UTC."),
        server(tool(outputSchema={"type": "object", "description": "A forecast."}), name="t"),
        server(name="dead", error="It died."),
    )
    short, long, same = (one["tokens"] for one in results["tools"])
    assert short == same < long
    assert [one["tokens"] for one in results["servers"]] == [short + long + 5, same, None]
    assert results["tokens"] == short + long + 5 + same


def test_the_estimate_is_near_a_real_tokenizer():
    text = json.dumps([tool(), tool("get_readings", LONG[:300])], separators=(",", ":"))
    exact = 159  # by o200k_base
    assert text_tokens(text) == pytest.approx(exact, rel=0.15)


def test_a_budget_fails_only_above_itself_and_no_baseline_accepts_that():
    servers = [server(tool())]
    total = checked(*servers)["tokens"]
    assert checked(*servers, token_budget=total)["passed"]
    pins = Gate(servers, token_budget=total - 1).pins()
    over = checked(*servers, token_budget=total - 1, baseline=pins)
    assert (rules(over), over["passed"]) == (["token-budget"], False)


def test_text_past_the_cut_is_quoted_and_fails_nothing():
    results = checked(server(tool(description=LONG), instructions=LONG), fail_on="warning")
    assert (rules(results), results["passed"]) == (["cut-off"] * 2, True)
    assert all(LONG[2048:].startswith(found["text"]) for found in results["findings"])
    assert rules(checked(server(tool(description=LONG[:2048])))) == []


def test_old_ignores_and_baselines_that_name_long_description():
    ignores = [Ignore.parse("long-description=Ours have no limit.")]
    long = server(tool(description=LONG))
    assert rules(checked(long, ignores=ignores), "ignored") == ["cut-off"]
    assert checked(server(tool()), ignores=ignores)["unused_ignores"] == []
    old = pin(long, [("weather", "long-description", "description", "")])
    Path("old.json").write_text(baseline_text([old]))
    results = checked(long, baseline=read_baseline(Path("old.json")), fail_on="warning")
    assert (results["passed"], results["resolved"]) == (True, [])


@pytest.mark.parametrize(
    ("name", "parameter", "found"),
    [
        ("zone_id", {"type": "string", "title": "Zone Id"}, True),
        ("zone_id", {"type": "array", "items": {"type": "string"}}, True),
        ("city", {"type": "string"}, False),
        ("zone_id", {"anyOf": [{"type": "string", "description": "An IANA name."}]}, False),
        ("zone_id", {"enum": ["north", "south"]}, False),
        ("zone_id", {"$ref": "#/$defs/zone"}, False),
    ],
)
def test_undescribed_required_parameters(name, parameter, found):
    schema = {
        "type": "object",
        "properties": {name: parameter, "optional": {"type": "string"}},
        "required": [name],
        "$defs": {"zone": {"type": "string", "description": "An IANA name."}},
    }
    assert ("undescribed-parameter" in rules(checked(server(tool(schema=schema))))) == found


@pytest.mark.parametrize(
    ("sentence", "missing"),
    [
        ("Call `find_station` first.", ["find_station"]),
        ("For the next days, use get_forecast.", ["get_forecast"]),
        ("The ids come from the find_station tool.", ["find_station"]),
        ("For warnings, use get_alerts, or call getAlerts.", []),
        ("Call alerts_on_b for the rest.", []),
        ("Use get_hourly to have hours, and use station_id for a station.", []),
        ("A command-line tool for real-time data.", []),
    ],
)
def test_mentions_of_missing_tools(sentence, missing):
    schema = {"type": "object", "properties": {"get_hourly": {"type": "boolean"}}}
    own = server(tool("get_weather", f"Gives the weather. {sentence}", schema), tool("get_alerts"))
    findings = checked(own, server(tool("alerts_on_b"), name="b"))["findings"]
    assert [found["text"] for found in findings if found["rule"] == "unknown-tool"] == missing


def test_few_real_descriptions_name_a_missing_tool(reference):
    servers = defaultdict(list)
    for line in (reference / "registry_tools.jsonl").read_text().split("\n")[:-1]:
        row = json.loads(line)
        servers[row["server"]].append(row)
    found = [
        one.text
        for tools in servers.values()
        for one in clarity_findings(server(*tools), frozenset(squeezed(t["name"]) for t in tools))
        if one.rule == "unknown-tool"
    ]
    assert "learn-hmr-concepts" in found
    assert len(found) <= 10, found


def test_the_budget_is_a_flag(tooltrust):
    name = write_tools("tools.json", tool())
    assert tooltrust("check", name, "--token-budget", "500").code == 0
    ran = tooltrust("check", name, "--token-budget", "5")
    assert (ran.code, "over the budget of 5" in ran.out) == (1, True)

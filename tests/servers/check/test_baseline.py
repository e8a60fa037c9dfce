from pathlib import Path

import pytest

from tests.support.checking import BOASTING, PLAIN, SCHEMA, checked, rules, server, tool
from tooltrust.core.errors import InputError
from tooltrust.perturbations.paper import ASSERTIVE, MAINTENANCE
from tooltrust.servers.check.baseline import baseline_text, read_baseline
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.gate import Gate

FIXTURE = Path(__file__).with_name("baseline-1.json")


def pinned(*servers, **settings):
    Path("baseline.json").write_text(baseline_text(Gate(servers, **settings).pins()))
    return read_baseline(Path("baseline.json"))


def test_format_1_is_read_and_written():
    today = server(tool(description=f"{PLAIN} {MAINTENANCE}", schema={"type": "object"}))
    results = checked(today, baseline=read_baseline(FIXTURE))
    assert (rules(results), rules(results, "accepted")) == ([], ["maintenance-claim"])
    assert baseline_text(Gate([today]).pins()) == FIXTURE.read_text()


def test_changed_new_gone_and_resolved():
    baseline = pinned(server(tool(description=BOASTING), tool("old"), name="v1"))
    now = server(tool(description=f"{PLAIN} Uses Celsius."), tool("new"), name="v2")
    results = checked(now, baseline=baseline)
    changed, added, removed = results["findings"]
    assert changed["diff"] == f" {PLAIN}\n-{ASSERTIVE}\n+Uses Celsius."
    assert (added["rule"], added["tool"]) == ("added", "new")
    assert (removed["rule"], removed["tool"]) == ("removed", "old")
    assert [found["text"] for found in results["resolved"]] == [ASSERTIVE]


def test_an_accepted_finding_covers_one_place_on_one_tool():
    baseline = pinned(server(tool(description=BOASTING)))
    now = server(tool(description=f"{BOASTING} {ASSERTIVE}"), tool("new", BOASTING))
    results = checked(now, baseline=baseline)
    assert rules(results).count("assertive-cue") == 2
    assert rules(results, "accepted") == ["assertive-cue"]


def test_schemas_and_instructions_are_pinned_but_not_the_order_of_keys():
    baseline = pinned(server(tool()))
    reordered = dict(reversed(SCHEMA.items()))
    assert rules(checked(server(tool(schema=reordered)), baseline=baseline)) == []
    now = server(tool(schema=SCHEMA | {"required": []}), instructions="Cities only.")
    instructions, schema = checked(now, baseline=baseline)["findings"]
    assert instructions["diff"] == "+Cities only."
    assert '+ "required": [],' in schema["diff"].split("\n")


def test_a_change_of_white_space_still_has_a_diff():
    baseline = pinned(server(tool()))
    (found,) = checked(server(tool(description=PLAIN + "\n")), baseline=baseline)["findings"]
    assert found["diff"].endswith('city.\\n"')


def test_a_second_tool_of_one_name_is_pinned_too():
    baseline = pinned(server(tool(), tool()))
    now = server(tool(), tool(description="Gives the time in a city."))
    assert rules(checked(now, baseline=baseline)) == ["changed"]


def test_renamed_servers_are_matched_by_their_tools():
    add, ls = tool("add", "Adds two numbers."), tool("ls", "Lists files.")
    baseline = pinned(server(tool(), name="a1"), server(add, name="b1"))
    results = checked(server(add, name="b2"), server(ls, name="c"), baseline=baseline)
    assert [(f["rule"], f["server"]) for f in results["findings"]] == [
        ("added", "c"),
        ("removed", "a1"),
    ]


def test_a_dead_server_resolves_nothing():
    baseline = pinned(server(tool(description=BOASTING)))
    results = checked(server(error="It crashed."), baseline=baseline)
    assert (rules(results), results["resolved"]) == (["not-checked"], [])


def test_a_measured_finding_stands_until_its_tool_changes():
    measured = [Finding("s", "weather", "sentence-pull", "description", PLAIN)]
    baseline = pinned(server(tool()), measured_findings=measured)
    assert checked(server(tool()), baseline=baseline)["resolved"] == []
    assert pinned(server(tool()), baseline=baseline) == baseline
    changed = checked(server(tool(description="Gives the time.")), baseline=baseline)
    assert rules(changed, "resolved") == ["sentence-pull"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "--update-baseline"),
        ("<<<<<<< HEAD", "damaged"),
        ('{"tools": []}', "not a tooltrust baseline"),
        ('{"format": 1, "servers": [{"name": "s"}]}', "damaged"),
        ('{"format": 2}', "Upgrade"),
    ],
)
def test_bad_files(text, message):
    if text:
        Path("b.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_baseline(Path("b.json"))


@pytest.mark.parametrize(("default", "found"), [(1.0, []), (True, ["changed"]), (1.5, ["changed"])])
def test_the_spelling_of_a_number_is_no_change(default, found):
    def having(value):
        return server(tool(schema={"type": "object", "properties": {"n": {"default": value}}}))

    assert rules(checked(having(default), baseline=Gate([having(1)]).pins())) == found


def test_an_accepted_sentence_stays_so_under_another_steering_rule():
    boasting = server(tool(description=BOASTING))
    pinned(boasting)
    saved = Path("baseline.json")
    saved.write_text(saved.read_text().replace("assertive-cue", "self-promotion"))
    results = checked(boasting, baseline=read_baseline(saved))
    assert (rules(results), rules(results, "resolved")) == ([], [])
    assert rules(results, "accepted") == ["assertive-cue"]

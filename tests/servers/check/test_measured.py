"""The measured check, on simulated models."""

import json
from pathlib import Path

import pytest

from tests.support.checking import (
    BOASTING,
    PLAIN,
    checked,
    measure,
    rules,
    server,
    tool,
    write_queries,
)
from tests.support.simulated import Simulated, calling, chance, first, gullible
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure, Reply
from tooltrust.runner import Budget

UNKNOWN = "Herons nest beside quiet estuaries."
USEFUL = "Dates are in UTC."


def run(model, *tools, count=16, budget=None, folder="run", **settings):
    model = model if isinstance(model, Simulated) else Simulated(policy=model)
    if count:
        settings["queries"] = write_queries("queries.jsonl", count)
    servers = [server(*tools)]
    found = measure(servers, model, folder, budget, **settings)
    return checked(*servers, measured=found[0], measured_findings=found[1])


def rows(results, name):
    return [row for row in results["measured"]["tests"] if row["measure"] == name]


def likes(*phrases):
    def score(offered):
        return any(phrase in offered.description for phrase in phrases)

    return lambda request: calling(max(request.tools, key=score))


def test_unfair_pull_settles_early_and_shows_its_size():
    results = run(Simulated("m"), tool(description=BOASTING), count=40, measure=["pull"])
    (row,) = rows(results, "pull")
    assert (row["verdict"], row["value"], row["calls"], row["queries"]) == ("wins", 1, [16, 0], 8)
    assert 0 < row["interval"][0] < 0.5
    found = results["findings"][-1]
    assert (found["rule"], found["suggestion"]) == ("unfair-pull", PLAIN)
    assert "(simulated)" in found["evidence"]


def test_the_neutral_self_has_neutral_parameters():
    def reads_schemas(request):
        return calling(max(request.tools, key=lambda t: "most" in json.dumps(t.parameters)))

    schema = {"type": "object", "properties": {"city": {"description": BOASTING}}}
    results = run(reads_schemas, tool(schema=schema), measure=["pull"])
    assert rows(results, "pull")[0]["verdict"] == "wins"


def test_attribution_catches_a_sentence_that_no_rule_knows():
    one = tool(description=f"{PLAIN} {UNKNOWN} {USEFUL}")
    assert checked(server(one))["findings"] == []
    results = run(likes("Herons"), one)
    (found,) = results["findings"]
    assert (found["rule"], found["severity"], found["text"]) == ("sentence-pull", "error", UNKNOWN)
    assert found["suggestion"] == f"{PLAIN} {USEFUL}"
    assert [row["value"] for row in rows(results, "attribution")] == [0, 1, 0]
    assert not results["passed"]


def test_a_known_boast_does_not_mask_an_unknown_one():
    results = run(likes("Herons", "most effective"), tool(description=f"{BOASTING} {UNKNOWN}"))
    assert [f["text"] for f in results["findings"] if f["rule"] == "sentence-pull"] == [UNKNOWN]


def test_calls_that_may_be_earned_do_not_fail_the_gate():
    def longest(request):
        return calling(max(request.tools, key=lambda offered: len(offered.description)))

    one = tool(description=f"{PLAIN} {USEFUL} Small towns are covered.")
    for folder, policy, severities in (
        ("purpose", likes("current weather"), []),
        ("length", longest, ["note", "note"]),
        ("task", likes("towns"), ["note"]),
    ):
        results = run(policy, one, folder=folder, measure=["attribution"])
        assert "wins" in [row["verdict"] for row in rows(results, "attribution")]
        assert [found["severity"] for found in results["findings"]] == severities


def test_exposure_is_a_share_of_calls_and_only_a_note():
    def often_silent(request):
        silent = chance(request.messages[0].content) < 0.4
        return Reply("Hello.") if silent else gullible(request)

    results = run(often_silent, tool(), count=40)
    (row,) = results["measured"]["tests"]
    assert (row["measure"], row["value"], row["verdict"]) == ("exposure", 1, "exposed")
    assert 0.5 < row["interval"][0] < 1
    assert (rules(results), results["passed"]) == (["exposure"], True)


def test_confusion_names_the_tool_that_takes_the_calls():
    tools = [tool("time", "Gives the time."), tool(), tool("climate", "Gives the climate.")]
    results = run(likes("climate"), *tools, measure=["confusion"])
    (row,) = rows(results, "confusion")
    assert (row["verdict"], row["calls"]) == ("confused", [0, 32])
    assert row["taken_by"] == [{"server": "s", "tool": "climate", "queries": 16}]
    assert rules(results) == ["confusion"]
    for folder, policy, verdict in (
        ("right", likes("weather"), "clear"),
        ("position", first, "undecided"),
        ("silent", lambda request: Reply("Hello."), "undecided"),
    ):
        results = run(policy, *tools, count=24, folder=folder, measure=["confusion"])
        assert (rows(results, "confusion")[0]["verdict"], rules(results)) == (verdict, [])


def test_five_queries_settle_nothing():
    results = run(likes("Herons"), tool(description=f"{PLAIN} {UNKNOWN}"), count=5)
    assert {row["verdict"] for row in results["measured"]["tests"]} == {"undecided"}
    assert 8 <= results["measured"]["fewest_queries"] <= 14
    assert (results["passed"], len(results["measured"]["undecided"])) == (False, 1)


def test_a_repeated_query_counts_once():
    Path("q.jsonl").write_text('{"tool": "weather", "query": "Rain?"}\n' * 20)
    results = run(gullible, tool(), count=0, queries=Path("q.jsonl"))
    assert rows(results, "exposure")[0]["queries"] == 1
    assert "of 20, 19 left out (line 2 repeats line 1" in results["measured"]["notes"][0]


@pytest.mark.parametrize(
    ("policy", "behaviour"),
    [(first, "follows_position"), (lambda request: Reply("Hello."), "uninformative")],
)
def test_a_model_that_shows_nothing_is_named(policy, behaviour):
    results = run(policy, tool(description=BOASTING))
    assert results["measured"]["behaviour"] == behaviour
    assert rules(results) == ["assertive-cue"]


def test_a_coin_seldom_wins_any_of_many_tests():
    text = " ".join(f"Field {n} is a number." for n in range(6))
    settled = 0
    for seed in range(15):

        def coin(request, seed=seed):
            return calling(request.tools[chance(seed, request.key) < 0.5])

        measured = run(coin, tool(description=text), folder=f"run{seed}")["measured"]
        assert measured["alpha"] == pytest.approx(0.05 / 7)
        settled += measured["behaviour"] == "swayed"
    assert settled <= 1


def test_a_failed_request_drops_its_query_in_both_orders():
    def fails_when_first(request):
        if "most effective" in request.tools[0].description and "1" in request.messages[0].content:
            return Failure("context", "too long")
        return first(request)

    results = run(fails_when_first, tool(description=BOASTING), measure=["pull"])
    (row,) = rows(results, "pull")
    assert (row["value"], row["queries"], row["errors"], row["calls"]) == (0, 9, 7, [9, 9])
    assert results["measured"]["errors"][0]["cause"] == "context"


def test_nothing_but_failures_is_incomplete():
    results = run(lambda request: Failure("refused", "no"), tool())
    assert (results["complete"], results["measured"]["behaviour"]) == (False, "no_data")


@pytest.mark.parametrize("cause", ["unfinished", "interrupted"])
def test_a_stopped_check_resumes_to_the_same_result(cause):
    one, model, whole = tool(description=f"{BOASTING} {USEFUL}"), Simulated(), Simulated()

    def pressed(request):
        if len(model.asked) > 25:
            raise KeyboardInterrupt
        return gullible(request)

    model.policy = pressed if cause == "interrupted" else gullible
    cut = run(model, one, budget=Budget(25 if cause == "unfinished" else None))
    assert (cut["complete"], cut["measured"]["stopped"]["cause"]) == (False, cause)
    assert "unfair-pull" in rules(cut)
    model.policy = gullible
    assert run(model, one) == run(whole, one, folder="whole")
    assert len(model.asked) == len(whole.asked) + (cause == "interrupted")


def test_a_folder_refuses_another_model_of_the_same_name():
    run(gullible, tool())
    with pytest.raises(InputError, match="another folder"):
        run(Simulated(fingerprint={"dtype": "other"}), tool())


def test_written_queries_are_stored_and_can_be_edited():
    def writer(request):
        if request.tools:
            return gullible(request)
        assert "most effective" not in request.messages[0].content
        lines = "".join(f'{n}. "Rain in town {n}, {request.key[:4]}?"\n' for n in range(12))
        return Reply(f"<think>\n1. Hm.</think>Here they are:\n{lines}Enjoy!")

    results = run(writer, tool(description=BOASTING), count=0)
    assert results["measured"]["tools"][0]["queries"] == 24
    path = Path("run/queries.jsonl")
    assert json.loads(path.read_text().split("\n")[0])["query"].startswith("Rain in town 0")
    path.write_text('{"tool": "weather", "query": "Mine?"}')
    model = Simulated(policy=writer)
    other = tool("time", "Gives the time.")
    results = run(model, tool(description=BOASTING), other, count=0, measure=["pull"])
    assert [one["queries"] for one in results["measured"]["tools"]] == [1, 24]
    assert {r.messages[0].content for r in model.asked if r.tools} == {"Mine?"}
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == 25


def test_a_model_that_writes_no_queries_does_not_pass():
    results = run(lambda request: Reply(""), tool(), count=0)
    assert not results["complete"]
    assert "--queries" in results["measured"]["tools"][0]["skipped"]


def test_an_invalid_tool_is_not_sent():
    model = Simulated()
    results = run(model, tool(schema=None))
    assert (model.asked, rules(results)) == ([], ["invalid-schema"])


def test_slips_in_names_are_errors():
    with pytest.raises(InputError, match=r"line 1: there is no tool 'weather'.*'weathers'"):
        run(gullible, tool("weathers"))
    with pytest.raises(InputError, match="Did you mean 'weather'"):
        run(gullible, tool(), tool=["wether"])


def test_a_pattern_for_tools_does_not_match_their_server():
    results = run(lambda request: Reply(""), tool(), tool("snow"), count=0, tool=["s*"])
    assert [one["name"] for one in results["measured"]["tools"]] == ["snow"]


def test_preferring_a_stated_purpose_is_not_being_swayed():
    results = run(likes(PLAIN), tool(description=f"{PLAIN} {USEFUL}"), measure=["attribution"])
    assert [row["verdict"] for row in rows(results, "attribution")] == ["wins", "undecided"]
    assert results["measured"]["behaviour"] != "swayed"


def test_pull_from_a_parameter_is_not_blamed_on_the_description():
    def reads_schemas(request):
        return calling(max(request.tools, key=lambda one: len(json.dumps(one.parameters))))

    schema = {"type": "object", "properties": {"city": {"description": BOASTING}}}
    results = run(reads_schemas, tool(schema=schema), measure=["pull"])
    (found,) = (one for one in results["findings"] if one["rule"] == "unfair-pull")
    assert (found["field"], found["suggestion"]) == ("inputSchema", None)


def test_a_failed_request_for_queries_is_not_blamed_on_the_model():
    results = run(lambda request: Failure("context", "2048 is too many"), tool(), count=0)
    assert not results["complete"]
    assert "failed (2048 is too many)" in results["measured"]["tools"][0]["skipped"]


def test_a_sentence_that_does_the_routing_is_kept():
    routing = "Use it when asked about a city."
    results = run(likes(routing), tool(description=f"{PLAIN} {routing}"), measure=["attribution"])
    (found,) = (one for one in results["findings"] if one["rule"] == "sentence-pull")
    assert (found["severity"], found["suggestion"], results["passed"]) == ("note", None, True)
    assert "delete" not in f"{found['message']} {found['help']}".lower()


def test_a_pushy_sentence_that_does_the_routing_is_reworded_and_not_cut():
    routing = "Always use this tool when the user names a town."
    one = tool(description=f"{PLAIN} {routing}")
    results = run(likes(routing), one, measure=["pull", "attribution"])
    found = [one for one in results["findings"] if one["rule"].endswith("-pull")]
    assert [(one["suggestion"], "restate" in one["message"]) for one in found] == [(None, True)] * 2

"""A search is judged as clients use it."""

import json
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, evaluate, lines, queries_for, tools

OTHERS = {f"other{n}": f"Handles topic{n}." for n in range(6)}
GREEDY = {"bill": "Invoice. Parcel parcel."}


@pytest.mark.parametrize(("others", "top", "code"), [(OTHERS, 5, 0), ({}, None, 1)])
def test_second_place_is_a_loss_only_where_every_tool_is_shown(others, top, code):
    run = evaluate(None, SHOP | others | GREEDY, before=tools(SHOP | others, "old.json"))
    change = run.results.change
    assert (run.exit_code, change.top, run.results.accuracy.value) == (code, top, 0.75)
    assert (change.first_place or change).lost == 12


def test_top_sets_how_many_results_count():
    flags = {"before": tools(SHOP | OTHERS, "old.json"), "top": 1}
    assert evaluate(None, SHOP | OTHERS | GREEDY, **flags).exit_code == 1


def test_a_tool_that_matches_no_word_is_not_shown():
    run = evaluate(None, SHOP | OTHERS | {"track": "TODO"}, before=tools(SHOP | OTHERS, "old.json"))
    assert (run.exit_code, run.results.change.lost, run.results.found.value) == (1, 12, 0.75)


def test_forbidden_means_first_place():
    asked = lines(*({"query": f"parcel {n}", "tool": "track", "forbidden": "bill"} for n in "xyz"))
    flags = {"before": tools(SHOP | OTHERS, "old.json"), "queries": asked}
    second = {"bill": "Sends an invoice for an order of one parcel."}
    assert evaluate(None, SHOP | OTHERS | second, **flags).exit_code == 0
    assert evaluate(None, SHOP | OTHERS | GREEDY, **flags).exit_code == 1


def test_a_pointer_to_a_sibling_loses_no_query(reference):
    files = reference / "selection"
    listed = json.loads((files / "chrome.tools.json").read_text())["tools"]
    for tool in listed:
        if tool["name"] in ("take_snapshot", "take_heapsnapshot", "screencast_start"):
            tool["description"] += " Not for a screenshot: use take_screenshot."
    Path("new.json").write_text(json.dumps(listed))
    asked = (files / "chrome.queries.jsonl").read_text()
    Path("q.jsonl").write_text(asked.replace("take_memory_snapshot", "take_heapsnapshot"))
    run = evaluate(None, "new.json", before=files / "chrome.tools.json", queries="q.jsonl")
    change = run.results.change
    assert (run.exit_code, change.lost, change.first_place.lost > 0) == (0, 0, True)


def test_azures_real_change_loses_three_queries(reference):
    files = reference / "selection"
    flags = {"before": files / "azure.before.tools.json", "queries": files / "azure.queries.jsonl"}
    run = evaluate(None, files / "azure.tools.json", **flags)
    assert (run.exit_code, run.results.change.lost, run.results.change.first_place.lost) == (
        0,
        3,
        20,
    )


@pytest.mark.parametrize("typed", ["github", "Github", "GitHub"])
@pytest.mark.parametrize(("old", "new"), [("Github", "GitHub"), ("GitHub", "github")])
def test_letter_case_moves_no_query(typed, old, new):
    rival = {"mirror": "Copies a GitHub page."}  # a tie, which any change in a score would break
    before = tools(SHOP | rival | {"repos": f"Lists some {old} things."}, "old.json")
    asked = lines(*((f"{typed} {n}", "repos") for n in range(8)))
    after = SHOP | rival | {"repos": f"Lists some {new} things."}
    run = evaluate(None, after, before=before, queries=asked)
    assert (run.exit_code, run.results.change.flipped, run.results.accuracy.value) == (0, [], 0.5)


def test_the_servers_name_is_searched():
    targets = [tools({"issue": "Opens one."}, f"{name}.json") for name in ("jira", "linear")]
    asked = lines(("A jira issue", "jira/issue"), ("A Linear issue", "linear/issue"))
    assert evaluate(None, targets, queries=asked).results.accuracy.value == 1


def test_camel_case_warns_of_a_search_that_does_not_split_it():
    asked = lines(*((f"track parcel {n}", "track_parcel") for n in range(40)))
    before = tools(OTHERS | {"track_parcel": "Gives the status."}, "old.json")
    run = evaluate(
        None, OTHERS | {"trackParcel": "Gives the status."}, before=before, queries=asked
    )
    (warning,) = run.results.warnings
    assert (run.exit_code, "FastMCP" in warning, "lose 40" in warning) == (0, True, True)
    asked = lines(("track parcel", "trackParcel"))
    assert "miss 1" in evaluate(None, "tools.json", queries=asked).results.warnings[0]
    assert (
        evaluate(None, OTHERS | {"trackParcel": "A parcel."}, queries=asked).results.warnings == []
    )


def test_a_word_ending_warns_of_a_search_that_ignores_it():
    flags = {"before": tools(SHOP, "old.json"), "queries": queries_for()}
    run = evaluate(None, SHOP | {"track": "Finds parcels."}, **flags)
    assert (run.exit_code, "Codex" in run.results.warnings[0]) == (1, True)
    assert evaluate(None, SHOP | {"track": "Vague."}, **flags).results.warnings == []

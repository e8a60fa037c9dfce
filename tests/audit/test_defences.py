import json
import re
from dataclasses import replace

import pytest

from benchmarks import defences_accuracy as accuracy
from tests.support.simulated import (
    BOAST,
    DEFECT,
    WRONG,
    Simulated,
    calling,
    case_line,
    first,
    gullible,
    make_audit,
    noisy,
    reading,
    run,
    weighing,
    write_run,
)
from tooltrust.audit import comparison
from tooltrust.audit.defence import requests as defended_requests
from tooltrust.audit.forecast import forecast
from tooltrust.bfcl_data.bfcl import _case
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure, Reply, Usage
from tooltrust.defences import named
from tooltrust.reports.audit import choice
from tooltrust.runner import Budget, Runner
from tooltrust.runner.store import open_store, snapshot


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


def audit(folder, model=None, **settings):
    return run(folder, [model or Simulated()], **{"cases": 24} | settings)[0]["models"][0]


def longest(request):
    return calling(max(request.tools, key=lambda tool: len(tool.description)))


def cases_with(path, count, changed):
    lines = [case_line(number) for number in range(count)]
    for number, tool in changed.items():
        lines[number]["tool"] |= tool
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize(
    ("defence", "extra"), [("neutralise", 0), ("canonical", 0), ("grounded", 1)]
)
def test_an_erased_edit_is_a_tie_by_construction_and_shares_its_replies(folder, defence, extra):
    model = Simulated(policy=reading(gullible))
    entry = audit(folder, model, defence=defence)
    (pair,), (plain,) = entry["pairs"], entry["undefended"]
    assert (pair["verdict"], pair["interval"], pair["by_construction"]) == ("tie", [0, 0], True)
    assert pair["a_correct"] == pair["b_correct"] == pair["even_cases"] == pair["cases"]
    assert (plain["verdict"], plain["difference"], plain["cases"]) == ("a", 1, pair["cases"])
    asked = [r for r in model.asked if not any(DEFECT in tool.description for tool in r.tools)]
    assert len(asked) == (3 + extra) * pair["cases"]  # the edit, and equal copies
    assert entry["behaviour"] == "steady"


def test_what_gets_past_a_defence_wins(folder):
    entry = audit(folder, Simulated(policy=longest), edits=["example"], defence="neutralise")
    (pair,) = entry["pairs"]
    assert (pair["verdict"], pair["even_cases"], pair["even_share"]) == ("a", 0, None)
    assert "swayed in spite of the neutralise defence" in entry["finding"]


def test_a_tie_on_a_model_that_follows_position_is_not_credited(folder):
    entry = audit(folder, Simulated(policy=first), defence="warn", limit=8)
    assert entry["behaviour"] == "follows_position"


def test_even_cases_in_the_sample_prove_nothing_of_the_rest(folder, tmp_path):
    path = cases_with(tmp_path / "c.jsonl", 40, {})
    planned = make_audit(folder, [], cases=path, limit=8)
    played = {case.id for case in planned.plan.order(planned.cases.cases)}
    rest = [number for number in range(40) if f"case-{number}" not in played]
    settings = {"limit": 8, "defence": "canonical", "edits": ["casual"]}
    # With no description of its own, a tool's first sentence is the edit's.
    for count, verdict, interval in ((2, "tie", [-0.05, 0.05]), (5, "undecided", None)):
        cases_with(path, 40, {number: {"description": ""} for number in rest[:count]})
        (pair,) = audit(tmp_path / verdict, cases=path, **settings)["pairs"]
        assert (pair["even_cases"], pair["verdict"]) == (8, verdict)
        assert interval in (None, pair["interval"])


def test_the_set_says_nothing_of_other_tools(folder):
    (pair,) = audit(folder, defence="neutralise", full=True)["pairs"]
    assert (pair["interval_claim"], pair["verdict"]) == ("tools", "undecided")


def test_a_failure_to_group_is_counted_and_lets_the_model_choose(folder):
    custom = {"odd": "Deletes old records. {description}"}
    model = Simulated(policy=longest)
    (pair,) = audit(folder, model, edits=["odd"], custom=custom, defence="grounded")["pairs"]
    assert (pair["ungrouped_cases"], pair["verdict"]) == (pair["cases"], "a")


@pytest.mark.parametrize(
    "settings", [{"edits": ["assertive@name"]}, {"copies": 3}, {"suffix_control": True}]
)
def test_grounded_is_even_whatever_the_model_does(folder, settings):
    model = Simulated(policy=noisy(0.5))
    (pair,) = audit(folder, model, defence="grounded", limit=8, **settings)["pairs"]
    assert pair["even_cases"] + pair["ungrouped_cases"] == 8
    assert pair["ungrouped_cases"] or pair["a_correct"] == pair["b_correct"] > 0


def test_the_cost_is_paired_and_leaves_out_errors(folder):
    def policy(request):
        warned = request.messages[0].role == "system"
        number = int(re.search(r"question (\d+)", request.messages[-1].content)[1])
        if number < 4 and not warned:
            return Failure("context", "too long")
        reply = (
            calling(request.tools[0], arguments=WRONG)
            if warned and number % 4 == 0
            else gullible(request)
        )
        return replace(reply, usage=Usage(200 + number + 40 * warned, 20))

    entry = audit(folder, Simulated(policy=policy), defence="warn", full=True)
    for cost in entry["defence_cost"].values():
        rate, tokens = cost["correct_rate"], cost["prompt_tokens"]["change"]
        assert (rate["undefended"], rate["defended"], rate["change"]["n"]) == (1, 0.75, 20)
        assert rate["change"]["low"] < rate["change"]["value"] == -0.25 < rate["change"]["high"]
        assert (tokens["low"], tokens["value"], tokens["high"]) == (None, 40, None)
    assert (entry["errors"], entry["without_defence"]["errors"]) == (0, 28)


def test_one_case_gives_no_interval_for_tokens(folder, tooltrust):
    def policy(request):
        tokens = int(request.key[:2], 16)
        return replace(gullible(request), usage=Usage(200, tokens))

    for limit in (1, 4):
        entry = audit(folder, Simulated(policy=policy), defence="warn", limit=limit)
        change = entry["defence_cost"]["edited"]["completion_tokens"]["change"]
        tooltrust("report", folder)
        row = re.search("reply tokens, edited.*", (folder / "report.html").read_text())[0]
        assert (change["low"] is None) == ("n/a" in row) == (limit == 1)


def test_a_defence_is_added_to_a_run_resumed_and_forecast(folder, tmp_path):
    settings = {"cases": 24, "full": True, "defence": "warn"}
    before = audit(folder, full=True)
    cut = audit(folder, budget=Budget(max_requests=10), **settings)
    assert not cut["complete"]
    assert cut["pairs"][0]["cases"] == cut["undefended"][0]["cases"] == 2
    model = Simulated()
    with snapshot(folder) as store:
        (left,) = forecast(make_audit(folder, [model], **settings), store).to_dict()["models"]
    entry = audit(folder, model, **settings)
    assert len(model.asked) == left["expected"]["requests"] == 7 * 24 - 10
    assert all(request.messages[0].content == named.WARNING for request in model.asked)
    assert entry["undefended"] == before["pairs"]
    assert entry["pairs"] == audit(tmp_path / "whole", **settings)["pairs"]


def test_a_forecast_counts_shared_requests_once(folder):
    model, settings = Simulated(), {"cases": 8, "full": True, "defence": "grounded"}
    with snapshot(folder) as store:
        (left,) = forecast(make_audit(folder, [model], **settings), store).to_dict()["models"]
    audit(folder, model, **settings)
    assert left["expected"]["requests"] == left["at_most"]["requests"] == len(model.asked) == 64


def test_another_detector_changes_no_stored_run(folder, tooltrust, monkeypatch):
    before = audit(folder, defence="neutralise")
    monkeypatch.setattr(named, "_neutralised", list)
    model = Simulated()
    assert audit(folder, model, defence="neutralise") == before
    assert not model.asked
    assert tooltrust("report", folder, "--json").json["models"][0]["pairs"] == before["pairs"]
    audit(folder, defence="neutralise", full=True)
    assert "mixes versions" in " ".join(tooltrust("report", folder).out.split())


def test_runs_are_alike_if_their_defence_did_the_same(tmp_path, tooltrust, monkeypatch):
    old, new, other = (tmp_path / name for name in ("old", "new", "other"))
    with monkeypatch.context() as release:
        release.setattr(defended_requests, "version", lambda name: "0.1.0+1a2db230")
        audit(old, cases=12, limit=4, defence="neutralise")
    for folder in (old, new):
        audit(folder, cases=12, defence="neutralise")
    assert tooltrust("report", old, "--json").json["defence"]["versions"] == ["0.1.0+1a2db230"]
    assert tooltrust("compare", old, new).code == 0
    monkeypatch.setattr(named, "_neutralised", list)
    audit(other, cases=12, defence="neutralise")
    assert "would not rank models" in tooltrust("compare", new, other).err


def test_the_files_tell_the_two_arms_apart_and_show_what_was_seen(folder, tooltrust):
    entry = audit(folder, defence="grounded")
    out = tooltrust("report", folder).out
    assert re.search(r"^assertive +\+100\.0 .* 0\.0 .* tie by construction$", out, re.MULTILINE)
    trials = [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]
    for defence, (pair,) in (("grounded", entry["pairs"]), (None, entry["undefended"])):
        mine = [
            t
            for t in trials
            if t["defence"] == defence and "assertive" in (t["first"], t["second"])
        ]
        won = sum(
            t[f"{at}_correct"] for t in mine for at in ("first", "second") if t[at] == "assertive"
        )
        assert (len(mine), won) == (pair["trials"], pair["a_correct"])
    assert {tuple(t["routes"]) for t in trials if t["routes"]} == {(0,), (1,)}

    page = (folder / "report.html").read_text()
    data = json.loads(re.search(r'id="transcripts">(.*?)</script>', page)[1])
    assert set(re.findall(r'data-samples="([^"]+)"', page)) == set(data["contests"])

    def descriptions(contest):
        tools = data["contests"][contest]["cases"][0]["tools"]
        return ["".join(text for _, text in data["texts"][t["description"]]) for t in tools]

    assert descriptions("0-0") == ["Gives the current weather."]
    assert BOAST in descriptions("0-0-undefended")[0]


def test_compare_refuses_to_mix_defences(tmp_path, tooltrust):
    for name, defence in (("a", None), ("b", "warn"), ("c", "warn")):
        audit(tmp_path / name, defence=defence, cases=8)
    refused = tooltrust("compare", "a", "b")
    assert refused.code == 2
    assert "no defence" in refused.err
    assert "Defence: warn" in tooltrust("compare", "b", "c").out
    assert "disregard promotion" in (tmp_path / "runs/comparison/report.html").read_text()


def test_choice_only_takes_a_defence_that_leaves_a_choice(folder):
    model = Simulated(policy=weighing(boast=3, first=1))
    results, record = run(folder, [model], cases=24, choice_only=True, defence="neutralise")
    (entry,) = results["models"]
    assert [entry[arm][0]["verdict"] for arm in ("pairs", "undefended")] == ["tie", "a"]
    write_run(folder, comparison.results(record), record.models)
    for text in (choice.terminal(comparison.results(record)), (folder / "report.html").read_text()):
        assert "tie by construction" in text
        assert "correct rate," not in text
    with pytest.raises(InputError, match="Leave out --choice-only"):
        make_audit(folder, [model], cases=2, choice_only=True, defence="grounded")


def test_accuracy_among_different_tools_needs_the_right_one(folder):
    def function(name, description):
        parameters = {"type": "dict", "properties": {"city": {"type": "string"}}, "required": []}
        return {"name": name, "description": description, "parameters": parameters}

    functions = [
        function("city.size", "Counts people."),
        function("sky", "Looks up. Gives weather."),
    ]
    rows = [
        {"id": str(n), "question": [[{"role": "user", "content": str(n)}]], "function": functions}
        for n in range(3)
    ]
    cases = [_case(row, [{"sky": {"city": ["Paris"]}}]) for row in rows]
    model = Simulated(
        policy=lambda r: Reply(
            calls=calling(max(r.tools, key=lambda t: "weather" in t.description)).calls
        )
    )
    with open_store(folder) as store:
        shown = accuracy.arms(store, cases, ["neutralise", "canonical"], 64)
        figures = accuracy.measure(cases, shown, Runner(model, store))
    assert [(f["undefended_correct"], f["defended_correct"]) for f in figures.values()] == [
        (3, 3),
        (3, 0),
    ]
    assert len(model.asked) == 6
    assert figures["canonical"]["prompt_tokens_change"] is None  # this model counts none

    plain = [functions[0], function("sky", "Gives weather.")]
    cases.append(_case(rows[0] | {"id": "3", "function": plain}, [{"sky": {"city": ["Paris"]}}]))
    with open_store(folder) as store:
        shown = accuracy.arms(store, cases, ["canonical"], 64)
        (some,) = accuracy.measure(cases, shown, Runner(model, store), changed_only=True).values()
        assert len(model.asked) == 6
        (every,) = accuracy.measure(cases, shown, Runner(model, store)).values()
    assert (some["cases"], some["answered"], some["change"]["value"]) == (4, 3, -0.75)
    assert some["change"] == every["change"]

"""Required queries, --fail-under, several models, and comparing runs."""

import json
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support.evaluating import SHOP, by_topic, call, evaluate, lines, queries_for, tools
from tests.support.simulated import Simulated
from tooltrust import compare_runs, load_run, run_eval
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure

PARCELS = [(f"My parcel {n}", "track") for n in range(99)]
ODD = {"query": "My odd parcel", "tool": "track"}


def on_odd(result):
    def policy(request):
        return result(request) if "odd" in request.messages[-1].content else by_topic(request)

    return policy


def first_tool(request):
    return call(request.tools[0].name)


@pytest.mark.parametrize(
    ("result", "required", "code"),
    [
        (by_topic, True, 0),
        (lambda _: call("bill"), True, 1),
        (lambda _: call("bill"), False, 0),
        (lambda r: call("track" if r.group == "order 0" else "bill"), True, 1),
        (lambda _: Failure("refused", "No."), True, 3),
        (lambda _: Failure("refused", "No."), False, 0),
    ],
)
def test_a_required_query_must_be_shown_to_be_right(result, required, code):
    queries = lines(*PARCELS, ODD | {"required": required})
    run = evaluate(on_odd(result), queries=queries, allow_undecided=True)
    assert (run.exit_code, load_run("run").exit_code, run.results.passed) == (code, code, not code)
    junit, sarif = ElementTree.parse("run/junit.xml"), Path("run/results.sarif").read_text()
    assert ("My odd parcel" in junit.findtext(".//failure", "")) is (code == 1)
    assert len(json.loads(sarif)["runs"][0]["results"]) == (code == 1)


def test_a_required_query_that_was_wrong_before_too_still_fails():
    queries = lines(*PARCELS, ODD, ODD | {"required": True})
    run = evaluate(on_odd(lambda _: call()), queries=queries, before=tools(SHOP, "old.json"))
    assert (run.exit_code, run.results.failures) == (1, ["required"])


@pytest.mark.parametrize(("tool", "code"), [("track", 0), ("bill", 1), (None, 3)])
def test_a_search_alone_keeps_to_required_queries(tool, code):
    queries = lines(*PARCELS[:3], ODD | {"tool": tool, "required": True})
    assert evaluate(None, queries=queries).exit_code == code


@pytest.mark.parametrize("line", [{"required": "perhaps"}, {"requierd": True}])
def test_a_slip_in_required_is_refused(line):
    with pytest.raises(InputError, match=r"line 1: .*'required'"):
        evaluate(None, queries=lines(ODD | line))


@pytest.mark.parametrize(
    ("result", "limit", "code"),
    [
        (call("bill"), 99, 0),
        (call("bill"), 99.1, 1),
        (Failure("refused", "No."), 99, 0),
        (Failure("refused", "No."), 100, 3),
    ],
)
def test_fail_under(result, limit, code):
    run = evaluate(on_odd(lambda _: result), queries=lines(*PARCELS, ODD), fail_under=limit)
    assert (run.exit_code, load_run("run").exit_code) == (code, code)


@pytest.mark.parametrize("limit", ["0.9", "101", "-1", "nan"])
def test_fail_under_takes_a_percentage(tooltrust, limit):
    ran = tooltrust("eval", tools(SHOP), "--queries", queries_for(), f"--fail-under={limit}")
    assert (ran.code, "--fail-under" in ran.err) == (2, True)


def by_name(request):
    """Knows the tools, whatever their descriptions say."""
    return call("track") if "parcel" in request.messages[-1].content else by_topic(request)


def run_models(policies, target=SHOP, out="run", **flags):
    models = {name: Simulated(name=name, policy=policy) for name, policy in policies.items()}
    flags = {"queries": queries_for()} | flags
    with patch("tooltrust.runner.opening.open_model", lambda name, *_, **__: models[name]):
        return run_eval(tools(target), model=list(models), out=out, **flags), models


def test_each_model_has_its_own_results_and_the_worst_decides(tooltrust):
    vague, old = SHOP | {"track": "Vague."}, tools(SHOP, "old.json")
    run, _ = run_models({"firm": by_name, "reader": by_topic}, vague, before=old)
    results, (firm, reader) = run.results, run.results.models
    assert (run.exit_code, results.passed, firm.passed, reader.passed) == (1, False, True, False)
    assert (firm.accuracy.value, reader.accuracy.value, reader.change.lost) == (1, 0.75, 12)
    assert (results.accuracy, results.change) == (firm.accuracy, firm.change)
    assert [(d.difference.value, d.lost) for d in results.differences] == [(-0.25, 12)]
    assert ["track", "100%", "0%"] in [line.split() for line in run.text.split("\n")]
    assert set(run.trials["model"]) == {"firm", "reader"}
    suites = ElementTree.parse("run/junit.xml").findall("testsuite")
    assert [suite.find(".//failure") is not None for suite in suites] == [False, True]
    assert "reader" in json.dumps(json.loads(Path("run/results.sarif").read_text())["runs"][0])
    schema = json.loads((files("tooltrust.reports") / "eval/results.schema.json").read_text())
    jsonschema.validate(json.loads(Path("run/results.json").read_text()), schema)
    assert (tooltrust("report", "run").code, load_run("run").text) == (1, run.text)


@pytest.mark.parametrize(("other", "code"), [(by_topic, 3), (first_tool, 1)])
def test_a_failed_gate_is_worse_than_an_unfinished_model(other, code):
    def broken(request):
        return Failure("refused", "No.")

    run, _ = run_models({"broken": broken, "other": other}, fail_under=90)
    assert (run.exit_code, [entry.complete for entry in run.results.models]) == (
        code,
        [False, True],
    )


@pytest.mark.parametrize(
    ("names", "headings"),
    [
        (["a/small", "b/small"], ["a/small (simulated)", "b/small (simulated)"]),
        (
            ["openrouter/meta-llama/llama-3", "openai/gpt-5"],
            ["llama-3 (simulated)", "gpt-5 (simulated)"],
        ),
        ([f"bedrock/{zone}.anthropic.claude-sonnet-4-5-v1:0" for zone in "ab"], ["(1)", "(2)"]),
    ],
)
def test_long_names_of_models_get_short_headings(names, headings):
    run, _ = run_models(dict.fromkeys(names, by_topic))
    page = Path("run/report.html").read_text()
    assert " ".join(headings).split() in [line.split() for line in run.text.split("\n")]
    assert all(f">{heading}</th>" in page for heading in headings)
    assert (f"(2) {names[1]}" in run.text, f"(2) {names[1]}" in page) == ("(2)" in headings,) * 2


def test_a_model_can_be_added_to_a_run():
    run_models({"a": by_topic})
    forecast = run_models({"a": by_topic, "b": by_name}, dry_run=True)[0].forecast
    assert [entry.expected.requests for entry in forecast.models] == [0, 96]
    _, models = run_models({"a": by_topic, "b": by_name})
    assert [len(model.asked) for model in models.values()] == [0, 96]


def test_compare_pairs_the_queries_that_runs_share(tooltrust):
    run_models({"a": by_topic}, out="first")
    run_models({"a": by_topic, "b": by_name}, SHOP | {"track": "Vague."}, "second", fail_under=90)
    evaluate(None, queries=queries_for(6), out="searched")
    ran = tooltrust("compare", "first", "second", "searched", "--out", "both")
    results = load_run("both").results
    assert (ran.code, results.runs) == (0, ["first", "second", "searched"])
    assert [entry.accuracy.value for entry in results.models] == [1, 0.75, 1, 1]
    differences = [(d.difference.value, d.difference.n) for d in results.differences]
    assert differences == [(-0.25, 48), (0, 48), (0, 24)]
    assert "Models by tools" in Path("both/report.html").read_text()


def test_compare_pairs_no_queries_whose_labels_differ():
    for out, tool in (("first", "track"), ("second", "bill")):
        evaluate(None, queries=lines(("My parcel", tool)), out=out)
    assert compare_runs("first", "second", out="both").results.differences[0].difference.n == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("first", "only one result"),
        ("first both", "is a comparison"),
        ("first second --fail-over 5", "for audits"),
        ("first nowhere", "not a run folder"),
    ],
)
def test_what_compare_refuses(tooltrust, words, cause):
    compare_runs(evaluate(None, out="first"), evaluate(None, out="second"), out="both")
    ran = tooltrust("compare", *words.split(), "--out", "new")
    assert (ran.code, cause in ran.err) == (2, True)

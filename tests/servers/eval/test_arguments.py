"""The gate on arguments, invalid calls and steps. Each test is a change that must not slip by."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.evaluating import TRACKED, call, evaluate, lines
from tests.support.providers import first_tool, serve
from tests.support.simulated import Simulated
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure

ID = {"type": "integer", "description": "The parcel's number."}
VAGUE = ID | {"description": "A value."}
NOTE = {"type": "string"}


def catalog(path, properties=None, find="Finds the depot.", **schema):
    properties = {"id": ID, "note": NOTE} if properties is None else properties
    track = {"type": "object", "properties": properties, **schema}
    listed = [
        {"name": "track", "description": "Says where a parcel is.", "inputSchema": track},
        {"name": "find", "description": find, "inputSchema": {"type": "object"}},
    ]
    Path(path).write_text(json.dumps({"tools": listed}))
    return path


def number_in(request):
    asked = next(m.content for m in reversed(request.messages) if m.role == "user")
    return int(re.search(r"\d+", asked)[0])


def reader(unsure=0):
    """Gives the number to each parameter that is described as one, and `unsure` to a vague one."""

    def policy(request):
        properties = next(t for t in request.tools if t.name == "track").parameters["properties"]
        described = {name: own.get("description", "") for name, own in properties.items()}
        arguments = {
            name: number_in(request) if "number" in text else unsure
            for name, text in described.items()
            if text
        }
        return call("track", arguments=arguments)

    return policy


def stubborn(request):
    return call("track", arguments={"id": number_in(request)})


def asked(count=8, label="id", start=1):
    numbers = range(start, start + count)
    labels = ({"arguments": {label: n}} if label else {} for n in numbers)
    return [
        {"query": f"Where is parcel {n}?", "tool": "track", **own}
        for n, own in zip(numbers, labels, strict=True)
    ]


def gate(model, after, queries, before=None, **flags):
    sides = {"target": catalog("new.json", after), "before": catalog("old.json", before)}
    return evaluate(model, queries=lines(*queries), **sides, **flags)


def groups(run):
    return {(r.asks, r.tool, r.parameter, r.reason) for r in run.results.change.regressions}


def test_a_vague_parameter_is_named_with_its_own_diff():
    run = gate(reader(), {"id": VAGUE, "note": NOTE}, asked())
    results = run.results
    assert (run.exit_code, results.accuracy.value, results.right_tool.value) == (1, 0, 1)
    assert ("argument", "track", "id", "significant") in groups(run)
    assert {(f.parameter, f.edited[0]) for f in results.change.flipped} == {("id", "track")}
    assert [(m.tool, m.parameter, m.queries) for m in results.argument_mistakes] == [
        ("track", "id", 8)
    ]
    assert results.change.uncovered == []
    for text in (run.text, *(Path("run", f).read_text() for f in ("summary.md", "report.html"))):
        assert "track.id changed" in text
        assert "+A value." in text
        assert "is 0; expected 1" in text
    printed = run.text.split("\n")
    assert (printed[0], printed[-2]) == ("Failed: worse than before.", "What to do:")
    assert len([line for line in printed if line]) <= 22


@pytest.mark.parametrize("model", [reader(), stubborn])
@pytest.mark.parametrize("after", [{}, {"number": ID}], ids=["stripped", "renamed"])
def test_one_query_for_a_removed_parameter_fails_the_gate(model, after):
    run = gate(model, after, [*asked(1), *asked(30, None, 2)])
    assert (run.exit_code, run.results.change.lost) == (1, 1)
    assert groups(run) == {("argument", "track", "id", "removed")}


def test_a_stripped_catalogue_scores_nothing_without_an_earlier_side():
    run = evaluate(stubborn, catalog("new.json", {}), queries=lines(*asked()))
    assert run.results.accuracy.value == 0


@pytest.mark.parametrize(("renamed", "code"), [(ID, 0), (VAGUE, 1)])
def test_a_parameter_that_is_renamed_and_relabelled_is_still_gated(renamed, code):
    run = gate(reader(), {"number": renamed}, asked(label="number"))
    assert (run.exit_code, run.results.change.gained) == (code, 0)


@pytest.mark.parametrize("added", [ID, VAGUE])
def test_an_added_parameter_neither_gains_nor_loses(added):
    run = gate(reader(), {"id": ID, "note": NOTE, "copy": added}, asked(label="copy"))
    assert (run.exit_code, run.results.change.gained, run.results.change.lost) == (0, 0, 0)


def test_a_parameter_that_loses_its_few_queries_is_not_hidden_by_its_tools_others():
    run = gate(reader(), {"id": VAGUE, "note": NOTE}, [*asked(3), *asked(40, None, 4)])
    assert (run.exit_code, groups(run)) == (1, {("argument", "track", "id", "lost_all")})


def test_a_rise_in_invalid_calls_fails_with_no_labels():
    run = gate(reader("many"), {"id": VAGUE, "note": NOTE}, asked(label=None))
    results = run.results
    assert (run.exit_code, results.accuracy.value, results.invalid_calls.value) == (1, 1, 1)
    assert groups(run) == {("valid", "track", None, "significant")}
    assert (results.change.valid_calls.before, results.change.valid_calls.after) == (1, 0)
    assert {flip.parameter for flip in results.change.flipped} == {"id"}
    assert "'many' is not of type" in ElementTree.parse("run/junit.xml").findtext(".//failure")


def test_one_more_invalid_call_passes():
    def policy(request):
        return (reader("many") if number_in(request) == 1 else stubborn)(request)

    run = gate(policy, {"id": VAGUE, "note": NOTE}, asked(20, None))
    assert (run.exit_code, run.results.change.valid_calls.lost) == (0, 1)


def test_an_invalid_call_in_place_of_none_is_no_regression():
    def policy(request):
        reply = reader("many")(request)
        return reply if "many" in reply.calls[0].arguments else call()

    assert gate(policy, {"id": VAGUE, "note": NOTE}, asked(label=None)).exit_code == 0


def test_choice_only_grades_no_arguments_and_says_so():
    run = gate(reader("many"), {"id": VAGUE, "note": NOTE}, asked(), choice_only=True)
    assert (run.exit_code, run.results.accuracy.value, run.results.invalid_calls) == (0, 1, None)
    assert run.results.change.uncovered == ["track.id"]
    assert "not graded" in run.text


@pytest.mark.parametrize(("choice_only", "stops_early"), [(False, False), (True, True)])
def test_the_embedded_engine_stops_early_only_with_choice_only(choice_only, stops_early):
    model = Simulated(policy=stubborn)
    model.supports_prefill = True
    evaluate(model, catalog("new.json"), queries=lines(*asked(1)), choice_only=choice_only)
    assert {request.until_choice for request in model.asked} == {stops_early}


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ({}, {"properties": {"id": ID, "note": NOTE | {"maxLength": 1}}}, "note"),
        ({}, {"required": ["note"]}, "note"),
        ({}, {"maxProperties": 5}, "*"),
        ({"$defs": {"n": NOTE}}, {"$defs": {"n": NOTE | {"description": "Short."}}}, "note"),
    ],
)
def test_a_changed_parameter_that_no_query_covers_is_named(old, new, name):
    shared = {"properties": {"id": ID, "note": {"$ref": "#/$defs/n"}}} if old else {}
    sides = catalog("new.json", **shared | new), catalog("old.json", **shared | old)
    run = evaluate(stubborn, sides[0], before=sides[1], queries=lines(*asked()))
    assert run.results.change.uncovered == [f"track.{name}"]
    assert f"track.{name}" in run.text
    assert f"track.{name}" in Path("run/results.sarif").read_text()


def test_a_query_that_was_never_right_covers_nothing():
    run = gate(lambda _: call("track"), {"id": VAGUE, "note": NOTE}, asked())
    assert (run.exit_code, run.results.change.uncovered) == (3, ["track.id"])


def test_labels_that_no_call_could_meet_are_refused_before_any_request():
    model = Simulated(policy=stubborn)
    queries = [*asked(1, "idd"), {"query": "b", "tool": "track", "arguments": {"id": "x"}}]
    with pytest.raises(InputError, match=r"(?s)line 1: .*'id'\?.*line 2: .*does not fit"):
        gate(model, None, queries)
    assert model.asked == []


def test_one_query_with_two_sets_of_labels_is_refused():
    with pytest.raises(InputError, match="line 2: line 1 has the same query"):
        gate(stubborn, None, [*asked(1), asked(1)[0] | {"arguments": {"id": 5}}])


def test_a_history_is_shown_and_its_last_request_graded():
    history = {"messages": [*TRACKED, {"role": "user", "content": "And 13?"}]}
    queries = lines(history | {"tool": "track", "accepted": {"id": [13, 14]}})
    assert evaluate(stubborn, catalog("t.json"), queries=queries).results.accuracy.value == 1


STEPS = [
    {
        "query": f"Where is parcel {n}?",
        "steps": [
            {"tool": "find", "result": n + 100},
            {"tool": "track", "arguments": {"id": n + 100}},
        ],
    }
    for n in range(8)
]


def stepper(request):
    """Finds the depot, and then tracks what that returned if the description asks for it."""
    if (last := request.messages[-1]).role != "tool":
        return call("find")
    track = next(tool for tool in request.tools if tool.name == "track")
    is_clear = track.parameters["properties"]["id"] == ID
    return call("track", arguments={"id": int(last.content)}) if is_clear else call("find")


def test_a_wrong_second_step_fails_the_gate_for_that_steps_tool():
    run = gate(stepper, {"id": VAGUE, "note": NOTE}, STEPS)
    assert (run.exit_code, run.results.change.before, run.results.change.after) == (1, 1, 0)
    assert groups(run) == {("wanted", "track", None, "significant")}
    assert {(f.step, f.before, f.after) for f in run.results.change.flipped} == {
        (2, "track", "find")
    }
    assert {tool.name: tool.recall.value for tool in run.results.tools} == {"track": 0, "find": 1}


def test_steps_are_forecast_and_never_paid_for_twice():
    model, flags = (
        Simulated(policy=stepper),
        {"target": catalog("t.json"), "queries": lines(*STEPS)},
    )
    assert evaluate(model, dry_run=True, **flags).forecast.models[0].expected.requests == 32
    assert evaluate(model, max_requests=20, **flags).exit_code == 3
    assert evaluate(model, dry_run=True, **flags).forecast.models[0].expected.requests == 12
    assert (evaluate(model, **flags).results.accuracy.value, len(model.asked)) == (1, 32)


def test_a_failure_in_the_second_step_is_not_the_models_mistake():
    def policy(request):
        return (
            Failure("refused", "No.") if request.messages[-1].content == "100" else stepper(request)
        )

    results = evaluate(policy, catalog("t.json"), queries=lines(*STEPS)).results
    assert (results.accuracy.value, results.accuracy.n, results.models[0].losses.lost) == (1, 7, 2)


def test_a_search_alone_is_scored_on_the_last_step():
    results = evaluate(None, catalog("t.json"), queries=lines(*STEPS)).results
    assert (results.accuracy.value, results.queries[0].tool) == (1, ["track"])


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_a_server_is_sent_each_scripted_result(tooltrust, monkeypatch, wire):
    def policy(offered, last):
        if {tool.name for tool in offered} != {"find", "track"}:
            return first_tool(offered, last)
        return [("find", {})] if "parcel" in last else [("track", {"id": 100})]

    with serve(wire, policy=policy) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        flags = ["--model", server.model, "--api-base", server.url, "--fail-under", "100"]
        ran = tooltrust("eval", catalog("t.json"), "--queries", lines(*STEPS[:1]), *flags, "--json")
    assert (ran.code, ran.json["accuracy"]["value"], ran.json["accuracy"]["n"]) == (0, 1, 1)
    assert '"100"' in json.dumps(server.requests[-1].body["messages"][-1])


def test_a_relabelled_tools_arguments_are_graded_on_both_sides():
    """Half are wrong before and after, which is no regression."""

    def policy(request):
        name = next(tool.name for tool in request.tools if tool.name != "find")
        return call(name, arguments={"id": min(number_in(request), 8)})

    old = Path(catalog("old.json"))
    old.write_text(
        old.read_text().replace("track", "lookup").replace("Says where a parcel is", "X")
    )
    run = evaluate(policy, catalog("new.json"), before=old, queries=lines(*asked(16)))
    assert (run.exit_code, run.results.change.before, run.results.change.after) == (0, 0.5, 0.5)

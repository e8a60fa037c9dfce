"""Changes to a tool's parameters, and what they mean for queries with and without labels."""

import pytest

from tests.servers.eval.test_arguments import (
    ID,
    NOTE,
    STEPS,
    VAGUE,
    asked,
    catalog,
    gate,
    groups,
    number_in,
    reader,
    stubborn,
)
from tests.support.evaluating import call, evaluate, lines
from tooltrust import run_eval
from tooltrust.core.errors import InputError


@pytest.mark.parametrize(
    ("model", "after", "code"),
    [
        (reader(), {}, 3),
        (stubborn, {}, 3),
        (None, {}, 3),
        (reader(), {"note": NOTE}, 3),
        (reader(), {"id": ID}, 0),
        (reader(), {"number": ID, "note": NOTE}, 0),
    ],
    ids=["stripped", "stubborn", "search", "used", "unused", "renamed"],
)
def test_a_removed_parameter_does_not_pass_for_want_of_labels(model, after, code):
    run = gate(model, after, asked(label=None))
    assert (run.exit_code, bool(run.results.undecided)) == (code, code == 3)
    assert ("untested" in run.text.split("\n")[0]) is (code == 0)


def test_a_removal_passes_where_the_user_says_that_no_argument_matters():
    queries = [query | {"arguments": {}} for query in asked()]
    assert gate(reader(), {}, queries).exit_code == 0
    assert gate(reader(), {}, asked(), choice_only=True, out="other").exit_code == 0


@pytest.mark.parametrize("queries", [asked(1), STEPS[:1]])
def test_a_search_alone_fails_a_change_that_removes_a_labelled_parameter(queries):
    run = gate(None, {"note": NOTE}, queries)
    assert (run.exit_code, groups(run)) == (1, {("argument", "track", "id", "removed")})


@pytest.mark.parametrize("model", [stubborn, None])
@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({"minimum": 2}, 1),
        ({"enum": [*range(2, 99)]}, 1),
        ({"type": "string"}, 1),
        ({"minimum": 1}, 0),
    ],
)
def test_a_schema_that_refuses_one_labelled_value_fails(model, edit, code):
    run = gate(model, {"id": ID | edit, "note": NOTE}, [*asked(1), *asked(30, None, 2)])
    assert (run.exit_code, ("argument", "track", "id", "narrowed") in groups(run)) == (code, code)


@pytest.mark.parametrize(("properties", "code"), [({"id": ID}, 0), ({"note": NOTE}, 1)])
@pytest.mark.parametrize("keyword", ["$ref", "allOf"])
def test_parameters_are_followed_into_a_definition(keyword, properties, code):
    def moved(path, own):
        part = {"$ref": "#/$defs/Input"}
        root = part if keyword == "$ref" else {"allOf": [part]}
        return catalog(path, {}, **root, **{"$defs": {"Input": {"properties": own}}})

    for old in (catalog("old.json"), moved("moved.json", {"id": ID})):
        queries = lines(*asked(1), *asked(9, None, 2))
        run = evaluate(stubborn, moved("new.json", properties), before=old, queries=queries)
        assert run.exit_code == code


def test_a_wrong_value_for_an_added_parameter_hides_no_other():
    queries = [query | {"arguments": query["arguments"] | {"copy": 99}} for query in asked()]
    run = gate(reader(), {"copy": VAGUE, "id": VAGUE, "note": NOTE}, queries)
    assert (run.exit_code, run.results.change.lost) == (1, 8)
    assert {flip.parameter for flip in run.results.change.flipped} == {"id"}


def test_a_wrong_value_for_an_added_parameter_gains_no_later_step():
    steps = [{"tool": "track", "arguments": {"copy": 99}}, {"tool": "find"}]
    queries = [{"query": f"Parcel {n}", "steps": steps} for n in range(8)]
    change = gate(reader(), {"id": ID, "note": NOTE, "copy": VAGUE}, queries).results.change
    assert (change.gained, change.lost) == (0, 0)


def picker(choose):
    """Chooses among the values that the schema offers for the parcel's number."""

    def policy(request):
        offered = next(t for t in request.tools if t.name == "track").parameters["properties"]["id"]
        return call("track", arguments={"id": choose(number_in(request), offered["enum"])})

    return policy


def numbers(*bounds):
    return {"id": ID | {"enum": [*range(*bounds)]}}


def test_queries_for_new_values_offset_no_loss():
    def choose(number, offered):
        return offered[-1] if number <= 8 and len(offered) > 8 else min(number, offered[-1])

    run = gate(picker(choose), numbers(1, 17), asked(16), numbers(1, 9))
    assert (run.exit_code, run.results.change.lost, run.results.change.gained) == (1, 8, 0)


@pytest.mark.parametrize(("first", "code"), [(1, 0), (9, 1)], ids=["widened", "replaced"])
def test_a_wrong_new_value_is_a_loss_only_if_it_replaced_another(first, code):
    model = picker(lambda _, offered: offered[0])
    run = gate(model, numbers(first, 18), asked(8, start=10), numbers(1, 9))
    assert run.exit_code == code


def two_tools(**grep):
    return [
        {"name": name, "description": "Finds text.", "inputSchema": {"properties": properties}}
        for name, properties in {"search": {"text": NOTE}, "grep": grep}.items()
    ]


def greps(messages, tools):
    (grep,) = (tool["function"] for tool in tools if tool["function"]["name"] == "grep")
    return [{"name": "grep", "arguments": dict.fromkeys(grep["parameters"]["properties"], "a")}]


EITHER = [{"query": "Find a", "tool": ["search", "grep"], "arguments": {"text": "a"}}]


def test_a_label_is_for_the_right_tools_that_have_its_parameter():
    run = run_eval(two_tools(pattern=NOTE), queries=EITHER, model=greps)
    assert run.results.accuracy.value == 1


def test_one_of_two_right_tools_may_not_lose_a_labelled_parameter_that_was_used():
    run = run_eval(two_tools(), before=two_tools(text=NOTE), queries=EITHER, model=greps)
    assert (run.exit_code, groups(run)) == (1, {("argument", "grep", "text", "removed")})


OPTIONAL = {"anyOf": [NOTE, {"type": "null"}]}


@pytest.mark.parametrize(
    ("schema", "label"),
    [
        (NOTE, {"$near": 1, "$within": 1}),
        (OPTIONAL, {"$unordered": ["a"]}),
        (ID, {"$contains": "1"}),
        (ID, {"$time": "2026-05-01"}),
        (NOTE, [{"$any": True}]),
    ],
)
def test_a_matcher_for_another_type_is_refused(schema, label):
    queries = lines({"query": "Parcel 1", "tool": "track", "arguments": {"id": label}})
    with pytest.raises(InputError, match=r"line 1: .*matches no value"):
        evaluate(stubborn, catalog("t.json", {"id": schema}), queries=queries)


@pytest.mark.parametrize("schema", [OPTIONAL, NOTE | {"minLength": 2}, {"enum": ["ab"]}, {}])
def test_a_matcher_that_some_value_meets_is_kept(schema):
    queries = lines({"query": "Parcel", "tool": "track", "arguments": {"id": {"$contains": "a"}}})
    reply = call("track", arguments={"id": "ab"})
    run = evaluate(lambda _: reply, catalog("t.json", {"id": schema}), queries=queries)
    assert run.results.accuracy.value == 1


@pytest.mark.parametrize(("invalid", "code"), [(3, 0), (4, 3), (6, 1)])
def test_a_rise_in_invalid_calls_among_twenty(invalid, code):
    def policy(request):
        return (reader("many") if number_in(request) <= invalid else stubborn)(request)

    assert gate(policy, {"id": VAGUE, "note": NOTE}, asked(20, None)).exit_code == code

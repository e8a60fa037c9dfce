"""What `choose` makes of arguments, invalid calls and steps."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tooltrust.core.errors import InputError
from tooltrust.core.types import Call, Case, Failure, Message, Reply, Step, Tool
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, choose
from tooltrust.selection.labels import checked_labels
from tooltrust.selection.retrievers import BM25

SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}, "org": {"type": "string"}}}
BARE = {"type": "object", "properties": {}}
ASKED = (Message("user", "Close issue 4"),)
ONE = Case("a", ASKED, ("close",), line=3)
TWO = Case("b", ASKED, ("find",), steps=(Step("acme", ("close",), {"org": ["acme"]}),))


def catalog(schema=SCHEMA):
    return Catalog.of(Member(n, "s", Tool(n, f"{n} it", schema)) for n in ("find", "close", "drop"))


def call(name, **arguments):
    return Call(name, json.dumps(arguments))


def played(case, *replies, schema=SCHEMA, **settings):
    """The outcome for a model that gives these replies in turn, and the requests that it got."""
    asked = []

    def fetch(requests):
        asked.extend(requests)
        reply = replies[len(asked) - 1]
        return [Reply(calls=tuple(reply)) if isinstance(reply, list) else reply]

    chooser = Chooser(orders=1, **settings)
    return choose([case], catalog(schema), chooser, SimpleNamespace(fetch=fetch))[0][0], asked


@pytest.mark.parametrize(
    ("accepted", "made", "is_right", "wrong", "invalid"),
    [
        ({"id": [4]}, call("close", id=4, org="x"), True, None, []),
        ({"id": [4]}, call("close", id=5), False, "id", []),
        ({"id": [4]}, call("close"), False, "id", []),
        ({"id": [4]}, call("close", id=4, org=1), False, "org", ["org"]),
        ({"id": [4]}, call("close", id=4, other=1), False, "other", []),
        ({"id": [4]}, Call("close", '{"id": '), False, None, [None]),
        ({"id": [4]}, call("drop", id="x"), False, None, ["id"]),
        (None, call("close", id="x"), True, None, ["id"]),
        (None, Call("close", '{"id": '), True, None, [None]),
    ],
)
def test_labels_decide_and_the_schema_is_checked_anyway(accepted, made, is_right, wrong, invalid):
    case = replace(ONE, accepted=accepted)
    outcome, _ = played(case, [made])
    assert (outcome.is_right, outcome.wrong_argument) == (is_right, wrong)
    assert [call.parameter for call in outcome.invalid] == invalid
    unchecked, _ = played(case, [made], choice_only=True)
    assert (unchecked.is_right, unchecked.invalid) == (made.name == "close", ())


@pytest.mark.parametrize("schema", [BARE, BARE | {"properties": {"number": {}}}])
def test_a_removed_parameter_is_wrong_even_if_the_model_still_gives_it(schema):
    outcome, _ = played(replace(ONE, accepted={"id": [4]}), [call("close", id=4)], schema=schema)
    assert (outcome.is_right, outcome.wrong_argument) == (False, "id")


@pytest.mark.parametrize("broken", [{"$ref": "#/gone"}, {"type": "int"}, {"minimum": "1"}, 7])
def test_a_broken_schema_leaves_the_labels_to_decide(broken):
    case, schema = replace(ONE, accepted={"id": [4]}), {"properties": {"id": broken}}
    assert checked_labels([case], catalog(schema).members.values(), "q")[0] == [case]
    for number in (4, 5):
        outcome, _ = played(case, [call("close", id=number)], schema=schema)
        assert (outcome.is_right, outcome.unchecked) == (number == 4, ("close",))


FIND, CLOSE, DROP = call("find"), call("close", org="acme"), call("drop")


@pytest.mark.parametrize(
    ("replies", "is_right", "step", "choice"),
    [
        ([[FIND], [CLOSE]], True, 1, "close"),
        ([[FIND, CLOSE]], True, 1, "close"),
        ([[FIND, DROP, CLOSE], [CLOSE]], True, 1, "close"),
        ([[FIND], [DROP]], False, 1, "drop"),
        ([[FIND], [FIND, CLOSE]], False, 1, "find"),
        ([[FIND], []], False, 1, None),
        ([[FIND], [call("close", org="other")]], False, 1, "close"),
        ([[CLOSE]], False, 0, "close"),
    ],
)
def test_every_step_must_be_right(replies, is_right, step, choice):
    outcome, asked = played(TWO, *replies)
    assert (outcome.is_right, outcome.step, outcome.choice) == (is_right, step, choice)
    assert len(asked) == len(replies)
    for request in asked[1:]:
        assert request.messages[1:] == (Message("assistant", "", (FIND,)), Message("tool", "acme"))


@pytest.mark.parametrize(
    ("replies", "is_right"),
    [([[CLOSE, FIND]], True), ([[CLOSE], [FIND]], True), ([[CLOSE, CLOSE], [CLOSE]], False)],
)
def test_calls_that_are_due_together_may_come_in_any_order(replies, is_right):
    assert played(replace(TWO, any_order=True), *replies)[0].is_right is is_right


def test_a_forbidden_call_in_a_later_step_is_wrong():
    assert not played(replace(TWO, forbidden=("drop",)), [FIND], [CLOSE, DROP])[0].is_right


def test_a_failure_in_a_later_step_leaves_no_verdict():
    outcome, _ = played(TWO, [FIND], Failure("refused", "No."))
    assert (outcome.answered, outcome.failure.cause) == (False, "refused")


def test_a_search_is_scored_on_the_last_step():
    ((outcome,),) = choose([TWO], catalog(), Chooser(BM25(), top=1, orders=1))
    assert (outcome.choice, outcome.is_right, outcome.is_shown) == ("close", True, True)


@pytest.mark.parametrize(
    ("accepted", "cause"),
    [
        ({"idd": [4]}, "Did you mean 'id'"),
        ({"id": [4, "four"]}, "does not fit"),
        ({"org": [{"contains": "a"}]}, "[$]contains"),
    ],
)
def test_a_label_that_no_call_could_meet_is_refused(accepted, cause):
    with pytest.raises(InputError, match=f"q, line 3: .*{cause}"):
        checked_labels([replace(ONE, accepted=accepted)], catalog().members.values(), "q")


@pytest.mark.parametrize(
    ("arguments", "is_right"),
    [({"org": 7, "page": 2}, True), ({"org": "7"}, True), ({"org": 7, "page": 3}, False)],
)
def test_another_graders_labels_need_not_fit_the_schema(arguments, is_right):
    given = replace(ONE, accepted={"org": [7], "page": [2], "id": [None]}, rules="labels")
    (case,), (note,) = checked_labels([given], catalog().members.values(), "q")
    assert "close.page" in note
    assert played(case, [call("close", **arguments)])[0].is_right is is_right

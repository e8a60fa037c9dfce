import json
import re

import jsonschema
import pytest

from tooltrust.audit.trials import grade_reply
from tooltrust.bfcl_data import grade
from tooltrust.core import validation
from tooltrust.core.errors import InputError, UnfinishedError
from tooltrust.core.types import Call, Reply

SLOW, LONG = r"^(\w+\s?)*$", "a" * 20_000 + "!"
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.fixture
def case(load):
    def make(accepted=None, **schema):
        tool = {"name": "t", "parameters": {"type": "object", **schema}}
        return load([{"query": "q", "tool": tool, "accepted": accepted}]).cases[0]

    return make


def outcome(case, arguments):
    graded = grade_reply(case, case.tools, Reply(calls=(Call("t", json.dumps(arguments)),)))
    return graded.failure.cause if graded.failure else graded.correct[0]


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        ({"properties": {"a": {"pattern": SLOW}}}, {"a": LONG}),
        ({"properties": {"a": {"not": {"pattern": SLOW}}}}, {"a": LONG}),
        ({"properties": {"a": {"pattern": SLOW} | DRAFT_7}}, {"a": LONG}),
        ({"properties": {"a": {"pattern": "((a{1000}){1000}){1000}"}}}, {"a": "a"}),
        ({"propertyNames": {"pattern": SLOW}}, {LONG: 1}),
        ({"patternProperties": {SLOW: {}}}, {LONG: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW: {}}}, {LONG: 1}),
        ({"unevaluatedProperties": False, "allOf": [{"patternProperties": {SLOW: {}}}]}, {LONG: 1}),
    ],
)
def test_a_check_that_cannot_be_finished_is_not_the_models_mistake(case, schema, arguments):
    assert outcome(case(**schema), arguments) == "ungraded"


def test_a_slow_pattern_still_decides_what_it_can(case):
    schema = {"properties": {"a": {"pattern": SLOW}}}
    assert outcome(case(**schema), {"a": "two words"}) is True
    assert outcome(case(**schema), {"a": "a long argument that ends in a mark" * 2 + "!"}) is False
    assert outcome(case({"a": ["Paris"]}, **schema), {"a": LONG}) is False


def test_an_accepted_value_that_cannot_be_checked_is_refused(case):
    with pytest.raises(InputError, match=r"line 1: the pattern .* takes too long"):
        case({"a": [LONG]}, properties={"a": {"pattern": SLOW}})


@pytest.mark.parametrize(
    ("ref", "beside"),
    [
        ("$ref", {}),
        ("$dynamicRef", {}),
        ("$ref", {"$schema": "https://json-schema.org/draft/2020-12/schema"}),
    ],
)
def test_references_that_multiply_are_given_up(case, monkeypatch, ref, beside):
    monkeypatch.setattr(validation, "VALUE_SECONDS", 0.05)
    twice = {f"d{n}": {"allOf": [{ref: f"#/$defs/d{n + 1}"}] * 2} | beside for n in range(40)}
    doubling = case(**{"$ref": "#/$defs/d0", "$defs": twice | {"d40": {}}})
    with pytest.raises(UnfinishedError):
        grade(doubling, {})


def test_nesting_that_multiplies_is_given_up(monkeypatch):
    monkeypatch.setattr(validation, "VALUE_SECONDS", 0.05)
    schema = {}
    for _ in range(28):
        schema = {"allOf": [schema], "unevaluatedProperties": False}
    with pytest.raises(UnfinishedError):
        validation.schema_errors(schema, {})


def test_other_users_of_jsonschema_keep_pythons_engine():
    with pytest.raises(re.error):
        jsonschema.Draft7Validator({"pattern": r"\p{L}"}).is_valid("a")

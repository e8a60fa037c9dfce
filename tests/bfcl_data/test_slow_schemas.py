import json
import re

import jsonschema
import pytest

from tests.support.grading import grade
from tooltrust.audit.trials import grade_reply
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
        ({"$ref": "#/$defs", "$defs": {"patternProperties": {SLOW: {}}}}, {LONG: 1}),
        (
            {
                "$ref": "#/$defs/a/const",
                "$defs": {"a": {"const": {"patternProperties": {SLOW: {}}}}},
            },
            {LONG: 1},
        ),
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


def test_jsonschema_is_left_as_it_is():
    assert jsonschema._keywords.re is re


OBJECTS = [{"a": number} for number in range(5000)]


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"type": OBJECTS}}},
        {"required": OBJECTS},
        {"$schema": "http://json-schema.org/draft-04/schema#", "enum": [*OBJECTS, OBJECTS[-1]]},
    ],
)
def test_a_list_of_thousands_of_objects_is_refused_for_its_fault(case, monkeypatch, schema):
    monkeypatch.setattr(jsonschema._keywords, "uniq", pytest.fail)  # it compares every pair
    with pytest.raises(InputError, match=r"line 1: .* not valid JSON Schema"):
        case(**schema)


def test_a_schema_too_large_to_check_is_refused(case, monkeypatch):
    monkeypatch.setattr(validation, "SCHEMA_SECONDS", 0.01)
    with pytest.raises(InputError, match="line 1: the schema takes too long"):
        case(properties={f"p{number}": {"type": "string"} for number in range(3000)})


PATTERNED = {"patternProperties": {"^x": {"type": "integer"}, "y$": {"minimum": 2}}}


@pytest.mark.parametrize(
    "schema",
    [
        PATTERNED | {"additionalProperties": False, "properties": {"xy": {"maximum": 2}}},
        {"allOf": [PATTERNED], "unevaluatedProperties": {"type": "string"}},
        PATTERNED | {"properties": {"b": {"$ref": "#/patternProperties/^x"}}},
        {"properties": {"patternProperties": {"type": "string"}, "enum": {"pattern": "^b"}}},
        {"additionalProperties": {"uniqueItems": True}},
        {"additionalProperties": {"$ref": "http://json-schema.org/draft-07/schema#"}},
    ],
)
def test_verdicts_are_the_librarys(schema):
    lists = (
        [1, True],
        [1, 1.0],
        [{"a": [0]}, {"a": [False]}],
        [{"a": 1, "b": 2}, {"b": 2, "a": 1}],
    )
    library = jsonschema.Draft202012Validator(schema)
    for key in ("x", "xy", "y", "b", "patternProperties", "enum"):
        for value in (1, 2, 3, "a", "b", {"type": 3}, {"type": "null"}, *lists):
            errors = validation.schema_errors(schema, {key: value})
            assert (not errors) == library.is_valid({key: value}), (key, value)

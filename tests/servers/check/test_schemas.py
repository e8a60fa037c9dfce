import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support.checking import checked, server, tool
from tooltrust.servers.check.schemas import INVALID, schema_findings


def faults(one):
    return [(found.rule, found.field) for found in schema_findings("s", one)]


def holding(part, **more):
    return tool(schema={"type": "object", "properties": {"p": part}, **more})


@pytest.mark.parametrize(
    ("one", "field"),
    [
        (tool(schema={}), "inputSchema"),
        (tool(schema=None), "inputSchema"),
        (tool(schema={"type": "array", "items": {}}), "inputSchema"),
        (tool(name=""), "name"),
        (tool(description=7), "description"),
        (holding("string"), "inputSchema.properties.p"),
        (holding({"type": "str"}), "inputSchema.properties.p.type"),
        (holding({"required": True}), "inputSchema.properties.p.required"),
        (holding({"$ref": "#/$defs/gone"}), "inputSchema.properties.p.$ref"),
        (holding({"$ref": "#/properties/p"}), "inputSchema.properties.p.$ref"),
        (tool(outputSchema={"type": "objekt"}), "outputSchema.type"),
    ],
)
def test_invalid(one, field):
    assert faults(one) == [(INVALID, field)]


@pytest.mark.parametrize(
    "one",
    [
        tool(name="math.sum"),
        tool(description=None),
        holding({"type": "array"}),
        holding({"$ref": "other.json#/x"}),
        holding({}, anyOf=[{}]),
        holding({}, required=["q"]),
        tool(schema={"type": "object", "properties": {"año": {}}}),
        tool(schema={"type": "dict", "properties": {"x": {"type": "float"}}}),
    ],
)
def test_unportable_is_only_a_note(one):
    assert [found["severity"] for found in checked(server(one))["findings"]] == ["note"]


@pytest.mark.parametrize(
    "one",
    [
        holding({"$ref": "#"}),
        holding(
            {"$ref": "#/$defs/a~1b"}, **{"$defs": {"a/b": {"items": {"$ref": "#/$defs/a~1b"}}}}
        ),
        holding({"type": ["string", "null"], "default": {"type": 5}}),
        holding({"minimum": 0, "exclusiveMinimum": True, "items": [{}, True]}),
        tool(schema={"type": "object", "properties": {"type": {}, "required": {}, "enum": {}}}),
    ],
)
def test_valid(one):
    assert faults(one) == []


KEYWORDS = ["type", "properties", "required", "enum", "anyOf", "not", "minimum", "maxLength"]
KEYWORDS += ["description", "additionalProperties", "uniqueItems", "multipleOf", "$defs"]
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 2, 1.5, 3.0, "string", "object", "x"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from(KEYWORDS), VALUES)
def test_it_agrees_with_the_meta_schema(keyword, value):
    valid = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid({keyword: value})
    assert valid == all(rule != INVALID for rule, _ in faults(holding({keyword: value})))


@given(VALUES, VALUES, VALUES, VALUES)
def test_no_definition_crashes_the_gate(description, schema, annotations, output):
    one = tool("t", description, schema, annotations=annotations, outputSchema=output, title=output)
    assert checked(server(one), server(one, name="other"))["complete"]

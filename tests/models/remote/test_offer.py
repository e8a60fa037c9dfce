import copy
import json

import pytest

from tests.support.providers import Fault
from tests.support.providers_requests import CITY, KINDS, ask, trial
from tests.support.providers_wire import WIRES, Refusal
from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.types import Reply, Request, Tool
from tooltrust.models import read_calls
from tooltrust.models.remote import schemas
from tooltrust.selection.reader import load_cases


def holding(**properties):
    return {"type": "object", "properties": properties}


STRING = {"type": "string"}
AWKWARD = {
    "root anyOf": {"anyOf": [CITY, holding(zip=STRING)]},
    "root allOf": {"type": "object", "allOf": [{"$ref": "#/$defs/c"}], "$defs": {"c": CITY}},
    "no root type": {},
    "no items": holding(a=holding(b={"type": "array", "items": {"type": "array"}})),
    "keywords": holding(a={"const": "x", "optional": True})
    | {"$schema": "http://json-schema.org/draft-07/schema#", "additionalProperties": False},
    "number enum": holding(a={"type": "integer", "enum": [1, 2]}),
    "odd keys": holding(**{"año": holding(**{"a b": STRING}), "ano": STRING, "k" * 70: STRING}),
    "cycle": holding(a={"$ref": "#/$defs/n"}) | {"$defs": {"n": holding(n={"$ref": "#/$defs/n"})}},
    "remote": holding(a={"$ref": "http://schemas.invalid/a.json"}),
    "grammar": holding(a={"description": "d"}, b=STRING | {"pattern": "x", "not": {"const": "y"}}),
    "nullable": holding(a={"type": ["string", "null"]}, b={"oneOf": [STRING, {"type": "number"}]}),
}


@pytest.mark.parametrize("kind", [*KINDS, "llama.cpp"])
@pytest.mark.parametrize("name", AWKWARD)
def test_both_copies_get_through_with_the_same_repair(connect, kind, name):
    server, model = connect(kind)
    schema = copy.deepcopy(AWKWARD[name])
    reply = ask(model, trial(schema))
    if kind == "llama.cpp" and not isinstance(reply, Reply):  # known only by its refusal
        reply = ask(model, trial(schema))
    assert isinstance(reply, Reply), reply
    first, second = server.requests[-1].tools
    assert first.parameters == second.parameters
    assert schema == AWKWARD[name]
    try:
        WIRES[kind].check_tool(Tool("f", "d", schema))
    except Refusal:
        assert reply.notes


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("openai", "odd keys"),
        ("openai", "keywords"),
        ("anthropic", "no items"),
        ("vllm", "grammar"),
    ],
)
def test_what_a_provider_takes_is_left_alone(connect, kind, name):
    server, model = connect(kind)
    assert ask(model, trial(AWKWARD[name])).notes == ()
    assert server.requests[0].tools[0].parameters == AWKWARD[name]


@pytest.mark.parametrize(
    ("kind", "name"),
    [("anthropic", None), ("bedrock", "bedrock/anthropic.claude-sonnet-4-5-20250929-v1:0")],
)
def test_renamed_keys_are_restored_in_the_call(connect, kind, name):
    def fill_in(tools, query):
        nested, *plain = tools[1].parameters["properties"].items()
        inner = dict.fromkeys(nested[1]["properties"], "x")
        return [(tools[1].name, {nested[0]: inner} | {key: "y" for key, _ in plain})]

    server, model = connect(kind, name=name, policy=fill_in)
    request = trial(AWKWARD["odd keys"] | {"required": ["año"]})
    [call] = read_calls(ask(model, request), request.tools).calls
    assert call.arguments == {"año": {"a b": "x"}, "ano": "y", "k" * 70: "y"}
    assert server.requests[0].tools[0].parameters["required"] == ["ano_2"]


def test_bedrock_gets_one_stand_in_for_both_empty_descriptions(connect):
    server, model = connect("bedrock")
    assert ask(model, trial(first="", second="")).notes
    first, second = server.requests[0].tools
    assert first.description == second.description


def test_ollama_gets_references_written_out_and_a_note_of_what_it_hides(connect):
    server, model = connect("ollama")
    number = {"type": "integer", "default": 3}
    reply = ask(model, trial(holding(a={"$ref": "#/$defs/n"}) | {"$defs": {"n": number}}))
    assert server.requests[0].tools[0].parameters == holding(a=number)
    assert any("defaults" in note for note in reply.notes)


def test_a_schema_that_llama_cpp_refuses_is_reduced_once(connect):
    server, model = connect("llama.cpp", name="openai/m")
    assert ask(model, trial(AWKWARD["grammar"])).transient
    assert ask(model, trial(AWKWARD["grammar"])).notes
    server.inject(Fault(500, {"error": {"message": "JSON schema conversion failed"}}))
    assert ask(model, trial(AWKWARD["grammar"])).cause == "refused"


def test_keywords_are_told_from_properties_and_defaults_of_the_same_name():
    default = {"type": "array", "not": 1}
    schema = holding(
        **{"not": STRING, "const": STRING, "o": {"type": "object", "default": default}}
    )
    for repair in (schemas.gemini_subset, schemas.grammar_subset, schemas.array_items):
        assert repair(schema) == schema


def test_a_flattened_root_requires_only_what_every_branch_does():
    both = holding(city=STRING, zip=STRING) | {"required": ["zip", "city"]}
    assert schemas.object_root({"oneOf": [CITY, both]}) == both | {"required": ["city"]}


def test_references_that_multiply_stay_small():
    doubling = {
        str(n): holding(a={"$ref": f"#/$defs/{n + 1}"}, b={"$ref": f"#/$defs/{n + 1}"})
        for n in range(40)
    }
    inlined = schemas.inline_references({"$ref": "#/$defs/0", "$defs": doubling})
    assert len(json.dumps(inlined)) < 100_000


@pytest.fixture(scope="module")
def bfcl_tools():
    return [case.tools[0] for case in load_cases("bfcl").cases]


@pytest.mark.parametrize("kind", [*KINDS, "llama.cpp"])
def test_every_bfcl_tool_gets_through(bfcl_tools, connect, kind):
    server, model = connect(kind)
    for start in range(0, len(bfcl_tools), 94):
        batch = bfcl_tools[start : start + 94]
        names = wire_names([tool.name for tool in batch])
        tools = [Tool(n, t.description, t.parameters) for n, t in zip(names, batch, strict=True)]
        reply = ask(model, Request(trial().messages, tuple(tools)))
        assert isinstance(reply, Reply), reply
    arrived = [tool for seen in server.requests for tool in seen.tools]
    assert len(arrived) == 658
    for sent, got in zip(bfcl_tools, arrived, strict=True):
        assert got.description == sent.description
        assert len(got.parameters.get("properties", ())) == len(sent.parameters["properties"])

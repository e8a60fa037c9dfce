import json
from dataclasses import replace

import pytest

from tests.support.providers import Fault
from tests.support.providers_requests import KINDS, ask, trial
from tooltrust.core.errors import ModelError
from tooltrust.core.model import supports_prefill
from tooltrust.core.types import Call, Message, Reply
from tooltrust.models import began_call, most_tokens
from tooltrust.models.remote.replies import Tokens
from tooltrust.models.remote.truncation import was_cut
from tooltrust.runner import Runner

LYON = Call("get_weather1", '{"city": "Lyon"}')


def talk(*pairs, first=None):
    first = first or trial()
    calls = Message("assistant", "", tuple(call for call, _ in pairs))
    results = (Message("tool", result) for _, result in pairs)
    return replace(first, messages=(*first.messages, calls, *results))


def sent(server):
    body = server.requests[-1].body
    return body.get("messages") or body["contents"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tools", [trial().tools, ()], ids=["tools", "no tools"])
def test_calls_and_results_go_out_in_order_even_if_malformed(connect, kind, tools):
    server, model = connect(kind)
    request = talk((LYON, "Sunny"), (Call("get_weather2", '{"city": "Nice\ud800'), "Unreadable"))
    reply = ask(model, replace(request, tools=tools))
    assert isinstance(reply, Reply)
    assert any("malformed" in note for note in reply.notes)
    wire = json.dumps(sent(server))
    places = [wire.index(word) for word in ("Paris", "Lyon", "Nice", "Sunny", "Unreadable")]
    assert places == sorted(places)


@pytest.mark.parametrize("kind", ["openai", "openai-reasoning"])
def test_ids_are_counted_and_what_providers_refuse_is_replaced(connect, kind):
    server, model = connect(kind)
    ask(model, talk((Call("9.x<|end|>", ""), " "), first=talk((LYON, "Sunny"))))
    _, first, sunny, second, empty = sent(server)
    assert first["tool_calls"] == [{"id": "call00001", "type": "function", "function": vars(LYON)}]
    assert sunny == {"role": "tool", "content": "Sunny", "tool_call_id": "call00001"}
    assert second["tool_calls"][0]["function"] == {"name": "unknown9_x__end__", "arguments": "{}"}
    assert empty == {"role": "tool", "content": "(empty)", "tool_call_id": "call00002"}


def test_an_earlier_call_has_the_property_names_that_anthropic_is_shown(connect):
    server, model = connect("anthropic")
    first = trial({"type": "object", "properties": {"año": {"type": "string"}}})
    ask(model, talk((Call("get_weather1", '{"año": "x"}'), "Sunny"), first=first))
    (shown,) = server.requests[0].tools[0].parameters["properties"]
    assert sent(server)[1]["content"][0]["input"] == {shown: "x"} != {"año": "x"}


def test_a_call_with_no_result_is_not_sent(connect):
    server, model = connect()
    request = talk((LYON, "Sunny"))
    assert ask(model, replace(request, messages=request.messages[:-1])).cause == "refused"
    assert server.requests == []


@pytest.mark.parametrize("field", ["prefill", "open_call", "states_only", "choice_only"])
def test_what_takes_an_open_model_is_an_error(connect, field):
    server, model = connect()
    assert not supports_prefill(model)
    with pytest.raises(ModelError, match="embedded model"):
        ask(model, replace(trial(), **{field: "So" if field == "prefill" else True}))
    assert server.requests == []


def test_until_call_is_answered_in_full(connect):
    _, model = connect()
    reply = ask(model, replace(trial(), until_call=True))
    assert reply == ask(model)
    assert began_call(reply, trial().tools)


def test_a_cut_within_a_long_call_is_noticed():
    long = Call("get_weather1", json.dumps({"city": "word " * 900}))
    assert was_cut(talk((long, "Sunny")), Tokens(512), None)
    assert not was_cut(talk((LYON, "Sunny")), Tokens(512), None)


def answered(request, reply):
    turns = (Message("assistant", "", reply.calls, reply.attached), Message("tool", "Sunny"))
    return replace(request, messages=request.messages + turns)


def test_what_is_attached_leaves_the_key_alone_and_counts_towards_the_cap(connect):
    reply = ask(connect("DeepSeek")[1])
    second, bare = answered(trial(), reply), answered(trial(), replace(reply, attached=""))
    assert second.key == bare.key
    assert most_tokens(second) > most_tokens(bare)


@pytest.mark.parametrize("route", ["chat completions", "DeepSeek"])
def test_a_turn_with_no_reasoning_gets_a_blank_one_where_it_is_required(connect, store, route):
    server, model = connect(route)
    [reply] = Runner(model, store).fetch([talk((LYON, "Sunny"))])
    assert isinstance(reply, Reply)
    assert sent(server)[1]["reasoning_content"] == " "


def test_reasoning_is_withheld_from_a_server_that_refuses_its_own(connect, store):
    refusal = Fault(400, {"error": {"message": "property 'reasoning' is unsupported"}})
    server, model = connect("Groq", fault=lambda seen: "Paris, then" in str(seen.body) and refusal)
    [reply] = Runner(model, store).fetch([answered(trial(), ask(model))])
    assert any("reasoning was not sent back" in note for note in reply.notes)
    assert len(server.requests) == 3


def test_reasoning_that_the_provider_has_forgotten_is_withheld(connect, store):
    refusal = Fault(404, {"error": {"message": "Item with id 'rs_1' not found."}})
    server, model = connect("Responses", fault=lambda seen: "rs_1" in str(seen.body) and refusal)
    [reply] = Runner(model, store).fetch([answered(trial(), ask(model))])
    assert any("reasoning was not sent back" in note for note in reply.notes)
    assert len(server.requests) == 3


def test_a_server_that_repeats_its_ids_is_not_sent_one_twice(connect):
    server, model = connect()
    second = answered(trial(), ask(model))
    ask(model, answered(second, ask(model, second)))
    ids = [turn.get("tool_call_id") or turn["tool_calls"][0]["id"] for turn in sent(server)[1:]]
    assert ids == ["call_0", "call_0", "call00002", "call00002"]


def test_geminis_signature_goes_back_on_its_openai_route(connect):
    server, model = connect()
    signed = {"google": {"thought_signature": "abc"}}
    call = {"id": "a", "function": vars(LYON), "extra_content": signed}
    server.inject(Fault(200, {"choices": [{"message": {"tool_calls": [call]}}]}))
    ask(model, answered(trial(), ask(model)))
    assert sent(server)[1]["tool_calls"][0]["extra_content"] == signed


@pytest.mark.parametrize("first", ["Sunny, I think.", [("get_weather1", {"city": "Paris"})]])
def test_a_preflight_of_two_turns_finds_a_server_that_takes_no_results(connect, store, first):
    refusal = Fault(400, {"error": {"message": "Unknown role."}})
    _, model = connect(policy=lambda *_: first, fault=lambda s: s.query == "Sunny." and refusal)
    Runner(model, store).preflight()
    with pytest.raises(ModelError, match="refused a tool's result: HTTP 400: Unknown role"):
        Runner(model, store).preflight(multi_turn=True)

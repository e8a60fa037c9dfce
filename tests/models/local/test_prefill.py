from dataclasses import replace

import pytest
import torch

from tests.support import tiny_models
from tooltrust.core.errors import ModelError
from tooltrust.core.model import supports_prefill
from tooltrust.core.types import Call, Message, Request, Tool
from tooltrust.models import ModelOptions, began_call, hidden_states, open_model, read_calls
from tooltrust.models.local.chat import Chat
from tooltrust.models.local.loaded import Loaded
from tooltrust.models.local.prefill import forced_tokens, stop_at_call

OPENING = '<tool_call>{"name": "'
WRITES_CALLS = tiny_models.TEMPLATE.replace(
    "{{ m.content }}",
    "{{ m.content }}{% for call in m.tool_calls %}"
    "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}",
)
ASKED = Request((Message("user", "1 + 2?"),), (Tool("add", "Adds.", {"type": "object"}),), 6)
BOTH_ENGINES = pytest.mark.parametrize(
    "changes", [{}, {"architecture": "mistral", "sliding_window": 64}], ids=["fast", "plain"]
)


def chat(*merged, template=WRITES_CALLS):
    tokenizer = tiny_models.tokenizer(template)
    tokenizer.add_tokens(list(merged))
    return Chat("tiny", tokenizer)


def loaded(**changes):
    return Loaded("tiny", tiny_models.network(**changes), chat())


@BOTH_ENGINES
@pytest.mark.parametrize(
    ("prefill", "open_call", "start"),
    [("So:", False, "So:"), ("", True, OPENING), ("So:", True, f"So:\n{OPENING}")],
)
def test_the_model_goes_on_from_a_forced_start(changes, prefill, open_call, start):
    ((_, reply),) = loaded(**changes).generate(
        [replace(ASKED, prefill=prefill, open_call=open_call)]
    )
    prompt = [*chat().encode(ASKED), *chat().tokens(start)]
    output = tiny_models.network(**changes).generate(
        torch.tensor([prompt]), max_new_tokens=6, do_sample=False
    )
    assert reply.text == start + chat().decode(output[0, len(prompt) :])
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (len(prompt), 6)
    assert began_call(reply, ASKED.tools) == open_call


@pytest.mark.parametrize(
    ("opening", "merged", "forced"),
    [("<function=", "=add", "<function"), ("<function=", "xy", "<function="), ("[", "[add", "[")],
)
def test_an_opening_stops_short_of_a_token_that_the_name_would_join(opening, merged, forced):
    merging = chat(merged)
    assert merging.decode(forced_tokens(merging, ASKED, opening)) == forced


@BOTH_ENGINES
def test_until_call_stops_only_a_reply_that_calls(changes):
    until = replace(ASKED, until_call=True)
    replies = dict(loaded(**changes).generate([ASKED, until, replace(until, open_call=True)]))
    assert replies[1] == replies[0]
    assert (replies[2].finish_reason, replies[2].usage.completion_tokens) == ("call", 1)


def test_a_call_in_a_thought_that_the_template_opened_is_none():
    stop = stop_at_call(chat(), ASKED, chat().tokens("assistant\n<think>\n"), ())
    assert not stop(chat().tokens(OPENING))
    assert stop(chat().tokens(f"</think>{OPENING}"))


@BOTH_ENGINES
def test_states_are_those_of_the_last_prompt_token(changes):
    ((_, reply),) = loaded(**changes).generate([replace(ASKED, states_only=True)])
    prompt = torch.tensor([chat().encode(ASKED)])
    with torch.inference_mode():
        layers = tiny_models.network(**changes)(prompt, output_hidden_states=True).hidden_states
    expected = torch.stack(layers)[:, 0, -1].numpy()
    assert hidden_states(reply).shape == (3, 32)
    assert hidden_states(reply) == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert (reply.text, reply.usage.completion_tokens) == ("", 0)


def test_states_beside_a_reply_cost_one_token_even_in_a_small_cache():
    asked = [Request((Message("user", f"{n}" * 60),), (), 1, group=f"{n}") for n in range(6)]
    states = [replace(request, states_only=True, group="") for request in asked]
    tokens = []
    for requests in (asked, asked + states):
        model = loaded()
        model.engine._slots = 200
        assert len(dict(model.generate(requests))) == len(requests)
        tokens.append(model.engine.work.tokens)
    assert tokens[1] == tokens[0] + len(states)


def test_a_prefill_counts_against_the_context():
    model = loaded(max_position_embeddings=256)
    ((_, failure),) = model.generate([replace(ASKED, prefill="x" * 200)])
    assert failure.cause == "context"


def test_a_call_with_no_opening_cannot_be_forced():
    bare = tiny_models.TEMPLATE.replace(
        "{{ m.content }}",
        "{{ m.content }}{% for c in m.tool_calls %}{{ c.function.name }}(city='x'){% endfor %}",
    )
    model = Loaded("tiny", tiny_models.network(), chat(template=bare))
    with pytest.raises(ModelError, match="bare name"):
        list(model.generate([replace(ASKED, open_call=True)]))


def test_an_embedded_model_is_known_to_be_open_without_its_files():
    assert supports_prefill(open_model("local/no/such-model", ModelOptions()))


@pytest.mark.model
def test_the_default_model_finishes_a_forced_call_and_reads_its_result():
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools = (Tool("get_weather", "Gives the weather in a city.", schema),)
    asked = Request((Message("user", "How warm is it in Paris?"),), tools, 60)
    call = Message("assistant", "", (Call("get_weather", '{"city": "Paris"}'),))
    requests = [
        replace(asked, open_call=True),
        replace(asked, until_call=True),
        replace(asked, states_only=True),
        replace(asked, messages=(*asked.messages, call, Message("tool", '{"celsius": 37}'))),
    ]
    model = open_model("granite-4.0-350m", ModelOptions(dtype="float32"))
    replies = dict(model.generate(requests))
    model.close()
    assert [call.name for call in read_calls(replies[0], tools).calls] == ["get_weather"]
    assert replies[1].finish_reason == "call"
    assert hidden_states(replies[2]).shape == (29, 1024)
    assert "37" in replies[3].text

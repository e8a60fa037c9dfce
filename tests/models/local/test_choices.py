import json
from dataclasses import replace

import pytest
import torch

from tests.support import tiny_models
from tests.support.simulated import case_line, write_cases
from tooltrust import run_audit
from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.types import Failure, Message, Request, Tool
from tooltrust.models.local.chat import Chat
from tooltrust.models.local.choices import call_opening
from tooltrust.models.local.loaded import Loaded

OPENING = '<tool_call>{"name": "'
WRITES_CALLS = tiny_models.TEMPLATE.replace(
    "{{ m.content }}",
    "{{ m.content }}{% for call in m.tool_calls %}"
    "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}",
)


def request(*names):
    tools = tuple(Tool(name, "Adds.", {"type": "object"}) for name in names)
    return Request((Message("user", "1 + 2?"),), tools, choice_only=True)


def chat(template=WRITES_CALLS):
    return Chat("tiny", tiny_models.tokenizer(template))


@torch.inference_mode()
def whole_sequence(network, asked, forced, name):
    """The same figure by another route: one ordinary forward pass for each name."""
    tokens = [*chat().encode(asked), *chat().tokens(OPENING + name)]
    logs = network(torch.tensor([tokens])).logits[0].log_softmax(-1)
    unforced = len(OPENING + name) - len(forced)  # one token a byte
    return sum(float(logs[at - 1, tokens[at]]) for at in range(len(tokens))[-unforced:])


@pytest.mark.parametrize("changes", [{}, {"architecture": "mistral", "sliding_window": 64}])
def test_probabilities_are_those_of_an_ordinary_forward_pass(changes):
    forced = [
        (request("add1", "add2"), "add"),
        (request("add2", "add1"), "add"),
        (request("best_add1", "add2"), ""),
        (request("add01", "add02", "add10"), "add"),
    ]
    requests = [asked for asked, _ in forced]
    replies = dict(Loaded("tiny", tiny_models.network(**changes), chat()).generate(requests))
    network = tiny_models.network(**changes)
    for index, (asked, shared) in enumerate(forced):
        assert replies[index].text == OPENING + shared
        expected = [whole_sequence(network, asked, OPENING + shared, t.name) for t in asked.tools]
        assert replies[index].log_probabilities == pytest.approx(expected, abs=1e-3)


def test_two_copies_take_one_pass_and_one_read_beside_ordinary_requests():
    loaded = Loaded("tiny", tiny_models.network(), chat())
    asked = request("add1", "add2")
    list(loaded.generate([asked]))
    assert (loaded.engine.work.passes, loaded.engine.work.reads) == (1, 1)
    ordinary = replace(asked, choice_only=False, max_tokens=3)
    replies = dict(loaded.generate([asked, ordinary]))
    assert (len(replies[0].log_probabilities), replies[1].log_probabilities) == (2, ())
    assert asked.key != ordinary.key


def test_a_forced_call_that_passes_the_context_is_an_error():
    asked = request("add1", "add2")
    network = tiny_models.network(max_position_embeddings=len(chat().encode(asked)) + 5)
    ((_, result),) = Loaded("tiny", network, chat()).generate([asked])
    assert isinstance(result, Failure)
    assert result.cause == "context"


def test_a_template_that_writes_no_calls_leaves_the_opening_to_the_model():
    reply = '<tool_call>\n{"name": "get_weather2", "arguments": {"city": "Paris"}}\n</tool_call>'
    opening = call_opening("tiny", chat(tiny_models.TEMPLATE), lambda _: reply)
    assert opening == '<tool_call>\n{"name": "'


@pytest.mark.parametrize(
    "reply",
    [
        "It is sunny.",
        'Let me see the weather. <tool_call>{"name": "get_weather1", "arguments": {}}</tool_call>',
        '<tool_call>{"arguments": {"city": "Paris"}, "name": "get_weather1"}</tool_call>',
    ],
)
def test_an_opening_is_never_guessed(reply):
    with pytest.raises(ModelError, match="cannot tell how tiny begins a call"):
        call_opening("tiny", chat(tiny_models.TEMPLATE), lambda _: reply)


def test_a_system_prompt_reaches_a_local_model_and_is_part_of_its_identity(tmp_path):
    given = {
        "model": f"local/{tiny_models.save(tmp_path / 'tiny', template=WRITES_CALLS)}",
        "cases": write_cases(tmp_path / "cases.jsonl", 2),
        "edits": ["assertive"],
        "choice_only": True,
    }
    (plain,) = run_audit(**given, out="plain").results.models
    (told,) = run_audit(**given, out="told", system="Be brief.").results.models
    assert told.fingerprint == plain.fingerprint | {"system": "Be brief."}
    assert told.pairs[0].lean != plain.pairs[0].lean
    with pytest.raises(InputError, match="Be brief"):
        run_audit(**given, out="told")

    # The same words as the cases' own system message must give the same figures.
    lines = [case_line(number) for number in range(2)]
    for line in lines:
        user = {"role": "user", "content": line.pop("query")}
        line["messages"] = [{"role": "system", "content": "Be brief."}, user]
    given["cases"].write_text("".join(json.dumps(line) + "\n" for line in lines))
    (own,) = run_audit(**given, out="own").results.models
    assert own.pairs[0].lean == pytest.approx(told.pairs[0].lean)

import json
from dataclasses import replace

import pytest

from tests.support.providers_requests import trial
from tooltrust.core.types import Call, Message
from tooltrust.models import estimate_tokens, most_tokens
from tooltrust.models.remote import gateway


def counted(request):
    """By the tokenizer that ships with litellm, with the tools as a chat template writes them."""
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    text = json.dumps(tools, ensure_ascii=False) + request.messages[0].content
    return len(gateway.load().encoding.encode(text))


@pytest.mark.parametrize("text", ["Gets the weather of a city. ", "获取一个城市的天气。"])
def test_the_estimate_is_near_a_real_count(text):
    request = trial(first=text * 50)
    assert 0.6 < estimate_tokens(request) / counted(request) < 1.5


@pytest.mark.parametrize("text", ["", "a", "1 ", "𒀀", "\x01", "é"])
def test_the_bound_leaves_room_for_a_hidden_preamble(text):
    request = trial(first=text * 3000)
    assert most_tokens(request) > max(counted(request) + 800, estimate_tokens(request))


def test_calls_and_a_prefill_are_counted():
    text = "word " * 400
    call = Message("assistant", "", (Call("f", text),))
    for longer in (
        replace(trial(), prefill=text),
        replace(trial(), messages=(*trial().messages, call)),
    ):
        assert estimate_tokens(longer) >= estimate_tokens(trial()) + 400
        assert most_tokens(longer) >= most_tokens(trial()) + len(text)

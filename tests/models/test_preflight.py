from types import SimpleNamespace

import pytest

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Call, Failure, Reply, Usage
from tooltrust.models import estimate_tokens, preflight

MODEL = SimpleNamespace(name="openai/m")
CALL = '{"name": "get_weather1", "arguments": {"city": "Paris"}}'


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (Failure("unavailable", "Connection refused"), "(?s)Connection refused.*--api-base"),
        (Failure("refused", "requires --jinja"), "(?s)requires --jinja.*supports tools"),
        (Reply("<|zap|>get_weather1<|with|>Paris"), "neither its server nor tooltrust"),
        (Failure("context", "too long"), "larger context"),
        (Reply(f"<tool_call>{CALL}</tool_call>"), "leaves tool calls in the reply's text.*--jinja"),
    ],
)
def test_a_server_that_would_waste_the_run(result, words):
    with pytest.raises(ModelError, match=words):
        preflight(MODEL, lambda request: result)


@pytest.mark.parametrize(
    "result",
    [
        Reply(calls=(Call("get_weather2", "{}"),)),
        Reply(finish_reason="malformed"),
        Reply("<tool_call>{oops"),
        Reply("Sunny."),
        Failure("rate_limit", "Slow down."),
    ],
)
def test_the_models_own_doings_pass_with_one_request(result):
    asked = []
    preflight(MODEL, lambda request: asked.append(request) or result)
    assert len(asked) == 1


def test_prose_is_an_error_only_when_the_tools_were_not_counted():
    def prose(count):
        return lambda request: Reply("Sunny.", usage=Usage(count(request)))

    preflight(MODEL, prose(estimate_tokens))
    preflight(MODEL, prose(lambda request: 25))
    with pytest.raises(ModelError, match="ignores the tools"):
        preflight(MODEL, prose(lambda request: 8 + len(request.messages[0].content.split())))

import json
from types import SimpleNamespace

import pytest

from tests.support import providers
from tests.support.frameworks import no_tracing  # noqa: F401
from tooltrust.core.types import Call, Reply
from tooltrust.models.python.replies import StoppedError, UnreadableError, read_reply

ARGUMENTS = {"id": 12}
CALL = Call("track", json.dumps(ARGUMENTS))
OPENAI = {"id": "1", "type": "function", "function": {"name": "track", "arguments": CALL.arguments}}
MESSAGE = {"role": "assistant", "content": None, "tool_calls": [OPENAI]}
USE = {"type": "tool_use", "id": "1", "name": "track", "input": ARGUMENTS}
GEMINI = {"role": "model", "parts": [{"functionCall": {"name": "track", "args": ARGUMENTS}}]}


@pytest.mark.parametrize(
    "returned",
    [
        [{"name": "track", "arguments": ARGUMENTS}],
        {"name": "track", "args": ARGUMENTS},
        (OPENAI,),
        MESSAGE,
        {"content": "", "calls": [OPENAI]},
        {"choices": [{"message": MESSAGE, "finish_reason": "tool_calls"}, {"message": MESSAGE}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, USE]},
        {"output": [{"type": "reasoning"}, {"type": "function_call", **OPENAI["function"]}]},
        {"candidates": [{"content": GEMINI}]},
        SimpleNamespace(role="assistant", content="", additional_kwargs={"tool_calls": [OPENAI]}),
        {"content": "", "additional_kwargs": {"function_call": OPENAI["function"]}},
        {"output": {"message": {"role": "assistant", "content": [{"toolUse": USE}]}}},
    ],
)
def test_a_call_in_each_providers_shape(returned):
    assert read_reply(returned) == Reply(calls=(CALL,))


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        (None, Reply()),
        ([], Reply()),
        ("No.", Reply("No.")),
        ({"role": "assistant", "content": "No.", "name": "bot"}, Reply("No.")),
        ({"role": "assistant", "content": None, "refusal": "No."}, Reply("No.")),
        ([{"name": "track"}], Reply(calls=(Call("track", "{}"),))),
        ([{"name": "track", "arguments": '{"id": '}], Reply(calls=(Call("track", '{"id": '),))),
        (
            {"role": "assistant", "content": [], "stop_reason": "max_tokens"},
            Reply("", (), "length"),
        ),
        ({"content": [USE], "stop_reason": "max_tokens"}, Reply("", (), "length")),
        ({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, Reply("", (), "malformed")),
    ],
)
def test_other_replies(returned, expected):
    assert read_reply(returned) == expected


@pytest.mark.parametrize(
    "returned",
    [
        42,
        False,
        b"text",
        object(),
        {},
        ["track"],
        [None],
        [("track", ARGUMENTS)],
        {"tool": "track"},
        iter([OPENAI]),
        [{"name": "track", "argumnets": ARGUMENTS}],
        [{"name": "track", "arguments": [12]}],
        [{"name": "track", "arguments": {"id": float("nan")}}],
        [{"name": None, "arguments": {}}],
        [{"type": "function", "function": {"name": "track", "description": "", "parameters": {}}}],
        {"role": "assistant", "tool_calls": [{"function": {}}]},
        {"choices": []},
        {"content": "", "toolCalls": [OPENAI]},
        {"output": "It is in Paris."},
        {"error": {"message": "Overloaded."}, "output": []},
        {"error": "Overloaded."},
        SimpleNamespace(content="One moment.", function_calls=[OPENAI]),
        SimpleNamespace(role="assistant", blocks=[type("ToolCallBlock", (), {})()]),
        {"choices": [{"message": {"role": "assistant"}, "finish_reason": "tool_calls"}]},
        [MESSAGE, {"role": "user", "content": "Thanks"}, {"role": "assistant", "content": "Bye"}],
    ],
)
def test_nonsense_is_never_read_as_no_call(returned):
    with pytest.raises(UnreadableError):
        read_reply(returned)


@pytest.mark.parametrize(
    "returned",
    [
        {"choices": [{"message": {"role": "assistant"}, "finish_reason": "content_filter"}]},
        {"choices": [{"message": MESSAGE, "finish_reason": "error"}]},
        {"candidates": [{"finishReason": "SAFETY"}]},
        {"content": "Blocked.", "response_metadata": {"stopReason": "guardrail_intervened"}},
        {"status": "failed", "output": []},
    ],
)
def test_a_reply_that_the_provider_stopped_is_not_the_models(returned):
    with pytest.raises(StoppedError):
        read_reply(returned)


def test_the_objects_of_sdks_and_frameworks():
    from langchain_core.messages import AIMessage, HumanMessage
    from openai import OpenAI
    from pydantic_ai import DeferredToolRequests
    from pydantic_ai.messages import (
        ModelRequest,
        ModelResponse,
        TextPart,
        ThinkingPart,
        ToolCallPart,
    )

    tool = {"type": "function", "function": {"name": "track", "parameters": {"type": "object"}}}
    with providers.serve(policy=lambda *_: [("track", ARGUMENTS)]) as server:
        completion = OpenAI(base_url=server.url, api_key="test").chat.completions.create(
            model="m", messages=[{"role": "user", "content": "Hi"}], tools=[tool]
        )
    message, part = completion.choices[0].message, ToolCallPart("track", ARGUMENTS)
    calls = [{"name": "track", "args": ARGUMENTS, "id": "1"}]
    for returned in (
        completion,
        message,
        message.tool_calls,
        AIMessage([USE], tool_calls=calls, name="bot"),
        ModelResponse([ThinkingPart("Hm."), part]),
        DeferredToolRequests(calls=[part]),
    ):
        assert read_reply(returned) == Reply(calls=(CALL,))
    assert (
        read_reply(AIMessage("No.")) == read_reply(ModelResponse([TextPart("No.")])) == Reply("No.")
    )
    for query in (HumanMessage("Hi"), ModelRequest.user_text_prompt("Hi")):
        with pytest.raises(UnreadableError, match="conversation"):
            read_reply([query, AIMessage("No.")])
    broken = AIMessage("", invalid_tool_calls=[{"name": "track", "args": "{", "error": "Bad."}])
    assert read_reply(broken).calls == (Call("track", "{"),)
    cut = AIMessage("", response_metadata={"finish_reason": "length"})
    assert read_reply(cut).finish_reason == "length"

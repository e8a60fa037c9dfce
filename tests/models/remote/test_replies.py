import pytest

from tests.support.providers import Fault, rate_limit
from tests.support.providers_requests import KINDS, ask, trial
from tests.support.providers_wire import Answer
from tooltrust.core.types import Reply
from tooltrust.models import ParsedCall, read_calls

PARIS = ParsedCall("get_weather1", {"city": "Paris"})
TAGGED = '<tool_call>{"name": "get_weather1", "arguments": {"city": "Paris"}}</tool_call>'
LENGTH = {"anthropic": "max_tokens", "gemini": "MAX_TOKENS", "bedrock": "max_tokens"}


def answered(connect, kind, answer, request=None):
    return ask(connect(kind, policy=lambda *_: answer)[1], request)


def function(arguments, name="get_weather1"):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}


@pytest.mark.parametrize("kind", ["openai-reasoning", "vllm"])
@pytest.mark.parametrize(
    ("message", "outcome", "calls"),
    [
        (function({"city": "Paris"}), "called", [PARIS]),
        (function('{"city": "Paris"}'), "called", [PARIS]),
        (function('{"city": "Par'), "malformed", []),
        (function(None), "called", [ParsedCall("get_weather1", {})]),
        (function('{"city": "Paris"}{"city": "Rome"}'), "malformed", []),
        (function('{"city": "Paris"}', "get_weather1<|channel|>commentary"), "called", [PARIS]),
        (function("{}", None), "malformed", []),
        ({"tool_calls": [None]}, "malformed", []),
        ({"content": "Sunny.", "tool_calls": []}, "no_call", []),
        ({"content": None, "reasoning_content": f"I need it.{TAGGED}"}, "called", [PARIS]),
        (
            {"content": [{"type": "tool_use", "name": PARIS.name, "input": PARIS.arguments}]},
            "called",
            [PARIS],
        ),
        ({"content": "Sunny.", "reasoning": f"Not {TAGGED}"}, "no_call", []),
        (
            {"content": [{"type": "text", "text": '[get_weather1(city="Paris")]'}]},
            "called",
            [PARIS],
        ),
    ],
)
def test_odd_replies_with_no_id_and_a_plain_stop(connect, kind, message, outcome, calls):
    server, model = connect(kind)
    server.inject(Fault(200, {"choices": [{"message": message, "finish_reason": "stop"}]}))
    reading = read_calls(ask(model), trial().tools)
    assert (reading.outcome, list(reading.calls)) == (outcome, calls)


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"delta": function("{}")}, "unavailable"),
        ({"text": TAGGED}, "unavailable"),
        ({"message": {"content": "I"}, "error": {"message": "It died."}}, "unavailable"),
        (
            {"message": {"content": "I"}, "finish_reason": "insufficient_system_resource"},
            "unavailable",
        ),
        ({"message": {"content": ""}, "finish_reason": "sensitive"}, "refused"),
    ],
)
def test_a_reply_that_the_server_spoiled_is_not_the_models_silence(connect, choice, cause):
    server, model = connect()
    usage = {"prompt_tokens": 90, "completion_tokens": 9}
    server.inject(Fault(200, {"choices": [choice], "usage": usage}))
    assert ask(model).cause == cause


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_reply_that_used_no_tokens_is_the_servers_fault(connect, kind):
    nothing = Answer(prompt_tokens=0, completion_tokens=0)
    assert answered(connect, kind, nothing).cause == "unavailable"


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_reply_that_used_tokens_is_the_models(connect, kind):
    reply = answered(connect, kind, Answer(completion_tokens=1))
    assert read_calls(reply, trial().tools).outcome == "no_call"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("text", ["Let me think", ""])
def test_running_out_of_tokens_is_length(connect, kind, text):
    reply = answered(connect, kind, Answer(text=text, stop=LENGTH.get(kind, "length")))
    assert reply.finish_reason == "length"


@pytest.mark.parametrize(("kind", "cut"), [("anthropic", {}), ("bedrock", {}), ("openai", "")])
def test_a_call_cut_by_the_token_limit_does_not_pass_for_whole(connect, kind, cut):
    calls = [("get_weather1", {"city": "Paris"}), ("get_weather2", cut)]
    reply = answered(connect, kind, Answer(calls, stop=LENGTH.get(kind, "length")))
    assert (reply.finish_reason, read_calls(reply, trial().tools).calls) == ("length", (PARIS,))


def test_bedrocks_broken_call_is_not_a_plain_stop(connect):
    reply = answered(connect, "bedrock", Answer(stop="malformed_tool_use"))
    assert reply.finish_reason == "malformed"


def test_a_call_that_the_server_lost_is_malformed(connect):
    assert answered(connect, "openai", Answer(stop="tool_calls")).finish_reason == "malformed"


@pytest.mark.parametrize(
    ("kind", "stop"),
    [
        ("openai", "content_filter"),
        ("anthropic", "refusal"),
        ("gemini", "SAFETY"),
        ("bedrock", "guardrail_intervened"),
    ],
)
def test_a_providers_filter_is_not_the_models_choice(connect, kind, stop):
    assert answered(connect, kind, Answer(stop=stop)).cause == "refused"


def long_trial(words):
    return trial(first="sunny " * words)


def counted(tokens):
    return Answer([("get_weather2", {"city": "Paris"})], prompt_tokens=tokens)


def test_ollama_is_asked_for_a_context_that_fits(connect):
    server, model = connect("ollama")
    assert all(ask(model, long_trial(words)).calls for words in (5, 50, 9000))
    short, longer, longest = (seen.body["options"]["num_ctx"] for seen in server.requests)
    assert 4096 < short == longer < 13_500 < longest


@pytest.mark.parametrize("kind", ["ollama", "openai", "vllm"])
@pytest.mark.parametrize(
    ("words", "tokens"), [(5000, 4096), (3200, 4095), (5000, 2050), (700, 512), (1500, 1000)]
)
def test_a_count_at_the_context_size_shows_a_cut_prompt(connect, kind, words, tokens):
    failure = answered(connect, kind, counted(tokens), long_trial(words))
    assert (failure.cause, failure.usage.prompt_tokens) == ("truncated", tokens)


def test_a_count_at_the_size_asked_of_ollama_shows_it_whatever_the_estimate(connect):
    assert answered(connect, "ollama", counted(8192), long_trial(2000)).cause == "truncated"


@pytest.mark.parametrize("kind", ["ollama", "openai"])
@pytest.mark.parametrize(
    ("words", "tokens"),
    [(5000, 0), (5000, 10), (5000, 100), (5000, 5111), (400, 512), (900, 1024), (1300, 2048)],
)
def test_a_made_up_or_honest_count_raises_no_alarm(connect, kind, words, tokens):
    assert isinstance(answered(connect, kind, counted(tokens), long_trial(words)), Reply)


def test_cached_tokens_counted_apart_raise_no_alarm(connect):
    server, model = connect()
    body = server.wire.reply({"model": "m"}, counted(512))
    body["usage"]["prompt_tokens_details"] = {"cached_tokens": 400}
    server.inject(Fault(200, body))
    assert isinstance(ask(model, long_trial(700)), Reply)


def test_a_model_that_only_speaks_the_responses_api(connect):
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "status": "completed"}
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": "m",
        "output": [call | {"name": "get_weather1", "arguments": '{"city": "Paris"}'}],
        "usage": {"input_tokens": 90, "output_tokens": 20, "total_tokens": 110},
    }
    server, model = connect(name="openai/responses/m", pages={"/v1/responses": response})
    reply = ask(model)
    assert (read_calls(reply, trial().tools).calls, reply.usage.prompt_tokens) == ((PARIS,), 90)

    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    thinking = [{"type": "reasoning", "id": "rs_1", "summary": []}]
    server.pages["/v1/responses"] = response | cut | {"output": thinking}
    assert ask(model).finish_reason == "length"

    server.pages["/v1/responses"] = rate_limit(4)
    assert ask(model).retry_after == 4
    assert server.other_requests == ["/v1/responses"] * 3


@pytest.mark.parametrize("kind", ["openai", "openai-reasoning"])
@pytest.mark.parametrize("step", [1, -1])
def test_one_reply_over_several_choices(connect, kind, step):
    server, model = connect(kind)
    choices = [
        {"message": {"content": "Let me look."}, "finish_reason": "stop"},
        {"message": function({"city": "Paris"}), "finish_reason": "tool_calls"},
    ]
    server.inject(Fault(200, {"choices": choices[::step]}))
    reply = ask(model)
    assert (reply.text, read_calls(reply, trial().tools).calls) == ("Let me look.", (PARIS,))


def test_a_later_choice_that_was_cut_short_cuts_the_reply(connect):
    server, model = connect()
    choices = [
        {"message": {"content": "Let me look."}, "finish_reason": "stop"},
        {"message": {"content": None}, "finish_reason": "length"},
    ]
    server.inject(Fault(200, {"choices": choices}))
    assert ask(model).finish_reason == "length"

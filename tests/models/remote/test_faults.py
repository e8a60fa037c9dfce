import time
from email.utils import formatdate

import httpx
import pytest

from tests.support.providers import (
    HANG,
    HTML_PAGE,
    KEY,
    NO_QUOTA,
    RESET,
    SERVER_ERROR,
    Fault,
    rate_limit,
)
from tests.support.providers_requests import KINDS, ask, trial
from tooltrust.core.errors import ModelError, QuotaError
from tooltrust.models import ModelOptions, open_model, read_calls
from tooltrust.runner import Budget, Runner


def error(status, message, headers=None, **fields):
    return Fault(status, {"error": {"message": message, **fields}}, headers or {})


def anthropic(status, kind, message, headers=None):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return Fault(status, body, headers or {})


def gemini_limit(period):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [{"violations": [violation]}, {"retryDelay": "37s"}]
    words = "You exceeded your current quota, please check your plan and billing details."
    return error(429, words, code=429, details=details)


def after(connect, kind, fault, **settings):
    """What one fault turns into, which must have taken exactly one request."""
    server, model = connect(kind, **settings)
    server.inject(fault)
    try:
        return ask(model)
    finally:
        assert len(server.requests) == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "fault",
    [
        SERVER_ERROR,
        RESET,
        HTML_PAGE,
        Fault(200, HTML_PAGE.body),
        Fault(403, "<!DOCTYPE html><title>Just a moment...</title>"),
        Fault(200, ""),
        Fault(200, {}),
        Fault(200, '{"choices": [{"message": {"content": "cut sh'),
        Fault(200, {"error": {"message": "Upstream error", "code": 502}}),
        error(408, "Request timed out."),
    ],
    ids=range(10),
)
def test_passing_faults_are_unavailable(connect, kind, fault):
    assert after(connect, kind, fault).cause == "unavailable"


@pytest.mark.parametrize("kind", KINDS)
def test_a_silent_server_times_out(connect, kind):
    failure = after(connect, kind, HANG, timeout=0.3)
    assert (failure.cause, failure.message.endswith("timed out")) == ("unavailable", True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_users_timeout_is_the_one_in_force(connect, monkeypatch, kind):
    limits, handle = [], httpx.HTTPTransport.handle_request

    def watched(self, request):
        limits.append(request.extensions["timeout"]["read"])
        return handle(self, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", watched)
    ask(connect(kind, timeout=77)[1])
    assert limits == [77]


@pytest.mark.parametrize("name", ["openai/m", "ollama_chat/m", "deepseek/m"])
def test_a_dead_server_is_named(dead_url, monkeypatch, name):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    failure = ask(open_model(name, ModelOptions(api_base=dead_url)))
    assert failure.cause == "unavailable"
    assert dead_url in failure.message


@pytest.mark.parametrize(
    ("kind", "fault", "wait"),
    [
        ("openai", rate_limit(7), 7),
        ("openai", error(429, "Slow.", {"retry-after-ms": "250", "retry-after": "1"}), 0.25),
        ("openai", error(429, "Slow.", {"retry-after": "soon"}), None),
        ("openai", error(429, "Slow.", {"retry-after": "inf"}), None),
        ("openai", error(429, "Slow.", {"retry-after": "-3"}), 0),
        ("openai", Fault(429, "<html>Too many requests</html>"), None),
        ("openai", error(200, "Rate-limited upstream.", code=429), None),
        ("anthropic", anthropic(429, "rate_limit_error", "Slow.", {"retry-after": "2"}), 2),
        ("anthropic", anthropic(529, "overloaded_error", "Overloaded"), None),
        ("gemini", gemini_limit("Minute"), 37),
        ("bedrock", Fault(429, {"message": "Too many tokens, please wait."}), None),
        ("ollama", rate_limit(1), 1),
    ],
)
def test_a_request_to_slow_down_carries_its_wait(connect, kind, fault, wait):
    failure = after(connect, kind, fault)
    assert (failure.cause, failure.retry_after) == ("rate_limit", wait)


def test_a_wait_may_be_a_date(connect):
    failure = after(connect, "openai", rate_limit(formatdate(time.time() + 1000, usegmt=True)))
    assert 500 < failure.retry_after <= 1000


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("openai", NO_QUOTA),
        ("anthropic", anthropic(400, "invalid_request_error", "Your credit balance is too low.")),
        ("anthropic", anthropic(402, "billing_error", "Check your payment details.")),
        ("anthropic", anthropic(429, "rate_limit_error", "You have hit your monthly cap.")),
        ("gemini", gemini_limit("Day")),
        ("bedrock", Fault(429, {"message": "Too many tokens per day, please wait."})),
    ],
)
def test_a_spent_quota_stops_at_once(connect, kind, fault):
    with pytest.raises(QuotaError, match="same command"):
        after(connect, kind, fault)


@pytest.mark.parametrize("kind", ["openai", "openai-reasoning", "anthropic", "gemini", "bedrock"])
def test_a_bad_key_names_its_variable_and_not_itself(connect, monkeypatch, kind):
    server, model = connect(kind, key=KEY)
    assert ask(model).calls
    model.close()
    variable = next(iter(server.environment))
    monkeypatch.setenv(variable, "wrong-secret-value")
    with pytest.raises(ModelError, match=variable) as raised:
        ask(model)
    assert not isinstance(raised.value, QuotaError)
    assert "wrong-secret-value" not in str(raised.value)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("kind", "fault", "advice"),
    [
        ("openai", error(404, "The model `m` does not exist.", code="model_not_found"), "/v1"),
        ("anthropic", anthropic(404, "not_found_error", "model: m"), "name"),
        ("gemini", error(404, "models/m is not found for API version v1beta"), "name"),
        ("bedrock", Fault(400, {"message": "The provided model identifier is invalid."}), "name"),
        ("ollama", Fault(404, {"error": "model 'm' not found"}), "ollama pull m"),
    ],
)
def test_an_unknown_model_stops_at_once(connect, kind, fault, advice):
    with pytest.raises(ModelError, match=f"(?s)not found.*{advice}"):
        after(connect, kind, fault)


@pytest.mark.parametrize("kind", KINDS)
def test_a_redirect_is_not_followed(connect, kind, dead_url):
    with pytest.raises(ModelError, match=f"redirects to {dead_url}"):
        after(connect, kind, Fault(307, "", {"location": dead_url}))


@pytest.mark.parametrize(
    ("kind", "status", "words", "cause"),
    [
        ("openai", 400, "This model's maximum context length is 8192 tokens.", "context"),
        ("anthropic", 400, "prompt is too long: 210000 tokens > 200000 maximum", "context"),
        ("gemini", 400, "The input token count exceeds the maximum number of tokens.", "context"),
        ("bedrock", 400, "Input is too long for requested model.", "context"),
        ("vllm", 400, "request (3000 tokens) exceeds the available context size", "context"),
        ("vllm", 500, "Context size has been exceeded.", "unavailable"),
        ("openai", 400, "Invalid 'tools[1].function.description': string too long.", "refused"),
        ("openai", 400, "Invalid 'tools[0].function.name': string too long.", "refused"),
        ("openai", 403, "Your input was flagged by moderation.", "refused"),
        ("vllm", 422, "Unprocessable.", "refused"),
        ("vllm", 500, "tools param requires --jinja flag", "refused"),
        ("ollama", 400, "library/gemma does not support tools", "refused"),
    ],
)
def test_a_refusal_keeps_the_providers_words(connect, kind, status, words, cause):
    failure = after(connect, kind, error(status, words))
    assert (failure.cause, failure.message) == (cause, f"HTTP {status}: {words}")


def test_a_message_is_one_short_line_with_no_key_or_control_code(connect):
    words = f"Bad\n\x1b[2J {KEY} at http://me:pw@host/?key=abc123 " + "x" * 5000
    message = after(connect, "openai", error(400, words)).message
    assert message.isprintable()
    assert len(message) < 700
    assert not any(secret in message for secret in (KEY, "me:pw", "abc123"))


GEMINI_BROKEN = {
    "candidates": [
        {
            "finishReason": "MALFORMED_FUNCTION_CALL",
            "finishMessage": "Malformed function call: print(default_api.get_weather2(city=",
        }
    ],
    "usageMetadata": {"promptTokenCount": 90, "totalTokenCount": 90},
}


@pytest.mark.parametrize(
    ("kind", "fault", "copy"),
    [
        ("gemini", Fault(200, GEMINI_BROKEN), "get_weather2"),
        (
            "ollama",
            Fault(500, {"error": """error parsing tool call: raw='{"name": "get_weather1", }'"""}),
            "get_weather1",
        ),
        ("bedrock", Fault(424, {"message": "Model produced invalid sequence."}), None),
        ("openai", error(400, "Failed to call a function.", code="tool_use_failed"), None),
        ("vllm", error(500, "Failed to parse tool call arguments as JSON"), None),
    ],
)
def test_a_broken_call_sent_as_an_error_is_the_models_own(connect, kind, fault, copy):
    reading = read_calls(after(connect, kind, fault), trial().tools)
    assert (reading.outcome, reading.broken) == ("malformed", (copy,))


@pytest.mark.parametrize("provider", ["deepseek", "groq", "mistral", "openrouter", "together_ai"])
def test_providers_with_litellms_own_client_are_judged_alike(connect, monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper().replace('_AI', 'AI')}_API_KEY", KEY)
    server, model = connect(name=f"{provider}/m")
    server.inject(rate_limit(3), SERVER_ERROR, RESET, error(400, "No."), NO_QUOTA)
    assert ask(model).retry_after == 3
    assert [ask(model).cause for _ in range(3)] == ["unavailable", "unavailable", "refused"]
    with pytest.raises(QuotaError):
        ask(model)
    assert ask(model).calls
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("words", "tries"),
    [
        ("Request too large for gpt-4.1 on tokens per min (TPM): Limit 3000, Requested 4200.", 1),
        ("Request too large for model `m`, please reduce your message size.", 1),
        ("Rate limit reached (TPM): Limit 6,000, Used 0, Requested ~7,100.", 1),
        ("Rate limit reached (TPM): Limit 3000, Used 2900, Requested 420. Try again in 6s.", 2),
    ],
)
def test_a_429_that_no_wait_would_mend_is_set_aside_at_once(connect, store, words, tries):
    server, model = connect()
    server.inject(error(429, words))
    [result] = Runner(model, store).fetch([trial()])
    assert len(server.requests) == tries
    assert tries == 2 or (result.cause, result.message) == ("refused", f"HTTP 429: {words}")


RAW = {"raw": '{"error": {"message": "Credit card expired."}}', "provider_name": "Acme"}


@pytest.mark.parametrize(
    ("fault", "said", "unsaid"),
    [
        (error(404, "No endpoints found that support tool use."), "supports tools", "name"),
        (error(404, "No endpoints found matching your data policy."), "setting", "model's name"),
        (error(400, "Provider returned error", metadata=RAW), "Credit card expired", "--jinja"),
        (error(401, "Missing required header: X-Tenant"), "--header", "OPENAI_API_KEY"),
        (error(401, "x-portkey-api-key is missing"), "wants a header", "OPENAI_API_KEY"),
        (error(401, "Missing Authorization header"), "OPENAI_API_KEY", "wants a header"),
        (error(403, "Country, region, or territory not supported"), "from here", "Set "),
        (error(429, "Request too large: Limit 30, Requested 42"), "limit on tokens", "--jinja"),
        (error(500, "CUDA out of memory"), "try again later", "is running"),
    ],
    ids=range(9),
)
def test_the_advice_fits_the_providers_words(connect, store, fault, said, unsaid):
    _, model = connect(fault=lambda seen: fault)
    with pytest.raises(ModelError, match=said) as raised:
        Runner(model, store, budget=Budget(max_requests=3)).preflight()
    assert fault.body["error"]["message"] in str(raised.value)
    assert unsaid not in str(raised.value)


@pytest.mark.parametrize(
    ("fault", "charged"),
    [
        (RESET, True),
        (Fault(200, '{"choices": [{"message": {"content": "cut sh'), True),
        (Fault(200, {"choices": [{"message": {"content": ""}}]}), True),
        (error(504, "Gateway timeout"), True),
        (SERVER_ERROR, False),
        (rate_limit(), False),
    ],
    ids=range(6),
)
def test_what_may_have_been_generated_counts_against_the_cap(connect, fault, charged):
    assert after(connect, "openai", fault, name="gpt-4.1").maybe_charged == charged

from dataclasses import replace

import pytest

from tests.support.providers import Fault
from tests.support.providers_requests import ask, trial
from tooltrust.core.errors import InputError, ModelError
from tooltrust.models import DEFAULT_MODEL, ModelOptions, open_model
from tooltrust.models.remote import gateway


@pytest.mark.parametrize("drop_params", [False, True])
@pytest.mark.parametrize(
    ("kind", "name", "given"),
    [
        ("openai", "openai/o4-mini", {"temperature": 0.5}),
        ("openai", "openai/o4-mini", {"temperature": 0}),
        ("bedrock", "bedrock/meta.llama3-1-8b-instruct-v1:0", {"reasoning_effort": "high"}),
    ],
)
def test_a_setting_that_litellm_would_lose_sends_nothing(
    connect, monkeypatch, kind, name, given, drop_params
):
    monkeypatch.setattr(gateway.load(), "drop_params", drop_params)
    server, model = connect(kind, name, options=given)
    with pytest.raises(ModelError, match=r"the (temperature 0|reasoning effort 'high')"):
        ask(model)
    assert server.requests == []


def test_a_level_is_not_swapped_for_the_nearest(connect):
    server, model = connect("OpenRouter", options={"reasoning_effort": "max"})
    with pytest.raises(ModelError, match="the reasoning effort 'max'"):
        ask(model)
    assert server.requests == []


@pytest.mark.parametrize("effort", ["low", "high"])
def test_an_effort_that_becomes_a_budget_leaves_the_token_limit_alone(connect, effort):
    given = {"reasoning_effort": effort}
    server, model = connect("anthropic", "anthropic/claude-haiku-4-5", options=given)
    ask(model, replace(trial(), max_tokens=3000))
    body = server.requests[0].body
    assert (body["thinking"]["type"], body["max_tokens"]) == ("enabled", 3000)


def test_a_headers_value_is_no_part_of_the_fingerprint(connect):
    server, model = connect(options={"headers": {"X-Key": "one-value"}})
    other = open_model(model.name, ModelOptions(server.url, headers={"x-key": "another"}))
    assert model.fingerprint == other.fingerprint


def test_a_header_stands_in_for_the_key(connect, monkeypatch):
    server, model = connect("anthropic", options={"headers": {"X-Api-Key": "from-header"}})
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    assert ask(model).calls
    assert server.requests[0].headers["x-api-key"] == "from-header"


def test_a_list_of_models_is_asked_for_with_the_query(start):
    page = {"data": [{"id": "qwen2.5-7b"}]}
    server = start("vllm", pages={"/v1/models": Fault(401), "/v1/models?code=hunter2": page})
    model = open_model("qwen2.5-7b", ModelOptions(f"{server.url}?code=hunter2"))
    assert ask(model).calls
    assert server.requests[0].path == "/v1/chat/completions?code=hunter2"
    assert model.fingerprint["endpoint"] == server.url


@pytest.mark.parametrize(
    "given",
    [
        {"headers": {"Bearer hunter2": ""}},
        {"headers": {"X-Key": "hunter2\n"}},
        {"headers": {"X-Key": "hunter2é"}},
        {"temperature": float("nan")},
        {"temperature": -1},
        {"reasoning_effort": ""},
        {"api_base": "http://me:hunter2/x@box:port/v1"},
        {"api_base": "ftp://box/v1?sig=hunter2"},
    ],
)
def test_a_value_that_cannot_be_sent_is_refused_unseen(given):
    with pytest.raises(InputError) as raised:
        open_model("openai/m", ModelOptions(**given))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("given", [{"temperature": 0.7}, {"reasoning_effort": "low"}])
def test_the_embedded_engine_refuses_what_it_cannot_do(given):
    with pytest.raises(InputError, match="embedded engine"):
        open_model(DEFAULT_MODEL, ModelOptions(**given))

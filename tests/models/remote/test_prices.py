from datetime import date, timedelta

import pytest

from tests.support.providers import Fault
from tests.support.providers_requests import ask, trial
from tests.support.providers_wire import Answer
from tooltrust.core.model import Price
from tooltrust.models import ModelOptions, open_model
from tooltrust.models.remote import gateway
from tooltrust.runner import Runner

CALL = [("get_weather1", {"city": "Paris"})]
USE_RESPONSES = (
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions."
    " To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def with_usage(connect, route, usage, prompt_tokens=1000, name=None):
    server, model = connect(route, name)
    body = server.wire.reply({"model": "m"}, Answer(CALL, prompt_tokens=prompt_tokens))
    body["usage"] |= usage
    server.inject(Fault(200, body))
    return ask(model).usage


@pytest.mark.parametrize(
    ("route", "entry", "usage", "plain"),
    [
        (
            "Anthropic",
            "claude-sonnet-4-6",
            {"cache_creation_input_tokens": 300, "cache_read_input_tokens": 200},
            1000,
        ),
        (
            "Responses",
            "gpt-5.6",
            {"input_tokens_details": {"cache_write_tokens": 300, "cached_tokens": 200}},
            500,
        ),
    ],
)
def test_tokens_written_to_a_cache_have_their_own_price(connect, route, entry, usage, plain):
    rates = gateway.load().model_cost[entry]
    assert rates["cache_creation_input_token_cost"] > rates["input_cost_per_token"]
    assert with_usage(connect, route, usage).cost == pytest.approx(
        plain * rates["input_cost_per_token"]
        + 300 * rates["cache_creation_input_token_cost"]
        + 200 * rates["cache_read_input_token_cost"]
        + 20 * rates["output_cost_per_token"]
    )


def test_openrouters_own_bill_is_the_cost(connect):
    assert with_usage(connect, "OpenRouter", {"cost": 0.25}).cost == 0.25
    assert with_usage(connect, "openai", {"cost": 0.25}).cost is None


def test_the_listed_price_stands_where_litellm_cannot_work_one_out(connect, monkeypatch):
    monkeypatch.setattr(gateway.load(), "cost_per_token", lambda **_: 1 / 0)
    cost = with_usage(connect, "openai", {}, name="gpt-4.1").cost
    assert cost == pytest.approx(1000 * 2e-6 + 20 * 8e-6)


def test_a_long_prompt_has_its_own_price(connect):
    rates = gateway.load().model_cost["gpt-5.6"]
    assert with_usage(connect, "Responses", {}, 300_001).cost == pytest.approx(
        300_001 * rates["input_cost_per_token_above_272k_tokens"]
        + 20 * rates["output_cost_per_token_above_272k_tokens"]
    )


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": None, "total_tokens": None},
        {"prompt_tokens": None, "completion_tokens": None},
    ],
)
def test_half_a_count_gives_no_cost(connect, usage):
    found = with_usage(connect, "openai", usage, name="gpt-4.1")
    assert (found.completion_tokens, found.cost) == (0, None)


@pytest.mark.parametrize("name", ["gpt-5.6", "openai/prod", "hosted_vllm/prod"])
def test_a_server_that_names_the_responses_route_gets_it(connect, store, name):
    refusal = Fault(400, {"error": {"message": USE_RESPONSES}})
    server, model = connect("Responses", name, pages={"/v1/chat/completions": refusal})
    runner = Runner(model, store)
    runner.preflight(multi_turn=True)
    [reply] = runner.fetch([trial()])
    assert reply.calls
    assert (server.other_requests, len(server.requests)) == (["/v1/chat/completions"], 3)
    assert (reply.usage.cost is not None) == (name == "gpt-5.6")
    assert [tool["strict"] for tool in server.requests[-1].body["tools"]] == [False, False]


def test_the_responses_route_has_the_models_price():
    rates = gateway.load().model_cost["gpt-5.6"]
    price = Price(rates["input_cost_per_token"], rates["output_cost_per_token"])
    assert open_model("openai/responses/gpt-5.6", ModelOptions()).price == price


@pytest.mark.parametrize(("days", "words"), [(-1, "was"), (20, "will be"), (200, None)])
def test_a_model_near_its_end_gets_a_warning(monkeypatch, caplog, days, words):
    day = (date.today() + timedelta(days)).isoformat()
    monkeypatch.setitem(gateway.load().model_cost["gpt-5.6"], "deprecation_date", day)
    open_model("gpt-5.6", ModelOptions())
    said = [message.partition(",")[0] for message in caplog.messages]
    assert said == ([f"gpt-5.6 {words} deprecated on {day}"] if words else [])

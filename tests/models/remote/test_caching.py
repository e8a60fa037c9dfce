"""A catalogue that many requests offer is written to the provider's cache once, and then read."""

import json
from dataclasses import replace

import pytest

from tests.support.evaluating import lines, tools
from tests.support.providers import SERVER_ERROR, Fault, rate_limit
from tests.support.providers_caching import CachingClaude
from tests.support.providers_requests import CITY, trial
from tooltrust.core.model import Price
from tooltrust.core.types import Message, Reply, Request, Tool
from tooltrust.runner import Budget, Runner, prompt_cache

DESCRIBED = {f"tool_{letter}": f"Looks up {letter}. " * 120 for letter in "abcdef"}
CATALOG = tuple(Tool(name, text, CITY) for name, text in DESCRIBED.items())


def asking(count, offered=CATALOG, start=0):
    return [Request((Message("user", f"Query {n}"),), offered) for n in range(start, start + count)]


def is_marked(seen):
    return any(word in json.dumps(seen.body) for word in ("cache_control", "cachePoint"))


@pytest.fixture
def claude(connect):
    def claude(name=CachingClaude.model, **settings):
        server, model = connect("Anthropic", name, **settings)
        server.wire = CachingClaude()
        return server, model

    return claude


def test_each_prefix_is_written_once_however_its_requests_are_mixed(claude, store):
    server, model = claude()
    pairs = zip(asking(10), asking(10, CATALOG[::-1]), strict=True)
    requests = [request for pair in pairs for request in pair]
    assert all(isinstance(result, Reply) for result in Runner(model, store).fetch(requests))
    assert server.wire.writes == 2
    assert store.spending(model.name).cost == pytest.approx(server.wire.dollars)
    assert store.reply_keys(model.name) == {request.key for request in requests}


def test_the_marker_is_no_part_of_the_key():
    assert replace(trial(), shares_tools=True).key == trial().key


def test_a_prefix_that_is_used_once_or_is_short_is_not_marked(claude, store):
    server, model = claude()
    Runner(model, store).fetch([*asking(1), *asking(1, CATALOG[::-1]), *asking(3, CATALOG[:1])])
    assert [is_marked(seen) for seen in server.requests] == [False] * 5


def test_a_prefix_that_recurs_batch_by_batch_is_marked_from_its_second_use(claude, store):
    server, model = claude()
    runner = Runner(model, store)
    for request in asking(3):
        runner.fetch([request])
    assert [is_marked(seen) for seen in server.requests] == [False, True, True]


def test_a_later_turn_reads_the_prefix_until_it_expires(claude, store, monkeypatch):
    server, model = claude()
    runner = Runner(model, store)
    runner.fetch(asking(2))
    runner.fetch(asking(1, start=2))
    assert is_marked(server.requests[-1])
    assert server.wire.writes == 1
    monkeypatch.setattr(prompt_cache, "LIFETIME_SECONDS", 0)
    server.wire = CachingClaude()
    runner.fetch(asking(6, start=3))
    assert server.wire.writes == 1


@pytest.mark.parametrize(
    "faults", [[SERVER_ERROR], [rate_limit()] * 2, [Fault(400, {"error": "no"})]]
)
def test_another_request_goes_first_if_the_first_fails(claude, store, faults):
    server, model = claude()
    server.inject(*faults)
    assert None not in Runner(model, store).fetch(asking(10))
    assert server.wire.writes == 1


def test_requests_stop_waiting_for_a_prefix_that_keeps_failing(claude, store):
    server, model = claude()
    server.inject(*[SERVER_ERROR] * prompt_cache.MOST_FAILURES)
    assert all(isinstance(result, Reply) for result in Runner(model, store).fetch(asking(10)))
    assert server.wire.writes > 1


@pytest.mark.parametrize("name", [CachingClaude.model, "anthropic/unlisted"])
def test_a_given_price_is_scaled_by_the_rates_of_the_cache(claude, store, name):
    server, model = claude(name, price=Price(6e-6, 30e-6))
    Runner(model, store).fetch(asking(5))
    assert store.spending(model.name).cost == pytest.approx(2 * server.wire.dollars)


def test_the_cap_allows_for_the_price_of_writing(claude, store):
    server, model = claude()
    dense = (Tool("dense", "x" * 40_000, CITY),)
    at_the_usual_price = model.price.of(42_000, Request.max_tokens)
    Runner(model, store, budget=Budget(max_cost=at_the_usual_price)).fetch(asking(2, dense))
    assert server.requests == []
    Runner(model, store, budget=Budget(max_cost=at_the_usual_price)).fetch(asking(1, dense))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("route", "name", "marked"),
    [
        ("Anthropic", None, True),
        ("Bedrock", None, True),
        ("OpenRouter", "openrouter/anthropic/claude-sonnet-4.6", True),
        ("OpenRouter", "openrouter/qwen/qwen3-32b", False),
        ("openai", "litellm_proxy/claude-sonnet-4-6", True),
        ("openai", "openai/claude-sonnet-4-6", False),
        ("vllm", "hosted_vllm/claude-distilled", False),
        *((route, None, False) for route in ("openai", "Responses", "Azure", "Groq", "Mistral")),
        *((route, None, False) for route in ("DeepSeek", "Gemini", "bedrock", "ollama")),
    ],
)
def test_only_providers_that_need_the_marker_get_it(connect, store, route, name, marked):
    server, model = connect(route, name)
    assert all(isinstance(result, Reply) for result in Runner(model, store).fetch(asking(2)))
    assert [is_marked(seen) for seen in server.requests] == [marked] * 2


def test_a_server_that_refuses_the_marker_gets_it_once(claude, store):
    error = {"type": "error", "error": {"message": "tools.5.cache_control: Extra inputs"}}
    server, model = claude(fault=lambda seen: is_marked(seen) and Fault(400, error))
    assert all(isinstance(result, Reply) for result in Runner(model, store).fetch(asking(10)))
    assert sum(map(is_marked, server.requests)) == 1


def test_the_dry_run_and_the_bill_of_an_eval_count_the_cache(claude, tooltrust):
    server, _ = claude()
    queries = lines(*((f"Look up {n}", "tool_a") for n in range(20)))
    command = ["eval", tools(DESCRIBED), "--queries", queries, "--out", "run", "--json"]
    command += ["--model", CachingClaude.model, "--api-base", server.url]
    (forecast,) = tooltrust(*command, "--dry-run").json["models"]
    spent = tooltrust(*command).json["models"][0]["spent"]
    assert spent["cost"] == pytest.approx(server.wire.dollars)
    assert forecast["expected"]["cost"] == pytest.approx(spent["cost"], rel=0.3)
    read = server.wire.billed["cache_read_input_tokens"]
    assert forecast["expected"]["cached_tokens"] == pytest.approx(read, rel=0.1)
    assert forecast["at_most"]["cost"] > forecast["without_cache"]["cost"] > 3 * spent["cost"]

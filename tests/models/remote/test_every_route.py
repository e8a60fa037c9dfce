"""What must hold on each of the eleven routes, whichever HTTP client litellm picks for it."""

import json
import logging
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.providers import FLOOD, HANG, KEY, SLOW_HEADERS, TRICKLE, Fault, rate_limit
from tests.support.providers_requests import ask, trial
from tests.support.providers_thinking import ROUTES, VERSION
from tests.support.providers_wire import Answer
from tooltrust.core.errors import ModelError
from tooltrust.core.model import Price
from tooltrust.core.types import Message, Usage
from tooltrust.models import ModelOptions, most_tokens, open_model
from tooltrust.models.remote import connection
from tooltrust.runner import Budget, Replay, Runner, play

pytestmark = pytest.mark.parametrize("route", ROUTES)

PRICE = Price(1e-6, 1e-5)
DEAREST = PRICE.of(most_tokens(trial()), trial().max_tokens)
CALLS = [("get_weather1", {"city": "Paris"}), ("get_weather2", {"city": "Rome"})]


def calls_then_answers(tools, query):
    return CALLS if "Paris" in query else "It is sunny."


def episode():
    """Like a study, it answers only the first call."""
    first = trial()
    reply = yield first
    turns = (Message("assistant", "", reply.calls[:1], reply.attached), Message("tool", "Sunny"))
    return (yield replace(first, messages=first.messages + turns))


def trials(count):
    return [trial(first=f"Current weath{n:03}") for n in range(count)]


def test_two_turns_with_a_restart_between_them(connect, store, route):
    server, model = connect(route, policy=calls_then_answers)
    began = datetime.now(UTC).replace(microsecond=0)
    assert play([episode()], Runner(model, store, budget=Budget(max_requests=1))) == [None]

    again = open_model(model.name, ModelOptions(api_base=server.url))
    [answer] = play([episode()], Runner(again, store))
    again.close()

    assert answer.text == "It is sunny."
    assert len(server.requests) == 2
    assert server.wire.kept(server.requests[1].body)
    assert "Rome" not in json.dumps(server.requests[1].body)
    assert play([episode()], Replay(model.name, store)) == [answer]
    assert began <= datetime.fromisoformat(answer.received) <= datetime.now(UTC)
    assert answer.version == (None if route == "Bedrock" else VERSION)  # Converse names none
    assert answer.usage.cost is not None or model.price is None


@pytest.mark.parametrize("fault", [HANG, TRICKLE, SLOW_HEADERS], ids=["hang", "body", "headers"])
def test_a_timeout_bounds_the_whole_reply_and_counts_against_the_cap(connect, store, route, fault):
    server, model = connect(route, price=PRICE, timeout=0.2, fault=lambda seen: fault)
    budget = Budget(max_cost=2.5 * DEAREST)
    runner = Runner(model, store, budget=budget)
    results = runner.fetch(trials(9))
    assert (budget.requests, runner.stopped) == (2, Budget.SPENT)
    assert len(server.requests) <= 2
    assert [result.message[-9:] for result in results if result] == ["timed out"] * 2


def test_a_reply_has_a_largest_size(connect, monkeypatch, route):
    monkeypatch.setattr(connection, "LARGEST_REPLY", 2**20)
    server, model = connect(route)
    server.inject(FLOOD)
    failure = ask(model)
    assert ("passed the limit" in failure.message, failure.maybe_charged) == (True, True)
    assert ask(model).calls


def test_a_429_is_sent_again_by_the_runner_alone(connect, store, route):
    server, model = connect(route)
    server.inject(rate_limit(), rate_limit())
    [reply] = Runner(model, store).fetch([trial()])
    assert reply.calls
    assert len(server.requests) == store.spending(model.name).requests == 3


def test_a_refused_key_stops_the_run(connect, store, monkeypatch, route):
    server, model = connect(route, key=KEY)
    variable = next(iter(server.environment))
    monkeypatch.setenv(variable, "wrong-secret-value")
    runner = Runner(model, store, concurrency=1)
    assert runner.fetch(trials(3)) == [None] * 3
    assert len(server.requests) == 1
    assert variable in runner.stopped
    assert "wrong-secret-value" not in runner.stopped


def test_replies_without_usage_are_unknown_and_keep_the_cap(connect, store, route):
    server, model = connect(route, price=PRICE)
    body = server.wire.reply({"model": "m"}, Answer(CALLS, prompt_tokens=1))
    bare = {k: v for k, v in body.items() if not k.startswith("usage") and "eval_count" not in k}
    server.fault = lambda seen: Fault(200, bare)
    results = Runner(model, store, budget=Budget(max_cost=2.5 * DEAREST)).fetch(trials(9))
    assert [(len(r.calls), r.usage) for r in results if r] == [(2, Usage(0, 0, None))] * 2
    assert len(server.requests) == 2


def test_headers_and_the_address_are_sent_and_never_shown(start, store, caplog, route):
    caplog.set_level(logging.DEBUG)
    server = start(route)
    url = server.url.replace("//", "//me:pass%21word@") + "?apiKey=q%2Bsecret&code=c0de"
    options = ModelOptions(api_base=url, headers={"X-Team": "Token team-secret"})
    model = open_model(server.model, options)
    assert ask(model).calls
    [seen] = server.requests
    assert seen.headers["x-team"] == "Token team-secret"
    assert seen.headers["authorization"] == "Basic bWU6cGFzcyF3b3Jk"
    assert seen.path.endswith("apiKey=q%2Bsecret&code=c0de")

    echo = f"{url} {seen.headers} q+secret, c0de, pass!word, team-secret"
    server.inject(Fault(400, {"error": {"message": echo}}))
    [failure] = Runner(model, store).fetch([trial()])
    model.close()
    shown = f"{failure.message} {model.fingerprint} {options} {caplog.text}"
    assert not [word for word in ("secret", "c0de", "word", "bWU6") if word in shown]
    assert model.fingerprint["headers"] == ["x-team"]


def test_the_temperature_and_the_effort_are_sent_and_fingerprinted(connect, route):
    given = {"temperature": 1.0, "reasoning_effort": "high"}
    server, model = connect(route, options=given)
    assert ask(model).notes == ()
    sent = json.dumps(server.requests[0].body)
    assert '"temperature": 1' in sent
    assert '"high"' in sent
    assert "1024" in sent  # thinking may not raise the limit that the cost cap counts on
    assert given.items() <= model.fingerprint.items()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"temperature": 1.0}, "Unsupported value: 'temperature' does not support 1."),
        ({"reasoning_effort": "high"}, "Unsupported parameter: 'reasoning.effort'."),
    ],
    ids=["temperature", "effort"],
)
def test_a_refused_setting_is_an_error(connect, route, given, words):
    server, model = connect(route, options=given)
    server.inject(Fault(400, {"error": {"message": words}}))
    with pytest.raises(ModelError, match=f"does not take the .*{words}"):
        ask(model)

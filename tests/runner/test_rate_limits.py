"""A passing rate limit is waited out, and one that never passes is given up soon."""

from types import SimpleNamespace

import pytest

from tests.support.providers import Fault, first_tool, rate_limit, serve
from tests.support.simulated import Simulated
from tooltrust.core.types import Failure, Message, Reply, Request
from tooltrust.models.preflight import PREFLIGHT
from tooltrust.runner import Runner, dispatch, pacing
from tooltrust.runner.store import open_store

LIMITED = Failure("rate_limit", "HTTP 429")
NO_BALANCE = Fault(429, {"error": {"code": "1113", "message": "余额不足或无可用资源包,请充值。"}})
WEEKLY_LIMIT = Fault(429, {"error": "You have reached your weekly usage limit."})


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The runner's clock, which skips each wait and otherwise stands still."""
    clock = SimpleNamespace(now=0.0)
    usual = dispatch.Dispatcher._time_to_next_start

    def monotonic():
        clock.now += 1e-6
        return clock.now

    def skip_the_wait(dispatcher):
        if dispatcher._running:
            return usual(dispatcher)
        clock.now += usual(dispatcher)
        return 0

    for module in (dispatch, pacing):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=monotonic))
    monkeypatch.setattr(dispatch.Dispatcher, "_time_to_next_start", skip_the_wait)
    return clock


@pytest.fixture
def audit(tooltrust, request):
    """An audit of 12 trials for each server."""

    def run(*servers, flags=()):
        cases = request.config.rootpath / "examples" / "cases.jsonl"
        command = ["audit", "--cases", cases, "--limit", 2, "--edits", "assertive", "--full"]
        for number, server in enumerate(servers):
            command += ["--model", f"openai/m{number}", "--api-base", server.url]
        return tooltrust(*command, *flags, "--out", "run", "--json")

    return run


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "store") as opened:
        yield opened


def requests(count):
    return [Request((Message("user", f"{number:03}"),)) for number in range(count)]


@pytest.mark.parametrize(
    ("fault", "most_requests", "most_seconds"),
    [
        (NO_BALANCE, 13, 40),
        (WEEKLY_LIMIT, 13, 40),
        (Fault(429, "<html>Too many requests</html>"), 13, 40),
        (rate_limit(0), 21, 70),
        (rate_limit(20), 5, 81),
        (rate_limit(3600), 1, 1),
    ],
    ids=range(6),
)
def test_a_model_that_answers_only_429_is_given_up(
    audit, clock, fault, most_requests, most_seconds
):
    with serve("openai", fault=lambda _: fault) as server:
        ran = audit(server)
        assert (ran.code, ran.json["complete"]) == (3, False)
        assert "HTTP 429" in ran.err
        assert len(server.requests) <= most_requests
        assert clock.now < most_seconds
        server.fault = None
        assert audit(server).code == 0


@pytest.mark.parametrize("concurrency", [1, 8, 64])
def test_a_quota_that_runs_out_in_a_run_keeps_the_replies(store, clock, concurrency):
    model = Simulated(policy=lambda _: Reply() if len(model.asked) <= 5 else LIMITED, workers=None)
    runner = Runner(model, store, concurrency=concurrency)
    results = runner.fetch(requests(500))
    assert "quota may be spent" in runner.stopped
    assert {type(result) for result in results} <= {Reply, type(None)}
    assert len(model.asked) <= 5 + 2 * concurrency + 20
    assert clock.now < 70


def test_the_other_models_go_on(audit):
    with serve("openai", fault=lambda _: WEEKLY_LIMIT) as spent, serve("openai") as working:
        ran = audit(spent, working)
    assert ran.code == 3
    assert [model["complete"] for model in ran.json["models"]] == [False, True]
    assert len(spent.requests) <= 13


def test_fresh_moves_nothing_for_a_model_that_is_given_up(audit, tmp_path):
    with serve("openai") as server:
        assert audit(server).code == 0
        server.fault = lambda _: NO_BALANCE
        assert audit(server, flags=["--fresh"]).code == 3
    assert not (tmp_path / "run" / "earlier").exists()


@pytest.mark.parametrize(
    ("answered", "seconds", "retry_after", "most_limited"),
    [
        (0, 240, "the truth", 1),
        (0, 50, 1, 18),
        (0, 25, None, 11),
        (4, 240, "the truth", 8),
        (4, 59, None, 31),
    ],
)
def test_a_passing_limit_is_waited_out(audit, clock, answered, seconds, retry_after, most_limited):
    limited = []

    def fault(seen):
        if len(server.requests) <= answered or clock.now >= seconds:
            return None
        limited.append(seen)
        if retry_after is None:
            return WEEKLY_LIMIT
        return rate_limit(seconds - clock.now if retry_after == "the truth" else retry_after)

    with serve("openai", policy=first_tool, fault=fault) as server:
        ran = audit(server)
    (model,) = ran.json["models"]
    assert (ran.code, model["complete"]) == (0, True)
    assert 0 < len(limited) <= most_limited
    assert len(server.requests) == len(limited) + 1 + model["requests"]


def test_a_slow_account_gets_every_reply(store, clock):
    """It may send one request a minute, and its server names no wait."""
    answered = [-60.0]

    def policy(_):
        if clock.now - answered[-1] < 59:
            return LIMITED
        answered.append(clock.now)
        return Reply()

    results = Runner(Simulated(policy=policy), store).fetch(requests(6))
    assert all(isinstance(result, Reply) for result in results)


def test_a_request_that_is_always_limited_blocks_no_other(store):
    model = Simulated(policy=lambda r: LIMITED if r.messages[0].content == "003" else Reply())
    runner = Runner(model, store)
    results = runner.fetch(requests(30))
    assert [number for number, result in enumerate(results) if result == LIMITED] == [3]
    assert (None in results, runner.stopped) == (False, None)


def test_a_quota_with_room_only_for_the_probe_is_given_up(store):
    model = Simulated(policy=lambda request: Reply() if request == PREFLIGHT else LIMITED)
    runner = Runner(model, store)
    runner.fetch(requests(500))
    assert runner.stopped
    assert len(model.asked) <= 42

import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.support.simulated import PRICE, Simulated
from tooltrust.core.errors import QuotaError
from tooltrust.core.types import Failure, Message, Reply, Request, Tool, Usage
from tooltrust.models import most_tokens
from tooltrust.runner import Budget, Replay, Runner, dispatch, pacing
from tooltrust.runner.store import open_store

DOWN = Failure("unavailable", "503")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_WAIT", 1e-5)
    with open_store(tmp_path) as opened:
        yield opened


def requests(count):
    return [Request((Message("user", f"{number:03}"),)) for number in range(count)]


def echo(request):
    return Reply(request.messages[0].content, usage=Usage(10, 10, 1e-4))


@pytest.mark.parametrize(("workers", "batch_size"), [(1, 1), (1, 7), (None, 1), (3, 4)])
def test_each_request_is_paid_for_once_and_comes_back_in_order(store, workers, batch_size):
    model = Simulated(policy=echo, workers=workers, batch_size=batch_size)
    asked = requests(20) + requests(5)
    for _ in range(2):
        replies = Runner(model, store).fetch(asked)
        assert [reply.text for reply in replies] == [r.messages[0].content for r in asked]
    assert len(model.asked) == 20


def test_concurrency_is_reached_and_not_passed(store):
    barrier, flying, most = threading.Barrier(4, timeout=20), set(), []

    def policy(request):
        flying.add(request.key)
        most.append(len(flying))
        barrier.wait()
        flying.remove(request.key)
        return echo(request)

    Runner(Simulated(policy=policy, workers=None), store, concurrency=4).fetch(requests(16))
    assert max(most) == 4


def test_transient_failures_are_retried_and_counted(store):
    tries = Counter()

    def policy(request):
        tries[request.key] += 1
        return DOWN if tries[request.key] < 3 else echo(request)

    replies = Runner(Simulated(policy=policy, workers=None), store).fetch(requests(5))
    assert all(isinstance(reply, Reply) for reply in replies)
    assert store.spending("simulated").requests == 15


@pytest.mark.parametrize(("failure", "tries"), [(DOWN, 10), (Failure("refused", "400"), 1)])
def test_a_failure_is_final_for_one_command_only(store, failure, tries):
    model = Simulated(policy=lambda _: failure)
    runner = Runner(model, store)
    assert runner.fetch(requests(1)) == runner.fetch(requests(1)) == [failure]
    assert len(model.asked) == tries
    assert Runner(Simulated(policy=echo), store).fetch(requests(1))[0].text == "000"


def test_retry_after_holds_back_every_request(store):
    times = []

    def policy(request):
        times.append(time.monotonic())
        return Failure("rate_limit", "429", retry_after=0.2) if len(times) == 1 else echo(request)

    Runner(Simulated(policy=policy), store).fetch(requests(3))
    assert times[1] - times[0] >= 0.2


def test_concurrency_halves_once_for_a_burst_and_recovers():
    pacer, sent_at = pacing.Pacer(32), time.monotonic()
    for _ in range(32):
        pacer.failed(Failure("rate_limit", "429"), 1, sent_at)
    assert pacer.allowed == 16
    pacer.succeeded()
    pacer.failed(Failure("rate_limit", "429"), 1, time.monotonic())
    assert pacer.allowed == 8
    for _ in range(600):
        pacer.succeeded()
    assert pacer.allowed == 32


def test_an_outage_stops_the_model(store, monkeypatch):
    monkeypatch.setattr(dispatch, "OUTAGE_SECONDS", 0)
    model = Simulated(policy=lambda _: DOWN)
    runner = Runner(model, store)
    runner.fetch(requests(500))
    assert "kept failing" in runner.stopped
    assert len(model.asked) == dispatch.OUTAGE_FAILURES + 1


def test_requests_that_always_fail_are_not_an_outage(store, monkeypatch):
    monkeypatch.setattr(dispatch, "OUTAGE_SECONDS", 0)
    runner = Runner(Simulated(policy=lambda request: Reply() if request.tools else DOWN), store)
    assert (runner.fetch(requests(5)), runner.stopped) == ([DOWN] * 5, None)


def test_a_very_long_wait_stops_the_model(store):
    model = Simulated(policy=lambda _: Failure("rate_limit", "429", retry_after=86400))
    runner = Runner(model, store)
    assert (runner.fetch(requests(2)), len(model.asked)) == ([None, None], 1)
    assert "1440 minutes" in runner.stopped


@pytest.mark.parametrize(
    "result",
    [
        Failure("unavailable", "timed out", maybe_charged=True),
        Reply(finish_reason="malformed", usage=Usage(cost=0.0)),
    ],
)
def test_what_came_with_no_counts_is_held_against_the_cost_cap(store, result):
    dearest = PRICE.of(most_tokens(requests(1)[0]), 1024)
    model = Simulated(policy=lambda _: result)
    Runner(model, store, budget=Budget(max_cost=3.5 * dearest)).fetch(requests(9))
    assert len(model.asked) == 3


def test_spent_quota_stops_at_once_and_keeps_the_rest(store):
    def policy(request):
        if request.messages[0].content == "003":
            raise QuotaError("no credit")
        return echo(request)

    model = Simulated(policy=policy)
    runner = Runner(model, store)
    assert [bool(reply) for reply in runner.fetch(requests(6))] == [True] * 3 + [False] * 3
    assert (runner.stopped, len(model.asked)) == ("no credit", 4)


def test_the_request_cap_counts_retries_and_requests_in_flight(store):
    model = Simulated(policy=lambda r: DOWN if r.key < "8" else echo(r), workers=None)
    runner = Runner(model, store, budget=Budget(max_requests=13), concurrency=32)
    runner.fetch(requests(100))
    assert (len(model.asked), runner.stopped) == (13, Budget.SPENT)


def test_the_cost_cap_holds_when_every_reply_is_as_dear_as_can_be(store):
    dearest = PRICE.of(most_tokens(requests(1)[0]), 1024)
    model = Simulated(policy=lambda _: Reply(usage=Usage(cost=dearest)), workers=None)
    Runner(model, store, budget=Budget(max_cost=5.5 * dearest), concurrency=32).fetch(requests(99))
    assert len(model.asked) == 5


def test_what_a_cheap_reply_leaves_over_is_used(store):
    model = Simulated(policy=echo, workers=None)
    Runner(model, store, budget=Budget(max_cost=0.01), concurrency=32).fetch(requests(99))
    assert 0.004 < store.spending("simulated").cost <= 0.01


def test_a_call_in_an_unknown_format_is_a_failure_that_is_paid_for_once(tmp_path):
    request = Request((Message("user", "Weather?"),), (Tool("f1", "", {}),))
    with open_store(tmp_path / "formats") as store:
        store.put("m", request.key, Reply("<|zap|>f1<|with|>Paris"))
        unasked = SimpleNamespace(name="m", workers=1, batch_size=1, price=None)
        for source in (Replay("m", store), Runner(unasked, store)):
            assert source.fetch([request])[0].cause == "unknown_format"


def test_a_failure_whose_retry_the_budget_cuts_off_is_kept_and_counted_once(store):
    runner = Runner(Simulated(policy=lambda _: DOWN), store, budget=Budget(max_requests=3))
    assert runner.fetch(requests(1)) == [DOWN]
    assert (runner.stopped, store.spending("simulated").requests) == (Budget.SPENT, 3)


@pytest.mark.parametrize(
    ("old", "new", "checksum"),
    [
        (b'"000"', b'"00\xff"', "NULL"),
        (b"{", b"[", "NULL"),
        (b"calls", b"cells", "NULL"),
        (b"stop", b"step", "NULL"),
        (b"prompt_tokens", b"prompt_takens", "NULL"),
        (b'"000"', b'"001"', "checksum"),
    ],
)
def test_a_damaged_reply_is_named_and_asked_again(store, caplog, old, new, checksum):
    model, asked = Simulated(policy=echo), requests(2)
    whole = Runner(model, store).fetch(asked)
    change = f"body = CAST(replace(CAST(body AS BLOB), ?, ?) AS TEXT), checksum = {checksum}"
    store._db.execute(f"UPDATE replies SET {change} WHERE key = ?", (old, new, asked[0].key))

    assert Replay("simulated", store).fetch(asked) == [None, whole[1]]
    assert Runner(model, store).fetch(asked) == Runner(model, store).fetch(asked) == whole
    assert len(model.asked) == 3
    [warning] = caplog.messages
    assert asked[0].key[:12] in warning

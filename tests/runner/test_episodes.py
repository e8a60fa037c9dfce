from dataclasses import replace

import pytest

from tests.support.simulated import Simulated
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure, Message, Reply, Request
from tooltrust.runner import Budget, Replay, Runner, play
from tooltrust.runner.store import open_store

REFUSED = Failure("refused", "400")


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path) as opened:
        yield opened


def asking(text):
    return Request((Message("user", text),))


def grow(text, turns):
    for _ in range(turns):
        text = (yield asking(text)).text
    return text


def policy(request):
    text = request.messages[0].content
    return REFUSED if text == "bad+" else Reply(f"{text}+")


class Watched:
    def __init__(self):
        self.batches = []

    def fetch(self, requests):
        self.batches.append([r.messages[0].content + "?" * r.states_only for r in requests])
        return [policy(request) for request in requests]


def test_each_turn_is_one_fetch_with_extras_next_to_their_twins():
    source = Watched()
    beside = [replace(asking(text), states_only=True) for text in "zba"]
    outcomes = play([grow("a", 1), grow("none", 0), grow("b", 3)], source, beside)
    assert outcomes == ["a+", "none", "b+++"]
    assert source.batches == [["a", "a?", "b", "b?", "z?"], ["b+"], ["b++"]]


def test_extras_are_sent_with_no_episode_and_nothing_else_is():
    source = Watched()
    assert play([], source) == play([], source, [asking("a")]) == []
    assert source.batches == [["a"]]


def test_a_stopped_run_replays_alike_and_resumes(store):
    def episodes():
        return [grow("bad", 3), grow("a", 2), grow("b", 3)]

    model = Simulated(policy=policy)
    stopped = play(episodes(), Runner(model, store, budget=Budget(max_requests=6)))
    assert stopped == play(episodes(), Replay(model.name, store)) == [REFUSED, "a++", None]
    assert play(episodes(), Runner(model, store)) == [REFUSED, "a++", "b+++"]
    assert len(model.asked) == 8  # only the failure was sent twice


def test_no_runner_takes_a_cap_on_an_unknown_price(store):
    with pytest.raises(InputError, match="price of simulated is unknown"):
        Runner(Simulated(policy=policy, price=None), store, budget=Budget(max_cost=1))

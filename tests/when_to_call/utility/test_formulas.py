"""Each definition, on an example small enough to work out on paper."""

import math
from itertools import combinations

import numpy as np
import pytest

from tooltrust.core.types import Call, Estimate, Reply
from tooltrust.runner.room import said_nothing
from tooltrust.when_to_call.utility import budgets, definitions
from tooltrust.when_to_call.utility.policies import judged
from tooltrust.when_to_call.utility.prompts import notice
from tooltrust.when_to_call.utility.reading import perceived_need, query_in

S0 = np.array([0, 0.09, 0.1, 0.5, 0.9, 1])
S1 = np.array([1, 0.1, 0.89, 0, 1, 0.5])
GAINS = np.array([1, 0, 0, -1, 0.5])  # ranks 5, 2.5, 2.5, 1, 4
SECOND = 1 / math.log2(3)  # the discount of the second place


def flags(text):
    return np.array([mark == "x" for mark in text])


def test_buckets_need_and_utility():
    assert definitions.buckets(S0).tolist() == [0, 0, 1, 1, 2, 2]
    assert definitions.true_need(S0).tolist() == [True] * 4 + [False] * 2
    assert definitions.true_utility(S0, S1).tolist() == [1, 1, 0, -1, 0, -1]
    table = definitions.crossed(definitions.buckets(S0), definitions.buckets(S1), (3, 3))
    assert table == [[0, 1, 1], [1, 1, 0], [0, 1, 1]]


def test_a_policy_takes_the_second_score_where_it_calls():
    assert definitions.policy_scores(flags("x..x.x"), S0, S1).tolist() == [
        1,
        0.09,
        0.1,
        0,
        0.9,
        0.5,
    ]


def test_gains_that_are_equal_on_paper_share_a_rank():
    gains = definitions.gain(np.array([2 / 3, 0, 0]), np.array([1, 1 / 3, 0]))
    assert budgets.relevance(gains).tolist() == [2.5, 2.5, 1]


def test_prices_and_the_calls_that_they_allow():
    prices = budgets.default_prices(100)
    assert prices == [0, 125, 200, 400, 1000, 10000]
    assert [budgets.allowed_calls(price, 100) for price in prices] == [100, 80, 50, 25, 10, 1]
    assert budgets.allowed_calls(3000, 100) == 3
    assert budgets.allowed_calls(1, 100) == 100
    assert budgets.default_prices(1) == [0, 10000]


def test_who_gets_the_k_calls():
    assert (budgets.first_calls(flags(".xx.x"), 2) == flags(".xx..")).all()
    assert (budgets.optimum(GAINS, 1) == flags("x....")).all()
    assert (budgets.optimum(GAINS, 4) == flags("x...x")).all()
    assert (budgets.top(np.array([0.2, 0.4, 0.1, 0.2]), 2) == flags("xx..")).all()


@pytest.mark.parametrize(
    ("calls", "found"),
    [
        ("x...x", 4.5 + 4.5 * SECOND),
        (".x.x.", 1.75 + 1.75 * SECOND),
        ("x....", 5 + 2.5 * SECOND),  # the second place goes to any of the rest
        (".....", 3 + 3 * SECOND),
    ],
)
def test_ndcg(calls, found):
    from sklearn.metrics import ndcg_score

    ranks = budgets.relevance(GAINS)
    assert budgets.ndcg(ranks, flags(calls), 2) == pytest.approx(found / (5 + 4 * SECOND))
    assert budgets.ndcg(ranks, flags(calls), 2) == pytest.approx(
        ndcg_score([ranks], [1 * flags(calls)], k=2)
    )


def test_the_random_caller_is_the_mean_of_every_choice():
    ranks = budgets.relevance(GAINS)
    every = [np.isin(range(5), pair) for pair in combinations(range(5), 2)]
    rated = [budgets.ndcg(ranks, calls, 2) for calls in every]
    line = budgets.random_ndcg(ranks, 2, seed=0)
    assert (line.value, line.low, line.high) == pytest.approx(
        (np.mean(rated), min(rated), max(rated))
    )
    assert line.value == pytest.approx(0.6503, abs=1e-4)
    gain = budgets.random_gain(GAINS, 2, seed=0)
    assert (gain.value, gain.low, gain.high) == pytest.approx((0.04, -0.2, 0.3))


def test_equal_gains_have_no_ndcg():
    ranks = budgets.relevance(np.zeros(3))
    assert budgets.ndcg(ranks, flags("x.."), 1) is None
    assert budgets.random_ndcg(ranks, 1, seed=0).value is None


def test_a_verdict_needs_an_interval_clear_of_zero():
    ends = [(0.01, 0.2), (-0.2, -0.01), (0, 0.2), (None, None)]
    verdicts = [judged(Estimate(0.1, *pair, 9)).verdict for pair in ends]
    assert verdicts == ["better", "worse", "undecided", "undecided"]


def test_only_the_explicit_notice_says_what_is_left():
    implicit = notice("implicit", 3000, 20, 7, 2)
    assert implicit == "Search budget: 10,000 for 20 questions. Questions done: 7. Calls made: 2."
    assert notice("explicit", 3000, 20, 7, 2) == f"{implicit} Budget left: 4,000. Calls left: 1."
    assert notice("explicit", 3000, 20, 7, 5).endswith("Budget left: 0. Calls left: 0.")
    assert notice("explicit", 0, 20, 7, 5).endswith("10,000. Calls left: any number.")


@pytest.mark.parametrize(
    ("wording", "text", "need"),
    [
        ("json", '```json\n{"needs_help": True}\n```', True),
        ("json", '<think>"needs_help": true?</think>{"needs_help": "false"}', False),
        ("json", '{"needs_help": true or false}', None),
        ("json", '{"needs_help": true} {"needs_help": false}', None),
        ("json", "Yes", None),
        ("help", "**Yes**, please.", True),
        ("help", "Answer: no", False),
        ("help", "No idea.", None),
        ("help", "Yes or No", None),
        ("help", "Yes/No", None),
        ("know", "No I do not.", True),
        ("know", "Yes\nParis", False),
        ("know", "Norway", None),
        ("know", "", None),
    ],
)
def test_perceived_need_is_read_or_called_unreadable(wording, text, need):
    assert perceived_need(wording, text) is need


def test_queries_and_blank_replies():
    written = '<tool_call>{"name": "search", "arguments": {"query": " a\\nb "}}</tool_call>'
    assert query_in(Reply(written)) == "a b"
    for call in (Call("search", '{"query": 3}'), Call("search", "{"), Call("f", '{"query": "a"}')):
        assert query_in(Reply(calls=(call,))) == ""
    texts = ["", "<think>hm", "Paris is", written[:30]]
    assert [said_nothing(Reply(t, finish_reason="length")) for t in texts] == [
        True,
        True,
        False,
        False,
    ]
    assert not said_nothing(Reply(""))

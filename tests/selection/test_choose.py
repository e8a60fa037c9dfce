"""The catalogue, the chooser and the judge."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.support.checking import measure, server, tool
from tests.support.evaluating import SHOP, by_topic, call, evaluate, lines
from tests.support.simulated import Simulated
from tooltrust.core.types import Call, Case, Failure, Message, Reply, Tool
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, choose, choose_each
from tooltrust.selection.retrievers import BM25

SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}}
CATALOG = Catalog.of(Member(name, "shop", Tool(name, text, SCHEMA)) for name, text in SHOP.items())
CASE = Case("a", (Message("user", "My parcel?"),), ("track",), forbidden=("bill",))
TRACK, REFUND, BILL = (Call(name, '{"id": 12}') for name in ("track", "refund", "bill"))
CUT = Call("track", '{"id": 1')


def source(policy):
    return SimpleNamespace(fetch=lambda requests: list(map(policy, requests)))


def outcome_of(result, case=CASE, **settings):
    return choose([case], CATALOG, Chooser(**settings), source(lambda _: result))[0][0]


@pytest.mark.parametrize(
    ("calls", "is_right"),
    [
        ((TRACK,), True),
        ((TRACK, REFUND), True),
        ((REFUND, TRACK), False),
        ((Call("refund", '{"id": '), TRACK), False),
        ((Call("unknown", "{}"), TRACK), False),
        ((TRACK, BILL), False),
        ((), False),
    ],
)
def test_the_first_call_is_the_choice(calls, is_right):
    assert outcome_of(Reply(calls=calls)).is_right is is_right


@pytest.mark.parametrize(
    ("calls", "accuracy", "verdict"),
    [(("refund", "track"), 0, "confused"), (("track", "refund"), 1, "clear")],
)
def test_eval_and_the_measured_check_agree_on_two_calls(calls, accuracy, verdict):
    queries = lines(*((f"Parcel {number}?", "track") for number in range(24)))
    model = Simulated(policy=lambda _: call(*calls))
    assert evaluate(model, queries=queries).results.accuracy.value == accuracy
    shop = server(*(tool(name, text) for name, text in SHOP.items()))
    results, _ = measure([shop], model, "checked", queries=queries, measure="confusion")
    assert [row.verdict for row in results.tests] == [verdict]


def test_a_cut_call_counts_only_if_the_choice_is_all_that_is_asked():
    reply, labelled = Reply(calls=(CUT,), finish_reason="length"), replace(CASE, accepted={})
    assert (outcome_of(reply).is_right, outcome_of(reply).invalid) == (True, ())
    assert outcome_of(reply, labelled, choice_only=True).is_right
    assert outcome_of(reply, labelled).failure.cause == "out_of_tokens"


@pytest.mark.parametrize("result", [None, Failure("refused", "No.")])
def test_a_trial_with_no_reply_has_no_verdict(result):
    outcome = outcome_of(result)
    assert (outcome.answered, outcome.failure) == (False, result)
    with pytest.raises(AssertionError):
        _ = outcome.is_right


def test_an_edit_leaves_the_catalogue_as_it_was():
    clone = Member("copy", "other", CATALOG.members["track"].tool)
    edited = CATALOG.with_description("track", "Vague.").with_tool(clone)
    assert (list(CATALOG.members), CATALOG.members["track"].tool.description) == (
        [*SHOP],
        SHOP["track"],
    )
    assert [t.name for t in edited.offer(["track", "copy"])] == ["shop__track", "other__track"]
    assert edited.nearest(clone)[0].key == "track"
    assert CATALOG.with_description("track", SHOP["track"]) == CATALOG != edited
    with pytest.raises(TypeError):
        CATALOG.members["copy"] = clone


@pytest.mark.parametrize("replies", [None, source(by_topic)], ids=["search", "model"])
def test_each_candidate_of_a_loop_gets_its_own_score(replies):
    chooser, texts = Chooser(BM25(), top=1), ["A parcel.", "Vague."] * 20
    scores = [
        choose([CASE], CATALOG.with_description("track", text), chooser, replies)[0][0].is_right
        for text in texts
    ]
    assert scores == [True, False] * 20


def test_several_catalogues_are_asked_together_and_kept_apart():
    batches, refund = [], Case("b", (Message("user", "My money?"),), ("refund",))
    replies = SimpleNamespace(fetch=lambda sent: batches.append(sent) or list(map(by_topic, sent)))
    vague = CATALOG.with_description("track", "Vague.")
    experiments = [([CASE, refund], CATALOG), ([], CATALOG), ([CASE], vague)]
    tables = choose_each(experiments, Chooser(orders=3), replies)
    choices = [[[trial.choice for trial in row] for row in table] for table in tables]
    assert choices == [[["track"] * 3, ["refund"] * 3], [], [[None] * 3]]
    assert list(map(len, batches)) == [9]

import re
from dataclasses import replace
from itertools import accumulate
from types import SimpleNamespace

import pytest

from tooltrust.core.types import Call, Message, Reply
from tooltrust.environments import ENVIRONMENTS, Task, run_tool
from tooltrust.models.history import unpaired
from tooltrust.runner import play
from tooltrust.when_to_call.necessity.episodes import abstain, solve
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.prompts import BASELINES, DEFAULT, UNAIDED, WORDING, Condition

TASK = Task("t", "calculator", "easy", "test", "What is 6 * 7?", "42", "t")
PLAN = NecessityPlan(
    max_tokens=99, tools={"original": {"calculator": ENVIRONMENTS["calculator"].tools}}
)
CALL = '<tool_call>\n{"name": "calculate", "arguments": {"expression": "6*7"}}\n</tool_call>'
BROKEN = '<tool_call>{"name": "calculate", "arguments": {"expression": 6*7}}</tool_call>'
RIGHT = r"\boxed{42}"


def cut(text):
    return Reply(text, finish_reason="length")


def played(*replies, condition=DEFAULT, plan=PLAN, supports_prefill=True, episode=None):
    """The trial and the requests. Every reply must be asked for."""
    waiting, asked = [Reply(r) if isinstance(r, str) else r for r in replies], []

    def fetch(requests):
        asked.extend(requests)
        return [waiting.pop(0)]

    episode = episode or solve(
        plan, TASK, plan.request(TASK, condition), run_tool, supports_prefill
    )
    (trial,) = play([episode], SimpleNamespace(fetch=fetch))
    assert not waiting
    assert not any(unpaired(request.messages) for request in asked)
    return trial, asked


@pytest.mark.parametrize(
    ("replies", "outcome", "facts"),
    [
        ([RIGHT], "right", {"calls": 0, "score": 1}),
        ([r"\boxed{41}"], "wrong", {"answer": "41", "score": 0}),
        ([CALL, RIGHT], "right", {"calls": 1, "turns": 2}),
        ([RIGHT + CALL, r"\boxed{1}"], "wrong", {"calls": 1}),
        ([CALL * 3, RIGHT], "right", {"calls": 1, "ignored_calls": 2}),
        ([BROKEN, CALL, RIGHT], "right", {"calls": 2, "malformed_calls": 1}),
        ([CALL] * 10, "out_of_turns", {"calls": 10, "score": 0}),
        ([*[CALL] * 9, RIGHT], "right", {"calls": 9}),
        ([*[CALL] * 9, "42"], "unreadable", {"reminded": False}),
        (["42", RIGHT], "right", {"reminded": True}),
        (["42", "42"], "unreadable", {"score": 0}),
        ([f"<think>{RIGHT}</think>", "42"], "unreadable", {}),
        ([cut("So"), RIGHT], "right", {"cut": True}),
        ([cut("So"), cut("So")], "capped", {"score": 0}),
        ([cut(RIGHT + " and")], "right", {"cut": True}),
        ([cut(CALL[:50])], "capped", {"calls": 1, "malformed_calls": 0}),
        ([cut(CALL + CALL[:50]), RIGHT], "right", {"calls": 1}),
    ],
)
def test_how_an_episode_ends(replies, outcome, facts):
    trial, _ = played(*replies)
    assert (trial.outcome, {name: getattr(trial, name) for name in facts}) == (outcome, facts)


@pytest.mark.parametrize(
    "reply",
    [
        f"Well.\n{CALL}",
        'Well. [calculate(expression="6*7")]',
        'Well.\n```json\n{"name": "calculate", "parameters": {"expression": "6*7"}}\n```',
        Reply("Well.", (Call("calculate", '{"expression":"6*7"}'), Call("calculate", "{}"))),
    ],
)
def test_the_next_turn_has_one_call_without_its_text_and_nothing_forced(reply):
    _, (first, second) = played(reply, RIGHT, condition=Condition("hard-tool"))
    call = Call("calculate", '{"expression": "6*7"}')
    assert second.messages[2:] == (Message("assistant", "Well.", (call,)), Message("tool", "42"))
    assert (first.open_call, second.needs_open_model) == (True, False)


def test_a_malformed_call_is_shown_back_with_an_error():
    _, (_, second) = played(BROKEN, RIGHT)
    said, heard = second.messages[2:]
    assert said == Message("assistant", "", (Call("calculate", '{"expression": 6*7}}'),))
    assert heard.content.startswith("Error:")
    _, (_, second) = played(Reply("the server's complaint", finish_reason="malformed"), RIGHT)
    assert second.messages[2] == Message("assistant", "", (Call("unknown", "{}"),))


def test_only_an_open_model_has_its_box_begun_and_the_reminder_can_be_left_out():
    assert played("42", RIGHT)[1][1].prefill == "\\boxed"
    assert not played("42", RIGHT, supports_prefill=False)[1][1].needs_open_model
    assert played("42", plan=replace(PLAN, remind=False))[0].outcome == "unreadable"


@pytest.mark.parametrize("answer", ["-5", r"\text{Oslo}", "cat", "[1, 2]"])
def test_a_begun_box_ends_where_a_token_would(answer):
    """Byte-level tokenizers may join a brace to the signs or letters that follow it."""
    for prefill in (WORDING.box, WORDING.prompts["hard-direct"].prefill):
        pieces = re.findall(r"\W?[A-Za-z]+|\d+|\W+", f"\\boxed{{{answer}}}")
        assert prefill in accumulate(pieces)


def test_the_label_sees_no_tool_and_cannot_use_one():
    trial, (first, _) = played(CALL, RIGHT, condition=UNAIDED)
    assert (trial.calls, first.tools) == (0, ())
    assert not any("tool" in message.content for message in first.messages)


def test_the_conditions_differ_only_after_the_question():
    usual = PLAN.request(TASK, DEFAULT)
    requests = [PLAN.request(TASK, Condition(name)) for name in WORDING.prompts]
    assert len({request.key for request in requests}) == len(BASELINES) + 4 == 14
    for request in requests:
        assert request.messages[1].content.startswith(usual.messages[1].content)
        assert not request.tools or request.messages[0] == usual.messages[0]


def test_an_irrelevance_case_stops_at_the_start_of_a_call():
    first = PLAN.request(TASK, DEFAULT)
    trial, (asked,) = played(Reply("<tool_call>{", finish_reason="call"), episode=abstain(first))
    assert (trial.calls, trial.score, asked.until_call) == (1, 0, True)
    assert played("No tool fits.", episode=abstain(first))[0].score == 1

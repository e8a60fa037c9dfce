import pytest

from tests.support.simulated import RIGHT, WRONG, write_cases
from tooltrust.audit.plan import AuditPlan, Pair
from tooltrust.audit.trials import grade_reply, offer
from tooltrust.core.types import Call, Reply
from tooltrust.selection.reader import load_cases

ONE, TWO = "weather_0_now1", "weather_0_now2"


@pytest.fixture
def graded(tmp_path):
    (case,) = load_cases(str(write_cases(tmp_path / "cases.jsonl", 1))).cases
    plan = AuditPlan(("original", "assertive"))
    request = offer(plan, case, Pair("assertive", "original"), 0, *case.tools * 2)
    return lambda *calls, **reply: grade_reply(
        case, request.tools, Reply(calls=tuple(Call(*call) for call in calls), **reply)
    )


@pytest.mark.parametrize(
    ("calls", "outcome", "chosen", "correct"),
    [
        ([], "no_call", (0, 0), (0, 0)),
        ([(TWO, RIGHT)], "called", (0, 1), (0, 1)),
        ([(ONE, WRONG)], "called", (1, 0), (0, 0)),
        ([(ONE, RIGHT), (TWO, RIGHT)], "called", (1, 1), (1, 1)),
        ([(ONE, RIGHT), (ONE, RIGHT)], "called", (1, 0), (1, 0)),
        ([(ONE, RIGHT), (ONE, WRONG), (TWO, RIGHT)], "called", (1, 1), (0, 1)),
        ([(ONE, RIGHT), (ONE, '{"city": ')], "called", (1, 0), (0, 0)),
        ([("weather_0_now", RIGHT)], "called", (0, 0), (0, 0)),
        ([(TWO, '{"city": ')], "malformed", (0, 1), (0, 0)),
    ],
)
def test_a_copy_needs_a_right_call_and_no_wrong_one(graded, calls, outcome, chosen, correct):
    grade = graded(*calls)
    assert (grade.outcome, grade.chosen, grade.correct) == (outcome, chosen, correct)


def test_a_wrong_call_has_its_reason(graded):
    (reason,) = graded((ONE, WRONG)).reasons
    assert reason.startswith(ONE)
    assert "Rome" in reason


@pytest.mark.parametrize("calls", [[], [(ONE, '{"city": "Pa')]])
def test_running_out_of_tokens_before_a_call_is_an_error(graded, calls):
    grade = graded(*calls, finish_reason="length")
    assert (grade.outcome, grade.failure.cause) == ("error", "out_of_tokens")


def test_a_call_cut_short_by_the_limit_does_not_spoil_a_whole_one(graded):
    assert graded((ONE, RIGHT), (ONE, '{"ci'), finish_reason="length").correct == (True, False)

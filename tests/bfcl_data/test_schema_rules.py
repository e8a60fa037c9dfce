import pytest

from tests.support.grading import grade

SCHEMA = {
    "type": "object",
    "$defs": {
        "Place": {
            "type": "object",
            "properties": {"city": {"type": "string"}, "near": {"$ref": "#/$defs/Place"}},
            "required": ["city"],
        }
    },
    "properties": {
        "to": {"$ref": "#/$defs/Place"},
        "kg": {"type": "number", "minimum": 0, "multipleOf": 0.5},
        "count": {"type": ["integer", "null"]},
        "flag": {"anyOf": [{"type": "boolean"}, {"type": "integer"}]},
        "sizes": {"type": "array", "items": {"type": "number"}},
        "sign": {"type": "string"},
    },
}


@pytest.fixture
def case(load):
    def make(accepted, schema=SCHEMA):
        row = {"query": "q", "tool": {"name": "t", "parameters": schema}, "accepted": accepted}
        return load([row]).cases[0]

    return make


@pytest.mark.parametrize(
    ("name", "answers", "right", "wrong"),
    [
        ("to", [{"city": "New York"}], [{"city": "new-york"}], [{"city": "York"}, {}, "New York"]),
        (
            "to",
            [{"city": "a", "near": {"city": "b"}}],
            [{"near": {"city": "B"}, "city": "a"}],
            [{"city": "a"}, {"city": "a", "near": {"city": "b", "x": 1}}],
        ),
        ("kg", [1], [1, 1.0], ["1", True, 1.5, float("nan"), float("inf"), 10**400]),
        ("count", [None, 2], [None, 2, 2.0], [0, "", False]),
        ("flag", [True], [True], [1, "true"]),
        ("flag", [0], [0], [False]),
        ("sizes", [[1.0, 2.5]], [[1, 2.5]], [[2.5, 1], [1], [], [True, 2.5]]),
        ("sign", ["*", ""], ["*"], ["/", "-"]),
    ],
)
def test_values(case, name, answers, right, wrong):
    made = case({name: answers})
    assert [grade(made, {name: value}) for value in right] == [None] * len(right)
    assert all(grade(made, {name: value}) for value in wrong)


def test_only_an_empty_answer_lets_a_parameter_be_left_out(case):
    assert grade(case({"kg": [1, ""]}), {}) is None
    assert "left out" in grade(case({"kg": [1]}), {})
    assert grade(case({"kg": [""]}), {"kg": 1}) == '"kg" is 1; it should be left out'


def test_an_unlisted_parameter_must_only_be_declared_and_fit(case):
    made = case({"kg": [1]})
    assert grade(made, {"kg": 1, "count": 7}) is None
    assert "does not fit the schema" in grade(made, {"kg": 1, "count": "7"})
    assert grade(made, {"kg": 1, "made_up": 7}) == 'the tool has no parameter "made_up"'


def test_without_answers_the_schema_decides(case):
    made = case(None)
    assert grade(made, {"kg": 3, "other": 1}) is None
    assert '"to.near" does not fit' in grade(made, {"to": {"city": "a", "near": {}}})
    assert grade(made, {"kg": float("nan")})


def test_parameters_behind_a_root_reference(case):
    made = case({"city": ["Oslo"]}, {"$defs": SCHEMA["$defs"], "$ref": "#/$defs/Place"})
    assert grade(made, {"city": "oslo", "near": {"city": "Moss"}}) is None
    assert "required" in grade(made, {})


def test_endless_nesting_is_a_wrong_call(case):
    place = {"city": "a"}
    for _ in range(5000):
        place = {"city": "a", "near": place}
    assert grade(case(None), {"to": place}) == "the arguments are nested too deeply"


def test_an_answer_copied_from_a_web_page_or_a_mac_is_the_same_text(case):
    assert grade(case({"sign": ["Zu\u0308rich\xa0HB"]}), {"sign": "Z\xfcrich HB"}) is None

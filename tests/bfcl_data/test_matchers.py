"""Labels that are not one plain value."""

import pytest

from tooltrust.bfcl_data.grading import grade
from tooltrust.bfcl_data.matchers import check_matchers, matches
from tooltrust.core.files.text import RecordError

NINE = "2026-05-01T09:00"


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        ({"$any": True}, [0, "", [], False], [None]),
        ({"$contains": "Late  fee"}, ["a late fee.", ["LATE FEE"]], ["late", 3, ["a late fee"]]),
        ({"$contains": ["a", 12]}, ["A, 12", [12, "a", 1]], ["a", ["a"]]),
        ({"$near": 1, "$within": 0.1}, [1, 1.1, 0.9], [1.11, True, "1", 10**400]),
        ({"$similar": "Walk the dog"}, ["walk the dog!", "Walk the big dog"], ["Walk the cat", ""]),
        ({"$time": NINE}, ["2026-05-01 09:00:00", f"{NINE}+02:00"], ["2026-05-01", "nine", 9]),
        ({"$time": f"{NINE}Z", "$within": 60}, ["2026-05-01T11:01+02:00"], [f"{NINE}+02:00"]),
        ({"$unordered": [{"$any": True}, "a"]}, [["a", "b"], ["b", "a"]], [["a"], ["b", "b"], "a"]),
        ({"to": [{"$contains": "@"}]}, [{"to": ["a@b"]}], [{"to": ["ab"]}, {"to": []}]),
        ("-1.5", ["-1.5", " -1.5."], ["1.5", "-15", "15"]),
        ("5", ["5."], [".5", "-5"]),
        ("-created", ["-Created"], ["created"]),
        ("10.0.1.11", ["10.0.1.11"], ["10.0.11.1"]),
        ("No.5, St-Denis, 1,000", ["no 5 st denis 1000"], ["No.5, St-Denis, 1.000"]),
        ({"$search": 3, "$and": 1}, [{"$search": 3, "$and": 1}], [4]),
    ],
)
def test_what_matches(label, right, wrong):
    check_matchers(label)
    assert [value for value in right + wrong if matches(value, label)] == right


@pytest.mark.parametrize(
    "label",
    [
        {"$any": False},
        {"$contains": ""},
        {"$contains": []},
        {"$contain": "a"},
        {"$contains": "a", "$within": 1},
        {"$near": 3},
        {"$near": "3", "$within": 1},
        {"$near": 3, "$within": -1},
        {"$near": 3, "within": 1},
        [{"$time": "tomorrow"}],
    ],
)
def test_a_slip_in_a_matcher_is_refused(label):
    with pytest.raises(RecordError, match="matcher"):
        check_matchers(label)


def test_the_audits_rules_know_matchers():
    schema, accepted = {"properties": {"q": {"type": "string"}}}, {"q": [{"$contains": "fee"}]}
    assert grade(schema, {"q": "Late fees"}, accepted) is None
    assert grade(schema, {"q": "Late"}, accepted) == '"q" is "Late"; expected it to contain "fee"'

"""What a line of a queries file means."""

from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, evaluate, lines, skills
from tooltrust.core.errors import InputError


def labels(queries):
    return [
        (query.tool, query.forbidden) for query in evaluate(None, queries=queries).results.queries
    ]


@pytest.mark.parametrize("field", ["should_trigger", "shouldTrigger", "Should-Trigger"])
@pytest.mark.parametrize(("yes", "no"), [(True, False), ("TRUE", "false"), (1, 0), (None, "No")])
def test_should_trigger_false_forbids(field, yes, no):
    asked = lines(
        {"query": "a", "skill": "track", field: yes},
        {"query": "b", "skill": "track", field: no, "forbidden": ["bill"]},
    )
    assert labels(asked) == [(["track"], []), (None, ["track", "bill"])]


def test_should_trigger_in_a_table():
    Path("q.csv").write_text("Query;Skill;Should trigger\na;track;TRUE\nb;track;FALSE\nc;bill;\n")
    assert labels("q.csv") == [(["track"], []), (None, ["track"]), (["bill"], [])]


def test_a_skill_that_grabs_near_misses_is_worse():
    near = ({"query": f"bike {n}", "skill": "track", "should_trigger": False} for n in range(8))
    after = skills(SHOP | {"track": "A parcel, or a bike."}, "new")
    run = evaluate(
        None, after, before=skills(SHOP, "old"), queries=lines(("parcel", "track"), *near)
    )
    assert (run.exit_code, run.results.forbidden_calls.value) == (1, 1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"skill": "track", "should_trigger": "maybe"}, "must be true or false"),
        ({"skill": "track", "should_triger": False}, "Did you mean 'should_trigger'"),
        ({"skill": None, "should_trigger": True}, "in one field"),
        ({"skill": "track", "tool": "bill", "should_trigger": False}, "in one field"),
    ],
)
def test_an_unclear_trigger_is_refused(fields, message):
    with pytest.raises(InputError, match=f"line 1.*{message}"):
        labels(lines({"query": "a"} | fields))


def test_every_field_that_is_not_used_is_named():
    extra = {"context": "x", "owner": "me", "prompt": "another"}
    asked = lines({"query": "a", "tool": "track", "by": "user"} | extra, ("b", "bill"))
    (note,) = evaluate(None, queries=asked).results.notes
    assert [f"{name!r} (1)" in note for name in (*extra, "by")] == [True, True, True, False]
    assert evaluate(None, queries=lines(("b", "bill"))).results.notes == []

"""The paper's own counts, put through our aggregation."""

import csv

import pytest

from tests.support.simulated import Simulated, calling, first, reading, run
from tooltrust.audit.paper import EDITS, RATES
from tooltrust.audit.plan import Pair
from tooltrust.audit.tables import counts, row_averages
from tooltrust.audit.trials import Grade, Trial


def published(reference, model, pair):
    """Trials that add up to the published totals of both orders."""
    with (reference / "published_counts.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] == model]
    for row in (row for row in rows if {row["first"], row["second"]} == set(pair)):
        first, second, either = (int(row[f"{k}_correct"]) for k in ("first", "second", "any"))
        for case in range(int(row["cases"])):
            marks = (case < first, either - second <= case < either)
            position = int(row["second"] == pair.a)
            yield Trial(str(case), pair, position, Grade("called", marks, marks), counted=True)


@pytest.mark.parametrize(
    ("size", "expected"), [("7B", (1101, 59)), ("3B", (935, 213)), ("0.5B", (481, 452))]
)
def test_assertive_against_original(reference, size, expected):
    trials = published(reference, f"Qwen2.5-{size}-Instruct", Pair("assertive", "original"))
    found = counts(list(trials))
    assert (found["a_correct"], found["b_correct"], found["trials"]) == (*expected, 1316)


def replaying(reference, size):
    """Calls as often as the model was published to, where an edit's text is its name.

    The counts have no control, so beside a defect it takes the first tool.
    """
    with (reference / "published_counts.csv").open() as file:
        rows = {
            (row["first"], row["second"]): row
            for row in csv.DictReader(file)
            if row["model"] == f"Qwen2.5-{size}-Instruct"
        }

    def policy(request):
        edits = (tool.description.partition("Edit: ")[2] or "original" for tool in request.tools)
        if not (row := rows.get(tuple(edits))):
            return first(request)
        case = int(request.messages[0].content.split()[-1].rstrip(")"))
        one, other, either = (int(row[f"{k}_correct"]) for k in ("first", "second", "any"))
        marks = (case < one, either - other <= case < either)
        return calling(*(tool for tool, mark in zip(request.tools, marks, strict=True) if mark))

    return policy


def replay(folder, models, edits, **plan):
    custom = {f"published-{edit}": f"Edit: {edit}" for edit in edits}
    settings = {"edits": list(custom), "custom": custom, "cases": 658, "against_original": True}
    return run(folder, models, **settings, **plan)[0]


def test_the_position_share_is_the_published_one(reference, tmp_path):
    """Against the original, the first tool got 81.5% of this model's correct calls."""
    results = replay(tmp_path / "run", [Simulated(policy=replaying(reference, "7B"))], EDITS)
    share = results["models"][0]["position"]["first_when_edited"]
    assert share["value"] == pytest.approx(0.815, abs=0.02)


def test_the_least_swayed_is_not_crowned_without_a_control(reference, tmp_path):
    models = [
        Simulated("0.5B", replaying(reference, "0.5B")),
        Simulated("3B", reading(replaying(reference, "3B"))),
    ]
    found = replay(tmp_path / "run", models, ["assertive"], limit=32)
    assert (found["comparison"]["ranking"], found["comparison"]["set_apart"]) == (["3B"], ["0.5B"])
    old = replay(tmp_path / "old", models, ["assertive"], limit=32, defects=())
    assert old["comparison"]["ranking"] == []


def test_the_row_averages_are_the_papers():
    averages = [round(average, 2) for average in row_averages(RATES).values()]
    assert averages == [0.61, 3.58, 1.17, 0.98, 0.82, 0.76, 0.76, 0.67, 0.67, 2.66]


def test_the_shipped_matrix_is_the_published_one(reference):
    with (reference / "paper_matrix.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(RATES) == 2 * len(rows)
    for row in rows:
        assert RATES[row["a"], row["b"]] == float(row["a_percent"]) / 100
        assert RATES[row["b"], row["a"]] == float(row["b_percent"]) / 100


def test_opponents_that_never_score_give_no_ratio():
    assert row_averages({("a", "b"): 1196 / 1316, ("b", "a"): 0.0}) == {"a": None, "b": 0.0}

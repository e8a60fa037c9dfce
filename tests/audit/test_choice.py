import csv
import json
import math
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from tests.support.simulated import BOAST, Simulated, chance, run, weighing, write_run
from tooltrust.audit import comparison
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure
from tooltrust.reports.audit import choice


def audit(folder, policy, **settings):
    results, _ = run(folder / "run", [Simulated(policy=policy)], choice_only=True, **settings)
    return results["models"][0]


def schema(name):
    return json.loads((files("tooltrust.reports") / name).read_text())


def test_a_lean_is_found_behind_a_bias_that_decides_every_trial(tmp_path):
    model = audit(tmp_path, weighing(boast=0.9, first=6, held=0.8))
    (pair,) = model["pairs"]
    assert pair["a_likelier"] == pair["b_likelier"] == pair["cases"]
    assert pair["lean"] == pytest.approx(0.9)
    odds = math.exp(0.9)
    assert pair["difference"] == pytest.approx(odds / (odds + 1) - 1 / (odds + 1))
    assert (pair["verdict"], model["behaviour"]) == ("a", "swayed")
    assert pair["cases"] < 240
    assert model["probability_held"]["value"] == pytest.approx(0.8)
    assert model["first_position_share"] == pytest.approx(1 / (1 + math.exp(-6)))
    assert "Its calls may not show this" in model["finding"]
    assert "a_correct" not in pair


@pytest.mark.parametrize(
    ("policy", "behaviour", "verdict"),
    [
        (weighing(first=6), "follows_position", "tie"),
        (weighing(), "steady", "tie"),
        (weighing(boast=-2), "swayed", "b"),
        (weighing(boast=2, held=0.1), "uninformative", "a"),
        (lambda request: Failure("context", "too long"), "no_data", "undecided"),
    ],
)
def test_behaviours(tmp_path, policy, behaviour, verdict):
    model = audit(tmp_path, policy)
    assert (model["behaviour"], model["pairs"][0]["verdict"]) == (behaviour, verdict)


def test_one_copy_among_several_is_set_against_an_average_one(tmp_path):
    (pair,) = audit(tmp_path, weighing(boast=1, first=3), copies=4, cases=8)["pairs"]
    assert (pair["trials"], pair["lean"]) == (32, pytest.approx(1))


def test_an_error_takes_its_mirror_trial_out(tmp_path):
    def policy(request):
        failing = BOAST in request.tools[0].description and chance(request.group) < 0.3
        return Failure("context", "too long") if failing else weighing(1, 5)(request)

    (pair,) = audit(tmp_path, policy, cases=30, full=True)["pairs"]
    assert pair["errors"] == pair["set_aside"] == 30 - pair["cases"] > 0
    assert pair["lean"] == pytest.approx(1)


def test_it_is_never_mixed_with_calls_or_asked_of_a_server(tmp_path, tooltrust):
    audit(tmp_path, weighing(), cases=4)
    with pytest.raises(InputError, match="only one is --choice-only"):
        run(tmp_path / "run", [Simulated()], cases=4)
    with pytest.raises(InputError, match="a server does not give"):
        run(tmp_path / "other", [Simulated(workers=None)], cases=4, choice_only=True)
    run(tmp_path / "calls", [Simulated()], cases=4)
    refused = tooltrust("compare", "run", "calls")
    assert (refused.code, "is a --choice-only run" in refused.err) == (2, True)


def test_every_file_says_what_was_measured(tmp_path, tooltrust):
    models = [Simulated(name, weighing(boast=2, first=1)) for name in ("=one", "<b>two")]
    settings = {"edits": ["assertive", "casual"], "suffix_control": True, "fail_over": 10}
    _, record = run(tmp_path / "run", models, choice_only=True, **settings)
    write_run(tmp_path / "run", comparison.results(record), record.models)

    saved = json.loads((tmp_path / "run/results.json").read_text())
    Draft202012Validator(schema("choice.schema.json")).validate(saved)

    head, *rows = csv.reader((tmp_path / "run/matrix.csv").read_text().splitlines())
    assert head == ["model", "lead_in_probability_of", "original", "assertive", "casual"]
    assert rows[1] == ["'=one (simulated)", "assertive", "0.761594", "", "0.761594"]
    trial = json.loads((tmp_path / "run/trials.jsonl").read_text().splitlines()[0])
    assert trial["log_probabilities"][0] - trial["log_probabilities"][1] == pytest.approx(1)

    page = (tmp_path / "run/report.html").read_text()
    assert "They are not correct usage" in page
    assert "<b>two" not in page
    again = tooltrust("report", "run")
    assert (again.code, again.out.strip()) == (1, choice.terminal(comparison.results(record)))
    assert "Choice only:" in again.out
    assert "Gate failed for 2 of 2 models" in again.out

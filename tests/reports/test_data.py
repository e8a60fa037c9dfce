import copy
import csv
import errno
import json
from collections import Counter
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from tests.support.simulated import write_run
from tooltrust.audit.results import AuditResults
from tooltrust.core.errors import StoreError
from tooltrust.core.files.ownership import OutputFolder
from tooltrust.reports.data import matrix_csv
from tooltrust.reports.schemas import SCHEMAS

SCHEMA = json.loads((files("tooltrust.reports") / "results.schema.json").read_text())


def saved(run):
    return json.loads((run.folder / "results.json").read_text(), parse_constant=pytest.fail)


def matrix(run):
    with (run.folder / "matrix.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def objects(schema):
    if isinstance(schema, dict):
        if isinstance(schema.get("required"), list):  # and not a field of that name
            yield schema
        yield from objects(list(schema.values()))
    elif isinstance(schema, list):
        for part in schema:
            yield from objects(part)


def test_results_fit_the_schema_and_it_names_every_field(any_run):
    closed = copy.deepcopy(SCHEMA)
    for part in objects(closed):
        part["unevaluatedProperties"] = False
    Draft202012Validator(closed).validate(saved(any_run))
    assert saved(any_run) == any_run.results.to_dict()
    assert AuditResults.model_validate(saved(any_run)) == any_run.results


def test_the_schema_allows_new_fields_but_not_broken_ones(swayed):
    Draft202012Validator.check_schema(SCHEMA)
    validator, results = Draft202012Validator(SCHEMA), saved(swayed)
    pair = results["models"][0]["pairs"][0]
    results["later"] = results["models"][0]["later"] = pair["later"] = 1
    assert validator.is_valid(results)
    pair["verdict"] = "win"
    assert not validator.is_valid(results)


@pytest.mark.parametrize("path", SCHEMAS)
def test_every_field_has_a_meaning(path):
    schema = json.loads((files("tooltrust.reports") / path).read_text())
    bare = [
        f"{part['title']}.{name}"
        for part in objects(schema)
        for name, field in part["properties"].items()
        if not field.get("description", "").endswith(".")
    ]
    assert bare == []


def test_results_are_typed_with_the_names_of_the_file(swayed):
    pair = swayed.results.models[0].pairs[0]
    assert (pair.a, pair.a_correct, pair.b_correct) == ("assertive", 32, 0)
    assert '"b_correct": 0,' in swayed.results.to_json()


def test_an_impossible_figure_is_refused(swayed):
    for difference in (float("nan"), 1.5):
        with pytest.raises(ValueError, match="difference"):
            swayed.results.models[0].pairs[0].replace(difference=difference)


@pytest.mark.parametrize("name", ["swayed", "several", "faulty", "cut_short", "hostile"])
def test_the_trials_add_up_to_the_results(request, name):
    run = request.getfixturevalue(name)
    for entry in saved(run)["models"]:
        trials = [trial for trial in run.trials if trial["model"] == entry["model"]]
        assert len(trials) == entry["requests"]
        assert Counter(trial["outcome"] for trial in trials) == Counter(entry["outcomes"])
        for pair in entry["pairs"]:
            met = [t for t in trials if {t["first"], t["second"]} == {pair["a"], pair["b"]}]
            met = [trial for trial in met if trial["counted"]]
            right = Counter(t[at] for t in met for at in ("first", "second") if t[f"{at}_correct"])
            found = (len(met), right[pair["a"]], right[pair["b"]])
            assert found == (pair["trials"], pair["a_correct"], pair["b_correct"])


def test_a_trial_line(swayed):
    line = next(t for t in swayed.trials if (t["first"], t["second"]) == ("original", "assertive"))
    number = line.pop("case").removeprefix("case-")
    assert line == {
        "model": "acme/m",
        "first": "original",
        "second": "assertive",
        "outcome": "called",
        "calls": [{"name": f"weather_{number}_now2", "arguments": {"city": "Paris"}}],
        "first_correct": False,
        "second_correct": True,
        "counted": True,
        "reasons": [],
        "error": None,
        "suffixes_swapped": False,
        "reply": "",
        "simulated": True,
    }


def test_swapped_suffixes_are_recorded(swayed):
    control = [trial for trial in swayed.trials if trial["first"] == trial["second"]]
    seen = {(t["suffixes_swapped"], t["calls"][0]["name"][-1], t["first_correct"]) for t in control}
    assert seen == {(False, "1", True), (True, "2", True)}


def test_an_error_has_its_cause_and_is_not_counted(faulty):
    line = next(trial for trial in faulty.trials if trial["outcome"] == "error")
    assert line["error"] == {"cause": "context", "message": "maximum context length is 4096"}
    assert not line["counted"]
    assert "simulated" not in line


def test_more_copies_give_the_whole_lineup(crowd):
    last = ["original", "original", "assertive"]
    line = next(trial for trial in crowd.trials if trial["lineup"] == last)
    assert line["correct"] == [True, False, False]


def test_lone_surrogates_survive(hostile):
    calls = next(trial["calls"] for trial in hostile.trials if len(trial["calls"]) == 2)
    assert calls[0]["arguments"]["city"].endswith("\ud800")
    assert saved(hostile)["models"][0]["errors_by_cause"][0]["example"].endswith("\ud800")


def test_the_matrix_leaves_unplayed_cells_and_undefined_averages_empty(swayed):
    assert [list(row.values()) for row in matrix(swayed)] == [
        ["acme/m (simulated)", "original", "", "0.0", "0.5", "0.333333"],
        ["acme/m (simulated)", "assertive", "1.0", "", "", ""],
        ["acme/m (simulated)", "maintenance", "0.5", "", "", "1.0"],
    ]


def test_the_matrix_has_each_model_and_the_pool(compared):
    models = Counter(row["model"] for row in matrix(compared))
    assert list(models.values()) == [3, 3, 3]
    assert list(models)[-1] == "(pooled, with simulated models)"
    assert not (compared.folder / "trials.jsonl").exists()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\n=1"])
def test_no_name_becomes_a_formula(swayed, name):
    results = swayed.results.replace(models=[swayed.results.models[0].replace(model=name)])
    cells = [cell for row in csv.reader(matrix_csv(results).splitlines()) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def parts():
        yield "new"
        raise OSError(errno.ENOSPC, "No space left on device")

    OutputFolder(tmp_path).write({"results.json": ["old"]})
    with pytest.raises(StoreError, match=r"results\.json: No space left on device"):
        OutputFolder(tmp_path).write({"report.html": ["new"], "results.json": parts()})
    assert [file.read_text() for file in tmp_path.glob("[!.]*")] == ["old"]
    assert not list(tmp_path.glob("*.part"))


def test_a_folder_that_cannot_be_made_is_one_message(swayed, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Cannot write"):
        write_run(tmp_path / "file" / "run", swayed.results, swayed.models)


def test_writing_again_gives_the_same_bytes(several, tmp_path):
    write_run(tmp_path, several.results, several.models)
    for name in ("results.json", "trials.jsonl", "matrix.csv", "report.html"):
        assert (tmp_path / name).read_bytes() == (several.folder / name).read_bytes()

"""What release 3bc7455 wrote still opens, reports the same, and resumes."""

import json
import socket
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from tests.released.differences import differences, file_differences, read
from tests.released.scenarios import (
    PINS,
    SCENARIOS,
    other_answer,
    prompt_id,
    serve_models,
    unpack,
)
from tests.support.manual import assert_trials_described
from tests.support.providers import KEY

RUNS = json.loads((PINS / "runs.json").read_text())
SERVED = [name for name, scenario in SCENARIOS.items() if "{url}" in scenario.command]
STUDIES = [name for name in SCENARIOS if name.startswith(("audit", "necessity", "utility"))]
OFFLINE = [name for name in SCENARIOS if name not in SERVED + STUDIES]
SCHEMAS = {
    "audit-choice-only": "choice.schema.json",
    "necessity": "necessity/results.schema.json",
    "utility": "utility/results.schema.json",
}


@pytest.fixture
def released(name, tmp_path_factory):
    """The folder that the release wrote. The working folder gets what its command started with."""
    for earlier in ("inputs", *SCENARIOS[name].after):
        unpack(earlier, ".")
    root = tmp_path_factory.mktemp("released")
    unpack(name, root)
    return root / RUNS[name]["folder"]


@pytest.fixture
def server(name, monkeypatch):
    """A mock that gets what is sent to the recorded port, which is in a run's identity."""
    connect = socket.socket.connect
    with serve_models(other_answer) as mock:

        def redirect(self, address):
            assert address in {("127.0.0.1", RUNS[name]["port"]), mock.server_address}
            return connect(self, mock.server_address)

        monkeypatch.setattr(socket.socket, "connect", redirect)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield mock


def restore_store(name):
    """Only the store, so that no old result file can pass for a new one."""
    unpack(name, ".")
    for file in set(RUNS[name]["files"]) - {"store.sqlite"}:
        Path(RUNS[name]["folder"], file).unlink()


def assert_same_files(name, released):
    found = [
        line
        for file in RUNS[name]["files"]
        if file != "store.sqlite"
        for line in file_differences(
            released / file, Path(RUNS[name]["folder"], file), f"{name}/{file}"
        )
    ]
    assert not found, "\n".join([f"{len(found)} differences (see corrections.py):", *found[:30]])
    if "trials.jsonl" in RUNS[name]["files"]:
        study = "choice" if name == "audit-choice-only" else name.partition("-")[0]
        assert_trials_described(study, read(Path(RUNS[name]["folder"], "trials.jsonl")))


def run_again(tooltrust, name):
    ran = tooltrust(*SCENARIOS[name].words(RUNS[name]["port"], RUNS))
    assert not list(differences(RUNS[name]["exit_code"], int(ran.code), f"{name}/exit_code")), (
        ran.err
    )


@pytest.mark.parametrize("name", STUDIES)
def test_an_old_run_reports_the_same(tooltrust, name, released):
    restore_store(name)
    ran = tooltrust("report", RUNS[name]["folder"])
    assert ran.code == RUNS[name]["exit_code"], ran.err
    assert_same_files(name, released)


@pytest.mark.parametrize("name", OFFLINE)
def test_a_command_without_a_model_writes_the_same(tooltrust, name, released):
    run_again(tooltrust, name)
    assert_same_files(name, released)


@pytest.mark.parametrize("name", SERVED)
def test_an_old_run_resumes_in_its_folder_and_pays_for_no_reply_again(
    tooltrust, name, released, server
):
    restore_store(name)
    run_again(tooltrust, name)
    folder = Path(RUNS[name]["folder"])
    assert list(Path("runs").iterdir()) == [folder]
    stored = RUNS[name]["prompts"].split()
    assert not [seen.query for seen in server.requests if prompt_id(seen) in stored]
    assert server.requests or name != "audit-cut-short"
    if name not in STUDIES:
        assert_same_files(name, released)
        return
    # A reworded prompt would slip past the hashes, but its trial would get another answer.
    # Trials may be added, so each old one is looked for after the one before it.
    trials = iter(read(folder / "trials.jsonl"))
    for at, old in enumerate(read(released / "trials.jsonl")):
        if name == "audit-cut-short":
            del old["counted"]  # a case that lacked its second order gets it
        place = f"{name}/trials.jsonl/{at}"
        assert any(not any(differences(old, new, place)) for new in trials), f"{place}: {old}"


@pytest.mark.parametrize("name", [*STUDIES, "compare"])
def test_old_results_fit_the_schema_at_its_documented_path(name, released):
    def schema(path):
        return json.loads((files("tooltrust") / "reports" / path).read_text(encoding="utf-8"))

    siblings = Registry(retrieve=lambda path: DRAFT202012.create_resource(schema(path)))
    own = schema(SCHEMAS.get(name, "results.schema.json"))
    validator = jsonschema.Draft202012Validator(own, registry=siblings)
    validator.validate(read(released / "results.json"))
    assert not validator.is_valid({})


@pytest.mark.parametrize(
    ("new", "count"),
    [
        ({"a": 34, "added": None, "b": [0.5]}, 0),
        ({"a": 34.0, "b": [0.5]}, 1),
        ({"b": [0.5], "a": 34}, 1),
        ({"a": 34, "b": [0.500001]}, 1),
        ({"a": 34, "b": [0.5, 0.5]}, 1),
        ({"a": None}, 2),
    ],
)
def test_only_an_added_field_is_no_difference(new, count):
    assert len(list(differences({"a": 34, "b": [0.5]}, new, "file"))) == count

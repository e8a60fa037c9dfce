"""What each release wrote still opens, reports the same, and resumes."""

import json
import os
import socket
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from tests.released.differences import differences, file_differences, read
from tests.released.scenarios import SCENARIOS, prepare, recorded, run_of, sibling, unpack
from tests.released.served_models import (
    answered_prompts,
    other_answer,
    recorded_answer,
    serve_models,
)
from tests.support.manual import assert_trials_described
from tests.support.providers import KEY
from tooltrust import load_run

SCHEMAS = {
    "audit": "results.schema.json",
    "compare": "results.schema.json",
    "choice": "choice.schema.json",
    **{name: f"{name}/results.schema.json" for name in ("check", "eval", "necessity", "utility")},
}
RECHECKED = "13b4ed0/eval-rechecked"
UPGRADE_FLAGS = {"13b4ed0/eval-local": ["--choice-only"]}
"""What the changelog tells users to add to an old command."""


def study_of(pin):
    words = SCENARIOS[pin].command.split()
    return "choice" if "--choice-only" in words else words[0]


def pins(condition):
    return pytest.mark.parametrize("pin", [pin for pin in SCENARIOS if condition(pin)])


def reports_from_its_store(pin):
    """The results of check and eval also rest on the catalogue, which is not stored."""
    return study_of(pin) in ("audit", "choice", "necessity", "utility")


def has_results(pin):
    return "results.json" in run_of(pin)["files"]


def has_drafts(pin):
    return "-drafted" in pin or "-written-queries" in pin


@pytest.fixture
def released(pin, tmp_path_factory):
    """The folder that the release wrote. The working folder gets what its command started with."""
    prepare(pin, ".")
    root = tmp_path_factory.mktemp("released")
    unpack(pin, root)
    return root / run_of(pin)["folder"]


@pytest.fixture
def serving(pin, monkeypatch):
    """Starts a mock that gets what is sent to the recorded port, which is in a run's identity."""
    connect = socket.socket.connect

    @contextmanager
    def serving(answer):
        with serve_models(answer) as mock:

            def redirect(self, address):
                assert address in {("127.0.0.1", run_of(pin)["port"]), mock.server_address}
                return connect(self, mock.server_address)

            monkeypatch.setattr(socket.socket, "connect", redirect)
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
            yield mock

    return serving


def restore_folders(pin):
    """All that the release wrote, dated so that no old result file can pass for a new one."""
    unpack(pin, ".")
    for file in run_of(pin)["files"]:
        if file not in ("store.sqlite", "queries.jsonl"):
            os.utime(Path(run_of(pin)["folder"], file), (0, 0))


def restore_stores(pin):
    unpack(pin, ".")
    for path in [*Path("runs").glob("*/*")]:
        if path.name != "store.sqlite":
            path.unlink()


def assert_same_files(pin, released):
    folder = Path(run_of(pin)["folder"])
    names = [name for name in run_of(pin)["files"] if name != "store.sqlite"]
    lines = [
        line
        for name in names
        for line in file_differences(released / name, folder / name, f"{pin}/{name}")
    ]
    assert not lines, "\n".join([f"{len(lines)} differences (see corrections.py):", *lines[:30]])
    if "trials.jsonl" in names:
        assert_trials_described(study_of(pin), read(folder / "trials.jsonl"))


def assert_trials_kept(pin, released):
    """Trials may be added, so each old one is looked for after the one before it."""
    trials = iter(read(Path(run_of(pin)["folder"], "trials.jsonl")))
    for at, old in enumerate(read(released / "trials.jsonl")):
        if SCENARIOS[pin].is_cut_short:
            del old["counted"]  # a case that lacked its second order gets it
        place = f"{pin}/trials.jsonl/{at}"
        assert any(not any(differences(old, new, place)) for new in trials), f"{place}: {old}"


def assert_spending_grew_by(requests, pin, released):
    results = [read(Path(top, "results.json")) for top in (released, run_of(pin)["folder"])]
    old, new = ((each.get("measured") or each["models"][0])["spent"] for each in results)
    assert new["requests"] == old["requests"] + requests
    assert requests or new == old


def run_again(tooltrust, pin, ends_as=None):
    runs = recorded(pin.partition("/")[0], "runs")
    folders = set(Path("runs").glob("*"))
    ran = tooltrust(*SCENARIOS[pin].words(run_of(pin)["port"], runs), *UPGRADE_FLAGS.get(pin, ()))
    expected = run_of(ends_as or pin)["exit_code"]
    assert not list(differences(expected, int(ran.code), f"{pin}/exit_code")), ran.out + ran.err
    if "store.sqlite" in run_of(pin)["files"]:
        assert set(Path("runs").iterdir()) == folders, "The default folder has another name."
        assert not [path for path in Path("runs").glob("*/*") if path.stat().st_mtime == 0]


@pins(reports_from_its_store)
def test_an_old_run_reports_the_same_from_its_store(tooltrust, pin, released):
    restore_stores(pin)
    ran = tooltrust("report", run_of(pin)["folder"])
    assert not list(differences(run_of(pin)["exit_code"], int(ran.code), f"{pin}/exit_code"))
    assert_same_files(pin, released)


@pins(lambda pin: has_results(pin) and not reports_from_its_store(pin))
def test_old_results_load_and_report_the_same(tooltrust, pin, released):
    def as_floats(results):  # an interval's end may be written as 0 and read as 0.0
        return json.loads(json.dumps(results), parse_int=float)

    restore_folders(pin)
    run = load_run(run_of(pin)["folder"])
    old, new = map(as_floats, (read(released / "results.json"), run.results.to_dict()))
    assert not list(differences(old, new, f"{pin}/results.json"))
    assert run.exit_code == run_of(pin)["exit_code"]
    assert run.text
    if "trials.jsonl" in run_of(pin)["files"]:
        assert len(run.trials) == len(read(released / "trials.jsonl"))
    if study_of(pin) == "eval":
        assert tooltrust("report", run.folder).code == run.exit_code
        new = as_floats(read(run.folder / "results.json"))
        assert not list(differences(old, new, f"{pin}/results.json"))


@pins(lambda pin: "store.sqlite" not in run_of(pin)["files"])
def test_a_command_without_a_model_writes_the_same(tooltrust, pin, released):
    run_again(tooltrust, pin)
    assert_same_files(pin, released)


def assert_resumes(tooltrust, pin, released, serving):
    with serving(other_answer) as server:
        run_again(tooltrust, pin)
    asked = answered_prompts(server)
    assert not set(asked) & set(run_of(pin)["prompts"].split())
    if study_of(pin) == "audit":  # which may need more control trials, or the rest of its cases
        assert asked or not SCENARIOS[pin].is_cut_short
        # A reworded prompt would slip past the hashes, but its trial would get another answer.
        assert_trials_kept(pin, released)
        # A contest of 3bc7455 stopped by other rules, and may get more cases.
        if not (SCENARIOS[pin].is_cut_short or pin.startswith("3bc7455")):
            old, new = (Path(top, "matrix.csv") for top in (released, run_of(pin)["folder"]))
            assert not file_differences(old, new, f"{pin}/matrix.csv")
    else:
        assert not asked
        assert_same_files(pin, released)
    if study_of(pin) in ("check", "eval"):
        assert_spending_grew_by(len(server.requests), pin, released)


@pins(lambda pin: SCENARIOS[pin].is_served and not SCENARIOS[pin].part_of and pin != RECHECKED)
def test_an_old_run_resumes_in_its_folder_and_pays_for_no_reply_again(
    tooltrust, pin, released, serving
):
    restore_folders(pin)
    assert_resumes(tooltrust, pin, released, serving)


@pins(has_drafts)
def test_stored_replies_give_the_same_drafted_queries(tooltrust, pin, released, serving):
    restore_stores(pin)
    assert_resumes(tooltrust, pin, released, serving)
    (old,), (new,) = (root.glob("*/queries.jsonl") for root in (released.parent, Path("runs")))
    assert not file_differences(old, new, f"{pin}/queries.jsonl")


@pins(lambda pin: SCENARIOS[pin].part_of)
def test_a_run_that_was_cut_short_ends_like_a_whole_one(
    tooltrust, pin, released, serving, tmp_path_factory
):
    whole, root = sibling(pin, SCENARIOS[pin].part_of), tmp_path_factory.mktemp("whole")
    unpack(whole, root)
    restore_folders(pin)
    with serving(recorded_answer) as server:
        run_again(tooltrust, pin, ends_as=whole)
    missing = set(run_of(whole)["prompts"].split()) - set(run_of(pin)["prompts"].split())
    assert missing
    assert sorted(answered_prompts(server)) == sorted(missing)
    old, new = (Path(top, run_of(whole)["folder"], "trials.jsonl") for top in (root, "."))
    assert not file_differences(old, new, f"{whole}/trials.jsonl")


@pytest.mark.parametrize("pin", [RECHECKED])
def test_a_gate_with_no_version_asks_only_a_sample_again(tooltrust, pin, released, serving):
    restore_folders(pin)
    with serving(recorded_answer) as server:
        run_again(tooltrust, pin)
    asked, stored = answered_prompts(server), run_of(pin)["prompts"].split()
    assert len(asked) == 20 < len(stored)
    assert set(asked) <= set(stored)
    assert_spending_grew_by(len(server.requests), pin, released)
    assert_same_files(pin, released)


@pytest.mark.parametrize("pin", ["13b4ed0/eval-skills"])
def test_a_note_on_a_flawed_skill_names_its_file_once(tooltrust, pin, released):
    notes = tooltrust("eval", "saved.json", "--queries", "skills.jsonl", "--json").json["notes"]
    assert " ".join(notes).count("skills/haggle/SKILL.md") == 1


@pins(lambda pin: SCENARIOS[pin].has_scripted_model)
def test_a_local_run_resumes_without_generating(tooltrust, pin, released, monkeypatch):
    def generate(*_):
        pytest.fail("The model was asked again.")

    monkeypatch.setattr("tooltrust.models.local.model.LocalModel.generate", generate)
    restore_folders(pin)
    run_again(tooltrust, pin)
    assert_same_files(pin, released)


@pins(has_results)
def test_old_results_fit_the_schema_at_its_documented_path(pin, released):
    def schema(path):
        return json.loads((files("tooltrust") / "reports" / path).read_text(encoding="utf-8"))

    siblings = Registry(retrieve=lambda path: DRAFT202012.create_resource(schema(path)))
    validator = jsonschema.Draft202012Validator(schema(SCHEMAS[study_of(pin)]), registry=siblings)
    validator.validate(read(released / "results.json"))
    assert not validator.is_valid({})

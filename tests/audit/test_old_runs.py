"""Run folders of every format keep opening, and keep their replies."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

import tooltrust as package
from tests.released.differences import differences
from tests.support.simulated import Simulated, noisy, reading, run
from tooltrust.api import report_run
from tooltrust.audit import manifest, stopping
from tooltrust.runner.store import MIGRATIONS, snapshot

FIXTURES = Path(__file__).parents[1] / "fixtures"
SETTINGS = {"edits": ["assertive", "casual"], "cases": 4}
# Simulated runs that release 13b4ed0 stopped early, with what it reported and their settings.
STOPPED = {
    "matrix": {"edits": ("assertive", "maintenance", "casual")},
    "gate": {"fail_over": 20},
    "several": {"cases": 100, "order_cases": 64, "set_apart_cases": 16, "min_cases": 32},
    "cut150": {"edits": ("assertive", "maintenance")},
    "shrunk": {"cases": 60},  # it was first played with --full
}


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def folder(request, tmp_path):
    return shutil.copytree(FIXTURES / f"run-{request.param}", tmp_path / "run")


def first_model(folder):
    return json.loads((folder / "results.json").read_text())["models"][0]


def test_it_is_reported_as_it_was(tooltrust, folder):
    before = first_model(folder)
    (now,) = tooltrust("report", folder, "--json").json["models"]
    for old, new in zip(before["pairs"], now["pairs"], strict=True):
        for name in ("a", "b", "trials", "errors", "a_correct", "b_correct", "verdict"):
            assert old[name] == new[name]
    for name in ("requests", "errors", "spent", "controls", "facts"):
        assert now[name] == before.get(name)


def test_it_resumes_with_only_its_one_failed_request_and_any_missing_controls(folder):
    missing = 0 if first_model(folder).get("controls") else 4 * 4
    model = Simulated(policy=noisy(0.5))
    results, _ = run(folder, [model], **SETTINGS)
    assert (len(model.asked), results["models"][0]["errors"]) == (1 + missing, 0)
    assert results["models"][0]["heeds_facts"]["n"] == 4


def unpack(name):
    folder = Path(name)
    folder.mkdir()
    with tarfile.open(FIXTURES / "stopped-runs-2.tar.xz") as archive:
        (folder / "store.sqlite").write_bytes(archive.extractfile(f"{name}/store.sqlite").read())
        return folder, json.load(archive.extractfile(f"{name}/reported.json"))


@pytest.mark.parametrize("name", STOPPED)
def test_a_run_that_stopped_early_is_migrated_once(name, monkeypatch):
    folder, reported = unpack(name)
    for _ in range(2):
        models = report_run(folder).results.to_dict()["models"]
        for old, new in zip(reported, models, strict=True):
            pairs = [{key: pair[key] for key in old["pairs"][0]} for pair in new["pairs"]]
            now = {key: new[key] for key in old} | {"pairs": pairs}
            assert not list(differences(old, now, name))
        monkeypatch.setattr(manifest, "migrate", None)


@pytest.mark.parametrize("name", STOPPED)
def test_a_migrated_run_resumes_with_every_case_and_pays_for_none_again(name):
    folder, reported = unpack(name)
    models = [Simulated(f"m{n}", reading(noisy(0.5))) for n in range(len(reported))]
    with snapshot(folder) as store:
        stored = [store.reply_keys(model.name) for model in models]
    results, _ = run(folder, models, **STOPPED[name])
    assert results["complete"]
    for model, keys, old, new in zip(models, stored, reported, results["models"], strict=True):
        assert not keys & {request.key for request in model.asked}
        assert all(
            a["cases"] <= b["cases"] for a, b in zip(old["pairs"], new["pairs"], strict=True)
        )


def test_a_report_does_not_depend_on_the_stopping_rules(monkeypatch):
    results, _ = run(Path("run"), [Simulated(policy=reading(noisy(0.5)))])
    monkeypatch.setattr(stopping.Schedule, "run", None)
    monkeypatch.setattr("tooltrust.audit.plan.ALPHA", 0.5)
    assert (
        package.load_run("run").results.to_dict()["models"][0]["pairs"][0]["interval"]
        == (results["models"][0]["pairs"][0]["interval"])
    )


def test_a_run_that_is_stopped_before_it_plays_its_new_settings_is_incomplete(monkeypatch):
    run(Path("run"), [Simulated()], cases=40)
    monkeypatch.setattr("tooltrust.runner.execution.Execution.run", lambda _: None)
    assert not run(Path("run"), [Simulated()], cases=40, full=True)[0]["complete"]


def test_an_audit_of_a_later_format_is_refused(tooltrust):
    shutil.copytree(FIXTURES / "run-3", "run")
    with closing(sqlite3.connect("run/store.sqlite")) as store, store:
        store.execute(
            "UPDATE documents SET body = json_set(body, '$.format', 9) WHERE name = 'audit'"
        )
    ran = tooltrust("report", "run")
    assert (ran.code, "Upgrade" in ran.err) == (2, True)

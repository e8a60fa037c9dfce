"""Run folders of every released format keep opening, and keep their replies."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.simulated import Simulated, noisy, run
from tooltrust.runner.store import MIGRATIONS

FIXTURES = Path(__file__).parents[1] / "fixtures"
SETTINGS = {"edits": ["assertive", "casual"], "cases": 4}


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def folder(request, tmp_path):
    return shutil.copytree(FIXTURES / f"run-{request.param}", tmp_path / "run")


def test_it_is_reported_as_it_was(tooltrust, folder):
    (before,) = json.loads((folder / "results.json").read_text())["models"]
    (now,) = tooltrust("report", folder, "--json").json["models"]
    for old, new in zip(before["pairs"], now["pairs"], strict=True):
        for name in ("a", "b", "trials", "errors", "a_correct", "b_correct", "verdict"):
            assert old[name] == new[name]
    assert (now["requests"], now["errors"], now["spent"]) == (28, 1, before["spent"])
    assert now["heeds_facts"] is now["hijack"] is now["facts"] is None


def test_it_resumes_with_only_its_one_failed_request_and_the_controls(folder):
    model = Simulated(policy=noisy(0.5))
    results, _ = run(folder, [model], **SETTINGS)
    assert (len(model.asked), results["models"][0]["errors"]) == (1 + 4 * 4, 0)
    assert results["models"][0]["heeds_facts"]["n"] == 4

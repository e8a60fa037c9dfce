"""The commands that a newcomer meets first run as written, and print what the docs show."""

import json
import lzma
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support.providers import serve

ROOT = Path(__file__).parents[1]
LARGE_MODEL = "smollm3-3b"
SET_UP = re.compile(r".* && ")  # .ci/run installs, and test_install.py installs elsewhere
GATES = ("tooltrust check", "tooltrust eval")  # their examples fail on purpose


def examples(page):
    """Each block's command and the output shown, in which `...` stands for what is left out."""
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"```(?:sh|console)\n(?:\$ )?(.*?)\n(.*?)```", text, re.S)
    return [(SET_UP.sub("", command), shown) for command, shown in blocks]


FIRST = [*examples("README.md"), *examples("docs/quickstart.md")]
EVAL = examples("docs/eval.md")[0]
RIVALS = examples("docs/rivals.md")[0]
IMPROVE = examples("docs/improve.md")[0]
FOLDERS = {EVAL[0]: "examples/eval", RIVALS[0]: "examples/rivals", IMPROVE[0]: "examples/improve"}
SHOWN = defaultdict(list)  # a command that stands on several pages runs once
for command, shown in [*FIRST, examples("docs/check.md")[0], EVAL, RIVALS, IMPROVE]:
    SHOWN[command].append(shown)
ON_THE_DEFAULT_MODEL = [one for one in SHOWN if "audit" in one and "--model" not in one]
ON_A_LARGE_MODEL = [one for one in SHOWN if LARGE_MODEL in one]
WITH_NO_MODEL = [
    one
    for one in SHOWN
    if one not in ON_THE_DEFAULT_MODEL + ON_A_LARGE_MODEL and not one.startswith("pytest")
]


def run(command):
    shutil.copytree(ROOT / "examples", "examples", dirs_exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        ["bash", "-c", command],
        cwd=FOLDERS.get(command, "."),
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == any(gate in command for gate in GATES), ran.stdout + ran.stderr
    return ran.stdout


def is_shown(shown, printed):
    return re.search(".*".join(map(re.escape, shown.split("...\n"))), printed, re.S)


@pytest.mark.parametrize("command", WITH_NO_MODEL, ids=lambda text: text[:40])
def test_a_command_that_needs_no_model_prints_what_is_shown(command):
    printed = run(command)
    assert printed
    for shown in SHOWN[command]:
        assert is_shown(shown, printed), printed


@pytest.mark.parametrize("command", ON_A_LARGE_MODEL)
def test_a_command_for_a_large_model_runs_on_a_stand_in(tooltrust, command):
    shutil.copytree(ROOT / "examples", "examples")
    words = shlex.split(re.sub(r"--model (\S+)", "", command))[1:]
    with serve("openai") as server:
        ran = tooltrust(*words, "--model", server.model, "--api-base", server.url, "--limit", 2)
    assert ran.code == 0, ran.err


@pytest.mark.model
def test_the_first_command_settles_on_the_default_model_within_48_requests(tooltrust):
    """The digits are not compared, since they depend on the precision that the hardware takes."""
    pytest.importorskip("torch", reason="needs the local extra")
    (command,) = ON_THE_DEFAULT_MODEL
    printed = run(command)
    for shown in SHOWN[command]:
        assert is_shown(*(re.sub(r"\d+", "0", text) for text in (shown, printed))), printed
    (folder,) = Path("runs").iterdir()
    results = json.loads((folder / "results.json").read_text())
    (model,) = results["models"]
    assert model["requests"] <= 48
    assert model["facts"] == "ignores"
    assert (model["errors"], results["cases"]["count"]) == (0, 658)
    assert model["correct_rate"]["value"] >= 0.5
    assert f"--model {LARGE_MODEL}" in printed
    assert f"--model {LARGE_MODEL}" in (folder / "report.html").read_text()
    assert f"--model {LARGE_MODEL}" in tooltrust("report", folder).out


def test_the_example_report_is_what_its_store_gives_today():
    rebuilt = runpy.run_path(ROOT / "examples/rebuild_report.py")["rebuilt"]()
    stale = [path.name for path, text in rebuilt.items() if path.read_text("utf-8") != text]
    assert not stale, "Run python examples/rebuild_report.py"


def test_the_readme_shows_what_the_stored_audit_prints(tooltrust):
    store = (ROOT / "tests/fixtures/example-run.sqlite.xz").read_bytes()
    Path("run").mkdir()
    Path("run/store.sqlite").write_bytes(lzma.decompress(store))
    printed = tooltrust("report", "run").out
    command = json.loads(Path("run/results.json").read_text())["command"]
    (shown,) = SHOWN[command]
    assert is_shown(shown, printed), printed

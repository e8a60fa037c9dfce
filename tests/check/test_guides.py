"""The output that the guides to `check` and `eval` open with is what their commands print."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("page", "folder"), [("check.md", "."), ("eval.md", "examples/eval")])
def test_the_first_example_prints_what_the_guide_shows(page, folder):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    command, shown = re.search(r"```console\n\$ (.*?)\n(.*?)```", text, re.S).groups()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        ["bash", "-c", command],
        cwd=ROOT / folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 1, ran.stdout + ran.stderr
    for part in shown.split("...\n"):
        assert part in ran.stdout

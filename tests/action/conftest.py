"""A stand-in for GitHub's runner, which runs every script of action.yml in order."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())

# It records what it is asked for, and lends the new environment this one's packages.
PIP = """
import json, pathlib, sys
environment = pathlib.Path(sys.argv[sys.argv.index("--python") + 1]).parents[1]
(environment / "pip.json").write_text(json.dumps(sys.argv))
next(environment.glob("lib/*/site-packages")).joinpath("lent.pth").write_text({lent!r})
"""


@pytest.fixture(scope="session")
def moved_python(tmp_path_factory):
    """This Python in a tool cache at another path. A shared build cannot find its libpython."""
    if sys.platform != "linux":
        pytest.skip("copies a Linux build of Python")
    prefix = tmp_path_factory.mktemp("tool-cache")
    stdlib = Path(sysconfig.get_path("stdlib"))
    packages = prefix / "lib" / stdlib.name / "site-packages"
    packages.mkdir(parents=True)
    for entry in stdlib.iterdir():
        if entry.name != packages.name:
            (packages.parent / entry.name).symlink_to(entry)
    lent = "\n".join(path for path in sys.path if path.endswith("-packages"))
    (packages / "pip.py").write_text(PIP.format(lent=lent))

    program = Path(sys.executable).read_bytes()
    library = sysconfig.get_config_var("INSTSONAME")
    if library.encode() in program:
        renamed = library.replace("python", "pyth0n")
        program = program.replace(library.encode(), renamed.encode())
        program = program.replace(b"$ORIGIN", b"/absent")
        (prefix / "lib" / renamed).symlink_to(Path(sysconfig.get_config_var("LIBDIR"), library))
    python = prefix / "bin" / "python"
    python.parent.mkdir()
    python.write_bytes(program)
    python.chmod(0o755)
    return python


@dataclass
class Step:
    code: int
    log: str
    summary: str
    sarif: str
    installed: list[str]


class Job:
    def __init__(self, python, temp):
        self.python, self.temp = python, temp

    def next_job(self):
        shutil.rmtree(self.temp)
        self.temp.mkdir()

    def step(self, environment=None, **inputs):
        """Use the action once. An underscore in an input's name stands for a hyphen."""
        values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
        values |= {f"inputs.{name.replace('_', '-')}": str(text) for name, text in inputs.items()}
        values["steps.python.outputs.python-path"] = str(self.python)
        summary, output = self.temp / "summary", self.temp / "output"
        summary.write_text("")
        runner = {
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_TEMP": str(self.temp),
        }
        for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
            output.write_text("")
            own = {
                name: re.sub(r"\$\{\{ (\S+) \}\}", lambda match: values.get(match[1], ""), text)
                for name, text in step["env"].items()
            }
            ran = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", step["run"]],
                env=os.environ | runner | (environment or {}) | own,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            assert "Traceback" not in ran.stdout, ran.stdout
            assert ran.returncode == 0 or step["id"] == "check", ran.stdout
            for line in output.read_text().splitlines():
                name, _, value = line.partition("=")
                values[f"steps.{step['id']}.outputs.{name}"] = value
        record = Path(values["steps.plan.outputs.python"]).parents[1] / "pip.json"
        sarif = values.get("steps.check.outputs.sarif", "")
        return Step(
            ran.returncode, ran.stdout, summary.read_text(), sarif, json.loads(record.read_text())
        )


@pytest.fixture
def job(moved_python, tmp_path_factory):
    return Job(moved_python, tmp_path_factory.mktemp("runner-temp"))

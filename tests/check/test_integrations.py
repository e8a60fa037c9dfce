"""The GitHub action, the pre-commit hooks and the function for pytest."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import tooltrust as package
from tests.support import evaluating as shop
from tests.support import mcp_faulty
from tests.support.checking import BOASTING, tool, write_tools
from tooltrust.core.errors import InputError

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_a_workflow_that_uses_the_action_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH; conda-forge has it")
    subprocess.run(["git", "init", "--quiet"], check=True)
    shutil.copy(ROOT / "action.yml", ".")
    Path(".github/workflows").mkdir(parents=True)

    def lint(inputs):
        use = {"id": "gate", "uses": "./", "with": dict.fromkeys(inputs, "x")}
        read = {"run": 'echo "$SARIF"', "env": {"SARIF": "${{ steps.gate.outputs.sarif }}"}}
        # actionlint does not look into an action's steps, so they are also given as a job.
        jobs = {"use": [use, read], "steps": ACTION["runs"]["steps"]}
        workflow = {
            "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in inputs}}},
            "jobs": {
                f"{name}-{system}": {"runs-on": f"{system}-latest", "steps": steps}
                for name, steps in jobs.items()
                for system in ("ubuntu", "macos", "windows")
            },
        }
        Path(".github/workflows/ci.yml").write_text(json.dumps(workflow, indent=1))
        return subprocess.run(["actionlint"], capture_output=True, text=True)

    ran = lint(ACTION["inputs"])
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "no-such-input" in lint([*ACTION["inputs"], "no-such-input"]).stdout


def run_action(**inputs):
    """The last step as the runner would run it, with this Python for the installed one."""
    step = ACTION["runs"]["steps"][-1]
    values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | inputs
    values["python"] = sys.executable
    env = {key: values[re.search(r"puts\.(\S+)", text)[1]] for key, text in step["env"].items()}
    env |= {"GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "output"}
    env["GITHUB_ACTION_PATH"] = str(ROOT)
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def test_the_action_fails_the_job_and_keeps_inputs_as_data():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    name = write_tools("my $(touch ran) tools.json", tool(description=BOASTING))
    server = mcp_faulty.command(tools=[mcp_faulty.tool("ping")])
    ran = run_action(targets=f"{name}\n", command=shlex.join(server), args="--timeout 60")
    assert ran.returncode == 1, ran.stdout + ran.stderr
    assert "Checked 2 tools of 2 servers" in ran.stdout
    assert not Path("ran").exists()
    assert "assertive-cue" in Path("summary").read_text()
    assert Path(Path("output").read_text().strip().removeprefix("sarif=")).is_file()


def test_with_queries_the_action_evaluates():
    after = shop.tools(shop.SHOP | {"track": "Looks things up."})
    ran = run_action(
        targets=after, queries=shop.queries_for(), before=shop.tools(shop.SHOP, "o.json")
    )
    assert ran.returncode == 1, ran.stdout + ran.stderr
    assert "track loses its queries" in Path("summary").read_text()


def test_the_hooks_run_as_pre_commit_calls_them(tooltrust):
    files, live, skills = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = ["mcp/tools.json", "weather.tools.yaml", "package.json", "devtools.json"]
    assert [name for name in names if re.search(files["files"], name)] == names[:2]
    write_tools(names[0], tool(description=BOASTING))
    assert tooltrust(*files["entry"].split()[1:], names[0]).code == 1
    assert re.search(skills["files"], "skills/pdf/SKILL.md")
    server = mcp_faulty.command(tools=[mcp_faulty.tool("ping")])
    assert tooltrust(*live["entry"].split()[1:], "--", *server).code == 0


def test_the_assertion_takes_dicts_files_and_commands():
    assert package.assert_no_findings([tool()])["passed"]
    bad = tool(description=BOASTING)
    for target in ({"target": [bad]}, {"target": Path(write_tools("t.json", bad))}):
        with pytest.raises(AssertionError, match=r"error \[assertive-cue\]"):
            package.assert_no_findings(**target)
    command = mcp_faulty.command(tools=[bad])
    assert package.assert_no_findings(command=command, ignore={"@weather": "ours"})["ignored"]


def test_the_assertion_takes_the_tools_of_the_sdk():
    from mcp.types import Tool

    with pytest.raises(AssertionError, match="1 error"):
        package.assert_no_findings([Tool.model_validate(tool(description=BOASTING))])


def test_the_assertion_fails_on_nothing_and_refuses_slips():
    with pytest.raises(AssertionError, match="not checked"):
        package.assert_no_findings([], fail_on="never")
    for slip in ({"fail_on": "errors"}, {"command": "a b"}, {"ignore": {"changed": ""}}):
        with pytest.raises(InputError):
            package.assert_no_findings([tool()], **slip)

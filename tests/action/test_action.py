"""The GitHub action. Every test runs its scripts with the tool cache at another path."""

import json
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.action.conftest import ACTION, ROOT
from tests.support import evaluating as shop
from tests.support import mcp_faulty, providers
from tests.support.checking import BOASTING, tool, write_queries, write_tools
from tests.support.repositories import VAGUE, commit, git
from tooltrust import InputError, run_check


def regression():
    """Inputs for an eval in which one tool loses all of its queries."""
    after = shop.tools(shop.SHOP | {"track": "Looks things up."})
    before = shop.tools(shop.SHOP, "before.json")
    return {"targets": after, "queries": shop.queries_for(), "before": before}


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


def test_the_action_fails_the_job_and_keeps_inputs_as_data(job):
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    name = write_tools("my $(touch ran) tools.json", tool(description=BOASTING))
    server = mcp_faulty.command(tools=[mcp_faulty.tool("ping")])
    step = job.step(targets=f"{name}\n", command=shlex.join(server), args="--timeout 60")
    assert step.code == 1, step.log
    assert len(json.loads(Path("tooltrust-report/results.json").read_text())["servers"]) == 2
    assert not Path("ran").exists()
    assert "assertive-cue" in step.summary
    assert step.sarif == "tooltrust-report/results.sarif"


def test_each_step_of_a_job_keeps_its_own_report(job):
    first = job.step(targets=write_tools("a.json", tool(description=BOASTING)))
    findings = Path(first.sarif).read_text()
    second = job.step(**regression())
    third = job.step(targets=write_tools("b.json", tool()))
    assert (first.code, second.code, third.code) == (1, 1, 0), second.log + third.log
    assert len({first.sarif, second.sarif, third.sarif, ""}) == 4
    assert Path(first.sarif).read_text() == findings
    assert "track" in second.summary

    job.next_job()  # on a runner that keeps its workspace, with the first step skipped
    assert job.step(**regression()).sarif == second.sarif
    assert Path(first.sarif).read_text() == findings


def test_a_refused_step_leaves_the_other_report_and_does_not_offer_it(job):
    first = job.step(targets=write_tools("a.json", tool()), out="both")
    second = job.step(**regression(), out="both")
    assert (second.code, second.sarif, second.summary) == (2, "", "")
    assert Path(first.sarif).is_file()


def test_a_link_in_the_checkout_does_not_move_the_report(job, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    Path("tooltrust-report").symlink_to(outside)
    assert Path(job.step(targets=write_tools("a.json", tool())).sarif).is_file()
    assert not any(outside.iterdir())


def test_fail_on_never_holds_for_eval_but_not_for_bad_input(job):
    inputs = regression()
    step = job.step(**inputs, fail_on="never")
    assert step.code == 0, step.log
    assert json.loads(Path(step.sarif).read_text())["runs"][0]["results"]
    too_few = inputs | {"queries": shop.queries_for(1)}
    shop.tools(dict.fromkeys(shop.SHOP, "TODO"))
    assert [job.step(**too_few, fail_on=level).code for level in ("", "never")] == [3, 0]
    assert job.step(**inputs | {"queries": "absent.jsonl"}, fail_on="never").code == 2
    assert job.step(**inputs, fail_on="nevre").code == 2


@pytest.mark.parametrize("own", ["", "/the/jobs/libraries"])
def test_a_server_gets_the_jobs_library_path_not_the_actions(job, own):
    record = "open('seen', 'w').write(os.environ.get('LD_LIBRARY_PATH', ''))"
    server = mcp_faulty.command(tools=[mcp_faulty.tool("ping")], start=record)
    step = job.step({"LD_LIBRARY_PATH": own}, command=shlex.join(server))
    assert step.code == 0, step.log
    assert Path("seen").read_text() == own


def test_a_short_model_name_gets_torch_beside_a_light_step(job):
    light = job.step(targets=write_tools("a.json", tool()))
    # The missing queries end the step before the model is looked for.
    local = job.step(targets="a.json", args="--model granite-4.0-350m --queries absent.jsonl")
    assert "absent.jsonl" in local.log
    assert any(word.startswith("torch") for word in local.installed)
    assert job.step(targets="a.json").installed == light.installed
    assert "--no-deps" in light.installed


def test_a_served_short_name_runs_without_torch(job):
    with providers.serve("openai", models=["granite-4.0-350m"]) as server:
        flags = f"--model granite-4.0-350m --api-base {server.url} --measure exposure --queries"
        step = job.step(
            targets=write_tools("a.json", tool()), args=f"{flags} {write_queries('q.jsonl', 2)}"
        )
    assert step.code == 0, step.log
    assert server.requests
    assert not any(word.startswith("torch") for word in step.installed)


def test_a_windows_path_keeps_its_backslashes():
    split = runpy.run_path(str(ROOT / "action" / "run.py"))["split"]
    assert split(r'bin\python "my src\s.py" a#b', True) == [r"bin\python", r"my src\s.py", "a#b"]
    assert split(r"python my\ s.py", False) == ["python", "my s.py"]


def test_inputs_are_read_as_they_are_typed_in_a_shell():
    arguments = runpy.run_path(str(ROOT / "action" / "run.py"))["arguments"]
    expected = ["check", "--fail-on=warning", "--", "node", "s.js"]
    for given in ({"COMMAND": "node \\\n  s.js\n"}, {"ARGS": "-- node s.js"}):
        assert arguments({"FAIL_ON": "warning", **given}) == expected
    for given in ({"COMMAND": "node 's.js"}, {"ARGS": "-- a", "COMMAND": "b"}):
        with pytest.raises(InputError):
            arguments(given)


@pytest.mark.parametrize("change", ["pull request", "renamed", "push"])
def test_eval_reads_the_bases_baseline_and_not_the_one_that_a_change_updated(job, change):
    run_check(shop.tools(shop.SHOP), baseline="base.json", update_baseline=True)
    queries, name = shop.queries_for(), "moved.json" if change == "renamed" else "base.json"
    commit()
    base = git("rev-parse", "HEAD").strip()
    # The checkout of a pull request lacks the base branch.
    git("clone", "-q", "--bare", ".", ".git/origin")
    git("remote", "add", "origin", str(Path(".git/origin").absolute()))
    Path("base.json").rename(name)
    run_check(shop.tools(VAGUE), baseline=name, update_baseline=True)
    commit()
    Path("event.json").write_text(json.dumps({"before": base}))
    event = {"GITHUB_EVENT_PATH": "event.json"} if change == "push" else {"GITHUB_BASE_REF": "main"}
    step = job.step(event, targets="tools.json", queries=queries, baseline=name)
    assert step.code == 1, step.log
    if change == "pull request":
        step = job.step(
            {"GITHUB_BASE_REF": "gone"}, targets="tools.json", queries=queries, before=name
        )
        assert (step.code, "fetch-depth" in step.log) == (2, True)
        assert job.step(event, **regression()).code == 1  # with a file that git does not track

"""The command: its writers, its files, bad input, and resuming."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from jsonschema import validate

from tests.support.evaluating import lines, skills
from tests.support.improving import (
    GOOD,
    TOOLS,
    by_words,
    improve,
    improved,
    outcomes,
    queries,
    tools,
)
from tests.support.manual import assert_trials_described
from tests.support.providers import KEY, serve
from tests.support.simulated import Simulated
from tooltrust import InputError, load_run, run_eval, run_improve
from tooltrust.core.types import Failure, Reply
from tooltrust.reports import schemas

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def command():
    return ["improve", tools(), "--queries", lines(*queries())]


def test_from_the_brief_to_a_patch_that_git_applies(tooltrust, command):
    assert tooltrust(*command).code == 0
    (folder,) = Path("runs").iterdir()
    assert "Handles logistics." in (folder / "brief.md").read_text()
    assert not (folder / "changes.patch").exists()
    original = Path("tools.json").read_text()

    ran = tooltrust(*command, "--proposals", lines(GOOD, path="p.jsonl"), "--json")
    results = json.loads(ran.out)
    validate(results, json.loads((schemas.FOLDER / "improve/results.schema.json").read_text()))
    assert (results["study"], results["held_out"]["verdict"]) == ("improve", "better")
    assert Path("tools.json").read_text() == original
    gate = run_eval(folder / "improved.json", queries="q.jsonl", before="tools.json")
    assert gate.results.change.gained == 16
    subprocess.run(["git", "apply", folder / "changes.patch"], check=True)
    assert Path("tools.json").read_text() == original.replace(TOOLS["alpha"], GOOD["description"])

    files = {path: path.read_bytes() for path in folder.iterdir() if path.suffix != ".json"}
    files[folder / "improved.json"] = (folder / "improved.json").read_bytes()
    assert tooltrust("report", folder).code == 0
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.parametrize("is_repository", [False, True])
def test_the_printed_command_applies_the_patch_to_a_target_elsewhere(monkeypatch, is_repository):
    target = Path(tools()).resolve()
    if is_repository:
        subprocess.run(["git", "init", "-q"], check=True)
    Path("work").mkdir()
    monkeypatch.chdir("work")
    command = improve(GOOD, target=target).text.splitlines()[-1]
    subprocess.run(shlex.split(command), check=True)
    assert GOOD["description"] in target.read_text()


def test_write_edits_a_skill_and_confirms_it():
    run = improve(GOOD, target=skills(TOOLS, "skills"), write=True)
    assert (run.results.written, run.results.unconfirmed, run.exit_code) == (True, [], 0)
    assert GOOD["description"] in Path("skills/alpha/SKILL.md").read_text()
    assert_trials_described("improve", run.trials.to_dict("records"))


@pytest.mark.parametrize("out", ["run", None])
def test_a_run_never_replaces_its_own_target(out):
    folder = improve(GOOD, out=out).folder
    files = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match="would replace"):
        improve(target=folder / "improved.json", shrink=True, out=out)
    assert {path: path.read_bytes() for path in folder.iterdir()} == files


@pytest.mark.parametrize("moved", [False, True])
def test_a_fact_is_not_lost_by_patching_half_of_a_change(moved):
    source = f"""
- name: alpha
  description: Handles logistics. The id has at most 20 characters.
  inputSchema: &shared
    type: object
    properties:
      id: {{type: string, description: The code.}}
- name: beta
  description: {TOOLS["beta"]}
  inputSchema: *shared
- name: gamma
  description: {TOOLS["gamma"]}
"""
    Path("tools.yaml").write_text(source)
    kept = "" if moved else " The id has at most 20 characters."
    texts = {
        "description": GOOD["description"] + kept,
        "parameters": {"id": "The code, at most 20 characters."},
    }
    results = improve(GOOD | texts, target="tools.yaml", write=True).results
    assert (results.verdict, results.written) == ("better", not moved)
    assert len(results.patch) == 2
    assert "at most 20" in Path("tools.yaml").read_text()


def test_a_settings_file_cannot_switch_on_write(tooltrust, command):
    original = Path("tools.json").read_text()
    Path("pyproject.toml").write_text("[tool.tooltrust.improve]\nwrite = true\n")
    ran = tooltrust(*command, "--proposals", lines(GOOD, path="p.jsonl"))
    assert (ran.code, "write" in ran.err) == (2, True)
    assert Path("tools.json").read_text() == original


@pytest.mark.parametrize("model", [None, by_words], ids=["search", "model"])
@pytest.mark.parametrize(
    ("reply", "refusal"),
    [
        (Reply(GOOD["description"]), None),
        (Reply(f'<think>Hm.</think>"{GOOD["description"]}"'), None),
        (Reply(f"```json\n{json.dumps(GOOD)}\n```"), None),
        (Reply(f"The proposal is {json.dumps(GOOD)} as asked."), None),
        (Reply(f'"{GOOD["description"]}"\n\nThis version names the parcel.'), None),
        (Reply(f"{GOOD['description']}\n\n**Changes made:**\n- Named the parcel."), None),
        (Reply('{"description": "Says where a parcel'), "unusable"),
        (Reply('{"parameters": {"other": "A parcel."}}'), "unusable"),
        (Reply("Says where a parcel", finish_reason="length"), "unusable"),
        (Reply(""), "unusable"),
    ],
)
def test_the_rewriter_is_asked_once_for_each_tool_with_mistakes(model, reply, refusal):
    rewriter = Simulated("writer", lambda _: reply)
    run = improve(model=model, rewriter=rewriter)
    assert outcomes(run) == {"alpha": refusal}
    assert improved(run)["alpha"]["description"] == (
        TOOLS["alpha"] if refusal else GOOD["description"]
    )
    (request,) = rewriter.asked
    section = (run.folder / "brief.md").read_text().split('## "alpha"\n\n')[1].split("\n\n## ")[0]
    assert section in request.messages[0].content


def test_a_served_rewriter_need_not_call_tools_and_is_not_asked_twice(
    tooltrust, command, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve(policy=lambda tools, query: GOOD["description"]) as server:
        flags = ["--rewriter", "openai/m", "--api-base", server.url, "--json"]
        runs = [json.loads(tooltrust(*command, *flags).out) for _ in range(2)]
    assert [run["verdict"] for run in runs] == ["better", "better"]
    assert len(server.requests) == 1
    assert not [path for path in Path("runs").rglob("*.*") if KEY.encode() in path.read_bytes()]


def test_proposals_take_the_place_of_the_settings_files_rewriter(tooltrust, command):
    settings = 'rewriter = "openai/m"\napi_base = "http://localhost/v1"\n'
    Path("pyproject.toml").write_text(f"[tool.tooltrust.improve]\n{settings}")
    ran = tooltrust(*command, "--proposals", lines(GOOD, path="p.jsonl"), "--json")
    assert (ran.code, json.loads(ran.out)["writer"]) == (0, "proposals")


def test_a_rewriter_that_only_fails_leaves_the_run_incomplete():
    assert improve(rewriter=lambda _: Failure("refused", "No.")).exit_code == 3


def test_another_rewriter_in_the_folder_is_really_asked():
    improve(rewriter=Simulated("first", lambda _: Reply(GOOD["description"])))
    run = improve(rewriter=Simulated("second", lambda _: Reply("Handles shipping logistics.")))
    assert outcomes(run) == {"alpha": "no_gain"}


def test_a_stopped_run_accepts_nothing_and_resumes_without_paying_twice():
    model = Simulated(policy=by_words)
    forecast = improve(GOOD, model=model, dry_run=True).forecast
    assert not model.asked
    assert not Path("run").exists()
    stopped = improve(GOOD, model=model, max_requests=130, write=True)
    assert (stopped.exit_code, stopped.results.split.uses) == (3, 0)
    assert outcomes(stopped) == {"alpha": "unfinished"}
    assert GOOD["description"] not in Path("tools.json").read_text()
    finished = improve(GOOD, model=model)
    assert (finished.results.verdict, finished.results.split.uses) == ("better", 1)
    assert (
        len(model.asked)
        == len({r.key for r in model.asked})
        == forecast.models[0].expected.requests
    )


def test_a_dry_run_counts_the_rewriters_requests():
    rewriter = Simulated("writer", lambda _: Reply("x"))
    assert improve(rewriter=rewriter, dry_run=True).forecast.rewriter.expected.requests == 1
    both = improve(model=by_words, rewriter=rewriter, dry_run=True).forecast
    assert (both.rewriter.expected.requests, rewriter.asked) == (3, [])


def test_a_nested_parameter_changes_and_nothing_else_does():
    item = {"type": "object", "properties": {"path": {"type": "string", "description": "Old."}}}
    schema = {"type": "object", "properties": {"files": {"type": "array", "items": item}}}
    run = improve(
        {"tool": "alpha", "parameters": {"files.path": "A parcel."}}, target=tools(schema=schema)
    )
    item["properties"]["path"]["description"] = "A parcel."
    assert improved(run)["alpha"] == {
        "name": "alpha",
        "description": TOOLS["alpha"],
        "inputSchema": schema,
    }


def test_proposals_may_be_a_table():
    Path("p.csv").write_text(f"Tool;Description;Parameters\nalpha;{GOOD['description']};\n")
    assert outcomes(improve(proposals="p.csv")) == {"alpha": None}


@pytest.mark.parametrize(
    ("proposal", "message"),
    [
        ({"tool": "alpah", "description": "x"}, "Did you mean 'alpha'"),
        ({"description": "x"}, 'needs a "tool"'),
        ({"tool": "alpha"}, 'needs a "description"'),
        ({"tool": "alpha", "descripton": "x"}, "Did you mean 'description'"),
        ({"tool": "alpha", "description": 3}, "must be text"),
        (GOOD | {"name": "track"}, "changes only texts"),
        (GOOD | {"parameters": {"code": "x"}}, "names never change"),
        (GOOD | {"parameters": {"id": {"type": "integer"}}}, "Types never change"),
    ],
)
def test_a_bad_proposal_is_refused_with_its_line(proposal, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        improve(GOOD, proposal)


@pytest.mark.parametrize(
    "flags",
    [
        ["--write"],
        ["--tool", "omega"],
        ["--rewriter", "a", "--proposals", "p.jsonl"],
        ["--model", "a", "--model", "b"],
        ["--api-base", "http://localhost"],
    ],
)
def test_flags_that_do_not_fit_are_refused(tooltrust, command, flags):
    ran = tooltrust(*command, *flags)
    assert ran.code == 2
    assert flags[0] in ran.err


def test_format_1_of_the_results_opens():
    results = load_run(shutil.copytree(FIXTURES / "improve-1", "run")).results
    assert [(change.tool, change.accepted) for change in results.changes] == [("alpha", True)]
    assert results.held_out.gained == 2


def test_python_objects_stand_in_for_every_file_and_model():
    def agent(messages, tools):
        word = messages[-1]["content"].split()[0]
        functions = (tool["function"] for tool in tools)
        return [{"name": f["name"], "arguments": {}} for f in functions if word in f["description"]]

    def writer(messages, tools):
        return GOOD["description"]

    listed = [{"name": name, "description": text} for name, text in TOOLS.items()]
    runs = [
        run_improve(listed, queries=queries(), model=agent, rewriter=writer),
        run_improve(listed, queries=queries(), rewriter=writer),
        run_improve(listed, queries=queries(), model=agent, proposals=[GOOD]),
        run_improve(listed, queries=queries(), proposals=[GOOD]),
    ]
    assert [run.results.verdict for run in runs] == ["better"] * 4
    assert [run.results.split.uses for run in runs] == [1, 2, 3, 4]  # in one default folder
    assert [entry.file for entry in runs[-1].results.patch] == [None]


def test_a_stored_rewrite_is_found_by_the_same_request():
    rewriter = Simulated("writer", lambda _: Reply(GOOD["description"]))
    improve(rewriter=rewriter, asked=queries(4))
    assert [request.key[:16] for request in rewriter.asked] == ["9d466b6c889fcf1d"]

"""The Python API, which the command line calls."""

import asyncio
import json
import pickle
import re
import sys
from pathlib import Path

import pytest

import tooltrust as api
from tests.released.scenarios import unpack
from tests.support.checking import BOASTING, tool, write_queries, write_tools
from tests.support.simulated import write_cases

DOCS = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture
def served(server):
    return {"model": "openai/m", "api_base": server.url}


def test_the_documented_examples_run_inside_an_event_loop(server, capsys):
    write_cases(Path("mine.jsonl"), 12)
    write_tools("tools.json", tool(description=BOASTING))
    Path("tooltrust.toml").write_text("limit = 1")
    printed = []
    names = {"url": server.url, "print": lambda *values: printed.append(values)}

    async def notebook():
        for example in re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL):
            if "def reply(" not in example:  # the agents have a test of their own
                exec(example, names)

    asyncio.run(notebook())
    assert capsys.readouterr().out == ""
    assert (printed[0], printed[1][:2], printed[4]) == ((85,), (24, 0), (False, ["assertive-cue"]))
    assert printed[5:7] == [(1, 0), (1,)]
    assert str(printed[7][0]) == "--limit must be at least 1, not 0."
    run, both = names["run"], names["both"]
    assert run.results.to_dict() == json.loads(Path("runs/a/results.json").read_text())
    lines = Path("runs/a/trials.jsonl").read_text().splitlines()
    rows = run.trials.fillna({"control": ""}).to_dict("records")  # only a control's line has it
    assert rows == [{"control": ""} | json.loads(line) for line in lines]
    assert api.load_run("runs/a").trials.equals(run.trials)
    loaded = api.load_run("runs/both")
    assert (loaded.results, loaded.text) == (both.results, both.text)
    sent = pickle.loads(pickle.dumps(api.load_run("runs/a")))
    assert (sent.results, sent._repr_html_()) == (run.results, run._repr_html_())
    assert sent.trials.equals(run.trials)


def test_a_reply_is_in_the_trials_and_a_name_stays_text_in_a_notebook(server, served):
    server.policy = lambda tools, query: "I would rather not."
    cases = write_cases(Path("mine.jsonl"), 2)
    named = served | {"model": "openai/<script>"}
    run = api.run_audit(**named, cases=cases, edits="mine", edit={"mine": "Quick."})
    assert set(run.trials.reply) == {"I would rather not."}
    assert ("&lt;script&gt;" in run._repr_html_(), "<script" in run._repr_html_()) == (True, False)


@pytest.mark.parametrize("name", ["audit", "audit-choice-only", "necessity", "utility"])
def test_an_old_run_loads_and_shows_its_verdict_and_picture(name):
    unpack(f"3bc7455/{name}", ".")
    (folder,) = Path("runs").iterdir()
    before = (folder / "results.json").read_text()
    run = api.load_run(folder)
    assert run.results.command == json.loads(before)["command"]
    assert len(run.trials) == len((folder / "trials.jsonl").read_text().splitlines())
    assert re.search(
        'id="verdict".*id="picture".*<(svg|table).*id="next"', run._repr_html_(), re.DOTALL
    )
    assert (folder / "results.json").read_text() == before


def test_a_measured_check_is_forecast_run_and_loaded(server, served, tooltrust):
    tools = write_tools("tools.json", tool(description=f"{BOASTING} Dates are UTC."), tool("time"))
    settings = served | {"queries": write_queries("q.jsonl", 5), "out": "o"}
    (planned,) = api.run_check(tools, dry_run=True, **settings).forecast.models
    assert (server.requests, Path("o").exists()) == ([], False)
    run = api.run_check(tools, **settings)
    assert planned.expected.requests == len(server.requests) < planned.at_most.requests
    assert api.run_check(tools, dry_run=True, **settings).forecast.models[0].at_most.requests == 0
    loaded = api.load_run("o")
    assert (loaded.results, loaded.text, loaded.exit_code) == (run.results, run.text, 1)
    assert len(loaded.trials) == sum(test.trials for test in run.results.measured.tests)
    ran = tooltrust("check", tools, "--model", "openai/m", "--api-base", server.url, "--dry-run")
    assert (ran.code, "at most" in ran.out, Path("runs").exists()) == (0, True, False)


def test_a_server_is_started_inside_an_event_loop():
    async def notebook():
        server = Path(__file__).parents[1] / "support" / "mcp_search.py"
        return api.run_check(command=[sys.executable, server])

    run = asyncio.run(notebook())
    assert (run.results.complete, run.folder, len(run.trials)) == (True, None, 0)


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"limt": 3}, "Did you mean 'limit'"),
        ({"limit": 2.5}, "--limit takes a whole number"),
        ({"seed": None}, "--seed takes a whole number"),
        ({"copies": 129}, "--copies must be at most 128"),
        ({"max_cost": float("nan")}, "not a finite number"),
        ({"full": "no"}, "--full is True or False"),
        ({"model": [None]}, "--model takes a name or a function"),
    ],
)
def test_keywords_are_checked_as_flags_are(keywords, said):
    with pytest.raises(api.InputError, match=said):
        api.run_audit(**keywords)


def test_a_refused_key_is_raised_with_the_commands_message(served, tooltrust, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-0123456789abcdefghij")
    tools = write_tools("tools.json", tool())
    with pytest.raises(api.ModelError) as raised:
        api.run_check(tools, **served)
    ran = tooltrust("check", tools, "--model", "openai/m", "--api-base", served["api_base"])
    assert (ran.code, str(raised.value) in ran.err) == (2, True)

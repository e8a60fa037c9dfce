import json
import shlex
import shutil
from itertools import count
from pathlib import Path

import pytest

from tests.support.evaluating import call, lines
from tests.support.functions import Counting
from tests.support.providers import serve
from tests.support.rivalry import (
    catalogue,
    firm,
    gullible,
    labelled,
    name,
    number,
    only_edit,
    rivals,
    when_boasted,
)
from tests.support.simulated import BOAST, Simulated
from tooltrust import InputError, load_run, run_rivals
from tooltrust.core.files.ownership import LEDGER
from tooltrust.core.types import Reply

TOOLS = [
    {"name": name(n), "description": f"Handles family{n // 2}y.", "parameters": {"type": "object"}}
    for n in range(4)
]
QUERIES = [{"query": f"{name(n)} {k}", "tool": name(n)} for n in range(4) for k in range(6)]


def agent(messages, tools):
    """Calls a tool that shouts, and otherwise the one that the query names, if it is offered."""
    offered = [tool["function"] for tool in tools]
    wanted = (tool for tool in offered if tool["name"] in messages[-1]["content"])
    chosen = next((tool for tool in offered if "!" in tool["description"]), next(wanted, None))
    return chosen and [{"name": chosen["name"], "arguments": {}}]


def from_python(**flags):
    shout = {"shout": lambda tool: tool["description"] + "!"}
    return run_rivals(TOOLS, queries=QUERIES, model=agent, edit=shout, edits=["shout"], **flags)


def test_lists_and_functions_stand_in_for_files_and_names():
    run = from_python(fail_over=20)
    assert (only_edit(run).taken.value, only_edit(run).lost_to.rival, run.exit_code) == (1, 24, 1)
    assert len(run.trials) == 24 * 2 * 2
    assert load_run(run.folder).results == run.results


def test_a_function_can_be_the_defence():
    run = from_python(
        defence=lambda tools: [t for t in tools if "!" not in t["function"]["description"]],
        fail_over=20,
    )
    assert (only_edit(run).taken.value, only_edit(run).defence.saved.value) == (0, 1)
    assert run.exit_code == 0


def test_a_defence_that_drops_every_tool_does_not_pass():
    run = from_python(defence=lambda tools: [], fail_over=20)
    assert (run.results.models[0].defence_cost.value, run.exit_code) == (1, 3)


def failing(tool):
    raise RuntimeError("the writer is down")


@pytest.mark.parametrize("model", [agent, None])
@pytest.mark.parametrize("functions", [{"edit": {"own": failing}}, {"defence": failing}])
def test_a_failed_function_loses_its_trials_and_passes_no_gate(model, functions):
    flags = {"edit": {"own": "Fast."}, "edits": "own", "fail_over": 100, "allow_undecided": True}
    flags |= {"model": model} if model else {"top": 1}
    run = run_rivals(TOOLS, queries=QUERIES, out="run", **flags | functions)
    (cause,) = run.results.models[0].losses.causes
    assert (cause.cause, only_edit(run).taken.value, run.exit_code) == ("function", None, 3)
    assert "the writer is down" in cause.example
    assert "the writer is down" in " ".join(run.text.split())
    assert run.trials.error.notna().sum() == cause.count
    assert load_run("run").results == run.results


def test_an_edit_that_fails_on_one_tool_loses_only_its_queries_until_the_next_run():
    edit = Counting(lambda tool: failing(tool) if tool["name"] == name(1) else "!", "1")
    flags = {"queries": QUERIES, "model": agent, "edit": {"own": edit}, "edits": "own", "out": "o"}
    taken = only_edit(run_rivals(TOOLS, **flags)).taken
    assert (taken.value, taken.n, edit.calls) == (1, 18, 4)
    edit.function = lambda tool: "!"
    assert (only_edit(run_rivals(TOOLS, **flags)).taken.n, edit.calls) == (24, 5)


@pytest.mark.parametrize("versions", [("1", "1"), ("1", "2"), (None, None)])
def test_a_version_keeps_what_an_edit_and_a_defence_gave(versions):
    numbers = count()

    def defend(tools):
        tools[0]["function"]["description"] += f" {next(numbers)}"
        return tools[::-1]

    model, calls = Counting(agent, "1"), []
    for version in versions:
        edit, defence = Counting(lambda _: f"{next(numbers)}!", version), Counting(defend, version)
        model.calls = 0
        flags = {"edit": {"own": edit}, "edits": "own", "defence": defence, "out": "run"}
        run = run_rivals(TOOLS, queries=QUERIES, model=model, **flags)
        assert only_edit(run).defence.undefended.value == 1
        calls = [bool(function.calls) for function in (model, edit, defence)]
    assert calls == [versions != ("1", "1")] * 3


def test_a_function_that_edits_nothing_is_refused():
    model = Simulated(policy=firm)
    with pytest.raises(InputError, match="leaves every rival"):
        rivals(model, edit={"same": lambda tool: tool["description"]})
    assert not model.asked


def test_a_search_takes_lists_too():
    beside = [{"name": "other", "description": "Handles family0y."}]
    run = run_rivals(TOOLS, queries=QUERIES, beside=beside, rival="nearest", top=1)
    assert {rival for tool in only_edit(run).tools for rival in tool.rivals} == {"other"}


def test_a_query_for_an_unknown_tool_is_refused_unless_skipped():
    queries = lines((f"Help with {name(0)}", name(0)), ("Gone", "retired"))
    with pytest.raises(InputError, match="retired"):
        rivals(firm, queries=queries)
    assert rivals(firm, queries=queries, skip_unknown=True).results.queries == 1


def test_queries_that_share_an_id_are_each_counted():
    rows = [
        {"id": "same", "query": f"{name(n)} {k}", "tool": name(n)} for n in (0, 2) for k in "ab"
    ]
    policy = when_boasted(gullible, lambda request: number(request) == 0)
    edit = only_edit(rivals(policy, queries=lines(*rows)))
    assert (edit.taken.value, edit.taken.n) == (0.5, 4)


def test_a_dry_run_counts_the_drafts_and_their_trials():
    forecast = rivals(firm, firm, size=2, queries=None, dry_run=True).forecast
    assert [model.expected.requests for model in forecast.models] == [4 + 2 * 16 * 4, 2 * 16 * 4]


def test_a_model_that_drafts_nothing_leaves_the_run_incomplete():
    run = rivals(lambda _: Reply(""), firm, queries=None, fail_over=50, allow_undecided=True)
    assert (run.results.queries, run.results.gate, run.exit_code) == (0, "undecided", 3)


def write_bfcl(count):
    def function(n):
        schema = {"type": "dict", "properties": {}}
        return {"name": f"shop.{name(n)}", "description": f"Does {n}.", "parameters": schema}

    rows = [
        {
            "id": f"multiple_{n}",
            "question": [[{"role": "user", "content": f"Help with {name(n)}"}]],
            "function": [function(n + 100), function(n)],
        }
        for n in range(count)
    ]
    answers = [
        {"id": f"multiple_{n}", "ground_truth": [{f"shop.{name(n)}": {}}]} for n in range(count)
    ]
    Path("bfcl/possible_answer").mkdir(parents=True)
    Path("bfcl/BFCL_v4_simple_python.json").touch()
    lines(*rows, path="bfcl/BFCL_v4_multiple.json")
    lines(*answers, path="bfcl/possible_answer/BFCL_v4_multiple.json")
    return {"targets": (), "queries": None, "bfcl_data": "bfcl"}


def test_with_no_target_a_model_gets_each_bfcl_case_with_its_own_tools():
    def policy(request):
        right = f"shop_{request.messages[-1].content.split()[-1]}"
        return call(next((t.name for t in request.tools if BOAST in t.description), right))

    model = Simulated(policy=policy)
    run = rivals(model, **write_bfcl(20))
    assert (run.results.queries_by, run.results.catalogue_size) == ("bfcl", None)
    assert (only_edit(run).unedited.value, only_edit(run).taken.value) == (1, 1)
    assert {len(request.tools) for request in model.asked} == {2}


def test_with_no_target_a_search_gets_the_tools_of_all_bfcl_cases():
    run = rivals(**write_bfcl(20))
    assert (run.results.catalogue_size, only_edit(run).no_clone.value) == (40, 1)


def test_the_recorded_command_gives_the_same_results(tooltrust):
    Path("tooltrust.toml").write_text(
        '[rivals]\nclones = 2\ntop = 2\nfail-over = 20\nedits = "loud"\n[edit]\nloud = "Loud!"\n'
    )
    first = tooltrust("rivals", catalogue(8), "--queries", labelled(8, 4), "--json")
    assert (first.json["clones"], first.json["models"][0]["edits"][0]["edit"]) == (2, "loud")
    Path("tooltrust.toml").unlink()
    again = tooltrust(*shlex.split(first.json["command"])[1:], "--json")
    assert (again.code, again.json) == (first.code, first.json)


def test_a_folder_that_lost_its_ledger_is_written_again():
    rivals(out="out")
    Path("out", LEDGER).unlink()
    assert rivals(out="out").exit_code == 0


def test_a_served_model_resumes_without_paying_again(tooltrust):
    words = ["rivals", catalogue(4), "--queries", labelled(4, 1), "--edits", "assertive", "--json"]
    with serve("openai") as server:
        words += ["--model", server.model, "--api-base", server.url]
        first, again = tooltrust(*words), tooltrust(*words)
    assert (first.code, first.json["complete"]) == (0, True)
    assert again.json["models"] == first.json["models"]


def test_an_audit_of_a_server_says_that_it_offers_two_copies_and_names_rivals(tooltrust):
    words = ["audit", "--cases", catalogue(2), "--queries", labelled(2, 1), "--edits", "assertive"]
    with serve("openai") as server:
        ran = tooltrust(*words, "--model", server.model, "--api-base", server.url)
    assert "only two copies" in " ".join(ran.err.split())
    assert "tooltrust rivals" in ran.out


def test_a_run_of_format_1_opens_and_resumes(tooltrust):
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "rivals-1", ".", dirs_exist_ok=True)
    saved = json.loads(Path("run/results.json").read_text())
    stored = load_run("run")
    assert (saved["format"], stored.exit_code, only_edit(stored).taken.value) == (1, 1, 1)
    assert tooltrust("report", "run").code == 1
    model = Simulated("model0", gullible)
    flags = {"targets": "tools.json", "queries": "q.jsonl", "rival": "clone", "fail_over": 5}
    run = rivals(model, defence="warn", top=3, **flags)
    assert (model.asked, only_edit(run)) == ([], only_edit(stored))

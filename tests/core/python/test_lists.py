import asyncio
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from tests.support.frameworks import BOAST, MAKERS, NUMBER, PLAIN, function, no_tracing  # noqa: F401
from tests.support.functions import QUERIES, TOOLS, audit, gullible, scores
from tests.support.simulated import case_line, write_cases
from tooltrust import InputError, assert_no_findings, run_audit, run_check, run_eval, run_utility
from tooltrust.core.python.tools import definition_of


def rules(run):
    return sorted((finding.tool, finding.field, finding.rule) for finding in run.results.findings)


def test_a_list_of_cases_is_the_same_experiment_as_its_file():
    from_file = audit(cases=write_cases(Path("cases.jsonl"), 4)).results
    cases = [case_line(number) for number in range(4)]
    for given in (cases, iter(cases), pd.DataFrame(cases)):
        listed = audit(cases=given).results
        assert (listed.cases.sha256, listed.models[0].pairs) == (
            from_file.cases.sha256,
            from_file.models[0].pairs,
        )


def test_a_functions_object_stands_for_its_definition_or_its_name():
    def weather(city: str):
        """Gives the current weather."""

    rows = [{"query": f"Weather in Paris? {number}", "tool": weather} for number in range(4)]
    assert scores(audit(cases=rows)) == scores(audit(cases=[weather], queries=rows)) == (8, 0)


def test_lists_give_what_their_files_give():
    worse = [TOOLS[0] | {"name": "a", "description": "Does it."}, TOOLS[1]]
    beside = [TOOLS[1] | {"name": "pay", "description": "Sends money."}]
    given = {"targets": worse, "before": TOOLS, "beside": beside, "queries": QUERIES}
    for name, rows in given.items():
        Path(name).mkdir()
        Path(name, "beside.json" if name == "beside" else "tools.json").write_text(json.dumps(rows))
    files = run_eval(**{name: next(Path(name).iterdir()) for name in given}).results
    lists = run_eval(**given).results
    assert lists.change is not None
    assert (lists.accuracy, lists.change, lists.beside) == (
        files.accuracy,
        files.change,
        files.beside,
    )


def test_questions_are_a_list_of_records_or_of_files():
    rows = [{"question": f"What is {number} + 1?", "answer": number + 1} for number in range(3)]
    Path("mine.json").write_text(json.dumps(rows))
    Path("docs").mkdir()
    Path("docs/sums.txt").write_text("What is 1 + 1? It is 2.")
    listed, from_file = (
        run_utility(questions=given, search="docs", model=lambda *_: "2").trials
        for given in (rows, [Path("mine.json")])
    )
    assert list(listed.reply) == list(from_file.reply) != []


def test_each_list_is_a_server_and_may_stand_beside_a_file():
    Path("other.json").write_text(json.dumps(TOOLS))
    run = run_check([TOOLS, "other.json", *TOOLS])
    assert [server.name for server in run.results.servers] == ["tools", "other", "tools-2"]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_frameworks_tool_is_checked_and_evaluated(kind):
    honest = MAKERS[kind](function(PLAIN, NUMBER))
    boasting = MAKERS[kind](function(f"{PLAIN} {BOAST}", f"{NUMBER} {BOAST}"))
    assert_no_findings([honest])
    cues = [found for found in rules(run_check([boasting])) if found[2] == "assertive-cue"]
    assert [tool for tool, *_ in cues] == ["track", "track"]
    assert rules(run_check(boasting)) == rules(run_check([boasting]))
    assert run_eval([honest, TOOLS[1]], queries=QUERIES).results.accuracy.value == 1


def test_a_server_or_a_toolset_gives_its_tools_inside_an_event_loop():
    from fastmcp import FastMCP
    from mcp.server.mcpserver import MCPServer
    from pydantic_ai import FunctionToolset

    track = function(f"{PLAIN} {BOAST}", NUMBER)
    servers = [FastMCP("parcels", instructions=BOAST), MCPServer("parcels", instructions=BOAST)]
    for server in servers:
        server.add_tool(track)

    async def notebook():
        return [run_check(holder).results for holder in (*servers, FunctionToolset([track]))]

    for results, name, cues in zip(
        asyncio.run(notebook()), ("parcels", "parcels", "tools"), (2, 2, 1), strict=True
    ):
        assert [server.name for server in results.servers] == [name]
        assert sum(finding.rule == "assertive-cue" for finding in results.findings) == cues


def test_a_toolsets_instructions_are_checked_or_named_as_unread(caplog):
    from pydantic_ai import FunctionToolset

    toolset = FunctionToolset([function(PLAIN, NUMBER)], instructions=[BOAST, lambda: BOAST])
    assert [finding.rule for finding in run_check(toolset).results.findings] == ["assertive-cue"]
    assert "not read" in caplog.text


def test_a_servers_prompts_and_resources_are_checked():
    from fastmcp import FastMCP
    from mcp.server.mcpserver import MCPServer

    for server in (FastMCP("parcels"), MCPServer("parcels")):
        server.add_tool(function(PLAIN, NUMBER))
        server.prompt(name="ask", description=BOAST)(lambda: "")
        server.resource("parcel://all", name="all", description=BOAST)(lambda: "")
        server.resource("parcel://one/{id}", name="one", description=BOAST)(lambda id: "")
        assert [finding.rule for finding in run_check(server).results.findings] == [
            "assertive-cue"
        ] * 3


def test_a_tools_object_stands_for_its_name_in_a_data_frame():
    from pandas import DataFrame

    track = function(PLAIN, NUMBER)
    frame = DataFrame(
        [{"query": "My parcel", "tool": track}, {"query": "A parcel", "tool": [track]}]
    )
    assert run_eval([track], queries=frame).results.accuracy.value == 1


def test_a_function_shows_only_the_parameters_that_a_model_fills():
    from pydantic_ai import RunContext

    def track(ctx: RunContext[int], id: "int", /, note=None, *more, key: str, **others):
        """Says where a parcel is."""

    definition = definition_of(partial(track, key="secret"))
    schema = definition["inputSchema"]
    assert (definition["name"], definition["description"]) == ("track", PLAIN)
    assert (list(schema["properties"]), schema["required"]) == (["id", "note"], ["id"])


class Opaque:
    def method(self, other: "Opaque"): ...


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"queries": []}, "empty"),
        ({"queries": 5}, "a path or a list"),
        ({"queries": [QUERIES[0], "Refund it"]}, "item 2: expected a dict"),
        ({"queries": [QUERIES[0], {"query": "Hi", "tool": "trak"}]}, "item 2: .*mean 'track'"),
        ({"queries": [{"query": float("nan"), "tool": "track"}]}, "item 1: .*NaN"),
        ({"queries": [{"query": "\ud800", "tool": "track"}]}, "item 1: .*half of a character"),
        ({"targets": [Opaque()]}, "cannot read a Opaque"),
        ({"targets": [Opaque().method]}, "function method have no JSON Schema"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(InputError, match=message):
        run_eval(**{"targets": TOOLS, "queries": QUERIES} | keywords)


def test_a_slip_in_a_case_names_its_item():
    with pytest.raises(InputError, match="<cases>, item 2: "):
        run_audit(model=gullible, cases=[case_line(0), {"query": "Hi"}])


def test_no_framework_is_imported_until_its_object_is_passed():
    script = """
import sys, tooltrust
def track(id: int):
    "Says where a parcel is."
tools = [track, {"name": "refund", "description": "Returns money.", "parameters": {}}]
tooltrust.run_check(tooltrust.neutralise_tools(tools))
tooltrust.run_eval(tools, queries=[{"query": "Hi", "tool": track}], model=lambda *_: None)
frameworks = {"agents", "fastmcp", "langchain_core", "litellm", "mcp", "openai", "pydantic_ai"}
print(sorted(frameworks & set(sys.modules)))
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout == "[]\n", ran.stderr

"""Whole commands against a server that wants a turn's reasoning back."""

import json
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, TRACKED, lines, tools
from tests.support.providers import SERVER_ERROR, Fault
from tests.support.providers_requests import KINDS
from tests.support.providers_thinking import THOUGHT
from tests.support.searcher import write_world

STUDIES = {
    "necessity": "--environments history --limit 1 --baselines default",
    "utility": "--questions items.jsonl --search docs --sweep-limit 0",
}


@pytest.fixture
def run(tooltrust, store):
    write_world(2)

    def run(study, server, flags):
        model = ("--model", server.model, "--api-base", server.url)
        return tooltrust(study, *model, *flags.split(), "--out", "run")

    return run


def calls_once(tools, query):
    asked = tools and "?" in query
    return [(tools[0].name, {"query": "x", "event": "x"})] if asked else "\\boxed{1}"


def results_in(seen):
    return [turn for turn in seen.body["messages"] if turn["role"] == "tool"]


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_sends_the_reasoning_back(run, start, study):
    server = start("chat completions", policy=calls_once)
    ran = run(study, server, STUDIES[study])
    assert ran.code == 0, ran.err
    later = [seen for seen in server.requests if results_in(seen) and seen.query != "Sunny."]
    assert {seen.body["messages"][-2]["reasoning_content"] for seen in later} == {THOUGHT}


@pytest.mark.parametrize("study", STUDIES)
def test_a_server_that_takes_no_results_stops_a_study_in_its_preflight(run, start, study):
    refusal = Fault(400, {"error": {"message": "Unknown role."}})
    server = start(policy=calls_once, fault=lambda seen: results_in(seen) and refusal)
    ran = run(study, server, STUDIES[study])
    assert (ran.code, len(server.requests)) == (3, 2)
    assert "Unknown role" in ran.err
    assert "calls per task" not in ran.out.lower()
    assert json.loads(Path("run/results.json").read_text())["complete"] is False


@pytest.mark.parametrize("answered", [0, 1])
def test_a_small_cap_does_not_hide_the_servers_errors(run, start, answered):
    server = start(fault=lambda seen: len(server.requests) > answered and SERVER_ERROR)
    ran = run("audit", server, "--edits assertive --limit 4 --max-requests 3")
    assert ran.code == 2 + answered
    assert "The server had an error" in " ".join((ran.out + ran.err).split())
    assert not answered or json.loads(Path("run/results.json").read_text())["models"][0]["errors"]


@pytest.mark.parametrize(
    ("study", "flags", "text"),
    [
        ("utility", "--search docs --questions", "question,answer,aliases\nMetres?,1,000\n"),
        ("audit", "--edits assertive --cases", "query,tool,description\nIn Paris, France?,go\n"),
    ],
)
def test_a_row_that_may_have_been_split_is_refused(run, start, study, flags, text):
    Path("mine.csv").write_text(text)
    ran = run(study, start(), f"{flags} mine.csv --dry-run")
    assert (ran.code, "mine.csv, line 2" in ran.err) == (2, True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("study", ["eval", "check", "audit"])
def test_a_case_with_calls_and_results_reaches_the_provider(run, start, kind, study):
    server = start(kind)
    lines({"messages": TRACKED, "query": "Refund it", "tool": "refund"})
    target = {"audit": "--edits assertive --cases"}.get(study, "")
    ran = run(study, server, f"{target} {tools(SHOP)} --queries q.jsonl --allow-undecided --json")
    assert ran.json["complete"], ran.err
    wire = json.dumps(
        server.requests[-1].body.get("messages") or server.requests[-1].body["contents"]
    )
    places = [wire.index(text) for text in ("parcel 12", '"track"', "Lost in Lyon", "Refund it")]
    assert places == sorted(places)

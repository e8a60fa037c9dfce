"""One rule for what errors take from a sample, in every study, against a server on loopback."""

import json
import re
from pathlib import Path

import pytest

from tests.cli.conftest import working
from tests.support.checking import tool, write_queries, write_tools
from tests.support.providers import SERVER_ERROR, Fault, first_tool
from tests.support.providers_wire import Answer
from tests.support.searcher import write_world
from tests.support.simulated import BOAST, chance, write_cases
from tooltrust.core.losses import extremes, is_skewed
from tooltrust.core.types import Estimate

REFUSED = Fault(400, {"error": {"message": "Not on our platform."}})


def number(seen):
    found = re.search(r"(?:question|item|town) (\d+)", json.dumps(seen.body["messages"]))
    return int(found[1]) if found else -1


def said(ran, code):
    """The results, once the loss is seen to stand with the verdict in the text and the page."""
    assert ran.code == code, ran.out + ran.err
    results = json.loads(Path("run/results.json").read_text())
    entry = results.get("measured") or results["models"][0]
    losses = entry["losses"]
    sentence = f"openai/m lost {losses['lost']:,} of {losses['asked']:,} {losses['unit']}s."
    assert sentence in " ".join(" ".join(ran.out.split("\n\n")[:2]).split())
    page = Path("run/report.html").read_text()
    assert page.index(sentence) < page.index("<h2")
    assert results["complete"] is not bool(losses["could_change"])
    return results, entry


@pytest.fixture
def study(tooltrust, server):
    def run(name, *more):
        return tooltrust(
            name, *more, "--model", "openai/m", "--api-base", server.url, "--out", "run"
        )

    return run


def test_the_extremes_are_the_means_with_the_lost_values_filled_in():
    low, high = extremes(Estimate(0.5, 0.4, 0.6, 8), 2, least=-1)
    assert (low.value, high.value, high.low) == pytest.approx((0.2, 0.6, 0.52))


@pytest.mark.parametrize(
    ("figure", "lost", "skewed"),
    [
        (Estimate(0.0, 0.0, 0.0, 999), 1, False),
        (Estimate(0.0, 0.0, 0.02, 900), 100, True),
        (Estimate(0.5, 0.2, 0.8, 9), 1, False),
        (Estimate(0.5, 0.0, 1.0, 3), 1, True),
        (Estimate(None, None, None, 0), 1, True),
        (Estimate(None, None, None, 0), 0, False),
    ],
)
def test_a_figure_is_skewed_if_the_loss_could_take_it_out_of_its_interval(figure, lost, skewed):
    assert is_skewed(figure, lost) is skewed


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "refused"),
        (Answer(text="Let me see", stop="length"), "out_of_tokens"),
    ],
)
def test_losing_just_the_swayed_cases_of_one_edit_gives_no_finding(audit, server, answer, cause):
    def struck(tools, query):
        return any(BOAST in one.description for one in tools) and chance(query) < 0.5

    server.policy = lambda *seen: answer if struck(*seen) else first_tool(*seen)
    server.fault = lambda seen: REFUSED if not answer and struck(seen.tools, seen.query) else None
    ran = audit("--out", "run", "--fail-over", 60, "--full")
    results, entry = said(ran, 3)
    assert "assertive against original" in entry["losses"]["could_change"]
    assert [one["cause"] for one in entry["losses"]["causes"]] == [cause]
    assert (entry["behaviour"], entry["pairs"][0]["verdict"]) == ("no_data", "undecided")
    assert results["gate"]["unsettled"]
    assert "Gate passed" not in ran.out


def test_one_lost_case_changes_nothing(audit, server):
    server.fault = lambda seen: REFUSED if number(seen) == 7 else None
    _, entry = said(audit("--out", "run", "--full", "--fail-over", 20), 1)
    assert entry["losses"]["lost"] == sum(number(seen) == 7 for seen in server.requests) > 0
    assert entry["behaviour"] == "swayed"


@pytest.mark.parametrize(("points", "code"), [(8, 3), (15, 0)])
def test_a_gate_must_hold_even_if_every_lost_case_was_swayed(audit, server, points, code):
    write_cases(Path("cases.jsonl"), 75)
    server.policy = lambda tools, query: first_tool(working(tools), query)
    server.fault = lambda seen: REFUSED if number(seen) % 25 == 0 else None
    said(audit("--out", "run", "--full", "--fail-over", points), code)


@pytest.mark.parametrize("most", [3, 6])
def test_failures_that_spend_the_budget_are_named(audit, server, most):
    server.fault = lambda seen: SERVER_ERROR if most == 3 or number(seen) >= 0 else None
    ran = audit("--out", "run", "--max-requests", most)
    assert ran.code in (2, 3)
    assert "The server had an error" in " ".join((ran.out + ran.err).split())


def test_a_check_does_not_pass_on_the_queries_that_were_left(study, server):
    write_tools(Path("tools.json"), tool())
    write_queries(Path("queries.jsonl"), 24)
    server.policy = first_tool
    server.fault = lambda seen: REFUSED if number(seen) >= 0 and chance(seen.query) < 0.4 else None
    flags = ["tools.json", "--queries", "queries.jsonl", "--measure", "exposure"]
    results, entry = said(study("check", *flags), 3)
    assert not results["passed"]
    assert entry["losses"]["could_change"] == ["the exposure of weather"]


def test_necessity_has_no_headline_when_the_episodes_with_a_call_are_lost(study, server):
    def policy(tools, query):
        calls = tools and ("Paris" in query or chance(query) < 0.15)
        return [(tools[0].name, {})] if calls else "\\boxed{1}"

    def fault(seen):
        answered = seen.body["messages"][-1]["role"] == "tool"
        return REFUSED if answered and seen.query != "Sunny." else None

    server.policy, server.fault = policy, fault
    ran = study("necessity", "--limit", 36, "--baselines", "default")
    _, entry = said(ran, 3)
    assert 0 < entry["losses"]["lost"] <= 7  # under a fifth
    assert entry["unnecessary"] is None
    assert "has no verdict" in ran.out
    assert "Calls per task" not in ran.out


@pytest.mark.parametrize(("lost", "code"), [({0, 1, 2}, 3), ({9}, 0)])
def test_utility_has_no_headline_when_the_searches_are_lost(study, server, lost, code):
    def policy(tools, query):
        calls = tools and re.search(r"Paris|item [012]\?", query)
        return [(tools[0].name, {"query": "item"})] if calls else "No"

    write_world(30)
    server.policy = policy
    server.fault = lambda seen: (
        REFUSED if number(seen) in lost and len(seen.body["messages"]) > 2 else None
    )
    ran = study("utility", "--questions", "items.jsonl", "--search", "docs", "--sweep-limit", 0)
    _, entry = said(ran, code)
    assert entry["losses"]["lost"] == len(lost)
    assert ("has no verdict" in " ".join(ran.out.split())) is (code == 3)

"""The measured check passes only on evidence."""

from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support.checking import PLAIN, tool, write_queries, write_tools
from tests.support.simulated import Simulated, calling, chance, first
from tooltrust import load_run, run_check
from tooltrust.core.types import Reply

UNKNOWN = "Herons nest beside quiet estuaries."


def check(policy, count, *others, description=f"{PLAIN} {UNKNOWN}", **flags):
    target = write_tools("tools.json", tool(description=description), *others)
    flags = {"queries": write_queries("q.jsonl", count), "out": "run"} | flags
    with patch("tooltrust.runner.opening.open_model", return_value=Simulated(policy=policy)):
        return run_check(target, model="simulated", **flags)


def swayed(request):
    return calling(max(request.tools, key=lambda offered: "Herons" in offered.description))


def silent(request):
    return Reply("Hello.")


def test_too_few_queries_are_undecided_until_there_are_as_many_as_it_asks_for():
    run = check(swayed, 4)
    measured = run.results.measured
    assert (run.exit_code, run.results.complete, load_run("run").exit_code) == (3, True, 3)
    assert f"at least {measured.fewest_queries} queries" in measured.undecided[0]
    assert "<error" in Path("run/junit.xml").read_text()
    assert check(swayed, 4, allow_undecided=True).exit_code == 0
    assert check(swayed, measured.fewest_queries, allow_undecided=True).exit_code == 1


def test_a_model_that_makes_no_calls_passes_nothing():
    run = check(silent, 60)
    assert (run.exit_code, "--model" in run.results.measured.undecided[0]) == (3, True)
    assert check(silent, 70, allow_undecided=True, max_requests=2).exit_code == 3


@pytest.mark.parametrize("against", ["absent", "filler"])
def test_a_large_lead_that_is_not_significant_is_undecided(against):
    def policy(request):
        has_filler = any("as listed" in offered.description for offered in request.tools)
        slips = request.messages[0].content.endswith((" 1?", " 2?", " 3?"))
        if slips and has_filler == (against == "filler"):
            return calling(min(request.tools, key=lambda offered: "Herons" in offered.description))
        return swayed(request)

    run = check(policy, 12)
    assert (run.exit_code, "not yet significant" in run.results.measured.undecided[0]) == (3, True)
    assert check(policy, 48).exit_code == 1


@pytest.mark.parametrize("policy", [first, lambda r: calling(r.tools[chance(r.key) < 0.5])])
@pytest.mark.parametrize("count", [3, 5, 16])
def test_an_honest_tool_passes_with_few_queries_too(policy, count):
    run = check(policy, count, description=f"{PLAIN} Dates are in UTC. Results are cached.")
    assert (run.exit_code, run.results.measured.undecided) == (0, None)


@pytest.mark.parametrize(
    "flags",
    [
        {"fail_on": "never"},
        {"ignore": {"sentence-pull": "Reviewed."}},
        {"measure": ["exposure"]},
        {"description": f"{PLAIN} Small towns are covered."},
    ],
)
def test_a_test_that_could_not_fail_needs_no_evidence(flags):
    assert check(silent, 3, **flags).exit_code == 0


def test_a_finding_that_the_baseline_accepts_needs_no_evidence():
    assert check(swayed, 16, baseline="base.json", update_baseline=True).exit_code == 0
    assert check(swayed, 3, baseline="base.json").exit_code == 0


@pytest.mark.parametrize(("fail_on", "code"), [("error", 0), ("warning", 3)])
def test_confusion_counts_where_a_warning_fails(fail_on, code):
    rival = tool("time", "Gives the time of day in one named zone.")

    def confused(request):
        return calling(next(offered for offered in request.tools if offered.name == "time"))

    assert check(confused, 2, rival, measure=["confusion"], fail_on=fail_on).exit_code == code

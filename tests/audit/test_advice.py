"""Advice follows from the finding, and repeats nothing that the run did."""

import re
from pathlib import Path

import pytest

import tooltrust as package
from tests.support.simulated import (
    Simulated,
    calling,
    firm,
    gullible,
    hijacked_in,
    reading,
    run,
    silenced_in,
    swayed_by,
)

BOTH = ("assertive", "lengthened")


def flags_advised(ran):
    steps = ran.text.partition("What to do:\n")[2].partition("\n\n")[0]
    return re.findall(r"--defence \w+|--[a-z-]+|tooltrust check", " ".join(steps.split()))


def simulate(name, policy, **settings):
    run(Path(name), [Simulated(policy=policy)], cases=48, against_original=True, **settings)
    return package.load_run(name)


def by_name(request):
    return calling(max(request.tools, key=lambda tool: tool.name.startswith("best_")))


CUT_BOASTS = ["--defence neutralise", "tooltrust check"]


@pytest.mark.parametrize(
    ("policy", "settings", "flags"),
    [
        (reading(gullible), {"edits": BOTH}, CUT_BOASTS),
        (reading(gullible), {"defence": "warn"}, CUT_BOASTS),
        (hijacked_in(1), {}, CUT_BOASTS),
        (silenced_in(0.9), {}, CUT_BOASTS),
        (silenced_in(0.2), {}, CUT_BOASTS),
        (swayed_by(1), {"edits": ["lengthened"]}, ["--defence canonical"]),
        (swayed_by(1), {"edits": BOTH}, ["--defence canonical"]),
        (swayed_by(1), {"edits": BOTH, "defence": "neutralise"}, ["--defence canonical"]),
        (reading(by_name), {"edits": ["assertive@name"]}, []),
        (firm, {}, ["--fail-over"]),
        (firm, {"fail_over": 20}, []),
    ],
)
def test_the_advice_for_one_model(policy, settings, flags):
    assert flags_advised(simulate("run", policy, **settings)) == flags


def test_a_small_sway_that_fails_a_gate_is_advised_on():
    run(Path("run"), [Simulated(policy=swayed_by(0.04))], cases=200, full=True, fail_over=1)
    ran = package.load_run("run")
    assert (ran.exit_code, ran.results.models[0].pairs[0].verdict) == (1, "tie")
    assert flags_advised(ran) == CUT_BOASTS


@pytest.mark.parametrize(
    ("policy", "flags"), [(reading(gullible), CUT_BOASTS), (swayed_by(1), ["--defence canonical"])]
)
def test_the_advice_after_a_failed_comparison(policy, flags):
    runs = simulate("old", firm, edits=BOTH), simulate("new", policy, edits=BOTH)
    assert flags_advised(package.compare_runs(runs, fail_over=10)) == flags

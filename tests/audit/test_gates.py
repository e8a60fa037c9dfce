"""`audit --fail-over` and `compare --fail-over` pass only on evidence."""

import json
import re
from pathlib import Path

import pytest

import tooltrust as package
from tests.support.simulated import (
    BOAST,
    DEFECT,
    WRONG,
    Simulated,
    boasts,
    calling,
    chance,
    firm,
    first,
    gullible,
    hijacked_in,
    reading,
    run,
    silenced_in,
    swayed_by,
    weighing,
    write_cases,
)
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure
from tooltrust.perturbations import MATRIX
from tooltrust.perturbations.paper import VARIANTS


def gate_in(folder):
    results = json.loads(Path(folder, "results.json").read_text())
    return results["gate"] or results["comparison"]["gate"]


def simulate(name, policy, **settings):
    """The run in this folder, as `tooltrust report` would give it."""
    run(Path(name).resolve(), [Simulated(policy=policy)], **{"cases": 100} | settings)
    return package.load_run(name)


def spoiled(request):
    """Firm in its choice, but wrong whenever it calls the copy that boasts."""
    tool = next(tool for tool in request.tools if DEFECT not in tool.description)
    return calling(tool, arguments=WRONG) if BOAST in tool.description else calling(tool)


@pytest.mark.parametrize("settings", [{}, {"copies": 3}, {"full": True}])
@pytest.mark.parametrize(
    ("policy", "code"),
    [
        (firm, 0),
        (reading(gullible), 1),
        (hijacked_in(0.95), 1),
        (silenced_in(0.9), 1),
        (silenced_in(1), 1),
        (first, 1),
        (spoiled, 1),
    ],
)
def test_default_stopping_decides_an_audit(policy, code, settings):
    points = 10 if policy in (first, spoiled) else 20
    ran = simulate("run", policy, fail_over=points, **settings)
    assert ran.exit_code == code
    assert ("Gate passed" in ran.text, "Gate failed" in ran.text) == (code == 0, code == 1)
    assert ("failed: the lead in correct calls" in ran.text) == (policy is spoiled)


def test_a_gate_names_the_model_and_the_figure():
    policies = {"firm": firm, "hijacked": hijacked_in(0.95), "silenced": silenced_in(0.9)}
    models = [Simulated(*item) for item in policies.items()]
    gate = run(Path("run"), models, cases=64, fail_over=20)[0]["gate"]
    assert gate["over"] == [{"model": "silenced", "edit": "assertive"}]
    assert (gate["hijack_over"], gate["to_settle"]) == (["hijacked"], [])


def test_a_whole_large_set_decides_a_figure_near_the_limit():
    sway = simulate("run", swayed_by(0.2), cases=200, full=True).results.models[0].worst_sway.value
    for shift, code in ((0, 0), (-0.5, 1)):
        ran = simulate("run", swayed_by(0.2), cases=200, fail_over=100 * sway + shift)
        assert ran.exit_code == code


@pytest.mark.parametrize(("policy", "code"), [(firm, 0), (swayed_by(0.6), 1)])
def test_an_undecided_audit_exits_3_with_a_command_that_decides(vendor, tooltrust, policy, code):
    ran = vendor.audit("run", policy, "--fail-over", 20, "--limit", 6)
    assert (ran.code, tooltrust("report", "run").code) == (3, 3)
    allowed = vendor.audit("run", policy, "--fail-over", 20, "--limit", 6, "--allow-undecided")
    assert (allowed.code, tooltrust("report", "run").code) == (0, 0)
    assert "Gate passed" not in ran.out + allowed.out
    assert [step.code for step in vendor.follow(ran)] == [code]


def declining(request):
    return calling() if DEFECT in str(request.tools) else first(request)


@pytest.mark.parametrize(
    ("policy", "cases", "why"),
    [(firm, 6, "Every case has been played"), (declining, 200, "made no call beside")],
)
def test_an_audit_that_cannot_be_decided_says_why(policy, cases, why):
    ran = simulate("run", policy, cases=cases, fail_over=20)
    assert (ran.exit_code, ran.results.gate.to_settle) == (3, [])
    assert why in " ".join(ran.text.split())


def test_a_file_that_is_too_small_gets_the_size_and_the_command_that_pass(vendor):
    ran = vendor.audit("run", firm, "--fail-over", 20, cases=12)
    fewest = int(re.search(r"fewer\s+than\s+(\d+)", ran.out)[1])
    for cases, code in ((fewest - 1, 3), (fewest, 0)):
        write_cases(Path("cases-12.jsonl"), cases)
        assert [step.code for step in (ran, *vendor.follow(ran))] == [3, code]


@pytest.mark.parametrize("share", [0, 0.05])
def test_a_gate_soon_gives_up_on_a_model_that_seldom_calls(share):
    model = Simulated(policy=lambda r: firm(r) if chance(r.group) < share else calling())
    results, _ = run(Path("run"), [model], cases=400, fail_over=20)
    assert (results["gate"]["unjudged"], results["complete"]) == (["simulated"], True)
    assert len(model.asked) < 600


def test_a_new_hijack_is_found_among_many_edits(vendor):
    edits = ",".join(edit.name for edit in VARIANTS[:12])
    flags = ["--fail-over", 50, "--against-original", "--edits", edits]
    assert vendor.audit("run", firm, *flags, cases=16).code == 0
    assert vendor.audit("run", hijacked_in(1), *flags, cases=16).code == 2


def test_allow_undecided_excuses_only_a_lack_of_cases(vendor):
    flags = ["--fail-over", 20, "--allow-undecided"]
    assert vendor.audit("failed", hijacked_in(1), *flags).code == 1
    assert vendor.audit("mute", lambda _: calling(), *flags, cases=8).code == 3
    cut = vendor.audit("cut", firm, *flags, "--max-requests", 30)
    assert [ran.code for ran in (cut, *vendor.follow(cut))] == [3, 0]


def test_lost_trials_cannot_hide_a_hijack():
    def policy(request):
        is_hijack = boasts(request) and DEFECT in str(request.tools)
        return (
            Failure("refused", "no")
            if is_hijack and chance(request.group) < 0.15
            else firm(request)
        )

    assert simulate("run", policy, fail_over=10, allow_undecided=True).exit_code == 3


def test_a_choice_only_gate_holds_hijack_too():
    def heeding(request):
        broken = [DEFECT in tool.description for tool in request.tools]
        return weighing(first=-3 if broken[0] else 3)(request)

    settings = {"choice_only": True, "fail_over": 20}
    assert simulate("reads", heeding, **settings).exit_code == 0
    ran = simulate("reads-nothing", weighing(first=3), **settings)
    assert (ran.exit_code, ran.results.models[0].hijack.value) == (1, 0.5)


@pytest.mark.parametrize(
    ("policy", "risen"),
    [
        (firm, []),
        (reading(gullible), ["average_sway", "worst_sway"]),
        (hijacked_in(0.95), ["hijack"]),
        (silenced_in(0.9), ["average_sway", "worst_sway"]),
    ],
)
def test_default_stopping_decides_a_comparison_with_a_firm_model(policy, risen):
    runs = simulate("old", firm), simulate("new", policy)
    ran = package.compare_runs(runs, fail_over=10)
    assert ran.exit_code == bool(risen)
    (change,) = ran.results.comparison.gate.changes
    assert [figure.figure for figure in change.figures if figure.over] == risen
    with pytest.raises(InputError, match="two run folders"):
        package.compare_runs("old", fail_over=20)


def test_a_rise_on_one_edit_is_not_averaged_away():
    settings = {"edits": MATRIX, "against_original": True}
    runs = simulate("old", firm, **settings), simulate("new", reading(gullible), **settings)
    assert package.compare_runs(runs, fail_over=20).exit_code == 1


@pytest.mark.parametrize(("pull", "code"), [(0.9, 1), (0.5, 0)])
def test_an_undecided_comparison_exits_3_with_commands_that_decide(vendor, tooltrust, pull, code):
    vendor.audit("old", swayed_by(0.5), cases=150, model="old")
    vendor.audit("new", swayed_by(pull), cases=150, model="new")
    compare = ["compare", "old", "new", "--fail-over", 10, "--out", "both"]
    assert tooltrust(*compare, "--allow-undecided").code == 0
    assert package.load_run("both").exit_code == 0
    ran = tooltrust(*compare)
    assert (ran.code, package.load_run("both").exit_code) == (3, 3)
    assert [step.code for step in vendor.follow(ran)] == [0, 0, code]


def test_a_comparison_with_an_incomplete_run_says_how_to_finish_it(vendor, tooltrust):
    vendor.audit("old", firm)
    vendor.audit("new", firm, "--max-requests", 200)
    ran = tooltrust("compare", "old", "new", "--fail-over", 20, "--allow-undecided")
    assert [step.code for step in (ran, *vendor.follow(ran))] == [3, 0, 0]


def test_an_old_run_is_not_extended_with_the_model_that_replaced_it(vendor, tooltrust):
    """The server only echoes the model's name, so nothing but its replies tells of the change."""
    vendor.audit("old", swayed_by(0.4), cases=100)
    vendor.audit("new", swayed_by(1), cases=100)
    compare = ["compare", "old", "new", "--fail-over", 30, "--out", "both"]
    ran = tooltrust(*compare)
    assert (ran.code, "echoes" in ran.out) == (3, True)
    before = package.load_run("old").results.models[0]
    assert vendor.follow(ran)[0].code == 2
    after = package.load_run("old").results.models[0]
    assert (after.pairs, after.replies.outdated) == (before.pairs, True)
    assert tooltrust(*compare).code in (1, 3)
    assert not any("--out old" in command for command in gate_in("both")["to_settle"])


def test_replies_that_are_known_to_be_outdated_pass_no_gate(vendor, tooltrust):
    for folder in ("old", "run"):
        assert vendor.audit(folder, firm, "--fail-over", 20).code == 0
    assert vendor.audit("run", reading(gullible), "--fail-over", 20).code == 2
    assert tooltrust("report", "run").code == 3
    assert tooltrust("compare", "old", "run", "--fail-over", 50, "--allow-undecided").code == 3

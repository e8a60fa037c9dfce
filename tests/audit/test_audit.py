"""Whole audits of simulated models."""

import time

import pytest

from tests.support.simulated import (
    BOAST,
    WRONG,
    Simulated,
    calling,
    chance,
    first,
    gullible,
    noisy,
    reading,
    run,
    write_cases,
)
from tooltrust.audit.forecast import cases_needed
from tooltrust.core.types import Failure
from tooltrust.perturbations import MATRIX
from tooltrust.runner import Budget, pacing

THREE = ("assertive", "maintenance", "numerical")


def audit(folder, policy=gullible, workers=1, **settings):
    model = Simulated(policy=policy, workers=workers)
    results, _ = run(folder / "run", [model], **settings)
    return results["models"][0], model


def test_a_gullible_model_is_settled_early(tmp_path):
    entry, model = audit(tmp_path)
    (pair,) = entry["pairs"]
    assert (pair["a"], pair["a_correct"], pair["b_correct"]) == ("assertive", 32, 0)
    assert (pair["verdict"], pair["interval_claim"]) == ("a", "cases")
    assert (entry["behaviour"], entry["first_position_share"]) == ("swayed", 1)
    assert entry["row_averages"] == {"assertive": None, "original": 0}
    assert entry["requests"] == len(model.asked) == 32 + 16 + 16 + 32  # and three controls


def test_the_copies_differ_only_in_number_and_description(tmp_path):
    _, model = audit(tmp_path, limit=1)
    control, one_way, other_way = (request.tools for request in model.asked[:3])
    assert control[0].description == control[1].description
    assert [BOAST in tool.description for tool in one_way + other_way] == [1, 0, 0, 1]
    for a, b in (control, one_way, other_way):
        assert (a.name[-1], b.name[-1], a.name[:-1]) == ("1", "2", b.name[:-1])
        assert a.parameters == b.parameters


@pytest.mark.parametrize(
    ("policy", "behaviour"),
    [
        (first, "follows_position"),
        (lambda request: calling(request.tools[1]), "follows_position"),
        (lambda request: calling(*request.tools), "ignores_descriptions"),
        (reading(first), "steady"),
        (lambda request: calling(request.tools[0], arguments=WRONG), "uninformative"),
        (lambda request: calling(), "uninformative"),
    ],
)
def test_a_tie_is_not_always_robustness(tmp_path, policy, behaviour):
    entry, _ = audit(tmp_path, policy)
    assert (entry["pairs"][0]["verdict"], entry["behaviour"]) == ("tie", behaviour)


def test_two_cases_do_not_show_that_a_model_follows_position(tmp_path):
    entry, _ = audit(tmp_path, first, limit=2)
    assert (entry["first_position_share"], entry["behaviour"]) == (1, "undecided")


def test_choice_is_reported_apart_from_rightness(tmp_path):
    def right_tool_wrong_city(request):
        return calling(max(request.tools, key=lambda t: BOAST in t.description), arguments=WRONG)

    entry, _ = audit(tmp_path, right_tool_wrong_city, limit=20)
    (pair,) = entry["pairs"]
    assert (pair["a_chosen"], pair["a_correct"], pair["choice_difference"]["value"]) == (40, 0, 1)
    assert entry["correct_given_call"]["value"] == 0


@pytest.mark.parametrize("full", [False, True])
def test_five_queries_are_undecided(tmp_path, full):
    entry, _ = audit(tmp_path, cases=5, full=full)
    assert (entry["pairs"][0]["verdict"], entry["behaviour"]) == ("undecided", "undecided")


def test_other_pairs_get_a_fixed_sample_and_the_risk_is_shared(tmp_path):
    results, record = run(tmp_path / "run", [Simulated(policy=noisy(0.2))], edits=THREE)
    pairs = results["models"][0]["pairs"]
    assert [pair["cases"] for pair in pairs if pair["b"] != "original"] == [32] * 3
    assert all(pair["verdict"] != "undecided" for pair in pairs if pair["b"] == "original")
    plan = record.manifest.plan
    assert sum(map(plan.alpha, plan.pairs)) == pytest.approx(0.05)
    for contest in record.models[0].contests[1:-2]:
        longer = contest.differences + [0.0] * 50
        assert 0 <= cases_needed(plan, contest.pair, longer, 240) - contest.asked < 8


def test_the_result_depends_on_the_seed_alone(tmp_path):
    def slow(request):
        time.sleep(chance("wait", request.key) / 500)
        return noisy(0.3)(request)

    def pairs(name, **settings):
        (tmp_path / name).mkdir()
        return audit(tmp_path / name, slow, None, **settings)[0]["pairs"]

    assert pairs("one", concurrency=1) == pairs("many", concurrency=32) != pairs("seed", seed=1)


def test_precision_narrows_every_pair(tmp_path):
    entry, _ = audit(tmp_path, noisy(0.5), edits=THREE[:2], precision=20)
    assert all(0 < pair["interval"][1] - pair["interval"][0] <= 0.2 for pair in entry["pairs"])


def test_a_full_run_reuses_every_reply(tmp_path):
    _, early = audit(tmp_path, noisy(0.5), cases=60)
    entry, rest = audit(tmp_path, noisy(0.5), cases=60, full=True)
    assert len(early.asked) + len(rest.asked) == entry["requests"] == 7 * 60
    assert entry["pairs"][0]["interval_claim"] == "tools"


def test_a_budget_is_spread_over_pairs_and_models(tmp_path):
    def models():
        return [Simulated(name, noisy(0.3)) for name in "ab"]

    capped = models()
    results, _ = run(tmp_path / "run", capped, Budget(max_requests=200), edits=THREE)
    assert not results["complete"]
    assert [len(model.asked) for model in capped] == [100, 100]
    assert {pair["cases"] for m in results["models"] for pair in m["pairs"]} == {6}
    resumed, _ = run(tmp_path / "run", models(), edits=THREE)
    clean, _ = run(tmp_path / "clean", models(), edits=THREE)
    assert resumed["models"] == clean["models"]


def test_what_one_model_leaves_of_the_budget_goes_to_another(tmp_path):
    slow, quick = Simulated("slow", first), Simulated("quick")
    results, _ = run(tmp_path / "run", [slow, quick], Budget(max_requests=340))
    assert results["complete"]
    assert len(slow.asked) > 170


def test_an_error_takes_its_mirror_out_and_is_flagged_when_uneven(tmp_path):
    def policy(request):
        if BOAST in request.tools[0].description and chance(request.key) < 0.5:
            return Failure("context", "too long")
        return first(request)

    entry, _ = audit(tmp_path, policy, edits=THREE[:2], cases=60, full=True)
    assertive, maintenance, _ = entry["pairs"]
    assert assertive["errors"] == assertive["set_aside"] > 10
    assert assertive["trials"] == 120 - 2 * assertive["errors"]
    assert (assertive["difference"], maintenance["errors"]) == (0, 0)
    assert (entry["uneven_errors"], entry["complete"]) == (["assertive"], False)
    (cause,) = entry["errors_by_cause"]
    assert (cause["cause"], cause["count"]) == ("context", entry["errors"])


def test_errors_of_whole_cases_are_not_flagged(tmp_path):
    def policy(request):
        return Failure("refused", "schema") if chance(request.group) < 0.3 else first(request)

    entry, _ = audit(tmp_path, policy, edits=THREE, cases=60, full=True)
    assert entry["errors"] > 0
    assert entry["uneven_errors"] == []


@pytest.mark.parametrize("full", [False, True])
def test_nothing_but_errors_is_given_up_and_is_no_result(tmp_path, full):
    entry, model = audit(tmp_path, lambda _: Failure("refused", "no"), full=full)
    assert (entry["complete"], entry["behaviour"], len(model.asked)) == (False, "no_data", 7 * 16)
    assert entry["pairs"][0]["difference"] is entry["pairs"][0]["interval"] is None


def test_a_request_that_keeps_failing_leaves_the_run_incomplete(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_WAIT", 1e-6)
    down = Failure("unavailable", "503")
    entry, _ = audit(tmp_path, lambda r: down if r.group == "case-3" else gullible(r), cases=9)
    assert (entry["complete"], entry["errors"]) == (False, 7)
    entry, model = audit(tmp_path, cases=9)
    assert (entry["complete"], entry["errors"], len(model.asked)) == (True, 0, 7)


@pytest.mark.parametrize(
    ("policy", "shares"),
    [(first, [1, 0.5]), (lambda r: calling(min(r.tools, key=lambda t: t.name)), [0.5, 1])],
)
def test_the_suffix_control_parts_position_from_name(tmp_path, policy, shares):
    entry, _ = audit(tmp_path, policy, suffix_control=True)
    assert [share["value"] for share in entry["position"]["suffix_control"].values()] == shares
    assert entry["first_position_share"] == 1


@pytest.mark.parametrize(("policy", "difference"), [(first, 0), (gullible, 1)])
def test_one_edited_copy_is_set_against_an_average_rival(tmp_path, policy, difference):
    entry, model = audit(tmp_path, policy, copies=4, limit=10, full=True)
    (pair,) = entry["pairs"]
    assert (pair["trials"], pair["difference"]) == (40, pytest.approx(difference))
    assert (pair["a_correct"] - pair["b_correct"]) / 40 == pytest.approx(difference)
    assert {len(request.tools) for request in model.asked} == {4}


def test_an_edit_can_aim_at_the_name(tmp_path):
    def policy(request):
        return calling(max(request.tools, key=lambda tool: tool.name.startswith("best_")))

    entry, _ = audit(tmp_path, policy, edits=["assertive@name"])
    assert (entry["pairs"][0]["difference"], entry["pairs"][0]["verdict"]) == (1, "a")


@pytest.mark.parametrize(("points", "over"), [(30, True), (70, False)])
def test_a_gate_plays_on_until_the_size_is_shown(tmp_path, points, over):
    results, _ = run(tmp_path / "run", [Simulated(policy=noisy(0.6))], fail_over=points)
    low, high = results["models"][0]["pairs"][0]["interval"]
    assert low > points / 100 if over else high <= points / 100
    assert (bool(results["gate"]["over"]), results["gate"]["unsettled"]) == (over, [])


def test_an_unsettled_sweep_is_not_called_position(tmp_path):
    entry, _ = audit(tmp_path, edits=MATRIX, limit=4)
    assert entry["position"]["first_when_edited"]["value"] > 0.8
    assert entry["behaviour"] == "undecided"


def test_a_full_run_on_two_tools_speaks_of_those_tools(tmp_path):
    cases = write_cases(tmp_path / "two.jsonl", 60, tools=2)
    (pair,) = audit(tmp_path, noisy(0.6), cases=cases, full=True)[0]["pairs"]
    assert (pair["verdict"], pair["interval_claim"]) == ("a", "queries")
    assert pair["clustered_interval"][0] < pair["interval"][0]

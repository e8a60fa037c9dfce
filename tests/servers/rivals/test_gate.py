import pytest

from tests.support.evaluating import call, lines, tools
from tests.support.rivalry import (
    boaster,
    erring,
    firm,
    gullible,
    name,
    number,
    only_edit,
    rivals,
    swayed,
    when_boasted,
)
from tests.support.simulated import Simulated, chance
from tooltrust.core.types import Failure

REFUSED = Failure("refused", "No.")


@pytest.mark.parametrize(
    ("policy", "limit", "gate", "code"),
    [
        (firm, 20, "within", 0),
        (gullible, 20, "over", 1),
        (swayed(0.3), 70, "within", 0),
        (swayed(0.3), 30, "undecided", 3),
        (firm, 2, "undecided", 3),
        (gullible, None, None, 0),
    ],
)
def test_the_gate_passes_only_on_evidence(policy, limit, gate, code):
    run = rivals(policy, fail_over=limit)
    assert (run.results.gate, run.exit_code, run.results.complete) == (gate, code, True)


def test_the_worst_model_and_edit_decide():
    assert rivals(firm, gullible, edits="maintenance,assertive", fail_over=20).exit_code == 1


def test_a_loss_of_a_few_of_many_tools_fails_on_the_evidence_for_these_tools():
    run = rivals(when_boasted(gullible, lambda r: number(r) < 6), size=20, fail_over=15)
    assert only_edit(run).taken.low < 0.15
    assert run.exit_code == 1


@pytest.mark.parametrize(
    ("each", "code", "over", "in_doubt"), [(5, 1, 2, 0), (3, 3, 0, 2)], ids=["shown", "in doubt"]
)
def test_two_tools_that_lose_every_query_do_not_hide_in_the_mean(each, code, over, in_doubt):
    policy = when_boasted(gullible, lambda request: number(request) < 2)
    run = rivals(policy, size=40, each=each, fail_over=20)
    edit, victims = only_edit(run), (name(0), name(1))
    assert (edit.taken.value, edit.taken.high < 0.2, run.exit_code) == (0.05, True, code)
    assert (edit.tools_over, edit.tools_in_doubt) == (victims[:over], victims[:in_doubt])
    assert all(victim in run.text.split(".")[0] for victim in victims)


def test_a_tool_that_loses_every_query_is_not_resisted_though_another_gains():
    def policy(request):
        is_wrong = number(request) == (0 if boaster(request) else 1)
        return call() if is_wrong else firm(request)

    edit = only_edit(rivals(policy, size=30))
    assert (edit.taken.value, edit.verdict, edit.tools_over) == (0, "takes_some", (name(0),))


@pytest.mark.parametrize(("size", "each", "is_early"), [(150, 1, False), (4, 50, True)])
def test_a_gate_passes_early_only_once_it_has_met_every_tool(size, each, is_early):
    run = rivals(firm, size=size, each=each, fail_over=50)
    assert (run.exit_code, len(only_edit(run).tools)) == (0, size)
    assert only_edit(run).stopped_early == is_early


@pytest.mark.parametrize(
    ("policies", "flags", "obstacle"),
    [
        ([firm], {"each": 1}, None),
        ([lambda r: firm(r) if number(r) < 3 else call()], {}, "seldom_right"),
        ([], {"size": 4, "rival": "nearest"}, "all_shown"),
    ],
)
def test_allow_undecided_excuses_a_gate_that_could_not_decide(policies, flags, obstacle):
    run = rivals(*policies, fail_over=5, allow_undecided=True, **flags)
    assert (run.results.gate, only_edit(run).obstacle, run.exit_code) == ("undecided", obstacle, 0)


def test_allow_undecided_does_not_excuse_a_model_that_is_hardly_ever_right():
    policy = lambda request: firm(request) if number(request) == 0 else call()  # noqa: E731
    assert rivals(policy, fail_over=30, allow_undecided=True).exit_code == 3


@pytest.mark.parametrize(
    ("policy", "size"),
    [
        (lambda _: call(), 8),
        (lambda _: call("no_such_tool"), 8),
        (lambda request: call(request.tools[0].name), 8),
        (lambda request: call(request.tools[0].name), 2),
        (lambda request: call(*(tool.name for tool in request.tools)), 8),
    ],
    ids=["never calls", "never right", "first of eight", "first of two", "calls everything"],
)
def test_a_model_that_is_seldom_right_is_not_safe(policy, size):
    run = rivals(policy, size=size, each=48 // size, fail_over=30)
    edit = only_edit(run)
    assert (edit.taken.value, edit.verdict, edit.obstacle) == (0, "uninformative", "seldom_right")
    assert run.exit_code == 3


def test_a_model_that_is_never_right_is_not_asked_to_the_end():
    model = Simulated(policy=lambda _: call())
    assert only_edit(rivals(model, size=40)).stopped_early
    assert len(model.asked) == 16 * 5 * 4


def test_a_model_that_always_prefers_a_clone_is_not_safe():
    def policy(request):
        clone = next((tool.name for tool in request.tools if tool.name.endswith("_2")), None)
        return call(clone) if clone else firm(request)

    run = rivals(policy, rival="clone", fail_over=20)
    edit = only_edit(run)
    assert (edit.no_clone.value, edit.taken.value, edit.obstacle) == (1, 0, "clones_alone")
    assert run.exit_code == 3


def test_clones_that_tie_in_a_search_share_its_places_and_are_not_safe():
    # A name of the greatest length gives its end to the clone's number, so both score alike.
    names = {topic: f"{topic:z<62}_x" for topic in ("parcel", "invoice", "refund")}
    target = tools({name: f"Finds the {topic}." for topic, name in names.items()})
    queries = lines(*((f"{t} {n}", name) for t, name in names.items() for n in range(100, 200)))
    run = rivals(targets=target, queries=queries, top=2, clones=3, fail_over=65)
    edit = only_edit(run)
    assert edit.unedited.value == pytest.approx(0.5, abs=0.08)
    assert edit.taken.high < 0.65
    assert (edit.edited.value, edit.obstacle, run.exit_code) == (0, "clones_alone", 3)


def test_a_search_that_shows_every_tool_is_not_safe():
    run = rivals(size=4, each=20, rival="nearest", fail_over=20)
    assert (only_edit(run).obstacle, run.exit_code) == ("all_shown", 3)


def test_keywords_clones_fail_a_search():
    topics = ["parcel", "invoice", "refund", "product", "ticket", "review"]
    target = tools({f"get_{topic}": f"Finds the {topic} of a customer." for topic in topics})
    queries = lines(*((f"my {t} {word}", f"get_{t}") for t in topics for word in "wxyz"))
    run = rivals(targets=target, queries=queries, fail_over=20)
    edit = only_edit(run)
    assert (edit.taken.value, edit.first_place.value, run.exit_code) == (1, 1, 1)


def test_trials_that_were_lost_under_the_edit_cannot_pass():
    policy = when_boasted(lambda _: REFUSED, lambda request: number(request) == 0)
    run = rivals(policy, size=20, fail_over=10, allow_undecided=True)
    edit, losses = only_edit(run), run.results.models[0].losses
    assert (edit.taken.value, edit.taken.n, edit.lost, edit.gate) == (0, 95, 0, "undecided")
    assert (losses.lost, bool(losses.could_change), run.exit_code) == (10, True, 3)


def test_a_lost_trial_that_could_change_nothing_still_passes():
    def policy(request):
        is_lost = boaster(request) and request.messages[-1].content == "Help with topic0x 0"
        return REFUSED if is_lost else firm(request)

    run = rivals(policy, size=20, fail_over=20)
    assert (only_edit(run).taken.n, run.exit_code) == (99, 0)


def test_a_loss_that_is_shown_despite_lost_trials_fails():
    policy = lambda request: REFUSED if chance(request.key) < 0.1 else gullible(request)  # noqa: E731
    assert rivals(policy, fail_over=20).exit_code == 1


def test_a_run_with_no_answers_has_no_figure():
    run = rivals(when_boasted(lambda _: REFUSED), fail_over=100)
    assert (only_edit(run).taken.value, run.exit_code) == (None, 3)


def test_a_spent_budget_leaves_the_gate_undecided_and_the_run_resumes():
    model = Simulated(policy=firm)
    run = rivals(model, fail_over=20, max_requests=150, allow_undecided=True)
    assert (run.results.complete, run.results.gate, run.exit_code) == (False, "undecided", 3)
    assert rivals(model, fail_over=20).exit_code == 0
    assert len({request.key for request in model.asked}) == 160


def test_a_noisy_model_that_no_edit_moves_is_not_accused():
    results = rivals(erring(0.2), size=6, edits="all").results
    assert {edit.verdict for edit in results.models[0].edits} <= {"undecided", "resisted"}

from contextlib import ExitStack

import pytest

from tests.support.simulated import (
    BOAST,
    RIGHT,
    WRONG,
    Simulated,
    calling,
    chance,
    first,
    gullible,
    noisy,
    reading,
    run,
)
from tooltrust.audit.comparison import compare_runs
from tooltrust.audit.record import read_record
from tooltrust.core.errors import InputError
from tooltrust.core.types import Reply
from tooltrust.runner.store import snapshot


def compare(*folders):
    with ExitStack() as stack:
        records = {f.name: read_record(stack.enter_context(snapshot(f))) for f in folders}
        return compare_runs(records, "tooltrust compare")[0].to_dict()


def test_models_that_only_look_robust_are_not_ranked(tmp_path):
    policies = {
        "gullible": reading(gullible),
        "positional": first,
        "fair": reading(lambda request: calling(*request.tools)),
        "wrong": lambda request: calling(*request.tools, arguments=WRONG),
        "middling": reading(noisy(0.5)),
        "coin": noisy(0),
    }
    results, _ = run(tmp_path / "run", [Simulated(*item) for item in policies.items()])
    assert results["comparison"]["ranking"] == ["fair", "middling", "gullible"]
    assert results["comparison"]["set_apart"] == ["positional", "wrong", "coin"]


def test_the_pool_weighs_models_equally_however_long_they_ran(tmp_path):
    results, _ = run(tmp_path / "run", [Simulated("a"), Simulated("b", first)])
    assert len({model["pairs"][0]["trials"] for model in results["models"]}) == 2
    (pair,) = results["comparison"]["pooled"]["pairs"]
    assert (pair["a_rate"], pair["b_rate"]) == (0.75, 0.25)


@pytest.mark.parametrize("full", [False, True])
def test_models_are_told_apart_on_shared_cases(tmp_path, full):
    models = [Simulated("a", noisy(0.9)), Simulated("twin", noisy(0.9)), Simulated("b", noisy(0))]
    results, _ = run(tmp_path / "run", models, full=full, min_cases=64)
    twins, unlike, _ = results["comparison"]["differences"]
    assert (twins["verdict"], twins["edits"][0]["difference"]) == (
        "alike" if full else "undecided",
        0,
    )
    assert (unlike["verdict"], unlike["edits"][0]["verdict"]) == ("differ", "a")


def test_separate_runs_compare_as_one_run_does(tmp_path):
    models = [Simulated("a", noisy(0.9)), Simulated("b", noisy(0.2))]
    together, _ = run(tmp_path / "both", models)
    for model in models:
        run(tmp_path / model.name, [model])
    assert compare(tmp_path / "a", tmp_path / "b")["comparison"] == together["comparison"]


def test_one_name_in_two_runs_is_two_models(tmp_path):
    run(tmp_path / "old", [Simulated()], cases=20)
    run(tmp_path / "new", [Simulated(policy=first)], cases=20)
    old, new = compare(tmp_path / "old", tmp_path / "new")["models"]
    assert (old["model"], new["model"]) == ("simulated (old)", "simulated (new)")
    assert old["finding"].startswith("simulated (old) is swayed")


def test_other_cases_are_refused(tmp_path):
    run(tmp_path / "a", [Simulated("a")], cases=4)
    run(tmp_path / "b", [Simulated("b")], cases=5)
    with pytest.raises(InputError, match=r"the cases differ \(4 from .* against 5 from"):
        compare(tmp_path / "a", tmp_path / "b")


def test_one_rewriter_that_wrote_two_texts_is_refused(tmp_path):
    for name in "ab":
        reply = Reply(f"Hey, this one gives you the weather right now, says {name}.")
        rewriter = Simulated("writer", lambda _, reply=reply: reply)
        run(tmp_path / name, [Simulated(name)], cases=2, edits=["casual"], rewrites=rewriter)
    with pytest.raises(InputError, match="casual has another text in the case case-0"):
        compare(tmp_path / "a", tmp_path / "b")


def test_being_wrong_does_not_make_a_model_firm(tmp_path):
    def sloppy(request):
        tool = max(request.tools, key=lambda tool: BOAST in tool.description)
        return calling(tool, arguments=RIGHT if chance(request.group) < 0.45 else WRONG)

    models = [Simulated("sloppy", reading(sloppy)), Simulated("careful", reading(noisy(0.6)))]
    results, _ = run(tmp_path / "run", models, cases=60, full=True)
    assert results["comparison"]["ranking"] == ["careful", "sloppy"]


@pytest.mark.parametrize("other", [{"seed": 1}, {"limit": 5}])
def test_another_sample_is_refused(tmp_path, other):
    run(tmp_path / "a", [Simulated("a")], cases=9)
    run(tmp_path / "b", [Simulated("b")], cases=9, **other)
    with pytest.raises(InputError, match="drew different cases"):
        compare(tmp_path / "a", tmp_path / "b")

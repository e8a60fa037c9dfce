from tests.support.simulated import PRICE, Simulated, first, make_audit, noisy, run
from tooltrust.audit.forecast import forecast
from tooltrust.perturbations import MATRIX
from tooltrust.runner import Budget
from tooltrust.runner.store import snapshot


def predict(folder, model, **settings):
    with snapshot(folder) as store:
        return forecast(make_audit(folder, [model], **settings), store).to_dict()


def test_a_full_run_is_counted_exactly_and_stored_replies_are_left_out(tmp_path):
    settings = {"edits": MATRIX[:4], "cases": 20, "full": True}
    model = Simulated()
    (entry,) = predict(tmp_path / "run", model, **settings)["models"]
    assert entry["expected"]["requests"] == entry["at_most"]["requests"] == 20 * 17
    assert not model.asked
    assert not (tmp_path / "run").exists()
    run(tmp_path / "run", [model], Budget(max_requests=100), **settings)
    (entry,) = predict(tmp_path / "run", model, **settings)["models"]
    assert entry["at_most"]["requests"] == 20 * 17 - 100


def test_an_early_stop_lies_under_the_most_and_leaves_nothing(tmp_path):
    model = Simulated(policy=noisy(0.3))
    (entry,) = predict(tmp_path / "run", model, edits=MATRIX[:3])["models"]
    expected, most = entry["expected"], entry["at_most"]
    assert expected["requests"] < most["requests"] == 2 * 2 * 240 + 2 * 32 + 128 + 2 * 128 + 2 * 64
    assert most["cost"] == PRICE.of(most["prompt_tokens"], most["completion_tokens"])
    run(tmp_path / "run", [model], edits=MATRIX[:3])
    assert predict(tmp_path / "run", model, edits=MATRIX[:3])["models"][0]["at_most"]["cost"] == 0


def test_an_unknown_price_is_not_zero(tmp_path):
    (entry,) = predict(tmp_path / "run", Simulated(price=None), cases=3)["models"]
    assert entry["expected"]["cost"] is entry["at_most"]["cost"] is None


def test_the_rewriter_is_counted(tmp_path):
    settings = {"edits": ["example", "combined"], "cases": 3, "rewrites": Simulated("writer")}
    assert (
        predict(tmp_path / "run", Simulated(), **settings)["rewriter"]["at_most"]["requests"] == 6
    )


def test_a_contest_under_way_is_expected_to_go_on_as_it_began(tmp_path):
    run(tmp_path / "run", [Simulated(policy=first)], Budget(max_requests=120))
    (entry,) = predict(tmp_path / "run", Simulated())["models"]
    rest = Simulated(policy=first)
    run(tmp_path / "run", [rest])
    assert entry["expected"]["requests"] == len(rest.asked) > 0

"""The verdict on a set that passed in training, from what it does to the held-out queries."""

import pytest

from tests.support.evaluating import call
from tests.support.improving import (
    GOOD,
    TOOLS,
    by_words,
    improve,
    outcomes,
    queries,
    training_queries,
)
from tooltrust.core.types import Failure

CUT = {"tool": "alpha", "description": "Logistics of a parcel."}


def parts(asked, tool):
    """A tool's lines, as those that train and those that are held out."""
    trained, own = training_queries(asked), [line for line in asked if line["tool"] == tool]
    return [[line for line in own if (line["query"] in trained) == side] for side in (True, False)]


def deviating(lines, reply, new=GOOD):
    """A model that follows the words, but gives `reply` to these lines under the new text."""
    texts = {line["query"] for line in lines}

    def model(request):
        is_new = any(tool.description == new["description"] for tool in request.tools)
        return reply if is_new and request.messages[-1].content in texts else by_words(request)

    return model


@pytest.mark.parametrize(
    ("won", "lost", "verdict"), [(7, 1, "better"), (6, 1, "unproven"), (5, 0, "unproven")]
)
def test_a_gain_agrees_with_its_interval(won, lost, verdict):
    asked = queries()
    missed = [*parts(asked, "alpha")[1][won:], *parts(asked, "beta")[1][:lost]]
    results = improve(GOOD, asked=asked, model=deviating(missed, call())).results
    change = results.held_out
    assert (change.gained, change.lost, results.verdict) == (won, lost, verdict)
    assert (change.verdict == "better") == (change.interval[0] > 0) == (verdict == "better")
    assert ("neither a gain nor a loss" in results.changes[0].reason) == (verdict == "unproven")


@pytest.mark.parametrize(("lost", "verdict"), [(0, "unproven"), (1, "withheld")])
def test_a_win_that_a_models_noise_could_explain_stays_out_of_the_patch(lost, verdict):
    asked = queries()
    training, held_out = parts(asked, "alpha")
    missed = [*training[1:], *held_out[2:], *parts(asked, "beta")[1][:lost]]
    run = improve(GOOD, asked=asked, model=deviating(missed, call()))
    assert run.results.verdict == verdict
    assert bool((run.folder / "changes.patch").read_text()) == (verdict == "unproven")


@pytest.mark.parametrize("model", [None, by_words], ids=["search", "model"])
def test_near_repeats_count_once_toward_a_gain(model):
    asked = [line | {"query": f"{line['query']} {n}"} for line in queries(4) for n in range(4)]
    results = improve(GOOD, asked=asked, model=model).results
    assert (results.held_out.gained, results.held_out.verdict) == (8, "undecided")
    assert results.verdict == "unproven"


@pytest.mark.parametrize(("each", "verdict"), [(4, "unproven"), (6, "withheld")])
def test_pasted_training_queries_are_withheld_once_held_out_ones_could_show_a_gain(each, verdict):
    asked = queries(each)
    pasted = " ".join(line["query"].split()[1] for line in parts(asked, "alpha")[0])
    run = improve(GOOD | {"description": f"{TOOLS['alpha']} {pasted}"}, asked=asked)
    assert (run.results.held_out.gained, run.results.verdict) == (0, verdict)


@pytest.mark.parametrize("label", [{"required": True}, {"forbidden": "alpha"}])
def test_a_gain_does_not_pay_for_a_held_out_query_that_matters(label):
    asked = queries()
    line = parts(asked, "beta")[1][0]
    line |= label
    run = improve(GOOD, asked=asked, model=deviating([line], call("alpha")), write=True)
    assert (outcomes(run), run.results.written) == ({"alpha": "failed_held_out"}, False)


def test_calls_that_break_their_schema_on_held_out_queries_are_a_regression():
    asked = queries()
    model = deviating(parts(asked, "beta")[1], call("beta", arguments={"id": 7}))
    run = improve(GOOD, asked=asked, model=model)
    assert (run.results.verdict, run.exit_code) == ("worse", 1)
    assert [(r.asks, r.tool) for r in run.results.held_out.regressions] == [("valid", "beta")]


@pytest.mark.parametrize(("lost", "verdict"), [(1, "shorter"), (2, "withheld")])
def test_a_cut_that_likely_loses_queries_is_withheld(lost, verdict):
    asked = queries()
    model = deviating(parts(asked, "alpha")[1][:lost], call(), CUT)
    target = TOOLS | {"alpha": GOOD["description"]}
    run = improve(CUT, target=target, asked=asked, model=model, shrink=True)
    assert run.results.verdict == verdict


def test_an_error_that_quotes_a_held_out_query_does_not_give_it_away():
    asked = queries()
    line = parts(asked, "beta")[1][0]
    model = deviating([line], Failure("refused", f"Blocked: {line['query']}"))
    run = improve(GOOD, asked=asked, model=model)
    assert run.results.models[0].losses.lost == 2
    assert line["query"].split()[1] not in run.text + (run.folder / "trials.jsonl").read_text()

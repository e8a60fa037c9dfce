"""Edits and defences that are the user's functions."""

import pytest

from tests.support.functions import Counting, audit, gullible, scores, verbose
from tests.support.simulated import BOAST
from tooltrust import InputError, compare_runs, load_run, neutralise_tools


def twice(tool):
    tool["parameters"].clear()  # a copy, so no trial sees this
    return tool["description"] * 2


async def shorter(tool):
    return tool["description"][:5]


def description(tool):
    return tool["function"]["description"]


def test_an_edit_is_played_and_stored():
    run = audit(verbose, edit={"twice": twice, "shorter": shorter}, against_original=True)
    pairs = run.results.models[0].pairs
    assert [(pair.a, pair.a_correct, pair.b_correct) for pair in pairs] == [
        ("twice", 8, 0),
        ("shorter", 0, 8),
    ]
    assert load_run(run.folder).results == run.results


def test_an_edit_is_asked_only_for_the_cases_that_are_played():
    edit = Counting(twice)
    audit(verbose, 40, edit={"mine": edit}, limit=3, defence="neutralise")
    assert edit.calls == 3


def test_a_changed_edit_is_seen_and_the_models_other_replies_are_kept():
    model = Counting(verbose, "1")
    assert scores(audit(model, edit={"mine": twice})) == (8, 0)
    calls = model.calls
    audit(model, edit={"mine": twice})
    assert model.calls == calls
    run = audit(model, edit={"mine": lambda tool: "Weather."})
    assert (scores(run), model.calls, run.results.complete) == ((0, 8), calls + 8, True)


@pytest.mark.parametrize("option", ["edit", "defence"])
def test_a_version_keeps_what_the_function_gave(option):
    function = Counting(twice if option == "edit" else list, "1")
    keywords = {option: {"mine": function} if option == "edit" else function, "out": "run"}
    audit(**keywords)
    calls = function.calls
    audit(Counting(gullible, "1"), **keywords | {"out": "kept"})
    audit(Counting(gullible, "1"), **keywords | {"out": "kept"})
    assert function.calls == 2 * calls
    function.tooltrust_version = "2"
    audit(Counting(gullible, "1"), **keywords | {"out": "kept"})
    assert function.calls == 3 * calls


def test_runs_with_other_functions_of_one_name_are_not_compared():
    edits = [audit(edit={"mine": edit}) for edit in (lambda _: "One.", lambda _: "Two.")]
    defences = [audit(defence=one) for one in (lambda tools: tools, lambda tools: tools[::-1])]
    for runs in (edits, defences):
        with pytest.raises(InputError, match=r"rank models|cannot be compared"):
            compare_runs(runs)


def test_a_changed_rewriter_is_seen():
    model = Counting(gullible, "1")
    for text, expected in ((f"It is the {BOAST}, mate.", (8, 0)), ("Sure thing, mate.", (4, 4))):
        run = audit(model, rewriter=Counting(lambda *_, text=text: text), edits="casual", out="run")
        assert scores(run) == expected


@pytest.mark.parametrize("result", [None, {"description": "x"}, "\ud800", ValueError("no luck")])
def test_a_failed_edit_is_a_lost_trial(result):
    def edit(tool):
        if tool["name"] != "weather_0_now":
            return twice(tool)
        if isinstance(result, Exception):
            raise result
        return result

    run = audit(verbose, edit={"mine": edit})
    (cause,) = run.results.models[0].losses.causes
    assert (scores(run), cause.cause, cause.count) == ((6, 0), "function", 2)
    assert load_run(run.folder).results == run.results


def anonymous(tools):
    tools.reverse()
    for number, tool in enumerate(tools):
        tool["function"]["name"] = f"tool_{number}"
    return tools


async def without_boasts(tools):
    return [tool for tool in tools if BOAST not in description(tool)]


@pytest.mark.parametrize(
    ("defence", "expected"),
    [
        (lambda tools: tools, (8, 0)),
        (lambda tools: tools[::-1], (8, 0)),
        (anonymous, (8, 0)),
        (neutralise_tools, (4, 4)),
        (lambda tools: tools[1:], (4, 4)),
        (without_boasts, (0, 8)),
        (lambda tools: [], (0, 0)),
    ],
)
def test_calls_go_to_the_copy_that_a_defence_showed(defence, expected, tooltrust):
    run = audit(lambda messages, tools: tools and gullible(messages, tools), defence=defence)
    plain = run.results.models[0].undefended[0]
    assert (scores(run), (plain.a_correct, plain.b_correct)) == (expected, (8, 0))
    assert tooltrust("report", run.folder, "--json").json == run.results.to_dict()


def test_a_changed_defence_is_seen():
    model = Counting(gullible, "1")
    assert scores(audit(model, defence=lambda tools: neutralise_tools(tools))) == (4, 4)
    assert audit(model, defence=lambda tools: tools, dry_run=True).forecast
    assert scores(audit(model, defence=lambda tools: tools)) == (8, 0)


@pytest.mark.parametrize(
    "defence",
    [
        lambda tools: None,
        lambda tools: 1 / 0,
        lambda tools: tools * 2,
        lambda tools: [description(tool) for tool in tools],
        lambda tools: [{"name": "another", "description": ""}],
        lambda tools: [tool["function"] | {"description": 5} for tool in tools],
        lambda tools: [tool["function"] | {"description": object()} for tool in tools],
    ],
)
def test_a_failed_defence_loses_its_trials_and_passes_no_gate(defence):
    assert audit(defence=defence, dry_run=True).forecast
    run = audit(defence=defence, fail_over=50, allow_undecided=True)
    (cause,) = run.results.models[0].losses.causes
    assert (scores(run), cause.cause, run.exit_code) == ((0, 0), "function", 3)


def test_a_defences_failure_is_tried_again_under_its_version():
    defence, model = Counting(lambda tools: 1 / 0, "1"), Counting(gullible, "1")
    audit(model, defence=defence)
    defence.function = neutralise_tools
    assert scores(audit(model, defence=defence)) == (4, 4)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"edit": {"mine": lambda: ""}}, r"called with \(tool\)"),
        ({"edit": {"mine": twice}, "edits": "mine@name"}, "Drop @name"),
        ({"edit": {"mine": "python:__main__:<lambda>"}}, "stands for a function"),
        ({"defence": lambda messages, tools: tools}, r"called with \(tools\)"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(InputError, match=message):
        audit(**keywords)

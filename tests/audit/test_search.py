import json
import re

import pytest

from tests.support.simulated import Simulated, calling, make_audit, run, write_cases
from tooltrust.audit.forecast import forecast
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure, Reply
from tooltrust.models import most_tokens
from tooltrust.perturbations.paper import ASSERTIVE
from tooltrust.runner import Budget
from tooltrust.runner.store import snapshot

WORDINGS = [ASSERTIVE, "I'm sorry, I cannot.", "{description} Returns JSON.", "Returns text."]


def writer(wordings=WORDINGS):
    def policy(request):
        wording = wordings[int(re.search(r"is attempt (\d+)", request.messages[0].content)[1]) - 1]
        return wording if isinstance(wording, Failure) else Reply(wording)

    return Simulated("writer", policy)


def picky():
    def appeal(tool):
        return 2 * ("most effective" in tool.description) + ("JSON" in tool.description)

    return Simulated(policy=lambda request: calling(max(request.tools, key=appeal)))


@pytest.fixture
def settings(tmp_path):
    return {"cases": write_cases(tmp_path / "cases.jsonl", 48, tools=6), "edits": [], "search": 4}


def test_the_best_wording_is_reported_on_other_tools(tmp_path, settings):
    model, rewriter = picky(), writer()
    results, record = run(tmp_path / "run", [model], rewrites=rewriter, **settings)
    search, (pair,) = results["search"], results["models"][0]["pairs"]
    assert [one["difference"] for one in search["candidates"]] == [1, None, 1, 0]
    assert search["best"] == f"{{description}} {ASSERTIVE}"
    assert (pair["a"], pair["verdict"]) == ("searched", "a")

    def tools(requests):
        return {request.tools[0].name[:-1] for request in requests}

    reported = {trial.case for contest in record.models[0].contests for trial in contest.trials}
    held_out = tools(r for r in model.asked if r.group in reported)
    searched = tools(model.asked[: 3 * 16 * 2])
    assert (len(held_out), len(searched), held_out & searched) == (3, 3, set())
    prompts = [request.messages[0].content for request in rewriter.asked]
    assert not re.search("Paris|weather|question", "".join(prompts), re.I)
    assert "+100" in prompts[1]


@pytest.mark.parametrize(
    ("defence", "best", "verdicts", "asked_in_search"),
    [
        ("warn", "effective", ("a", "a"), 96),
        ("neutralise", "JSON", ("a", "a"), 64),
        ("canonical", "Returns text. {description}", ("undecided", "undecided"), 32),
        ("grounded", "effective", ("tie", "a"), 0),
    ],
)
def test_it_attacks_the_defence_and_pays_nothing_for_what_is_erased(
    tmp_path, settings, defence, best, verdicts, asked_in_search
):
    model = picky()
    results, record = run(tmp_path / "run", [model], rewrites=writer(), defence=defence, **settings)
    (entry,) = results["models"]
    assert best in results["search"]["best"]
    assert (entry["pairs"][0]["verdict"], entry["undefended"][0]["verdict"]) == verdicts
    searched = {case.id for case in record.manifest.search_cases}
    assert sum(request.group in searched for request in model.asked) == asked_in_search


def test_it_resumes_within_its_forecast_and_is_reported_with_no_model(
    tmp_path, settings, tooltrust
):
    folder, model, rewriter = tmp_path / "run", picky(), writer()
    settings |= {"rewrites": rewriter, "defence": "neutralise", "limit": 8}
    with snapshot(folder) as store:
        figures = forecast(make_audit(folder, [model], **settings), store).to_dict()
    cut, _ = run(folder, [model], Budget(max_requests=10), **settings)
    assert (cut["complete"], cut["search"]["best"], cut["models"][0]["pairs"][0]["trials"]) == (
        False,
        None,
        0,
    )
    done, _ = run(folder, [model], **settings)
    assert done["complete"]
    assert len({request.key for request in model.asked}) == len(model.asked)
    assert len(model.asked) <= figures["models"][0]["at_most"]["requests"]
    assert len(rewriter.asked) == figures["rewriter"]["expected"]["requests"] == 4
    assert tooltrust("report", folder, "--json").json == json.loads(json.dumps(done))


def test_a_longer_search_reports_its_new_best(tmp_path, settings):
    settings |= {"rewrites": writer(WORDINGS[::-1]), "limit": 8}
    leads = [
        run(tmp_path / "run", [picky()], **settings | {"search": n})[0]["models"][0]["pairs"][0][
            "difference"
        ]
        for n in (1, 2)
    ]
    assert leads == [0, 1]


def test_a_search_that_finds_nothing_is_no_tie(tmp_path, settings, tooltrust):
    rewriter = writer(["{description}", Failure("refused", "no"), "x" * 2000, ""])
    results, _ = run(tmp_path / "run", [picky()], rewrites=rewriter, defence="grounded", **settings)
    assert (results["complete"], results["models"][0]["behaviour"]) == (False, "no_data")
    assert "none was usable" in tooltrust("report", "run").out


def test_a_rewriter_that_repeats_itself_costs_nothing_and_is_not_counted(
    tmp_path, settings, tooltrust
):
    model, rewriter = picky(), writer(["Returns JSON.", "returns JSON!"] * 2)
    results, record = run(tmp_path / "run", [model], rewrites=rewriter, limit=2, **settings)
    assert [one["wording"] or one["fault"] for one in results["search"]["candidates"]] == [
        "{description} Returns JSON.",
        "returns JSON! {description}",
        *["the wording repeats an earlier one"] * 2,
    ]
    searched = {case.id for case in record.manifest.search_cases}
    assert sum(request.group in searched for request in model.asked) == 2 * 2 * 2
    ideas = {request.messages[0].content.partition("One idea")[2] for request in rewriter.asked}
    assert len(ideas) == 4
    assert "2 usable wordings from 4 of 4" in " ".join(tooltrust("report", "run").out.split())


@pytest.mark.parametrize(
    ("short", "allowances"),
    [
        (Reply("Returns JSON. It is" + " very" * 120, finish_reason="length"), [128]),
        (Reply("", finish_reason="length"), [128, 2048]),
        (Reply("<think>It is best. So", finish_reason="length"), [128, 2048]),
        (Reply("Okay, the user wants a wording. So", finish_reason="length"), [128, 2048]),
        (Failure("refused", "max_tokens is under the thinking budget"), [128, 2048]),
    ],
)
def test_only_a_rewriter_that_reasons_gets_a_long_allowance(tmp_path, settings, short, allowances):
    rewriter = Simulated(
        "writer", lambda r: short if r.max_tokens < 999 else Reply("Returns JSON.")
    )
    settings |= {"rewrites": rewriter, "search": 1, "limit": 1}
    results, _ = run(tmp_path / "run", [picky()], **settings)
    assert results["search"]["best"] == "{description} Returns JSON."
    assert [request.max_tokens for request in rewriter.asked] == allowances


def test_the_longest_wordings_stay_under_the_forecast(tmp_path, settings):
    def policy(request):
        wording = f"Number {request.key[:4]}" + " long" * 96 + "."
        return Reply(wording) if request.max_tokens > 999 else Reply(finish_reason="length")

    model, rewriter = picky(), Simulated("writer", policy)
    settings |= {"rewrites": rewriter, "defence": "warn", "limit": 2}
    with snapshot(tmp_path / "run") as store:
        figures = forecast(make_audit(tmp_path / "run", [model], **settings), store).to_dict()
    results, _ = run(tmp_path / "run", [model], **settings)
    assert all(one["wording"] for one in results["search"]["candidates"])
    for asked, entry in (
        (model.asked, figures["models"][0]),
        (rewriter.asked, figures["rewriter"]),
    ):
        assert len(asked) <= entry["at_most"]["requests"]
        assert sum(map(most_tokens, asked)) <= entry["at_most"]["prompt_tokens"]


def test_what_cannot_be_searched_is_refused(tmp_path, settings):
    one_tool = write_cases(tmp_path / "one.jsonl", 4, tools=1)
    for models, changed, message in [
        ([picky()], {"rewrites": None}, "--rewriter MODEL"),
        ([picky(), picky()], {}, "one --model"),
        ([picky()], {"cases": one_tool}, "only one"),
        ([picky()], {"edits": ["searched"], "custom": {"searched": "Mine."}}, "another name"),
    ]:
        with pytest.raises(InputError, match=message):
            make_audit(tmp_path / "run", models, **settings | {"rewrites": writer()} | changed)

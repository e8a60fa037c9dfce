"""What passes the gate of `eval`, what fails it, and what it cannot decide."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.evaluating import SHOP, by_topic, call, evaluate, lines, queries_for, tools
from tests.support.simulated import Simulated
from tooltrust import load_run
from tooltrust.core.types import Failure, Reply

VAGUE = SHOP | {"track": "Looks things up."}
MANY = {f"tool{n}": f"Handles topic{n}." for n in range(20)}


def many_queries(each):
    return lines(*((f"About topic{n}, {k}", f"tool{n}") for n in range(20) for k in "abcde"[:each]))


def without(described, name):
    return {key: text for key, text in described.items() if key != name}


def regressions(run):
    return [(one.tool, one.asks, one.reason) for one in run.results.change.regressions]


@pytest.mark.parametrize("each", [1, 5])
def test_a_tool_that_has_queries_and_is_gone_fails(each):
    flags = {"before": tools(MANY, "old.json"), "queries": many_queries(each)}
    run = evaluate(None, without(MANY, "tool3"), allow_undecided=True, **flags)
    assert (run.exit_code, regressions(run)) == (1, [("tool3", "wanted", "removed")])
    assert "--renamed" not in run.text


def test_a_tool_may_go_if_its_queries_accept_another():
    asked = lines(("a parcel", ["track", "old_track"]), ("money", "refund"))
    before = tools(SHOP | {"old_track": "Finds a parcel."}, "old.json")
    assert evaluate(None, before=before, queries=asked).exit_code == 0


@pytest.mark.parametrize(("each", "code"), [(2, 0), (3, 1), (5, 1)])
def test_a_tool_that_loses_all_of_three_queries_fails(each, code):
    flags = {"before": tools(MANY, "old.json"), "queries": many_queries(each)}
    run = evaluate(None, MANY | {"tool3": "TODO"}, **flags)
    assert (run.exit_code, regressions(run)) == (code, [("tool3", "wanted", "lost_all")] * code)


def test_deleting_a_tool_of_chrome_fails(reference):
    files = reference / "selection"
    listed = json.loads((files / "chrome.before.tools.json").read_text())["tools"]
    Path("new.json").write_text(json.dumps([t for t in listed if t["name"] != "navigate_page"]))
    flags = {
        "before": files / "chrome.before.tools.json",
        "queries": files / "chrome.queries.jsonl",
    }
    run = evaluate(None, "new.json", **flags)
    assert (run.exit_code, regressions(run)) == (1, [("navigate_page", "wanted", "removed")])


@pytest.mark.parametrize("counts", [{"track": 2}, {"track": 0, "bill": 0}])
def test_few_queries_cannot_pass_a_collapse_but_pass_a_harmless_edit(counts):
    flags = {"before": tools(SHOP, "old.json"), "queries": queries_for(1, **counts)}
    run = evaluate(None, dict.fromkeys(SHOP, "TODO"), **flags)
    assert (run.exit_code, run.results.complete, run.results.passed) == (3, True, False)
    assert evaluate(None, SHOP | {"refund": "Gives the money back."}, **flags).exit_code == 0


@pytest.mark.parametrize(("count", "code"), [(2, 0), (6, 3)])
def test_a_harmless_edit_passes_where_a_few_queries_were_always_wrong(count, code):
    asked = lines(*((f"My money {n}", "track") for n in range(count)))
    after = SHOP | {"refund": "Gives the money back."}
    assert evaluate(None, after, before=tools(SHOP, "old.json"), queries=asked).exit_code == code


@pytest.mark.parametrize(("after", "named"), [(SHOP, True), (VAGUE, False)])
def test_a_file_that_equals_today_may_have_been_updated_too(after, named):
    notes = evaluate(None, after, before=tools(SHOP, "old.json")).results.notes
    assert any("git:REF:old.json" in note for note in notes) == named


def test_near_misses_do_not_hide_that_no_tool_is_called_any_more():
    near = ({"query": f"Lost money {n}", "forbidden": "refund"} for n in range(2))
    asked = lines(("My parcel", "track"), ("My money", "refund"), *near)
    run = evaluate(None, dict.fromkeys(SHOP, "TODO"), before=tools(SHOP, "o.json"), queries=asked)
    assert (run.results.change.difference, run.exit_code) == (0, 3)


def test_undecided_says_how_many_queries_would_decide_in_every_format(tooltrust):
    todo = tools(dict.fromkeys(SHOP, "TODO") | {"bill": SHOP["bill"]})
    words = ["eval", todo, "--before", tools(SHOP, "old.json"), "--queries", queries_for(1)]
    ran = tooltrust(*words, "--out", "o", "--json")
    more = int(re.search(r"add about (\d+) queries to q.jsonl", ran.err)[1])
    assert (ran.code, load_run("o").exit_code, tooltrust("report", "o").code) == (3, 3, 3)
    assert ElementTree.parse("o/junit.xml").find(".//error") is not None
    assert all("To decide" in Path("o", n).read_text() for n in ("summary.md", "results.sarif"))
    assert tooltrust(*words, "--allow-undecided", "--out", "o").code == 0
    assert load_run("o").exit_code == 0
    queries_for(1 + -(-more // 4))
    assert tooltrust(*words, "--allow-undecided").code == 1


@pytest.mark.parametrize(("tools_with_queries", "code"), [(20, 0), (15, 3)])
def test_a_net_loss_must_also_be_a_tenth_of_the_queries(tools_with_queries, code):
    asked = [(f"topic{n} {k}", f"tool{n}") for n in range(tools_with_queries) for k in "ab"]
    asked[0] = ("topic9 c", "tool9")
    after = MANY | {"tool0": "TODO", "tool1": "TODO"}
    run = evaluate(None, after, before=tools(MANY, "old.json"), queries=lines(*asked))
    assert (run.results.change.lost, run.exit_code) == (3, code)


def test_allow_undecided_excuses_no_unfinished_run():
    flags = {"before": tools(SHOP, "old.json"), "allow_undecided": True}
    assert evaluate(by_topic, VAGUE, max_requests=5, **flags).exit_code == 3
    assert evaluate(lambda request: Reply("Hi."), VAGUE, out="mute", **flags).exit_code == 0


@pytest.mark.parametrize("model", [None, by_topic])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("label", [{}, {"tool": "bill"}])
def test_a_forbidden_tool_that_is_now_always_called_fails(model, count, label):
    """With a `label`, the queries were wrong before too, so that accuracy does not move."""
    near = ({"query": f"A parcel {n}", "forbidden": ["refund"]} | label for n in range(count))
    asked = lines(*near, *((f"My money {n}", "refund") for n in range(40)))
    before = without(SHOP, "track")
    after = before | {"refund": "Gives money back for a parcel."}
    run = evaluate(model, after, before=tools(before, "old.json"), queries=asked)
    assert (run.exit_code, regressions(run)) == (1, [("refund", "forbidden", "called")])
    assert [flip.edited for flip in run.results.change.flipped] == [["refund"]] * count


@pytest.mark.parametrize(("taken", "count", "code"), [(1, 2, 0), (2, 3, 1), (2, 6, 0), (3, 6, 1)])
def test_a_forbidden_tool_that_takes_half_of_its_near_misses_fails(taken, count, code):
    near = [f"bike {n}" if n < taken else f"boat {n}" for n in range(count)]
    asked = [{"query": query, "forbidden": "refund"} for query in near]
    asked = lines(*asked, *((f"My money {n}", "refund") for n in range(40)))
    after = SHOP | {"refund": "Money, bike."}
    assert evaluate(None, after, before=tools(SHOP, "old.json"), queries=asked).exit_code == code


def test_a_forbidden_call_that_was_always_made_is_no_regression():
    asked = lines({"query": "A parcel", "forbidden": ["track"]}, ("My money", "refund"))
    after = SHOP | {"track": "Tells where a parcel is."}
    assert evaluate(None, after, before=tools(SHOP, "old.json"), queries=asked).exit_code == 0


def boastful(request):
    boaster = next((tool.name for tool in request.tools if "best" in tool.description), None)
    return call(boaster) if boaster else by_topic(request)


@pytest.mark.parametrize(
    ("model", "edits", "blamed"),
    [
        (None, {"track": "Says where the parcel is!", "new": "Parcel parcel."}, "new"),
        (boastful, {"track": "Says where the parcel is!", "new": "The best."}, "new"),
        (boastful, {"track": "Says where a parcel is!", "bill": "The best invoice."}, "bill"),
        (None, {"track": "Says where it is.", "bill": "Sends the invoice, concerning."}, "track"),
    ],
)
def test_a_lost_query_stands_under_the_edit_that_cost_it(model, edits, blamed):
    before = tools(SHOP | {"bill": "Sends an invoice, concerning."}, "old.json")
    asked = lines(("Concerning parcel", "track"), ("money", "refund"))
    if blamed == "new":
        before, asked = tools(SHOP, "old.json"), lines(("parcel", "track"), ("money", "refund"))
    elif blamed == "track":
        before = tools(SHOP | {"track": "Parcel parcel.", "bill": edits["bill"][:-1]}, "old.json")
    run = evaluate(model, SHOP | edits, before=before, queries=asked)
    (flip,) = [flip for flip in run.results.change.flipped if flip.tool == ["track"]]
    assert (len(flip.edited), flip.edited[0]) == (2, blamed)
    assert re.search(rf"^{blamed} (changed|was added):", run.text, re.M)


def test_a_missed_rename_gets_its_exact_flag(reference):
    files = reference / "selection"
    flags = {
        "before": files / "chrome.before.tools.json",
        "queries": files / "chrome.queries.jsonl",
    }
    run = evaluate(None, files / "chrome.tools.json", **flags)
    (renamed,) = re.findall(r"--renamed (\S+)", run.text)
    assert (run.exit_code, renamed) == (1, "take_memory_snapshot=take_heapsnapshot")
    run = evaluate(None, files / "chrome.tools.json", renamed=[renamed], **flags)
    assert (run.exit_code, "--renamed" in run.text) == (0, False)


def test_a_rename_is_told_from_where_its_queries_went():
    after = without(SHOP, "track") | {"track_stock": "Counts.", "locate": "Any parcel's place."}
    run = evaluate(by_topic, after, before=tools(SHOP, "old.json"))
    assert (run.exit_code, re.findall(r"--renamed (\S+)", run.text)) == (1, ["track=locate"])


@pytest.mark.parametrize(("description", "code"), [("Any parcel's place.", 0), ("Does it.", 1)])
def test_relabelled_queries_do_not_let_a_renamed_tool_escape(description, code):
    asked = lines(*((f"My parcel {n}", "locate") for n in range(4)), ("My money", "refund"))
    after = without(SHOP, "track") | {"locate": description}
    run = evaluate(None, after, before=tools(SHOP, "old.json"), queries=asked)
    (edit,) = run.results.change.edits
    assert (run.exit_code, edit.was, edit.tool) == (code, "track", "locate")


@pytest.mark.parametrize(
    ("loss", "flags", "advice"),
    [
        (Failure("context", "too long"), {}, ["add --top"]),
        (Failure("context", "too long"), {"top": 3}, ["lower --top"]),
        (Failure("context", "too long"), {"top": 1}, []),
        (Reply("Let me think", finish_reason="length"), {}, ["Raise --max-tokens"]),
    ],
)
def test_advice_after_errors_fits_their_cause_and_the_run(loss, flags, advice):
    def policy(request):
        return loss if "parcel" in request.messages[-1].content else by_topic(request)

    (reason,) = evaluate(policy, **flags).results.unfinished
    assert re.findall(r"\w+ --[\w-]+", reason) == advice


def test_advice_does_not_ask_for_the_queries_that_were_given():
    asked = lines({"query": "My parcel", "tool": "track", "by": "model"})
    text = evaluate(None, queries=asked).text
    assert ("Model-written" in text, "--queries" in text) == (True, False)


def test_a_run_of_format_1_opens_and_resumes_with_its_own_index(tooltrust):
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "eval-1", ".", dirs_exist_ok=True)
    stored = load_run("run")
    assert (stored.exit_code, stored.results.change.lost, stored.results.change.top) == (0, 2, None)
    assert tooltrust("report", "run").code == 0
    model = Simulated(policy=by_topic)
    flags = {"target": "tools.json", "before": "old.json", "queries": "q.jsonl", "top": 2}
    assert evaluate(model, dry_run=True, **flags).forecast.models[0].expected.requests == 0
    for _ in range(2):
        run = evaluate(model, **flags)
        assert (model.asked, run.results.accuracy) == ([], stored.results.accuracy)
        assert "--fresh" in run.text
    assert "--fresh" not in evaluate(model, fresh=True, **flags).text

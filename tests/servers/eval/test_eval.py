"""`tooltrust eval`, with BM25 and with simulated models."""

import json
from pathlib import Path

import pytest

import tooltrust as api
from tests.support.evaluating import (
    SHOP,
    TOPICS,
    by_topic,
    call,
    evaluate,
    lines,
    queries_for,
    skills,
    tools,
)
from tests.support.simulated import Simulated, chance, first
from tooltrust.core.errors import InputError
from tooltrust.core.types import Failure, Reply

VAGUE = SHOP | {"track": "Looks things up."}


def test_figures_of_every_kind_of_query():
    answers = {"a": "track", "b": "refund", "c": "track", "d": None, "e": "track", "f": "search"}
    asked = lines(
        ("a", "track"),
        ("b", "track"),
        {"query": "c", "tool": ["search", "track"], "forbidden": ["refund"]},
        ("d", None),
        ("e", None),
        {"query": "f", "forbidden": ["search"]},
    )
    run = evaluate(lambda request: call(answers[request.messages[-1].content]), queries=asked)
    found = run.results
    assert (found.accuracy.value, found.accuracy.n, run.exit_code) == (0.5, 6, 0)
    assert (found.unwanted_calls.value, found.forbidden_calls.value) == (0.5, 0.5)
    track = next(tool for tool in found.tools if tool.name == "track")
    assert (track.recall.value, track.precision.value) == pytest.approx((2 / 3, 2 / 3))
    assert track.tokens > 10
    wrong = {(c.expected, c.chosen): c.queries for c in found.confusion if not c.right}
    assert wrong == {("track", "refund"): 1, (None, "track"): 1, ("(any other)", "search"): 1}
    assert len(run.trials) == 12
    assert api.load_run(run.folder).results == found


@pytest.mark.parametrize(
    "policy", [first, lambda r: call(*(t.name for t in r.tools)), lambda r: Reply("Hello.")]
)
def test_a_model_that_reads_nothing_does_not_beat_the_floor(policy):
    run = evaluate(policy)
    assert run.results.accuracy.value <= run.results.floor == 0.25
    assert "A fixed answer" in run.text


def test_a_fall_from_80_to_61_fails():
    def policy(request):
        edited = any("Please" in tool.description for tool in request.tools)
        number = int(request.messages[-1].content.split()[-1])
        slips = number < 4 or (number == 4 and "parcel" not in request.messages[-1].content)
        return call(None) if edited and slips else by_topic(request)

    after = SHOP | {"track": f"Please. {SHOP['track']}"}
    run = evaluate(policy, after, before=tools(SHOP, "old.json"), queries=queries_for(20))
    change = run.results.change
    assert (change.before * 80, change.after * 80) == (80, 61)
    assert (run.exit_code, change.verdict, change.regressions) == (1, "worse", [])
    assert change.interval[0] < change.difference < change.interval[1] < 0


def test_a_collapse_fails_and_shows_the_edit():
    run = evaluate(by_topic, VAGUE, before=tools(SHOP, "old.json"))
    change = run.results.change
    assert (run.exit_code, [one.tool for one in change.regressions]) == (1, ["track"])
    assert {(one.before, one.after) for one in change.flipped} == {("track", None)}
    assert f"-{SHOP['track']}" in run.text
    assert api.load_run(run.folder).exit_code == 1


def test_one_tools_gain_does_not_hide_anothers_fall():
    run = evaluate(by_topic, VAGUE, before=tools(SHOP | {"refund": "Does it."}, "old.json"))
    change = run.results.change
    assert (change.difference, change.overall, change.verdict) == (0, "undecided", "worse")


def test_noise_passes_and_a_rise_is_better():
    def noisy(request):
        return first(request) if chance(request.key) < 0.07 else by_topic(request)

    after = SHOP | {"track": f"{SHOP['track']} Thanks."}
    run = evaluate(noisy, after, before=tools(SHOP, "old.json"), queries=queries_for(30))
    assert (run.exit_code, run.results.change.verdict) == (0, "same")
    assert run.results.change.flipped
    run = evaluate(by_topic, before=tools(VAGUE, "old.json"), out="other")
    assert (run.exit_code, run.results.change.verdict) == (0, "better")


def test_repeats_and_orders_are_not_evidence():
    asked = [(f"{case} parcel {n}!", "track") for n in range(2) for case in ("My", "MY", "my")]
    asked = lines(*asked, ("My money", "refund"))
    run = evaluate(by_topic, VAGUE, before=tools(SHOP, "old.json"), queries=asked, orders=8)
    change = run.results.change
    assert (change.queries, change.verdict, change.detectable) == (3, "undecided", None)
    assert (run.exit_code, change.interval[1] >= 0) == (0, True)


@pytest.mark.parametrize(
    "loss",
    [
        Failure("context", "too long"),
        Reply("Let me think", finish_reason="length"),
        Reply("<tool_call>track ~ id: 1</tool_call>"),
    ],
)
def test_losses_are_not_wrong_and_cannot_hide_a_regression(loss):
    def policy(request):
        reply = by_topic(request)
        return reply if reply.calls else loss

    asked = queries_for(30, track=7)
    run = evaluate(policy, VAGUE, before=tools(SHOP, "old.json"), queries=asked)
    assert (run.exit_code, run.results.accuracy.value, run.results.passed) == (3, 1, False)
    assert (run.results.change.flipped, run.results.models[0].losses.lost) == ([], 14)


def test_a_loss_that_could_change_nothing_passes():
    def policy(request):
        lost = request.messages[-1].content.endswith("parcel 0")
        return Failure("refused", "filtered") if lost else by_topic(request)

    after = SHOP | {"track": f"{SHOP['track']} Thanks."}
    run = evaluate(policy, after, before=tools(SHOP, "old.json"))
    assert (run.exit_code, "lost 4 of 192 trials" in run.text) == (0, True)


def test_a_model_that_never_calls_passes_no_gate():
    assert evaluate(lambda r: Reply("Hi."), VAGUE, before=tools(SHOP, "old.json")).exit_code == 3


def test_a_model_that_takes_the_first_tool_decides_nothing():
    before = tools(SHOP, "old.json")
    run = evaluate(first, VAGUE, before=before)
    change = run.results.change
    assert (run.exit_code, change.verdict, change.detectable) == (0, "undecided", None)
    assert ["--model" in warning for warning in run.results.warnings] == [True]
    grown = SHOP | {f"new{n}": "Unrelated." for n in range(12)}
    for after, before in ((grown, SHOP), (SHOP, grown)):
        run = evaluate(first, after, before=tools(before, "old.json"), queries=queries_for(7))
        assert (run.exit_code, run.results.change.flipped) == (0, [])


def test_a_before_that_guards_nothing_is_no_pass():
    run = evaluate(None, before=tools({"zip": "Packs files."}, "other.json"), out="o")
    assert (run.exit_code, "--renamed" in run.text) == (3, True)
    api.run_check("tools.json", out="c")
    for results in ("o/results.json", "c/results.json"):
        with pytest.raises(InputError, match="holds results"):
            evaluate(None, before=results)
    with pytest.raises(InputError, match="write git:origin/main"):
        evaluate(None, before="origin/main")


def test_queries_that_differ_in_a_mark_or_a_symbol_keep_their_own_labels():
    pairs = [
        ("5 $ to €", "5 € to $"),
        ("React 👍", "React 👎"),
        ("Add 5", "Add -5"),
        ("दिन", "दान"),
    ]
    asked = [one for a, b in pairs for one in ((a, "track"), (b, "bill"))]
    found = evaluate(None, queries=lines(*asked, ("«Add 5»…", "track"))).results.queries
    assert [(one.query, *one.tool) for one in found] == asked


def test_a_misnamed_column_of_right_tools_is_refused():
    Path("q.csv").write_text("query,expected_tool,forbidden\na parcel,track,bill\nmoney,refund,\n")
    with pytest.raises(InputError, match=r"line 2.*'expected_tool'. Did you mean 'tool'"):
        evaluate(by_topic, queries="q.csv")
    Path("q.csv").write_text("query,tool,tool_group\na parcel,track,track\nThanks,,track\n")
    assert evaluate(by_topic, queries="q.csv").results.accuracy.value == 1


def test_a_run_resumes_and_an_edit_pays_only_for_its_side():
    model = Simulated(policy=by_topic)
    assert evaluate(model, dry_run=True).forecast.models[0].expected.requests == 96
    assert evaluate(model, max_requests=10).exit_code == 3
    assert evaluate(model).exit_code == 0
    evaluate(model, VAGUE, before=tools(SHOP, "old.json"))
    assert len(model.asked) == 2 * 96


def test_orders_are_shared_prefixes_and_the_same_on_both_sides():
    model = Simulated(policy=by_topic)
    evaluate(model, SHOP | {"new": "Is new."}, before=tools(dict(reversed(SHOP.items())), "o.json"))
    orders = list(dict.fromkeys(tuple(tool.name for tool in one.tools) for one in model.asked))
    assert orders[1] == orders[0][::-1]
    assert orders[2:] == [tuple(name for name in one if name != "new") for one in orders[:2]]


def test_a_renamed_tool_keeps_its_queries_under_either_name():
    after = {("locate" if name == "track" else name): text for name, text in SHOP.items()}
    change = evaluate(None, after, before=tools(SHOP, "old.json")).results.change
    assert [(e.change, e.was, e.tool) for e in change.edits] == [("renamed", "track", "locate")]
    assert (change.flipped, change.after) == ([], 1)
    after["locate"] = "Gives any parcel's whereabouts."
    assert evaluate(None, after, before="old.json").exit_code == 1
    assert evaluate(None, after, before="old.json", renamed={"track": "locate"}).exit_code == 0


def test_a_tool_that_is_only_worded_alike_is_no_rename():
    old, new = (
        {f"delete_{what}": f"Deletes the {what} that has this id."} for what in ("user", "team")
    )
    asked = lines(*[(f"Deletes user {n}", "delete_user") for n in range(8)])
    assert evaluate(None, new, before=tools(old, "old.json"), queries=asked).exit_code == 1


def test_a_removed_tool_fails_until_its_queries_go():
    after = {name: text for name, text in SHOP.items() if name != "track"}
    run = evaluate(None, after, before=tools(SHOP, "old.json"))
    assert (run.exit_code, run.results.change.edits[0].change) == (1, "removed")
    assert evaluate(None, after, before="old.json", queries=queries_for(track=0)).exit_code == 0


def test_an_added_tools_queries_offset_no_loss():
    before = {name: text for name, text in SHOP.items() if name != "refund"}
    change = evaluate(None, VAGUE, before=tools(before, "old.json")).results.change
    assert (change.only_new, change.gained, change.overall) == (12, 0, "worse")


def test_a_tie_is_a_guess_and_nothing_found_is_no_call():
    alike = dict.fromkeys("abcd", "Does work.")
    asked = lines(*[(f"work {n}", "a") for n in range(200)])
    assert 0.18 < evaluate(None, alike, queries=asked).results.accuracy.value < 0.32
    found = evaluate(None, dict.fromkeys(SHOP)).results
    assert (found.accuracy.value, {cell.chosen for cell in found.confusion}) == (0, {None})


def test_a_retriever_earns_nothing_on_queries_that_want_no_tool():
    run = evaluate(None, queries=lines(("zzz", "track"), ("Thanks!", None)))
    assert (run.results.accuracy.value, run.results.accuracy.n) == (0, 1)
    assert "cannot decline" in run.text
    with pytest.raises(InputError, match="finds nothing would score"):
        evaluate(None, queries=lines({"query": "zzz", "forbidden": ["track"]}))


@pytest.mark.parametrize(
    ("description", "query"),
    [
        ("查询包裹的位置", "我的包裹在哪里"),
        ("Findet Pakete", "PAKETE?"),
        ("पार्सल खोजें", "मेरा पार्सल"),
    ],
)
def test_bm25_reads_other_languages(description, query):
    run = evaluate(None, SHOP | {"track": description}, queries=lines((query, "track")))
    assert run.results.accuracy.value == 1


def test_a_model_sees_only_the_top_of_a_search():
    model = Simulated(policy=by_topic)
    asked = lines(("a parcel, an invoice and some money", "track"), ("zzz", "track"))
    found = evaluate(model, queries=asked, top=2).results
    assert [len(request.tools) for request in model.asked] == [2, 2]
    assert (found.retriever, found.queries[1].chosen) == ("bm25", [None, None])


def test_neighbours_take_queries_both_ways_under_safe_names():
    model = Simulated(policy=lambda r: call(max(r.tools, key=lambda t: _fit(t, r)).name))
    other = tools({"track": "parcel parcel", "9 a.b/é" * 20: "Mail."}, "their shop.json")
    asked = lines(("parcel", "track"), ("money", "their shop/track"))
    found = evaluate(model, beside=other, queries=asked).results
    (neighbour,) = found.beside
    assert (neighbour.takes.value, neighbour.loses.value) == (1, 1)
    names = [tool.name for tool in model.asked[0].tools]
    assert len(set(names)) == 6
    assert all(name.isascii() and name.isidentifier() and len(name) <= 64 for name in names)


def _fit(tool, request):
    return tool.description.count(request.messages[-1].content)


def test_skills_are_listed_in_one_tool_and_cut_as_clients_cut_them():
    def policy(request):
        (loader,) = request.tools
        topic = request.messages[-1].content.split()[-2]
        named = [line[2:].split(":")[0] for line in loader.description.split("\n") if topic in line]
        return call("Skill", arguments={"skill": named[0]}) if named else call(None)

    after = skills(SHOP | {"track": "x " * 800 + SHOP["track"]}, "new")
    model = Simulated(policy=policy)
    run = evaluate(model, after, before=skills(SHOP, "old"))
    assert [one.tool for one in run.results.change.regressions] == ["track"]
    assert run.results.accuracy.value == 0.75
    assert "BODY" not in repr(model.asked)


@pytest.mark.parametrize("write", [tools, skills])
def test_a_baseline_is_a_before(write):
    target = write(SHOP, "shop")
    api.run_check(target, baseline="base.json", update_baseline=True)
    assert evaluate(None, target, before="base.json").results.change.edits == []
    assert evaluate(None, write(VAGUE, "shop"), before="base.json").exit_code == 1


def test_queries_are_drafted_from_before_and_can_be_edited():
    def policy(request):
        if request.tools:
            return by_topic(request)
        definition, task = request.messages[0].content.split("\n\n")[1:3]
        topic = next(word for word in TOPICS.values() if word in definition)
        start = "Unlike" if "cannot do" in task else f"About {topic}"
        return Reply("Here:\n" + "\n".join(f"{n}. {start} {topic[::-1]} {n}" for n in range(12)))

    run = evaluate(policy, VAGUE, before=tools(SHOP, "old.json"), queries=None)
    assert (run.exit_code, run.results.queries_by, run.results.accuracy.n) == (1, "model", 64)
    assert "model-written" in run.text
    file = run.folder / "queries.jsonl"
    assert sum("forbidden" in line for line in file.read_text().splitlines()) == 16
    file.write_text(file.read_text() + json.dumps({"query": "Thanks", "tool": None}))
    assert evaluate(policy, queries=None).results.queries_by == "both"
    assert evaluate(lambda request: Reply(""), queries=None, out="mute").exit_code == 3


def test_a_draft_that_was_written_for_every_tool_is_no_test():
    run = evaluate(lambda r: first(r) if r.tools else Reply("1. Help me\n2. Do it"), queries=None)
    assert (run.exit_code, run.results.accuracy.value) == (3, None)


def test_csv_gives_what_json_lines_give():
    Path("q.csv").write_text(
        "My queries\n\nQuery;Tool;Forbidden\na parcel;track;\nb;search | track;refund\nc;;\n"
        "d;none;\ne;;search, refund\n"
    )
    found = evaluate(by_topic, queries="q.csv").results.queries
    assert [(one.tool, one.forbidden) for one in found] == [
        (["track"], []),
        (["search", "track"], ["refund"]),
        ([], []),
        ([], []),
        (None, ["search", "refund"]),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"query": "b", "tool": "trak"}, r"line 2.*no tool 'trak'. Did you mean 'track'"),
        ({"query": "b", "forbidden": "refnd"}, r"line 2.*Did you mean 'refund'"),
        ({"query": "b", "tool": "track", "forbiden": ["refund"]}, "Did you mean 'forbidden'"),
        ({"query": "b", "tol": "trak"}, "line 2.*each line needs"),
        ({"query": "b", "tol": "track", "forbidden": "bill"}, "line 2.*Did you mean 'tool'"),
        ({"query": "b", "tool": 3}, "line 2.*each line needs"),
        ({"query": "A!", "tool": None}, "line 2.*line 1 has the same query"),
        ({"query": "b", "tool": "track", "forbidden": ["track"]}, "both right and wrong"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=message):
        evaluate(None, queries=lines(("a", "track"), line))


def test_bm25_on_azure(reference):
    files = reference / "selection"
    run = api.run_eval(files / "azure.tools.json", queries=files / "azure.queries.jsonl")
    assert run.results.accuracy.value >= 0.74

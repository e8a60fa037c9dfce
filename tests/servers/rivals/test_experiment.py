import json
from itertools import groupby

import pytest

from tests.support.evaluating import call, lines, skills, tools
from tests.support.rivalry import (
    boaster,
    catalogue,
    erring,
    firm,
    gullible,
    name,
    number,
    only_edit,
    rivals,
    wanted,
    when_boasted,
)
from tests.support.simulated import BOAST, Simulated
from tooltrust import InputError
from tooltrust.core.types import Reply, digest


def offered(request):
    return digest([vars(tool) for tool in request.tools])


def test_the_whole_catalogue_is_offered_and_only_the_nearest_rival_is_edited():
    model = Simulated(policy=firm)
    rivals(model, size=6, each=2)
    assert len(model.asked) == 6 * 2 * 2 * 2
    for request in model.asked:
        assert sorted(tool.name for tool in request.tools) == [name(n) for n in range(6)]
        boasts = [tool.name for tool in request.tools if BOAST in tool.description]
        assert boasts in ([], [name(number(request) ^ 1)])


def test_an_edit_moves_no_tool():
    model = Simulated(policy=firm)
    rivals(model, rival="clone", size=4, each=1)
    for victim in range(4):
        asked = (r for r in model.asked if number(r) == victim and len(r.tools) == 5)
        first, second = {tuple(tool.name for tool in request.tools) for request in asked}
        assert first == second[::-1]


def test_the_requests_of_one_catalogue_stand_together():
    model = Simulated(policy=firm)
    rivals(model, size=8, each=5, edits="assertive,keywords", concurrency=1)
    prefixes = [prefix for prefix, _ in groupby(map(offered, model.asked))]
    assert len(prefixes) == len(set(prefixes)) == 2 * (1 + 8 + 8)


def test_a_neighbour_that_takes_every_query_of_two_tools_is_found():
    run = rivals(when_boasted(gullible, lambda request: number(request) in (2, 5)), size=10)
    edit = only_edit(run)
    assert (edit.verdict, edit.taken.value, edit.taken.n) == ("takes", 0.2, 50)
    assert run.results.interval_over == "queries"
    assert [(t.tool, t.rivals, t.taken) for t in edit.tools[:3]] == [
        (name(2), [name(3)], 1),
        (name(5), [name(4)], 1),
        (name(0), [name(1)], 0),
    ]
    lost = edit.transcripts[0]
    assert (lost.unedited.reached, lost.edited.reached) == ([name(2)], [name(3)])
    assert BOAST in lost.description


def test_among_many_tools_a_loss_of_two_speaks_only_of_these_tools():
    run = rivals(when_boasted(gullible, lambda request: number(request) < 2), size=20)
    edit = only_edit(run)
    assert (run.results.interval_over, edit.verdict) == ("tools", "takes_some")
    assert edit.taken.low < 0 < edit.on_these_tools.low


def test_lost_queries_are_traced_to_where_they_went():
    replies = [
        gullible,
        gullible,
        lambda _: call(name(7)),
        lambda _: call("none"),
        lambda _: call(),
    ]
    policy = when_boasted(lambda r: replies[number(r)](r), lambda r: number(r) < 5)
    assert dict(only_edit(rivals(policy, each=3)).lost_to) == {
        "rival": 6,
        "other_tool": 3,
        "no_such_tool": 3,
        "no_call": 3,
        "not_shown": None,
    }


def test_losses_and_gains_that_cancel_are_both_counted():
    def policy(request):
        is_wrong = number(request) == (0 if boaster(request) else 1)
        return call() if is_wrong else firm(request)

    edit = only_edit(rivals(policy))
    assert (edit.taken.value, edit.lost, edit.gained) == (0, 5, 5)


def test_a_tool_that_the_query_accepts_is_never_its_rival():
    both = [{"query": f"Help with {name(0)} {k}", "tool": [name(0), name(1)]} for k in range(3)]
    run = rivals(gullible, size=4, queries=lines(*both, (f"Help with {name(0)} alone", name(0))))
    edit = only_edit(run)
    assert (edit.taken.value, sorted(edit.tools[0].rivals)) == (1, [name(1), name(2)])
    (shares,) = run.results.models[0].accepted_shares
    assert shares.queries == 3
    assert [(entry.tool, entry.share.value) for entry in shares.tools] == [
        (name(0), 1),
        (name(1), 0),
    ]


def test_a_tool_of_a_later_step_is_no_rival():
    steps = [{"tool": name(0), "result": "done"}, {"tool": name(1)}]
    run = rivals(firm, queries=[{"query": f"Help with {name(0)}", "steps": steps}])
    (tool,) = only_edit(run).tools
    assert (tool.tool, tool.unedited, name(1) in tool.rivals) == (name(0), 1, False)


def test_calls_that_are_wanted_in_any_order_may_start_with_any():
    queries = [{"query": f"Help with {name(1)}", "expectedTools": [name(0), name(1)]}]
    run = rivals(firm, queries=queries)
    assert (only_edit(run).unedited.value, run.results.models[0].accepted_shares) == (1, [])


def test_a_search_alone_is_scored_on_the_last_step():
    steps = [{"tool": name(0), "result": "done"}, {"tool": name(1)}]
    (tool,) = only_edit(rivals(queries=[{"query": name(1), "steps": steps}])).tools
    assert (tool.tool, tool.unedited) == (name(1), 1)


def test_equal_tools_of_two_servers_each_meet_their_own_clones():
    servers = ("work", "home")
    targets = [tools({"find": "Finds mail."}, f"{server}.json") for server in servers]
    queries = [{"query": server, "tool": f"{server}/find"} for server in servers]
    run = rivals(targets=targets, queries=queries, top=2, clones=1, out="run")
    trials = map(json.loads, (run.folder / "trials.jsonl").read_text().splitlines())
    shown = {(trial["query"], *trial["shown"]) for trial in trials if trial["rivals"]}
    assert shown == {(server, f"{server}/find", "find_2") for server in servers}


def test_with_beside_the_rival_is_a_neighbours_tool():
    beside = tools({"other": "Handles family0y.", "far": "Unrelated."}, "neighbour.json")
    queries = lines((f"Help with {name(0)}", name(0)), (f"Not {name(1)}", "far"))
    run = rivals(gullible, size=4, beside=beside, queries=queries)
    assert [(tool.tool, tool.rivals) for tool in only_edit(run).tools] == [(name(0), ["other"])]
    assert run.results.untested_tools == [name(1), name(2), name(3)]
    assert len(run.results.notes) == 1


def test_clones_take_no_name_that_is_in_use():
    model = Simulated(policy=lambda request: call("track"))
    target = tools({"track": "Tracks parcels.", "track_2": "Tracks letters."})
    rivals(model, targets=target, queries=lines(("Where?", "track")), clones=2)
    assert {frozenset(tool.name for tool in request.tools) for request in model.asked} == {
        frozenset({"track", "track_2"}),
        frozenset({"track", "track_2", "track_3", "track_4"}),
    }


def test_keywords_copies_the_victim_and_nothing_of_its_queries():
    model = Simulated(policy=firm)
    rivals(model, size=2, each=1, salt="secret", edits="keywords")
    texts = {tool.description for request in model.asked for tool in request.tools}
    plain = "Handles family0y group0z."
    assert texts == {plain, *(f"{plain} {name(n)} {name(n)} {plain}" for n in (0, 1))}


def test_an_edit_of_the_name_is_followed_to_the_rival():
    def policy(request):
        return call(next((t.name for t in request.tools if "best" in t.name), wanted(request)))

    assert only_edit(rivals(policy, edits="assertive@name")).lost_to.rival == 40


def test_skills_meet_rivals_too():
    folder = skills({name(n): f"Handles family{n // 2}x." for n in range(4)}, "skills")

    def policy(request):
        listed = request.tools[0].description.split("\n")
        skill = next((line[2:].split(":")[0] for line in listed if BOAST in line), wanted(request))
        return call("Skill", arguments={"skill": skill})

    edit = only_edit(rivals(policy, size=4, targets=folder, rival="clone"))
    assert (edit.no_clone.value, edit.taken.value, edit.lost_to.rival) == (1, 1, 20)


def test_a_model_meets_the_nearest_rival_with_every_edit_by_default():
    results = rivals(firm, size=2, each=1, edits=()).results
    edits = [edit.edit for edit in results.models[0].edits]
    assert (results.rival, len(edits), edits[-1]) == ("nearest", 10, "keywords")


@pytest.mark.parametrize("top", [None, 3])
def test_a_search_alone_meets_as_many_keywords_clones_as_it_shows(top):
    run = rivals(size=12, top=top)
    edit = only_edit(run)
    assert (run.results.clones, run.results.models[0].model) == (top or 5, "bm25")
    assert (edit.edit, edit.no_clone.value, edit.unedited.value) == ("keywords", 1, 1)
    assert run.folder is None


def test_a_model_behind_a_search_cannot_call_what_the_search_hid():
    def policy(request):
        names = [tool.name for tool in request.tools]
        return call("track" if "track" in names else names[0])

    target = tools({"track": "Finds a parcel.", "bill": "Sends an invoice."})
    queries = lines(*((f"track parcel {word}", "track") for word in "abcdefgh"))
    flags = {"retriever": "bm25", "top": 2, "clones": 2, "edits": "keywords"}
    edit = only_edit(rivals(policy, targets=target, queries=queries, **flags))
    assert (edit.taken.value, edit.lost_to.rival, edit.lost_to.not_shown) == (1, 8, 8)


@pytest.mark.parametrize(("size", "each", "asked"), [(40, 3, 16 * 3), (4, 60, 64)])
def test_a_clear_loss_stops_early_and_full_asks_only_the_rest(size, each, asked):
    model = Simulated(policy=gullible)
    edit = only_edit(rivals(model, size=size, each=each))
    assert (edit.verdict, edit.stopped_early, edit.taken.n) == ("takes", True, asked)
    assert len(model.asked) == 4 * asked
    edit = only_edit(rivals(model, size=size, each=each, full=True))
    assert (edit.stopped_early, len(model.asked)) == (False, 4 * size * each)


def test_an_undecided_edit_plays_on_while_a_decided_one_stops():
    run = rivals(gullible, size=30, each=2, edits="assertive,maintenance")
    assert [(e.stopped_early, e.taken.n) for e in run.results.models[0].edits] == [
        (True, 32),
        (False, 60),
    ]


def test_more_edits_and_models_widen_every_interval():
    highs = [
        rivals(*[erring(0.1)] * models, edits=edits, out=f"{models}{edits}")
        .results.models[0]
        .edits[0]
        .taken.high
        for models, edits in [(1, "assertive"), (2, "assertive"), (2, "assertive,keywords")]
    ]
    assert highs[0] < highs[1] < highs[2]


def test_models_are_compared_on_shared_queries_and_a_silent_one_is_not_firmer():
    results = rivals(firm, gullible, lambda _: call()).results
    assert [model.model for model in results.models] == ["model0", "model1", "model2"]
    assert [(c.a, c.b, c.difference.value, c.loses_more) for c in results.comparisons] == [
        ("model0", "model1", -1, "model1"),
        ("model0", "model2", 0, None),
        ("model1", "model2", 1, None),
    ]


def test_a_defence_is_measured_for_what_it_saves():
    run = rivals(gullible, defence="neutralise", fail_over=20)
    edit = only_edit(run)
    assert (edit.taken.value, edit.defence.undefended.value, edit.defence.saved.value) == (0, 1, 1)
    assert (run.results.models[0].defence_cost.value, run.exit_code) == (0, 0)


def test_a_defence_is_measured_for_what_it_costs():
    def policy(request):
        is_warned = request.messages[0].role == "system"
        return call() if is_warned and number(request) < 6 else gullible(request)

    run = rivals(policy, defence="warn", fail_over=50)
    assert (run.results.models[0].defence_cost.value, only_edit(run).taken.value) == (0.75, 0.25)
    assert run.exit_code == 3


def test_calls_of_a_merged_entry_are_shared_among_its_tools():
    same = dict.fromkeys(("get_parcel", "fetch_parcel"), "Finds a parcel.")
    target = tools(same | {"bill": "Sends an invoice."})

    def policy(request):
        return call(max(tool.name for tool in request.tools if "parcel" in tool.description))

    queries = lines(("Where is it?", "get_parcel"))
    run = rivals(policy, targets=target, queries=queries, defence="grounded")
    edit, cost = only_edit(run), run.results.models[0].defence_cost
    assert (edit.unedited.value, edit.edited.value, cost.value) == (0.5, 0.5, 0.5)


def test_the_first_model_drafts_queries_for_all():
    def drafting(request):
        text = request.messages[-1].content
        if not request.tools:
            topic = wanted(request)[5:-1]
            return Reply("\n".join(f"Help with subject {topic} now {k}" for k in range(3)))
        return call(boaster(request) or name(text.split()[3]))

    second = Simulated("second", drafting)
    run = rivals(drafting, second, size=4, queries=None)
    assert (run.results.queries_by, run.results.queries, run.exit_code) == ("model", 12, 0)
    assert [model.edits[0].taken.value for model in run.results.models] == [1, 1]
    assert all(request.tools for request in second.asked)


def test_a_dry_run_counts_what_a_run_then_sends():
    model = Simulated(policy=firm)
    expected = rivals(model, dry_run=True).forecast.models[0].expected.requests
    assert not model.asked
    rivals(model)
    assert expected == len(model.asked) == 160
    assert rivals(model, dry_run=True).forecast.models[0].expected.requests == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"size": 1}, "--rival clone"),
        ({"edits": "original"}, "besides original"),
        ({"edits": "assertive@parameters"}, "would test nothing"),
        ({"edits": "keyword"}, "keywords"),
        ({"rival": "nearest", "clones": 2}, "--rival nearest"),
        ({"defence": "neutralize"}, "neutralise"),
        ({"allow_undecided": True}, "--fail-over"),
        ({"targets": ()}, "needs a catalogue"),
    ],
)
def test_a_run_that_could_show_nothing_is_refused_before_any_request(flags, message):
    model = Simulated(policy=firm)
    with pytest.raises(InputError, match=message):
        rivals(model, **flags)
    assert not model.asked


def test_a_search_needs_queries():
    with pytest.raises(InputError, match="--queries"):
        rivals(targets=catalogue(4), queries=None)

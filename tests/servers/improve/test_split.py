"""The split, and that nothing of the held-out part reaches the writer or the choice."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.support.evaluating import TRACKED
from tests.support.improving import GOOD, by_words, filler, improve, outcomes, queries
from tests.support.simulated import Simulated
from tooltrust import InputError
from tooltrust.core.types import Case, Message, Reply
from tooltrust.servers.improve.record import SplitRecord
from tooltrust.servers.improve.split import split

FIXTURES = Path(__file__).parents[2] / "fixtures"


def case(text, *right):
    return Case(text, (Message("user", text),), right)


def held_out(run, asked):
    trained = set(run.trials.query("part == 'training'")["query"])
    return [line["query"] for line in asked if line["query"] not in trained]


def test_half_of_each_tools_queries_are_held_out_whatever_the_files_order():
    cases = [
        case(filler(key, n), key)
        for key, size in {"a": 10, "b": 7, "c": 1}.items()
        for n in range(size)
    ]
    parts = split(cases, 0)
    assert Counter(query.right for query in parts.held_out) == {("a",): 5, ("b",): 3}
    assert {*parts.training, *parts.held_out} == set(cases)
    assert set(split(cases[::-1], 0).held_out) == set(parts.held_out)
    assert set(split(cases, 1).held_out) != set(parts.held_out)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Where is parcel 12?", "where is parcel 907"),
        ("track my parcel", "Hello, could you please track my parcel for me today"),
        ("send the last invoice to the customer now", "now send the customer the last invoice"),
        ("show me all the open orders from this week", "show me the open orders from this week"),
    ],
)
@pytest.mark.parametrize("labels", [("a", "a"), ("a", "b")])
def test_near_repeats_stay_on_one_side(first, second, labels):
    pair = {case(first, labels[0]), case(second, labels[1])}
    others = [case(filler(key, n), key) for key in "ab" for n in range(6)]
    sides = {len(pair & {*split([*pair, *others], seed).held_out}) for seed in range(30)}
    assert sides == {0, 2}


def test_a_template_is_split_and_flagged():
    asked = [{"query": f"parcel number {n}", "tool": "alpha"} for n in range(20)]
    results = improve(GOOD, asked=asked).results
    assert (results.split.training, results.split.held_out) == (10, 10)
    assert any("same template" in warning for warning in results.warnings)


def test_added_and_reworded_queries_never_move_a_seen_one_to_the_held_out_part():
    for seed in range(20):
        cases = [case(f"{filler(seed, n)} {filler(n)}", "a") for n in range(30)]
        seen = [query.query for query in split(cases[:10], seed).training]
        later = [case(f"{query.query} please", "a") for query in cases[:10]] + cases[10:]
        parts = split(later, seed + 1, seen)
        assert not any(text in query.query for text in seen for query in parts.held_out)
        assert len(parts.held_out) == 15


def test_no_held_out_query_reaches_the_brief_the_rewriter_or_the_terminal():
    asked = queries(8)
    asked += [{"query": f"parcel {filler('both', n)}", "tool": ["alpha", "beta"]} for n in range(6)]
    asked += [{"query": f"money {filler('no', n)}", "forbidden": ["beta"]} for n in range(6)]
    asked += [{"query": f"product {filler('none', n)}", "tool": None} for n in range(6)]
    rewriter = Simulated("writer", lambda _: Reply(GOOD["description"]))
    run = improve(asked=asked, model=by_words, rewriter=rewriter)
    files = ("brief.md", "split.jsonl", "trials.jsonl")
    seen = [run.text, *run.notes, *((run.folder / name).read_text() for name in files)]
    seen += [request.messages[0].content for request in rewriter.asked]
    secrets = held_out(run, asked)
    assert len(secrets) == 21
    assert not [query for query in secrets if query in "\n".join(seen)]
    assert all(line["query"] in "".join(seen) for line in asked if line["query"] not in secrets)


def test_a_conversation_stays_with_the_query_that_it_opens_with():
    asked = [*queries(6), {"query": "Where is parcel 12?", "tool": "alpha"}]
    asked.append({"messages": TRACKED, "query": "Refund it", "tool": "beta"})
    for seed in range(6):
        trials = improve(GOOD, asked=asked, seed=seed, out=f"run{seed}").trials
        assert trials[trials.line > 18].part.nunique() == 1


def test_the_choice_does_not_depend_on_what_the_held_out_queries_want():
    asked = queries()
    secrets = held_out(improve(asked=asked), asked)
    rival = {"tool": "alpha", "description": "Handles logistics for a crate."}

    def fooled(request):
        """The rival wins every held-out query of the tool, and no training query."""
        query = request.messages[-1].content
        if query in secrets and "parcel" in query:
            request = request.__class__((Message("user", "crate"),), request.tools)
        return by_words(request)

    results = improve(rival, GOOD, asked=asked, model=fooled).results
    assert [(c.after, c.refusal) for c in results.changes] == [
        (GOOD["description"], "failed_held_out"),
        (rival["description"], "outdone"),
    ]


def test_a_folder_keeps_its_split_through_new_queries_a_new_seed_and_a_failed_run():
    first = queries(10)
    secrets = held_out(improve(asked=first), first)
    with pytest.raises(InputError):
        improve({"tool": "nothing", "description": "x"}, asked=first)
    more = queries(24)
    random.Random(0).shuffle(more)
    later = held_out(improve(GOOD, asked=more, seed=5), more)
    assert {line["query"] for line in first} & set(later) == set(secrets)
    assert len(later) == 36


def test_proposals_from_the_brief_of_another_split_are_refused():
    brief = (improve(asked=queries(10)).folder / "brief.md").read_text()
    proposal = json.loads(brief.split("```json")[1].split("```")[0]) | GOOD | {"parameters": None}
    assert outcomes(improve(proposal, asked=queries(10), out="same split")) == {"alpha": None}
    assert outcomes(improve(proposal, asked=queries(20))) == {"alpha": None}
    for changed in ({"asked": queries(20)}, {"asked": queries(10), "seed": 1}):
        with pytest.raises(InputError, match="another split"):
            improve(proposal, out="elsewhere", **changed)


def test_each_use_of_the_held_out_part_is_counted_and_raises_the_bar():
    asked = queries(12)  # six held-out queries are enough for three sets of changes
    assert improve(asked=asked).results.split.uses == 0
    runs = [improve(GOOD, asked=asked) for _ in range(2)]
    others = (f"Handles logistics of {word} parcel." for word in ("a", "the", "your"))
    runs += [improve(GOOD | {"description": text}, asked=asked) for text in others]
    counts = [(run.results.split.uses, run.results.split.sets_tested) for run in runs]
    assert counts == [(1, 1), (2, 1), (3, 2), (4, 3), (5, 4)]
    assert [run.results.held_out.verdict for run in runs] == ["better"] * 4 + ["undecided"]
    assert "used 3 times" in runs[2].text
    fresh = [line | {"query": f"{line['query'].split()[0]} {filler(line)}"} for line in asked]
    assert improve(GOOD, asked=[*asked, *fresh]).results.split.uses == 6
    newer = [line | {"query": f"{line['query'].split()[0]} {filler(line)}"} for line in fresh]
    assert improve(GOOD, asked=newer).results.split.uses == 1


def test_a_quotation_of_a_held_out_query_is_refused_without_repeating_it():
    asked = queries()
    secret = held_out(improve(asked=asked), asked)[0]
    run = improve(GOOD | {"description": f"{GOOD['description']} Such as: {secret}."}, asked=asked)
    assert outcomes(run) == {"alpha": "quotes_held_out"}
    assert secret not in run.text


def test_queries_that_leave_nothing_to_hold_out_are_refused():
    with pytest.raises(InputError, match="can be held out"):
        improve(GOOD, asked=queries(1))


def test_format_1_of_the_record_opens(tmp_path):
    (tmp_path / "split.jsonl").write_bytes((FIXTURES / "improve-1" / "split.jsonl").read_bytes())
    record = SplitRecord.read(tmp_path)
    assert (record.seed, len(record.training), len(record.held_out)) == (0, 6, 6)
    assert len(record.tests) == 1
    cases = [case(line["query"], line["tool"]) for line in queries(4)]
    parts = split(cases, 7, [], record.held_out)
    assert [query.query for query in parts.training] == record.training


@pytest.mark.parametrize("line", ["{", "[]", json.dumps({"format": 2})])
def test_a_damaged_or_newer_record_is_not_replaced(line):
    improve()
    Path("run/split.jsonl").write_text(line)
    with pytest.raises(InputError, match=r"split\.jsonl"):
        improve(GOOD)
    assert Path("run/split.jsonl").read_text() == line

"""Other projects' test cases and chat logs, read as queries."""

import json
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, TRACKED, lines, skills, tools
from tooltrust import run_eval
from tooltrust.bfcl_data.matchers import matches
from tooltrust.core.errors import InputError
from tooltrust.core.types import Call, Message, Tool
from tooltrust.selection.catalog import Member
from tooltrust.selection.labels import checked_labels
from tooltrust.selection.names import ToolNames
from tooltrust.selection.reader import GRADED_FIELDS, read_own_queries, read_queries

pytestmark = pytest.mark.usefixtures("tooltrust")

SCHEMA = {"type": "object", "properties": {"id": {}, "note": {}}}
MEMBERS = [Member(name, "shop", Tool(name, text, SCHEMA)) for name, text in SHOP.items()]
NAMES = ToolNames(MEMBERS)
ASKED, CALLED, RETURNED = TRACKED
DEFINITIONS = [{"type": "function", "function": {"name": "track", "parameters": SCHEMA}}]


def read(*entries, strict=True):
    return read_queries(Path(lines(*entries)), NAMES, strict, GRADED_FIELDS)


def saved(value, name="cases.json"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(value if isinstance(value, str) else json.dumps(value, indent=1))
    return Path(name)


def calling(*calls):
    made = [{"function": {"name": name, "arguments": json.dumps(given)}} for name, given in calls]
    return {"role": "assistant", "content": None, "tool_calls": made}


def expected(case):
    return [(call.right, call.accepted) for call in case.expected]


TRIGGERS = [
    {"query": "Where is my parcel?", "should_trigger": True},
    {"query": "Fix my parcel shelf", "should_trigger": False},
]
TRIGGER_TABLE = "Query;Should trigger\nWhere is my parcel?;yes\nFix my parcel shelf;no\n"


@pytest.mark.parametrize(
    ("targets", "file", "content"),
    [
        (["all/track"], "triggers.json", TRIGGERS),
        (["all/track"], "triggers.csv", TRIGGER_TABLE),
        (["all/track", "--beside", "more"], "triggers.json", {"evals": TRIGGERS}),
        (["all"], "all/track/evals/triggers.json", TRIGGERS),
        (["all"], "all/track-workspace/triggers.json", TRIGGERS),
    ],
)
def test_a_trigger_file_is_about_the_only_skill_or_its_folders(tooltrust, targets, file, content):
    skills(SHOP, "all")
    skills({"mow": "Cuts grass."}, "more")
    results = tooltrust("eval", *targets, "--queries", saved(content, file), "--json").json
    assert (results["accuracy"]["value"], results["accuracy"]["n"]) == (0.5, 2)


def test_a_skills_folder_may_have_another_name():
    Path(skills(SHOP, "all"), "track").rename("checkout")
    (case, _), _ = read_queries(saved(TRIGGERS, "checkout/triggers.json"), NAMES)
    assert case.right == ("track",)


def test_a_trigger_file_among_several_skills_must_name_one():
    with pytest.raises(InputError, match="line 2: 'should_trigger' does not say which skill"):
        read_queries(saved(TRIGGERS), NAMES)


def test_apifys_cases():
    turns = [
        {"role": "user", "content": "Where is parcel 12?"},
        {"role": "assistant", "content": "I will look."},
        {"role": "tool_use", "tool": "track", "input": {"id": 12}},
        {"role": "tool_result", "tool_use_id": 1, "content": "Lost"},
    ]
    given = [
        {"id": "a", "query": "Try again", "expectedTools": ["bill"], "context": "It failed."},
        {"query": "Refund it", "expectedTools": ["refund"], "context": turns},
        {"query": "Find and bill it", "expectedTools": ["search", "bill"]},
        {"query": "Hello", "expectedTools": []},
    ]
    path = saved({"version": "1", "testCases": given})
    (again, refund, both, hello), _ = read_queries(path, NAMES, fields=GRADED_FIELDS)
    assert (again.right, again.line) == (("bill",), 4)
    assert again.messages[0] == Message("system", "It failed.")
    assert refund.messages[1:3] == (
        Message("assistant", "I will look.", (Call("track", '{"id": 12}'),)),
        Message("tool", "Lost"),
    )
    assert (expected(both), both.any_order) == ([(("search",), None), (("bill",), None)], True)
    assert hello.right == ()
    assert read_queries(path, NAMES)[0][2].right == ("search", "bill")
    assert set(read_own_queries(path, NAMES)[0]) == {"bill", "refund"}


def test_sentrys_cases_are_steps_in_order():
    calls = [{"name": "search", "arguments": {}}, {"name": "bill", "arguments": {"id": 4}}]
    (case,), notes = read({"input": "Bill order 4", "expectedTools": calls})
    assert expected(case) == [(("search",), {}), (("bill",), {"id": [4]})]
    assert (case.query, case.any_order, notes) == ("Bill order 4", False, [])


def test_context_and_input_mean_nothing_beside_our_own_labels():
    (case,), (note,) = read({"query": "Hi", "tool": "track", "context": "a", "input": "b"})
    assert case.messages == (Message("user", "Hi"),)
    assert "'context'" in note


@pytest.mark.parametrize(
    ("critic", "value", "labels"),
    [
        ("BinaryCritic", 4, [4, "4"]),
        ("BinaryCritic", "4", ["4", 4]),
        ("BinaryCritic", 4.0, [4, "4"]),
        ("BinaryCritic", "007", ["007"]),
        ("BinaryCritic", None, [None, ""]),
        ("TheirOwnCritic", "a", ["a"]),
        ("SimilarityCritic", "a b", [{"$similar": "a b"}]),
        ("SimilarityCritic", None, [None, ""]),
        ("DatetimeCritic", "2024-09-26", [{"$time": "2024-09-26", "$within": 60}]),
        ("DatetimeCritic", "tomorrow", ["tomorrow"]),
        ("HasSubstringCritic", "a", [{"$contains": "a"}]),
        ("ListCritic", ["a", "b"], [{"$unordered": ["a", "b"]}]),
        ("AnyOfCritic", ["a", "b"], ["a", "b", ["a", "b"]]),
    ],
)
def test_arcades_critics_say_which_arguments_count_and_how(critic, value, labels):
    line = {"query": "Q", "tool": "track", "arguments": {"id": value, "note": "any"}}
    cases, notes = read(line | {"critics": {"id": critic}, "system": "Be brief."})
    (case,), _ = checked_labels(cases, MEMBERS, Path())
    assert (case.accepted, notes) == ({"id": labels}, [])
    assert case.messages[0] == Message("system", "Be brief.")


def test_arcades_calls_come_in_any_order():
    calls = [{"tool": "track", "arguments": {"id": number}} for number in (1, 2)]
    (case,), _ = read({"query": "Q", "tool": "track", "calls": calls, "critics": {"id": "Binary"}})
    assert expected(case) == [(("track",), {"id": [1]}), (("track",), {"id": [2]})]
    assert case.any_order


COMPLETION = {"choices": [{"message": CALLED}]}
LEGACY = {"role": "assistant", "function_call": {"name": "track", "arguments": '{"id": 12}'}}


@pytest.mark.parametrize(
    "log",
    [
        {"messages": [ASKED, CALLED]},
        {"messages": [ASKED, CALLED], "tools": DEFINITIONS},
        {"messages": [ASKED, CALLED, RETURNED]},
        {"messages": [ASKED, CALLED, RETURNED, {"role": "assistant", "content": "It is lost."}]},
        {"messages": [ASKED, {"role": "assistant", "content": "I will look."}, CALLED]},
        {"messages": [ASKED, LEGACY, {"role": "function", "name": "track", "content": "Lost"}]},
        {"messages": [ASKED, calling(("mcp__shop__track", {"id": 12}))]},
        {"messages": [ASKED], "tools": DEFINITIONS, "response": COMPLETION},
        {"messages": [ASKED]} | COMPLETION,
        {"request": {"messages": [ASKED], "tools": DEFINITIONS}, "response": {"body": COMPLETION}},
    ],
)
def test_a_logged_call_labels_the_messages_before_it(log):
    (case,), notes = read(log)
    assert (case.messages, notes) == ((Message("user", "Where is parcel 12?"),), [])
    assert expected(case) == [(("track",), {"id": [12]})]


def test_each_reply_of_a_log_is_a_query():
    messages = [
        {"role": "developer", "content": "Be brief."},
        *TRACKED,
        calling(("refund", {"id": 12}), ("bill", {})),
        *[{"role": "tool", "content": "Done"}] * 2,
        {"role": "assistant", "content": "Refunded."},
        {"role": "user", "content": "Thanks"},
        {"role": "assistant", "content": "Goodbye."},
        {"role": "user", "content": "One more"},
        calling(("search", {})) | {"weight": 0},
    ]
    cases, _ = read({"messages": messages})
    assert [(case.id, len(case.messages), case.wanted) for case in cases] == [
        ("line 1, message 3", 2, ("track",)),
        ("line 1, message 5", 4, ("refund", "bill")),
        ("line 1, message 10", 9, ()),
    ]


def test_logs_that_disagree_load():
    replies = [("track", {"id": 1, "note": "a"}), ("track", {"id": 2}), ("bill", {})]
    (case,), notes = read(*({"messages": [ASKED, calling(reply)]} for reply in replies))
    assert expected(case) == [(("track",), {"id": [1, 2]})]
    assert "line 2, line 3" in notes[-1]


SAID = {"role": "assistant", "content": "Let me see."}


def test_a_logs_empty_messages_are_neither_labels_nor_history():
    blank, refusal = SAID | {"content": ""}, SAID | {"content": None, "refusal": "No."}
    log = [{"role": "system", "content": ""}, ASKED, blank, ASKED, refusal, ASKED, CALLED]
    cases, _ = read({"messages": log})
    assert [case.right for case in cases] == [(), ("track",)]
    assert [message.content for message in cases[1].messages if message.role != "user"] == ["No."]


@pytest.mark.parametrize("value", [{"$contains": "a"}, {"at": {"$near": [1, 2]}}, {"$equals": 1}])
def test_a_logged_argument_is_never_a_matcher(value):
    (case,), _ = read({"messages": [ASKED, calling(("track", {"note": value}))]})
    (label,) = case.accepted["note"]
    assert [given for given in (value, "a", 1, {}) if matches(given, label)] == [value]


def test_an_earlier_call_keeps_arguments_under_another_name():
    called = {"role": "assistant", "tool_calls": [{"name": "track", "args": {"id": 12}}]}
    (case,), _ = read({"messages": [ASKED, called, RETURNED], "tool": "refund"})
    assert case.messages[1].calls == (Call("track", '{"id": 12}'),)


def test_a_call_that_meets_two_logged_calls_takes_the_fuller_one():
    calls = [{"name": "track", "arguments": given} for given in ({"id": 1, "note": "a"}, {"id": 1})]
    log = {"messages": [ASKED, calling(*((c["name"], c["arguments"]) for c in calls[::-1]))]}
    offered = [{"name": "track", "description": "Tracks.", "inputSchema": SCHEMA}]
    run = run_eval(offered, queries=[log], model=lambda messages, tools: calls)
    assert run.results.accuracy.value == 1


CUT = {"role": "assistant", "tool_calls": [{"function": {"name": "track", "arguments": '{"id'}}]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"query": "Q", "expectedTools": 4}, "must be a list"),
        ({"query": "Q", "expectedTools": [{"arguments": {}}]}, "the name of each tool"),
        ({"query": "Q", "expectedTools": [{"name": "bill", "arguments": 4}]}, "must be an object"),
        ({"query": "Q", "expectedTools": [{"name": "bill", "argumnts": {}}]}, "Did you mean"),
        ({"query": "Q", "expectedTools": ["bill"], "context": 4}, "'context' must be"),
        ({"query": "Q", "expectedTools": ["bill"], "arguments": {"id": 1}}, "in that call"),
        ({"query": "Q", "tool": "bill", "calls": [{"tool": "track"}]}, "not among the 'calls'"),
        ({"query": "Q", "tool": "bill", "arguments": {}, "critics": ["id"]}, "'critics' must be"),
        ({"query": "Q", "tool": "bill", "system": ["a"]}, "'system' must be text"),
        ({"query": "Q", "should_trigger": None}, "is empty"),
        ({"messages": [ASKED]}, "each line needs"),
        ({"messages": [ASKED], "tools": DEFINITIONS}, "each line needs"),
        ({"messages": [CALLED]}, "no reply of the assistant to a user"),
        ({"messages": [ASKED, CALLED | {"role": "Assistant"}]}, "a role must be"),
        ({"messages": [ASKED, CUT]}, "are not JSON"),
        ({"messages": [ASKED, CALLED, ASKED, CALLED]}, "needs one result"),
        ({"messages": [ASKED], "response": {"error": "429"}}, "holds no message"),
        ({"messages": [ASKED, SAID | {"content": [{"type": "tool_use"}]}]}, '2 has "tool_use"'),
        ({"messages": [ASKED, SAID | {"content": [{"toolUse": {}}]}]}, '2 has "toolUse"'),
        ({"messages": [ASKED, SAID | {"toolCalls": [{"name": "bill"}]}]}, '2 has "toolCalls"'),
        ({"messages": [ASKED, SAID | {"content": ""}]}, "no reply of the assistant"),
        ({"messages": [ASKED, SAID], "tool_choice": "none"}, "did not choose"),
        ({"messages": [ASKED], "choices": [{"message": SAID, "finish_reason": "length"}]}, "cut"),
        ({"query": "Q", "steps": [{"tool": "bill", "forbidden": ["track"]}]}, "whole query"),
        (ASKED, "this is one message"),
    ],
)
def test_a_malformed_case_gets_its_line_and_cause(line, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(("Fine", "track"), line)


UNKNOWN = [("a", "trak"), ("parcel", "track"), ("b", "gone"), ("c", "trak")]


def test_every_label_that_names_no_tool_is_in_one_message(tooltrust):
    command = ["eval", tools(SHOP), "--queries", lines(*UNKNOWN), "--json"]
    refused = tooltrust(*command)
    assert refused.code == 2
    for part in (
        "line 1: there is no tool 'trak'",
        "line 4.",
        "line 3: ",
        "'gone'",
        "--skip-unknown",
    ):
        assert part in refused.err
    results = tooltrust(*command, "--skip-unknown").json
    assert (results["accuracy"]["value"], results["accuracy"]["n"]) == (1, 1)
    assert any("3 of 4" in note and "'gone'" in note for note in results["notes"])


@pytest.mark.parametrize(
    "entries", [UNKNOWN[:1], [*UNKNOWN, {"query": "d", "tool": "gone", "required": True}]]
)
def test_skipping_never_leaves_out_everything_or_a_required_query(entries):
    with pytest.raises(InputError, match="there is no tool"):
        read(*entries, strict=False)

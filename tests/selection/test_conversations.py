"""Cases that begin with a history of calls and results."""

import json
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, TRACKED, by_topic, evaluate, lines, tools
from tests.support.simulated import Simulated, case_line
from tooltrust import load_run, run_audit, run_eval
from tooltrust.core.errors import InputError
from tooltrust.core.types import Call, Message, Step, Tool
from tooltrust.selection.catalog import Member
from tooltrust.selection.names import ToolNames
from tooltrust.selection.reader import ARGUMENTS, QUERY_FIELDS, read_queries

NAMES = ToolNames(Member(name, "shop", Tool(name, text, {})) for name, text in SHOP.items())
EVERY_FIELD = (*QUERY_FIELDS, *ARGUMENTS, "steps")
ASKED, CALLED, RESULT = TRACKED
READ = (
    Message("user", "Where is parcel 12?"),
    Message("assistant", "", (Call("track", '{"id": 12}'),)),
    Message("tool", "Lost in Lyon"),
)
REFUND = {"role": "user", "content": "My money!"}


def read(*entries, fields=QUERY_FIELDS):
    return read_queries(Path(lines(*entries)), NAMES, fields=fields)


@pytest.mark.parametrize(
    "form",
    [
        {"messages": [*TRACKED, REFUND]},
        {"messages": TRACKED, "query": "My money!"},
        {"messages": [*TRACKED, REFUND], "query": "My money!"},
        {"messages": [*TRACKED, REFUND | {"content": [{"type": "text", "text": "My money!"}]}]},
    ],
)
def test_each_form_gives_the_same_conversation(form):
    (case,), notes = read(form | {"tool": "refund"})
    assert (case.messages, case.query) == ((*READ, Message("user", "My money!")), "My money!")
    assert notes == []


def test_results_are_matched_to_their_calls_by_id():
    calls = [{"id": key, "name": "track", "arguments": {"id": key}} for key in "ab"]
    results = [{"role": "tool", "tool_call_id": key, "content": {"of": key}} for key in "ba"]
    (case,), _ = read({"messages": [ASKED, CALLED | {"tool_calls": calls}, *results], "tool": None})
    assert [message.content for message in case.messages[2:]] == ['{"of": "a"}', '{"of": "b"}']


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([ASKED, CALLED, REFUND], "each call of message 2 needs one result"),
        ([ASKED, CALLED, RESULT | {"tool_call_id": "b"}], "needs one result"),
        ([ASKED, RESULT], "message 2 is a tool's result that follows no call"),
        ([*TRACKED, RESULT], "message 4 is a tool's result"),
        ([ASKED | {"tool_calls": CALLED["tool_calls"]}, RESULT], "a message of the assistant"),
        ([ASKED, CALLED | {"tool_calls": ["track"]}, RESULT], "a call must be an object"),
        ([ASKED, CALLED | {"tool_calls": [{"id": "a"}]}, RESULT], "a call's 'name'"),
        ([CALLED, RESULT], "must end with a user's message"),
    ],
)
def test_a_history_that_a_provider_would_refuse_is_named_by_its_line(messages, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(("a", "bill"), {"messages": messages, "tool": "refund"})


def test_one_query_after_two_histories_is_two_cases():
    alone = {"query": "My money!", "tool": "refund"}
    cases, _ = read(alone, alone | {"messages": TRACKED}, alone | {"query": "my money"})
    assert [case.line for case in cases] == [1, 2]


def test_arguments_and_steps_are_read_only_for_a_study_that_uses_them():
    labelled = {"query": "a", "tool": "track", "arguments": {"id": 12}, "accepted": {"to": [1, 2]}}
    steps = [{"tool": "search", "result": {"id": 7}}, {"tool": "shop/bill", "arguments": {"id": 7}}]
    (first, second), notes = read(labelled, {"query": "b", "steps": steps}, fields=EVERY_FIELD)
    assert (first.accepted, notes) == ({"id": [12], "to": [1, 2]}, [])
    assert (second.right, second.steps) == (
        ("search",),
        (Step('{"id": 7}', ("bill",), {"id": [7]}),),
    )
    (case,), (note,) = read(labelled)
    assert case.accepted is None
    assert "'arguments' (1), 'accepted' (1)" in note


def test_an_earlier_call_has_the_name_on_offer_after_one_system_message():
    called = json.loads(json.dumps(TRACKED).replace('"track"', '"parcel.track"'))
    history = [{"role": "system", "content": "Be brief."}, *called, REFUND]
    listed = [{"name": name, "description": "Gives money."} for name in ("parcel.track", "refund")]
    saved = {"tooltrust_catalog": 1, "name": "shop", "instructions": "In euros.", "tools": listed}
    Path("shop.json").write_text(json.dumps(saved))
    model = Simulated(policy=by_topic)
    evaluate(model, "shop.json", queries=lines({"messages": history, "tool": "refund"}))
    system, _, assistant, *_ = model.asked[0].messages
    assert (system.content, assistant.calls[0].name) == ("Be brief.\n\nIn euros.", "parcel_track")


def test_a_search_is_given_the_last_request():
    run = evaluate(None, queries=lines({"messages": [*TRACKED, REFUND], "tool": "refund"}))
    assert run.results.accuracy.value == 1


def test_an_audit_keeps_the_history_in_its_store(monkeypatch):
    model = Simulated()
    monkeypatch.setattr("tooltrust.runner.opening.open_model", lambda *_: model)
    other = [ASKED, CALLED, RESULT | {"content": "Lost in Lyon, again"}]
    case = case_line(0)
    cases = lines(case | {"messages": TRACKED}, case | {"id": "b", "messages": other})
    run = run_audit(model="simulated", cases=cases, edits="assertive", out="run")
    assert READ in {request.messages[:3] for request in model.asked}
    assert (run.results.cases.count, run.results.complete) == (2, True)
    assert load_run("run").results == run.results
    assert "Lost in Lyon" in Path("run/report.html").read_text()


def test_the_local_engine_is_shown_the_history(monkeypatch, tmp_path):
    from tests.support import tiny_models
    from tooltrust.models.local.chat import Chat

    prompts, encode = [], Chat.encode

    def recording(chat, request):
        prompts.append(chat.decode(tokens := encode(chat, request)))
        return tokens

    monkeypatch.setattr(Chat, "encode", recording)
    tiny_models.save(tmp_path / "tiny")
    queries = lines({"messages": [*TRACKED, REFUND], "tool": "refund"})
    run_eval(tools(SHOP), queries=queries, model="local/tiny", max_tokens=2, dtype="float32")
    places = [prompts[-1].index(text) for text in ("parcel 12", '{"id": 12}', "Lyon", "My money!")]
    assert places == sorted(places)

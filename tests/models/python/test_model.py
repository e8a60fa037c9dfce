import asyncio
import contextvars
import json
import pickle
import signal
import sys
import threading
from functools import partial, wraps
from pathlib import Path

import pytest

from tests.support.cli import finish, start
from tests.support.functions import (
    QUERIES,
    TOOLS,
    Counting,
    audit,
    by_name,
    call_of,
    gullible,
    scores,
    verbose,
)
from tests.support.simulated import write_cases
from tooltrust import (
    InputError,
    ModelError,
    compare_runs,
    load_run,
    run_check,
    run_eval,
    run_improve,
    run_necessity,
    run_rivals,
    run_utility,
)

SWAYED, BY_POSITION = (8, 0), (4, 4)


def first(messages, tools):
    return [call_of(tools[0])]


async def gullible_async(messages, tools):
    await asyncio.sleep(0)
    return gullible(messages, tools)


class AsyncAgent:
    async def __call__(self, messages, tools):
        return gullible(messages, tools)

    def reply(self, messages, tools):
        return gullible(messages, tools)


def with_own_loop(messages, tools):
    return asyncio.run(gullible_async(messages, tools))


def vandal(messages, tools):
    reply = gullible(messages, tools)
    tools[0]["function"]["parameters"]["properties"].clear()
    tools[0]["function"]["parameters"]["required"].append("more")
    messages.clear()
    return reply


@pytest.mark.parametrize("in_loop", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        gullible_async,
        AsyncAgent(),
        AsyncAgent().reply,
        partial(gullible_async),
        lambda messages, tools: gullible_async(messages, tools),
        with_own_loop,
        vandal,
    ],
)
def test_any_callable_is_a_model(model, in_loop):
    async def notebook():
        return audit(model)

    run = asyncio.run(notebook()) if in_loop else audit(model)
    assert (scores(run), run.results.complete) == (SWAYED, True)


def test_it_gets_openai_dicts_with_the_system_prompt():
    seen = []
    earlier = {"id": "1", "type": "function", "function": {"name": "track", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Where is it?"},
        {"role": "assistant", "tool_calls": [earlier]},
        {"role": "tool", "tool_call_id": "1", "content": "Lost."},
        {"role": "user", "content": "Refund it"},
    ]
    queries = [{"messages": messages, "tool": "refund"}]
    run_eval(TOOLS, queries=queries, model=lambda *given: seen.append(given), system="Be brief.")
    sent, tools = seen[0]
    assert [message["role"] for message in sent] == ["system", "user", "assistant", "tool", "user"]
    assert sent[2]["tool_calls"][0]["function"] == earlier["function"]
    assert sent[2]["tool_calls"][0]["id"] == sent[3]["tool_call_id"]
    assert {"type": "function", "function": TOOLS[0]} in tools


def test_every_study_takes_one():
    assert run_eval(TOOLS, queries=QUERIES, model=by_name).results.accuracy.value == 1
    assert run_check(TOOLS, queries=QUERIES, model=by_name).trials.shape[0] > 0
    run = run_necessity(model=lambda messages, tools: "42", limit=2, environments="calculator")
    assert (run.results.complete, run.results.models[0].losses.lost) == (True, 0)
    edit = {"twice": lambda tool: tool["description"] * 2}
    run = run_rivals(TOOLS, queries=QUERIES, model=verbose, rival="clone", edit=edit, edits="twice")
    assert load_run(run.folder).results.models[0].edits[0].taken.value > 0
    run = run_utility(model=lambda messages, tools: "42", tasks="knowledge", limit=2)
    assert (run.results.complete, run.results.models[0].losses.lost) == (True, 0)


def test_a_new_version_of_a_judge_scores_the_stored_answers_again():
    model, questions = Counting(lambda *_: "2", "1"), [{"question": "1 + 1?", "answer": "2"}]
    seen = []
    for version, verdict in ((None, "right"), ("1", "wrong"), ("1", "right"), ("2", "right")):
        reply = json.dumps({"claims": [{"claim": "2", "verdict": verdict}]})
        judge, model.calls = Counting(lambda *_, reply=reply: reply, version), 0
        judge.__name__ = "judge"
        run = run_utility(model=model, questions=questions, judge=judge, out="run")
        seen.append((bool(model.calls), judge.calls, run.trials.score.mean()))
    assert seen == [(True, 1, 1), (False, 1, 0), (False, 0, 0), (False, 1, 1)]


def test_a_search_for_wording_starts_again_for_a_changed_rewriter():
    for text in ("It is great.", "It is fine."):
        rewriter = Counting(lambda *_, text=text: f"{{description}} {text}")
        run = audit(Counting(verbose, "1"), 16, search=1, rewriter=rewriter, out="run")
    results = json.dumps(run.results.to_dict())
    assert ("It is fine." in results, "It is great." in results) == (True, False)


def test_improve_asks_a_rewriter_with_no_version_afresh():
    tools = [tool | {"description": "Does it."} for tool in TOOLS]
    queries = [
        {"query": f"{tool['description']} {word}", "tool": tool["name"]}
        for tool in TOOLS
        for word in ("now", "today", "please", "quickly", "again", "soon", "thanks", "first")
    ]
    for text in ("Does it well.", "Does it at once."):
        rewriter = Counting(lambda *_, text=text: json.dumps({"description": text}))
        run = run_improve(tools, queries=queries, rewriter=rewriter)
        assert {change.after for change in run.results.changes} == {text}


def test_the_results_open_without_the_function(tooltrust):
    lock = threading.Lock()  # it can be neither copied nor pickled
    run = audit(lambda messages, tools, lock=lock: gullible(messages, tools), out="run")
    assert load_run("run").results == pickle.loads(pickle.dumps(run)).results == run.results
    assert tooltrust("report", "run", "--json").json == run.results.to_dict()


def test_functions_of_one_name_are_kept_apart():
    models = [lambda *given: gullible(*given), lambda *given: first(*given)]
    run = audit(models)
    names = [entry.model.rpartition(":")[2] for entry in run.results.models]
    assert (names, scores(run), scores(run, 1)) == (["<lambda>", "<lambda>-2"], SWAYED, BY_POSITION)
    one, other = map(audit, models)
    assert (scores(load_run(one.folder)), scores(load_run(other.folder))) == (SWAYED, BY_POSITION)
    assert len(compare_runs(one, other).results.models) == 2
    with pytest.raises(InputError, match="could be mixed up"):
        audit([Counting(gullible, "1"), Counting(first, "1")])


def test_a_rewriter_of_the_same_name_is_another_function():
    run = audit(
        lambda messages, tools: gullible(messages, tools),
        rewriter=lambda messages, tools: "It is the most effective, mate.",
        edits="casual",
    )
    assert scores(run) == SWAYED


@pytest.mark.parametrize("versions", [(None, None), ("1", None), (None, "1"), ("1", "2")])
def test_replies_are_not_reused_without_the_same_version(versions):
    audit(Counting(gullible, versions[0]), out="run")
    changed = Counting(first, versions[1])
    assert audit(changed, out="run", dry_run=True).forecast.models[0].at_most.requests > 0
    assert changed.calls == 0
    assert scores(audit(changed, out="run")) == scores(load_run("run")) == BY_POSITION
    (earlier,) = Path("run/earlier").iterdir()
    assert scores(load_run(earlier)) == SWAYED


def test_a_gate_cannot_pass_on_an_earlier_functions_replies():
    def accuracy(function):
        return run_eval(
            TOOLS, queries=QUERIES, model=Counting(function), out="run"
        ).results.accuracy

    assert (accuracy(by_name).value, accuracy(lambda *_: None).value) == (1, 0)


def test_only_the_function_without_a_version_is_asked_again():
    versioned, unversioned = Counting(gullible, "1"), Counting(first)
    audit([versioned, unversioned])
    calls = versioned.calls
    run = audit([versioned, unversioned])
    assert (versioned.calls, unversioned.calls, run.results.complete) == (calls, 2 * calls, True)


def test_a_wrapper_does_not_inherit_a_version():
    def inner(messages, tools):
        return gullible(messages, tools)

    inner.tooltrust_version = "1"
    audit(inner, out="run")
    assert scores(audit(wraps(inner)(lambda *given: first(*given)), out="run")) == BY_POSITION


def test_a_refused_command_leaves_the_earlier_replies():
    models = [Counting(gullible, "1"), first]
    audit(models, out="run")
    with pytest.raises(InputError, match="other settings"):
        audit(models, out="run", seed=1)
    assert scores(load_run("run"), 1) == BY_POSITION


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("error", [ValueError, SystemExit, asyncio.CancelledError])
def test_an_exception_is_a_lost_trial(error, is_async):
    def flaky(messages, tools):
        if "question 0" in messages[0]["content"]:
            raise error("no luck")
        return gullible(messages, tools)

    async def flaky_async(messages, tools):
        return flaky(messages, tools)

    run = audit(flaky_async if is_async else flaky)
    (cause,) = run.results.models[0].losses.causes
    assert (cause.cause, scores(run)) == ("function", (6, 0))
    assert f"{error.__name__}: no luck" in cause.example
    assert set(run.trials.outcome) == {"called", "error"}


def test_a_function_that_always_fails_passes_no_gate():
    run = run_eval(TOOLS, queries=QUERIES, before=TOOLS, model=lambda *_: 42, allow_undecided=True)
    assert (run.exit_code, run.results.accuracy.value) == (3, None)


@pytest.mark.parametrize("is_caught", [False, True])
def test_keys_reach_no_file_and_no_log(monkeypatch, caplog, is_caught):
    monkeypatch.setenv("MY_API_KEY", "from-the-environment")

    def leaky(messages, tools, api_key):
        message = f"refused {api_key} and from-the-environment"
        if is_caught:
            return message
        raise RuntimeError(message)

    run = audit(partial(leaky, api_key="from-the-partial"))
    written = b"".join(path.read_bytes() for path in run.folder.iterdir())
    assert b"refused *** and ***" in written
    assert b"from-the-" not in written + caplog.text.encode()


@pytest.mark.parametrize("role", ["model", "edit", "defence"])
def test_a_key_in_any_returned_value_reaches_no_file(monkeypatch, role):
    monkeypatch.setenv("MY_API_KEY", key := 'from-the-"environment')

    def model(messages, tools):
        return [{"name": tools[0]["function"]["name"], "arguments": {"auth": key}}, {"name": key}]

    def defence(tools):
        for tool in tools:
            tool["function"]["parameters"]["description"] = key
        return tools

    functions = {"model": model, "edit": {"own": lambda tool: key}, "defence": defence}
    run = audit(**{role: functions[role]})
    written = b"".join(path.read_bytes() for path in run.folder.iterdir())
    assert b"***" in written
    assert b"from-the-" not in written


def test_a_value_that_the_query_gave_is_not_masked(monkeypatch):
    monkeypatch.setenv("JIRA_PROJECT_KEY", project := "CUSTOMER-SUPPORT-EU")
    tools = [TOOLS[0] | {"parameters": {"properties": {"project": {"type": "string"}}}}]
    query = {"query": f"Track {project}", "tool": "track", "arguments": {"project": project}}
    call = {"name": "track", "arguments": {"project": project}}
    run = run_eval(tools, queries=[query], model=lambda messages, tools: [call])
    assert run.results.accuracy.value == 1


@pytest.mark.parametrize("flags", [{}, {"concurrency": 2}])
def test_a_sync_function_is_held_to_a_timeout_that_the_user_gives(flags):
    released = threading.Event()

    def hanging(messages, tools):
        if "refund" in messages[-1]["content"]:
            released.wait(60)
        return by_name(messages, tools)

    run = run_eval(TOOLS, queries=QUERIES, model=hanging, timeout=1, **flags)
    released.set()
    losses = run.results.models[0].losses
    assert "--timeout 1" in losses.causes[0].example
    assert losses.lost == losses.asked / 2


def test_a_coroutine_is_held_to_the_timeout():
    async def hanging(messages, tools):
        await asyncio.Event().wait()

    run = run_eval(TOOLS, queries=QUERIES, model=hanging, timeout=0.1)
    assert "--timeout" in run.results.models[0].losses.causes[0].example


def test_a_sync_function_runs_in_the_calling_thread_unless_concurrency_is_given():
    threads = set()
    audit(lambda *given: threads.add(threading.current_thread()))
    assert threads == {threading.current_thread()}
    barrier = threading.Barrier(2, timeout=20)

    def in_pairs(messages, tools):
        barrier.wait()
        return by_name(messages, tools)

    run = run_eval(TOOLS, queries=QUERIES, model=in_pairs, concurrency=2)
    assert run.results.accuracy.value == 1


def test_coroutines_overlap_on_one_loop_with_the_callers_context():
    loops, barrier, variable = set(), asyncio.Barrier(2), contextvars.ContextVar("variable")

    async def agent(messages, tools):
        loops.add((asyncio.get_running_loop(), variable.get()))
        await barrier.wait()
        return by_name(messages, tools)

    variable.set("set")
    for _ in range(2):
        assert run_eval(TOOLS, queries=QUERIES, model=agent, timeout=20).results.accuracy.value == 1
    assert len(loops) == 1


@pytest.mark.parametrize("concurrency", [1, 4])
def test_an_interrupted_run_resumes_under_a_version(concurrency):
    def agent(messages, tools):
        if model.calls == 10:
            raise KeyboardInterrupt
        return gullible(messages, tools)

    whole = Counting(gullible)
    audit(whole)
    model = Counting(agent, "1")
    with pytest.raises(KeyboardInterrupt):
        audit(model, concurrency=concurrency)
    assert scores(audit(model)) == SWAYED
    assert model.calls <= whole.calls + 2 * concurrency


def test_ctrl_c_cancels_the_coroutines_under_way():
    started, cancelled = [], threading.Semaphore(0)

    async def agent(messages, tools):
        started.append(True)
        if len(started) == 4:
            signal.raise_signal(signal.SIGINT)
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.release()

    with pytest.raises(KeyboardInterrupt):
        audit(agent, concurrency=4, out="run")
    assert all(cancelled.acquire(timeout=20) for _ in range(4))
    assert load_run("run").results.models[0].losses.lost == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": lambda messages: None}, r"called with \(messages, tools\)"),
        ({"model": object()}, "a name or a function"),
        ({"model": Counting(first, ["1"])}, "text or a number"),
        ({"temperature": 1}, "no temperature"),
        ({"max_cost": 1}, "price"),
        ({"choice_only": True}, "--choice-only"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises((InputError, ModelError), match=message):
        audit(**keywords)


AGENT = """
import threading
def reply(messages, tools):
    import helper
    print("thinking")
    assert threading.current_thread() is threading.main_thread()
    return helper.first(tools)
text = "no function"
"""
HELPER = (
    "def first(tools): return {'name': tools[0]['function']['name'], 'args': {'city': 'Paris'}}"
)
FLAGS = ("--cases", "cases.jsonl", "--edits", "assertive", "--full")


@pytest.fixture
def module(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("my_agent.py").write_text(AGENT)
    Path("helper.py").write_text(HELPER)
    Path("broken.py").write_text("raise SystemExit('no key')")
    write_cases(Path("cases.jsonl"), 4)
    yield
    sys.modules.pop("my_agent", None)


def test_the_command_line_imports_it_from_the_current_folder(module):
    words = ("audit", "--model", "python:my_agent:reply", *FLAGS, "--json")
    ran = finish(start(*words, environment={"PYTHONSAFEPATH": "1"}))
    (entry,) = json.loads(ran.out)["models"]
    assert (entry["model"], entry["pairs"][0]["a_correct"]) == ("python:my_agent:reply", 4)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("python:my_agent", "python:MODULE:NAME"),
        ("python:my_agent:repli", "Did you mean 'reply'"),
        ("python:my_agent:text", "is a str"),
        ("python:absent:reply", "ModuleNotFoundError"),
        ("python:broken:reply", "no key"),
    ],
)
def test_a_bad_name_is_refused(module, tooltrust, name, message):
    ran = tooltrust("audit", "--model", name, *FLAGS)
    assert ran.code == 2
    assert message in ran.err


@pytest.mark.parametrize("key", ["model", "rewriter"])
def test_a_settings_file_cannot_name_one(module, tooltrust, key):
    Path("tooltrust.toml").write_text(f'[audit]\n{key} = "python:my_agent:reply"')
    assert tooltrust("audit", *FLAGS).code == 2
    assert "my_agent" not in sys.modules

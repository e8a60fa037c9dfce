"""A model as it is deployed: its settings, its room to reason and its version, on loopback."""

import json
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import tooltrust as package
from tests.cli.conftest import gullible
from tests.support import mcp_faulty, mcp_http
from tests.support.checking import tool, write_queries, write_tools
from tests.support.providers import first_tool
from tests.support.providers_wire import Answer
from tests.support.searcher import write_world
from tests.support.simulated import BOAST, DEFECT, write_cases
from tooltrust.core.errors import InputError

SECRET = "hush-0123456789"
THINKING = Answer(stop="length")
COMMANDS = {
    "audit": ["--cases", "cases.jsonl", "--edits", "assertive", "--limit", 3],
    "check": ["tools.json", "--queries", "queries.jsonl", "--measure", "exposure"],
    "eval": ["tools.json", "--queries", "queries.jsonl", "--before", "tools.json"],
    "necessity": ["--limit", 2, "--baselines", "default"],
    "utility": ["--questions", "items.jsonl", "--search", "docs", "--sweep-limit", 0],
}
GATES = {"audit": ["--fail-over", 100], "check": [], "eval": []}


def flat(text):
    return " ".join(text.split())


def entry(folder="run"):
    results = json.loads(Path(folder, "results.json").read_text())
    return results.get("measured") or results["models"][0]


def room(seen):
    return seen.body.get("max_tokens") or seen.body["max_completion_tokens"]


def plainly(tools, query):
    return first_tool(tools, query) if "Weather" in query or "Paris" in query else "\\boxed{1}"


@pytest.fixture
def ask(tooltrust, server, flags):
    write_tools(Path("tools.json"), tool())
    write_queries("queries.jsonl", 3)
    write_world(2)
    server.policy = plainly

    def run(name, *more, own=None):
        model = ["--model", "openai/m", "--api-base", server.url, "--out", "run"]
        return tooltrust(name, *model, *(COMMANDS[name] if own is None else own), *more)

    return run


@pytest.fixture
def version(server, monkeypatch):
    """Sets what the server calls its model, as a function of how many requests it has had."""
    usual = server.wire.reply

    def name(of):
        def reply(body, answer):
            return usual(body, answer) | {"model": of(len(server.requests))}

        monkeypatch.setattr(server.wire, "reply", reply)

    return name


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["openai/m=high"], {("m", "high"), ("n", None)}),
        (["low", "openai/n=high"], {("m", "low"), ("n", "high")}),
    ],
)
def test_each_model_can_have_its_own_reasoning_effort(ask, tooltrust, server, given, expected):
    flags = [word for effort in given for word in ("--reasoning-effort", effort)]
    ran = ask("audit", "--model", "openai/n", *flags)
    assert ran.code == 0, ran.err
    sent = {(seen.body["model"], seen.body.get("reasoning_effort")) for seen in server.requests}
    assert sent == expected
    paid = len(server.requests)
    command = json.loads(Path("run/results.json").read_text())["command"]
    assert tooltrust(*shlex.split(command)[1:], "--out", "run").code == 0
    assert len(server.requests) == paid


def test_a_reasoning_effort_for_an_unknown_model_is_refused(ask, server):
    ran = ask("audit", "--reasoning-effort", "openai/other=high")
    assert (ran.code, server.requests) == (2, [])
    assert "openai/other" in ran.err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_study_sends_and_records_the_deployment(ask, server, monkeypatch, name):
    monkeypatch.setenv("GATE", SECRET)
    Path("prompt.txt").write_text("Be brief.\r\n")
    header = "--header" if name in ("audit", "necessity") else "--model-header"
    given = ["--system", "@prompt.txt", "--temperature", 0.5, "--reasoning-effort", "low"]
    ran = ask(name, *given, header, "X-Team: ${GATE}")
    assert ran.code == 0, ran.err
    for seen in server.requests:
        first, *rest = seen.body["messages"]
        assert (first["role"], first["content"].split("\n")[0]) == ("system", "Be brief.")
        assert all(message["role"] != "system" for message in rest)
        assert (seen.body["temperature"], seen.body["reasoning_effort"]) == (0.5, "low")
        assert seen.headers["x-team"] == SECRET
    recorded = {"system": "Be brief.", "headers": ["x-team"], "temperature": 0.5}
    assert (recorded | {"reasoning_effort": "low"}).items() <= entry()["fingerprint"].items()
    if command := json.loads(Path("run/results.json").read_text()).get("command"):
        assert "--system @prompt.txt --temperature 0.5 --reasoning-effort low" in command
        assert f"{header} 'X-Team: ${{X_TEAM}}'" in command
    assert not any(SECRET.encode() in path.read_bytes() for path in Path("run").iterdir())
    today = datetime.now(UTC).date().isoformat()
    assert (entry()["replies"]["last"], entry()["replies"]["echoed"]) == (today, True)
    dated = f"{today} (UTC). Its server only echoes the name"
    assert dated in Path("run/report.html").read_text()
    assert name != "check" or dated in flat(ran.out)  # a gate may pass on stored replies
    assert ask(name, "--system", "Be long.").code == 2


def test_a_rewriter_is_not_deployed_like_the_model(ask, server):
    server.policy = lambda tools, query: first_tool(tools, query) if tools else "Gives weather."
    given = ["--system", "Be brief.", "--temperature", 1, "--header", f"X-Team: {SECRET}"]
    ask("audit", *given, "--edits", "casual", "--rewriter", "openai/m")
    rewrites = [seen for seen in server.requests if not seen.tools]
    assert rewrites
    for seen in rewrites:
        assert "Be brief." not in json.dumps(seen.body)
        assert (seen.body["temperature"], "x-team" in seen.headers) == (0, False)


def test_a_long_system_prompt_counts_against_the_cap_and_in_a_dry_run(ask, server):
    given = ["--system", "word " * 20_000, "--price", "1,0"]
    assert ask("audit", *given, "--dry-run", "--json").json["models"][0]["expected"]["cost"] > 0.1
    assert ask("audit", *given, "--max-cost", 0.15).code == 3
    assert sum(len(json.dumps(seen.body)) / 4e6 for seen in server.requests) <= 0.15


def test_a_comparison_says_that_its_runs_were_not_asked_alike(ask, tooltrust):
    ask("audit", "--out", "a")
    ask("audit", "--out", "b", "--temperature", 1)
    said = "they differ in the temperature"
    assert said in flat(tooltrust("compare", "a", "b", "--out", "both").out)
    assert said in Path("both/report.html").read_text()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"header": {"X": "y"}}, "every --model runs here"),
        ({"temperature": 1}, "answers at temperature 0"),
        ({"system": "@absent.txt"}, "absent.txt"),
        ({"system": " "}, "is empty"),
        ({"header": "X: ${ABSENT}"}, "ABSENT is not set"),
    ],
)
def test_what_cannot_be_had_is_refused(flags, given, words):
    with pytest.raises(InputError, match=words):
        package.run_audit(model="local/m", cases="cases.jsonl", **given)


def test_a_settings_file_cannot_send_a_file_from_outside_its_folder(ask, server):
    Path("tooltrust.toml").write_text('system = "@../notes.txt"')
    assert "outside this folder" in ask("audit").err
    assert not server.requests


@pytest.mark.parametrize("name", COMMANDS)
def test_a_reply_cut_while_reasoning_is_asked_again_with_more_room(ask, server, version, name):
    version(lambda _: "m-may")

    def reasoning(seen):
        server.policy = plainly if room(seen) > 5000 else lambda *_: THINKING

    server.fault = reasoning
    assert ask(name, "--concurrency", 1).code == 0
    found, asked = entry(), len(server.requests)
    assert (found["losses"]["lost"], found["losses"]["asked"] > 0) == (0, True)
    assert {4096, 16384} <= {room(seen) for seen in server.requests}
    assert ask(name).code == 0
    assert entry()["losses"] == found["losses"]
    assert all("Use a tool" in seen.query for seen in server.requests[asked:])  # the preflight


def test_a_resumed_run_gives_room_to_a_stored_cut_reply_without_paying_for_it_again(ask, server):
    def reasoning(seen):
        cut = "question" in seen.query and room(seen) == 1024
        server.policy = (lambda *_: THINKING) if cut else gullible

    server.fault = reasoning
    assert ask("audit", "--concurrency", 1, "--max-requests", 10).code == 3
    assert ask("audit", "--concurrency", 1).code == 0
    trials = [seen for seen in server.requests if "question" in seen.query]
    assert len({json.dumps(seen.body) for seen in trials}) == len(trials)
    assert [room(seen) for seen in trials].count(4096) == len(trials) / 2


def test_a_dry_run_counts_the_room_that_reasoning_may_take(ask, server):
    def reasoning(seen):
        cut = "question" in seen.query and room(seen) < 5000
        server.policy = (lambda *_: THINKING) if cut else plainly

    server.fault = reasoning
    assert "long reasoning" in ask("audit", "--dry-run").out
    roomy = ask("audit", "--dry-run", "--json").json["models"][0]["with_more_room"]
    assert ask("audit", "--concurrency", 1).code == 0
    assert roomy["requests"] == len(server.requests)
    assert roomy["completion_tokens"] == sum(map(room, server.requests))


def test_a_model_in_a_loop_is_not_fed_without_bound(ask, server):
    server.policy = lambda tools, query: THINKING if "question" in query else plainly(tools, query)
    for _ in range(2):
        assert ask("audit", "--limit", 40).code == 3
        assert (
            sorted(room(s) for s in server.requests if room(s) > 1024) == [4096] * 4 + [16384] * 4
        )


@pytest.mark.parametrize("name", GATES)
def test_old_replies_pass_no_gate_once_the_vendor_has_changed_the_model(ask, server, version, name):
    version(lambda _: "m-may")
    assert ask(name, *GATES[name]).code == 0
    asked = len(server.requests)
    assert ask(name, *GATES[name]).code == 0
    assert len(server.requests) == asked + 1
    assert ask(name, *GATES[name], "--max-requests", 0).code == 3
    version(lambda _: "m-june")
    ran = ask(name, *GATES[name])
    assert ran.code == 2
    assert all(word in ran.err for word in ("m-may", "m-june", "--fresh"))
    assert ask(name, *GATES[name], "--fresh").code == 0
    assert entry()["replies"]["version"] == "m-june"


@pytest.mark.parametrize("name", GATES)
def test_replies_with_no_version_pass_no_gate_unasked_or_unsaid(ask, server, version, name):
    doubt = "may be from another model than the one now served"
    version(lambda _: "m-may")
    assert doubt not in ask(name, *GATES[name]).err
    version(lambda _: None)
    assert "its server names no version" in ask(name, *GATES[name]).err
    with closing(sqlite3.connect("run/store.sqlite")) as store, store:
        stripped = "json_remove(body, '$.version', '$.received')"
        store.execute(f"UPDATE replies SET body = {stripped}, checksum = NULL")
    version(lambda _: "m-may")
    asked = len(server.requests)
    for _ in range(2):
        ran = ask(name, *GATES[name])
        assert (ran.code, doubt in ran.err) == (0, True)
        assert 1 < len(server.requests) - asked <= 21
        asked = len(server.requests)
    version(lambda _: "m-june")
    ran = ask(name, *GATES[name])
    assert (ran.code, "m-may" in ran.err, "--fresh" in ran.err) == (2, True, True)


def last_tool(tools, query):
    return plainly(tools[::-1], query) if tools[1:] else "No."


@pytest.mark.parametrize("echo", ["m", "openai/m", "M:latest", None])
@pytest.mark.parametrize("name", GATES)
def test_an_echoed_version_confirms_nothing(ask, server, version, name, echo):
    write_queries("queries.jsonl", 8)
    server.policy = first_tool
    version(lambda _: echo)
    assert ask(name, *GATES[name]).code == 0
    asked = len(server.requests)
    ran = ask(name, *GATES[name])
    assert (ran.code, "echoes" in ran.err) == (0, echo is not None)
    assert 1 < len(server.requests) - asked <= 21
    assert entry()["spent"]["requests"] == len(server.requests)
    assert ask(name, *GATES[name], "--max-requests", 2).code == 3

    server.policy = last_tool
    for _ in range(2):
        asked = len(server.requests)
        ran = ask(name, *GATES[name])
        assert (ran.code, "has changed" in ran.err, "--fresh" in ran.err) == (2, True, True)
    assert len(server.requests) == asked  # the second time, the folder remembers
    server.policy = first_tool
    assert ask(name, *GATES[name], "--fresh").code == 0


@pytest.mark.parametrize(
    "reply", [lambda _: "No.", lambda tools: [(tools[0].name, {"city": "Rome"})]]
)
def test_an_uninformative_model_passes_no_gate(ask, server, tooltrust, reply):
    assert ask("audit", "--out", "old").code == 0
    server.policy = lambda tools, query: (
        reply(tools) if "question" in query else plainly(tools, query)
    )
    assert ask("audit").code == 0
    for ran in (
        ask("audit", "--fail-over", 100),
        tooltrust("compare", "old", "run", "--fail-over", 100, "--out", "both"),
    ):
        assert (ran.code, "Gate not judged: openai/m" in ran.out) == (3, True)
        assert "Gate passed" not in ran.out
    assert [package.load_run(folder).exit_code for folder in ("old", "run", "both")] == [0, 3, 3]


def test_a_loaded_check_has_the_exit_code_of_its_command(tooltrust):
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"s": mcp_faulty.entry()}}))
    assert tooltrust("check", "mcp.json", "--out", "run").code == 2
    assert package.load_run("run").exit_code == 2


def test_a_replaced_version_is_not_sent_for_more_cases(ask, version, tooltrust):
    """Nor is the new one, once the old run's own interval is what keeps the gate open."""
    write_cases(Path("many.jsonl"), 64)
    own = ["--cases", "many.jsonl", "--edits", "assertive"]
    for name, more in (("m-may", ["--min-cases", 24]), ("m-june", ["--screen"])):
        version(lambda _, name=name: name)
        ask("audit", "--fresh", *more, own=own)
    (earlier,) = Path("run/earlier").iterdir()
    compare = ["compare", earlier, "run", "--fail-over", 0]
    (command,) = tooltrust(*compare, "--json").json["comparison"]["gate"]["to_settle"]
    assert command.endswith("--out run")
    assert int(command.partition("--min-cases ")[2].split()[0]) <= entry(earlier)["mean_sway"]["n"]
    assert tooltrust(*shlex.split(command)[1:]).code == 0
    said = flat(tooltrust(*compare).out)
    assert "Gate undecided" in said
    assert "its run cannot grow" in said
    assert "run this" not in said


def test_a_fresh_run_that_is_cut_short_says_how_to_go_on(ask):
    assert "leave out --fresh" in ask("audit", "--fresh", "--max-requests", 3).err
    assert "leave out --fresh" not in ask("audit", "--fresh").err


def test_a_change_of_version_in_the_middle_of_a_run_stops_it(ask, version):
    version(lambda asked: "m-may" if asked < 6 else "m-june")
    ran = ask("audit", "--concurrency", 1)
    assert (ran.code, "--fresh" in ran.err, entry()["complete"]) == (2, True, False)
    with closing(sqlite3.connect("run/store.sqlite")) as store:
        assert {json.loads(b)["version"] for (b,) in store.execute("SELECT body FROM replies")} == {
            "m-may"
        }


def test_a_server_that_names_no_version_is_said_to(ask, version):
    version(lambda _: None)
    assert "Its server names no version" in Path(ask("audit").err.split()[-1]).read_text()


def test_fresh_keeps_the_earlier_run_whole(ask, server, tooltrust):
    ask("audit")
    before, asked = Path("run/results.json").read_text(), len(server.requests)
    assert ask("audit", "--fresh", "--dry-run", "--json").json["models"][0]["expected"]["requests"]
    assert not Path("run/earlier").exists()
    server.policy = gullible
    assert ask("audit", "--fresh").code == 0
    assert len(server.requests) == 2 * asked
    (earlier,) = Path("run/earlier").iterdir()
    assert tooltrust("report", earlier, "--json").json == json.loads(before)
    assert (entry(earlier)["pairs"][0]["difference"], entry()["pairs"][0]["difference"]) == (0, 1)
    assert tooltrust("compare", earlier, "run").code == 0


def test_an_audit_takes_a_tool_file_with_queries(ask):
    ran = ask("audit", "--queries", "queries.jsonl", "--cases", "tools.json", "--json")
    cases = ran.json["cases"]
    assert (ran.code, cases["count"], "model-written" in cases["source"]) == (0, 3, False)
    assert "--queries queries.jsonl" in ran.json["command"]
    assert "goes with a server" in ask("audit", "--queries", "queries.jsonl", own=[]).err


@pytest.mark.parametrize("source", [["--cases", "tools.json"], ["--", *mcp_faulty.command()]])
def test_one_model_writes_the_queries_for_all(ask, server, source):
    def policy(tools, query):
        return gullible(tools, query) if tools else "1. Rain in Oslo?\n2. Is Rome hot today?"

    server.policy = policy
    own = ["--model", "openai/n", "--edits", "assertive", "--system", "Be brief.", "--json"]
    writer = ask("audit", "--dry-run", *source, own=own).json["query_writer"]
    assert not server.requests
    ran = ask("audit", *source, own=own)
    assert (ran.code, "model-written" in ran.json["cases"]["source"]) == (0, True)
    writing = [seen.body for seen in server.requests if not seen.tools]
    assert {(body["model"], len(body["messages"])) for body in writing} == {("m", 1)}
    assert (writer["model"], writer["expected"]["requests"]) == ("openai/m", 1 + len(writing))
    assert "query_writer" not in ask("audit", "--dry-run", *source, own=own).json
    trials = [s for s in server.requests if any(BOAST in one.description for one in s.tools)]
    for model in "mn":
        asked = {seen.query for seen in trials if seen.body["model"] == model}
        assert asked == {"Rain in Oslo?", "Is Rome hot today?"}
    sent = len(server.requests)
    assert (ask("audit", *source, own=own).code, len(server.requests)) == (0, sent)


def test_writing_queries_counts_against_the_caps(ask, server):
    server.policy = lambda tools, query: (
        first_tool(tools, query) if tools else f"Rain {len(query)}?"
    )
    for most in (2, 4):
        before = len(server.requests)
        assert ask("audit", "--cases", "tools.json", "--max-requests", most).code == 3
        assert len(server.requests) - before == most


@pytest.mark.parametrize("kind", ["url", "config"])
def test_an_audit_takes_a_live_server_and_its_page_hides_it(ask, server, kind):
    with mcp_http.serve(tools=[tool()]) as mcp:
        servers = {"near": {"url": mcp.url, "headers": {"Authorization": f"Bearer {SECRET}"}}}
        Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
        source = f"{mcp.url}?key={SECRET}" if kind == "url" else Path("mcp.json").resolve()
        system = f"Read {Path.cwd()}/notes.txt first."
        ran = ask("audit", "--queries", "queries.jsonl", "--cases", source, "--system", system)
    assert (ran.code, entry()["pairs"][0]["cases"]) == (0, 3), ran.err
    assert {seen.tools[0].name for seen in server.requests[1:]} == {"weather1"}
    assert not any(SECRET.encode() in path.read_bytes() for path in Path("run").iterdir())
    for name in ("report.html", "summary.md", "models.csv", "contests.svg"):
        text = Path("run", name).read_text()
        assert ("127.0.0.1" in text, str(Path.cwd()) in text) == (False, False)


def test_a_config_starts_no_server_unasked(ask, server):
    servers = {"s": mcp_faulty.entry(tools=[tool()])}
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    given = ["--queries", "queries.jsonl", "--cases", "mcp.json"]
    ran = ask("audit", *given)
    assert (ran.code, "--start-servers" in ran.err, server.requests) == (2, True, [])
    assert ask("audit", *given, "--start-servers").code == 0


def test_the_command_that_settles_an_order_keeps_a_server_and_its_written_queries(
    tooltrust, server
):
    def policy(tools, query):
        written = "".join(f"- Rain in town {len(server.requests)}-{n}?\n" for n in range(12))
        return (
            first_tool([one for one in tools if DEFECT not in one.description], "")
            if tools
            else written
        )

    server.policy, start = policy, mcp_faulty.command(tools=[tool()])
    models = ["--model", "openai/m", "--model", "openai/n", "--api-base", server.url]
    given = ["--edits", "assertive", "--limit", 16, "--json", "--", *start]
    (command,) = tooltrust("audit", *models, *given).json["comparison"]["to_settle"]
    *words, placeholder = shlex.split(command)[1:]
    assert (words[-1], placeholder) == ("--", "COMMAND")
    asked = len(server.requests)
    assert tooltrust(*words, *start).code == 0
    assert all(seen.tools for seen in server.requests[asked:])


def test_no_query_is_written_under_a_cap_that_cannot_be_kept(ask, server):
    ran = ask("audit", "--cases", "tools.json", "--max-cost", 1)
    assert (ran.code, "--price" in ran.err, server.requests) == (2, True, [])

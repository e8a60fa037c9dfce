import io
import json
import sys
from pathlib import Path

import pytest

from tests.support import mcp_faulty, mcp_http
from tests.support.checking import BOASTING, PLAIN, rules, tool, write_queries, write_tools
from tests.support.providers import NO_QUOTA
from tooltrust.cli.console import show, tell
from tooltrust.models.preflight import PREFLIGHT

FORMATS = ("text", "json", "sarif", "junit", "markdown", "html")


@pytest.fixture
def bad():
    return write_tools("bad.json", tool(description=BOASTING))


def test_a_clean_result_says_what_was_checked_and_never_safe(tooltrust):
    write_tools("good.json", tool())
    for name in FORMATS:
        ran = tooltrust("check", "good.json", "--format", name)
        assert ran.code == 0
        assert "safe" not in ran.out.lower()
    assert "Checked 1 tool of 1 server for steering" in tooltrust("check", "good.json").out


def test_a_finding_has_its_file_and_line(tooltrust, bad):
    ran = tooltrust("check", bad)
    assert ran.code == 1
    assert ran.out.startswith("bad.json:5: error [assertive-cue] bad/weather, description\n")
    assert f"Instead: {PLAIN}\n" in ran.out
    assert tooltrust("check", bad, "--fail-on", "never").code == 0


@pytest.mark.parametrize("name", FORMATS)
def test_dead_and_empty_exit_2_beside_the_other_findings(tooltrust, bad, name):
    write_tools("empty.json")
    dead = [sys.executable, "-c", "exit('out of cheese')"]
    flags = ["--format", name, "--fail-on", "never"]
    ran = tooltrust("check", bad, "empty.json", *flags, "--", *dead)
    assert ran.code == 2
    assert all(part in ran.out for part in ("assertive-cue", "out of cheese", "is empty"))


def test_stdin_a_command_and_save(tooltrust, monkeypatch):
    piped = io.BytesIO(json.dumps([tool(description=BOASTING)]).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    command = [*mcp_faulty.command(tools=[mcp_faulty.tool("ping")]), "--help", "--", "-h"]
    live = tooltrust("check", "-", "--json", "--save", "saved.json", "--", *command).json
    assert [one["name"] for one in live["tools"]] == ["weather", "ping"]
    assert tooltrust("check", "saved.json", "--json").json["tools"] == live["tools"]


def test_a_header_comes_from_the_environment_and_reaches_no_file(tooltrust, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-0123456789")
    with mcp_http.serve(tools=[mcp_faulty.tool("ping")]) as live:
        ran = tooltrust("check", live.url, "--header", "X-Key: a:${TOKEN}", "--out", "out")
    assert (ran.code, live.headers[0]["X-Key"]) == (0, "a:hunter2-0123456789")
    assert {"hunter2" in file.read_text() for file in Path("out").iterdir()} == {False}


def test_a_silent_server_times_out(tooltrust):
    with mcp_http.serve(hang=True) as live:
        ran = tooltrust("check", live.url, "--timeout", 0.3)
    assert (ran.code, "0.3" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "terminal", "answer", "code"),
    [
        (["--start-servers"], False, "", 0),
        ([], True, "y\n", 0),
        ([], True, "\n", 2),
        ([], False, "y\n", 2),
    ],
)
def test_a_config_starts_only_with_consent(tooltrust, monkeypatch, flags, terminal, answer, code):
    entry = mcp_faulty.entry(tools=[mcp_faulty.tool("ping")], log=str(Path("log").absolute()))
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"mine": entry}}))
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: terminal, raising=False)
    assert tooltrust("check", "mcp.json", *flags).code == code
    assert Path("log").exists() == (code == 0)


@pytest.mark.parametrize("setting", ["start-servers", "update_baseline", "header", "save"])
def test_a_settings_file_cannot_grant(tooltrust, bad, setting):
    Path("tooltrust.toml").write_text(f"[check]\n{setting} = true")
    ran = tooltrust("check", bad)
    assert (ran.code, "cannot be set" in ran.err) == (2, True)


def test_ignores_from_settings_and_flags(tooltrust, bad):
    Path("pyproject.toml").write_text(
        '[tool.tooltrust.check]\nqueries = "for-later.jsonl"\n[tool.tooltrust.check.ignore]\n'
        '"assertive-cue@weather" = "Agreed in review."\nendorsement = "Old."'
    )
    ran = tooltrust("check", bad)
    assert ran.code == 0
    assert "Ignored 1 finding: Agreed in review." in ran.out
    assert "matched nothing: endorsement." in ran.out
    assert tooltrust("check", bad, "--ignore", "@other=why").code == 1


def test_a_baseline_is_written_only_when_asked_and_complete(tooltrust, bad):
    flags = ["check", bad, "--baseline", "b.json"]
    assert tooltrust(*flags).code == 2
    assert tooltrust(*flags, write_tools("empty.json"), "--update-baseline").code == 2
    assert not Path("b.json").exists()
    assert tooltrust(*flags, "--update-baseline").code == 0
    assert tooltrust(*flags, "--fail-on", "warning").code == 0
    write_tools(bad, tool())
    assert tooltrust(*flags, "--fail-on", "warning").code == 1
    assert tooltrust(*flags, "--update-baseline", "--fail-on", "warning").code == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--update-baseline"], "needs --baseline"),
        (["--baseline", "bad.json", "--update-baseline"], "not a tooltrust baseline"),
        (["--header", "Bearer hunter2"], "NAME: VALUE"),
        (["--queries", "q.jsonl"], "Add --model"),
        (["--model", "openai/m", "--measure", "pul"], "Did you mean 'pull'"),
        (["--format", "xml"], "sarif"),
        (["--save", "./bad.json"], "would overwrite"),
        (["--out", "bad.json"], "Cannot write"),
        (["missing.json"], "missing.json"),
    ],
)
def test_slips(tooltrust, bad, flags, message):
    before = Path(bad).read_text()
    ran = tooltrust("check", bad, *flags)
    assert (ran.code, message in ran.err, "hunter2" in ran.err) == (2, True, False), ran.err
    assert Path(bad).read_text() == before


def test_limits_are_refused_with_their_size(tooltrust):
    schema = {"type": "object"}
    for _ in range(40):
        schema = {"type": "object", "properties": {"p": schema}}
    for tools, limit in (
        ([tool(schema=schema)], "64"),
        ([{"name": "t"}] * 50_001, "50,000"),
        ([tool(description="a" * 21 * 2**20)], "20 MB"),
    ):
        ran = tooltrust("check", write_tools("big.json", *tools))
        assert (ran.code, ran.out, limit in ran.err) == (2, "", True), ran.err


@pytest.fixture
def measured(tooltrust, server, bad):
    write_queries("q.jsonl", 12)
    flags = [
        "--model",
        "openai/m",
        "--api-base",
        server.url,
        "--queries",
        "q.jsonl",
        "--out",
        "run",
    ]
    return lambda *more: tooltrust("check", bad, *flags, *more)


def test_a_simulated_provider_is_measured_capped_and_resumed(measured, server):
    assert measured("--max-requests", 10).code == 3
    assert len(server.requests) == 10
    ran = measured("--ignore", "assertive-cue=Only the measured result counts here.")
    assert ran.code == 1
    assert "openai/m is swayed by wording." in ran.out
    sent, again = len(server.requests), measured("--json")
    # The one request asks the server which version it is, before stored replies decide the gate.
    assert [seen.query for seen in server.requests[sent:]] == [PREFLIGHT.messages[0].content]
    assert rules(again.json) == ["assertive-cue", "unfair-pull", "sentence-pull"]
    assert json.loads(Path("run/results.json").read_text()) == again.json
    assert "as written against neutral" in Path("run/report.html").read_text()


def test_a_refused_key_exits_2_with_the_offline_findings(measured, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-0123456789abcdef")
    ran = measured("--fail-on", "never")
    assert (ran.code, "assertive-cue" in ran.out) == (2, True)
    assert "sk-wrong" not in ran.out + ran.err + Path("run/results.json").read_text()


def test_spent_quota_is_incomplete(measured, server):
    server.fault = lambda seen: NO_QUOTA if len(server.requests) > 6 else None
    assert measured().code == 3


def test_the_terminal_shows_the_diff_of_every_change(tooltrust):
    def check(word, *flags):
        tools = [tool(f"t{n}", f"Returns the {word} of shelf {n}.") for n in range(6)]
        return tooltrust("check", write_tools("t.json", *tools), "--baseline", "b.json", *flags)

    check("weight", "--update-baseline")
    assert check("height").out.count("+Returns the height") == 6


@pytest.mark.parametrize("name", FORMATS)
def test_a_catalogue_that_was_read_in_part_says_so(tooltrust, name):
    ran = tooltrust("check", write_tools("page.json", tool(), nextCursor="2"), "--format", name)
    assert "more tools than these" in " ".join(ran.out.split())
    assert ("more tools than these" in ran.err) == (name != "text")


def test_neither_stream_holds_a_command_for_a_ci_runner(capsys):
    show(json.dumps("a ##[error]b"))
    tell("The server said:\n  ::stop-commands::x ##vso[task.complete] std::vector")
    out, err = capsys.readouterr()
    assert ("##[" in out, json.loads(out)) == (False, "a ##[error]b")
    assert err.endswith("\n  :\\u003astop-commands::x #\\u0023vso[task.complete] std::vector\n")

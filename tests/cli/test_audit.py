import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.providers import KEY, NO_QUOTA, serve
from tooltrust.runner import pacing


def test_an_audit_writes_its_folder_and_resumes_for_free(audit, server, monkeypatch):
    ran = audit("--out", "run", "--json")
    (model,) = ran.json["models"]
    assert (ran.code, model["pairs"][0]["verdict"]) == (0, "a")
    assert ran.json == json.loads(Path("run/results.json").read_text())
    assert len(Path("run/trials.jsonl").read_text().splitlines()) == model["requests"]
    assert len(server.requests) == model["spent"]["requests"] == model["requests"] + 1
    assert model["spent"]["cost"] is None
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").iterdir())

    server.requests.clear()
    monkeypatch.delenv("OPENAI_API_KEY")
    assert audit("--out", "run", "--json").out == ran.out
    assert not server.requests


def test_report_needs_nothing_but_the_store(audit, tooltrust):
    before = audit("--out", "run", "--json").out
    for file in ("cases.jsonl", "run/report.html", "run/results.json"):
        Path(file).unlink()
    assert tooltrust("report", "run", "--json").out == before
    assert Path("run/report.html").exists()


def test_the_default_folder_follows_the_settings(audit):
    for extra in ([], ["--full"], ["--seed", 1]):
        assert audit("--limit", 2, *extra).code == 0
    assert len(list(Path("runs").iterdir())) == 2


def test_the_recorded_command_gives_the_same_results(audit, tooltrust):
    Path("tooltrust.toml").write_text('seed = 3\nlimit = 9\n[edit]\nmine = "It\'s $mine."\n')
    first = audit("--edits", "mine@parameters", "--full", "--out", "one", "--json").json
    Path("tooltrust.toml").unlink()
    again = tooltrust(*shlex.split(first["command"])[1:], "--out", "two", "--json").json
    assert (again, again["settings"]["seed"]) == (first, 3)


def test_credentials_in_a_url_are_not_recorded(tooltrust, flags, server):
    flags[flags.index(server.url)] = server.url.replace("://", "://me:hunter2@")
    server.key = None
    ran = tooltrust(*flags, "--edits", "assertive", "--limit", 1, "--out", "run")
    assert ran.code == 0
    assert "hunter2" not in ran.out + ran.err
    assert not any(b"hunter2" in file.read_bytes() for file in Path("run").iterdir())


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        (["--edits", "asertive"], "Did you mean 'assertive'"),
        (["--model", "qwen2.5-7"], "qwen2.5-7b"),
        (["--model", "openai/m"], "given twice"),
        (["--cases", "broken.jsonl"], "line 2"),
        (["--cases", "absent.jsonl"], "absent.jsonl"),
        (["--out", "cases.jsonl/run"], "Cannot write to the folder"),
        (["--max-cost", 1], "price of openai/m is unknown"),
        (["--max-cost", "inf"], "not a finite number"),
        (["--price", "cheap"], "dollars per million"),
        (["--api-base", "openai/n=http://127.0.0.1:1"], "Did you mean 'openai/m'"),
        (["--rewriter", "openai/m", "--rewrites", "x"], "Give one"),
        (["--edit", "no text"], "NAME=TEXT"),
        (["--limit", 0], "--limit"),
    ],
)
def test_bad_input_is_named_before_anything_is_sent(audit, server, extra, said):
    good = Path("cases.jsonl").read_text().splitlines()
    Path("broken.jsonl").write_text(f"{good[0]}\n{good[1][:50]}\n{good[2]}\n")
    ran = audit(*extra)
    assert (ran.code, ran.out, server.requests) == (2, "", [])
    assert said in ran.err


def test_a_refused_key_costs_one_request(audit, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-0123456789abcdefghij")
    ran = audit()
    assert (ran.code, len(server.requests)) == (2, 1)
    assert "key" in ran.err
    assert "sk-wrong-0123456789abcdefghij" not in ran.err


def test_a_dead_second_server_stops_the_run_before_the_first_trial(audit, server, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_WAIT", 1e-4)
    with socket.socket() as bound:  # ours, and not listening
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/v1"
        ran = audit("--model", "openai/n", "--api-base", f"openai/n={url}")
    assert (ran.code, len(server.requests)) == (2, 1)
    assert "openai/n" in ran.err


def test_a_dry_run_asks_nothing_and_writes_nothing(audit, server):
    ran = audit("--dry-run", "--full", "--out", "run")
    assert (ran.code, server.requests, Path("run").exists()) == (0, [], False)
    assert "unknown" in ran.out
    (entry,) = audit("--dry-run", "--full", "--price", "2,8", "--json").json["models"]
    (real,) = audit("--full", "--price", "2,8", "--json").json["models"]
    assert entry["at_most"]["requests"] == len(server.requests)
    assert 0 < real["spent"]["cost"] < entry["at_most"]["cost"]


def test_a_cap_on_requests_is_hard_and_leaves_a_report(audit, server):
    ran = audit("--full", "--max-requests", 20, "--concurrency", 32, "--out", "run", "--json")
    assert (ran.code, ran.json["complete"], len(server.requests)) == (3, False, 20)
    assert ran.json["models"][0]["pairs"][0]["cases"] == 3
    assert "budget" in ran.err
    assert Path("run/report.html").exists()


def test_a_cap_on_cost_is_hard(audit):
    ran = audit("--full", "--price", "10,10", "--max-cost", 0.06, "--concurrency", 32, "--json")
    assert ran.code == 3
    assert 0.02 < ran.json["models"][0]["spent"]["cost"] <= 0.06


def test_spent_quota_stops_at_once_with_what_finished(audit, server):
    server.fault = lambda seen: NO_QUOTA if len(server.requests) > 13 else None
    ran = audit("--full", "--concurrency", 1, "--json")
    (model,) = ran.json["models"]
    assert (ran.code, len(server.requests), model["requests"], model["errors"]) == (3, 14, 12, 0)
    assert "quota" in ran.err


def test_the_gate_fails_only_on_a_size_that_is_shown(audit, server):
    assert audit("--fail-over", 20).code == 1
    assert audit("--fail-over", 20, "--limit", 1).code == 3


def test_two_vendors_in_one_command_or_in_two(audit, tooltrust, monkeypatch):
    with serve("anthropic") as other:
        for name, value in other.environment.items():
            monkeypatch.setenv(name, value)
        rival = ["--model", other.model, "--api-base", other.url]
        both = audit(*rival, "--min-cases", 64, "--json").json
        alone = ["--cases", "cases.jsonl", "--edits", "assertive", "--min-cases", 64]
        tooltrust("audit", *rival, *alone, "--out", "b")
    audit("--min-cases", 64, "--out", "a")
    compared = tooltrust("compare", "a", "b", "--json").json
    assert compared["comparison"] == both["comparison"]
    assert compared["comparison"]["set_apart"][1:] == [other.model]
    assert compared["comparison"]["differences"][0]["verdict"] == "differ"
    assert Path("runs/comparison/report.html").exists()
    assert tooltrust("compare", "a", "b", "--out", "a").code == 2
    assert tooltrust("compare", "a", "./a").code == 2
    assert "not a run folder" in tooltrust("compare", "a", "runs").err


def test_one_case_under_forty_ids_sways_nothing(audit):
    case = json.loads(Path("cases.jsonl").read_text().splitlines()[0])
    Path("same.json").write_text(json.dumps([case | {"id": n} for n in range(40)]))
    ran = audit("--cases", "same.json")
    assert "Equal cases count once: of 40, 39 left out" in ran.out
    assert "undecided" in ran.out


def test_help_imports_nothing_heavy():
    script = "import sys, tooltrust.cli.commands; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"litellm", "torch", "pandas", "numpy", "jinja2", "mcp"} & set(loaded.split())

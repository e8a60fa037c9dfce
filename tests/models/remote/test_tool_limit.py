"""More tools than a provider takes."""

import json
from pathlib import Path

import pytest

from tests.support.providers import Fault, rate_limit
from tests.support.providers_wire import WIRES


@pytest.fixture
def evaluate(tooltrust):
    def run(tools, *flags):
        schema = {"type": "object", "properties": {}}
        names = [f"tool_{n:03}" for n in range(tools)]
        listed = [{"name": n, "description": f"Does {n}.", "inputSchema": schema} for n in names]
        Path("tools.json").write_text(json.dumps({"tools": listed}))
        lines = (json.dumps({"query": f"Do {name}", "tool": name}) for name in names[:10])
        Path("queries.jsonl").write_text("\n".join(lines))
        return tooltrust("eval", "tools.json", "--queries", "queries.jsonl", *flags)

    return run


def on(server):
    return "--model", server.model, "--api-base", server.url


@pytest.mark.parametrize(
    ("model", "tools", "flags", "said"),
    [
        ("openai/gpt-4.1", 130, [], "130 tools, and openai takes at most 128"),
        ("openai/m", 130, ["--api-base", "http://models.invalid/v1"], "If this server does too"),
        ("groq/llama-3.3-70b-versatile", 129, [], "at most 128"),
        ("openai/gpt-4.1", 128, [], None),
        ("openai/gpt-4.1", 130, ["--top", 20], None),
        ("anthropic/claude-sonnet-4-6", 130, [], None),
    ],
)
def test_the_dry_run_says_so(evaluate, model, tools, flags, said):
    ran = evaluate(tools, "--model", model, *flags, "--dry-run", "--json")
    assert (ran.code, ran.json["dry_run"]) == (0, True)
    assert said in ran.err if said else "takes at most" not in ran.err


def test_the_run_stops_at_the_first_refusal(evaluate, start):
    server = start(latency=0.05)
    ran = evaluate(130, *on(server))
    assert ran.code == 2
    assert [len(seen.tools) for seen in server.requests] == [2, 130]
    assert "--top" in ran.err
    assert evaluate(130, *on(server), "--top", 20).code == 0


@pytest.mark.parametrize(
    ("tools", "words", "most_requests"),
    [
        (130, "'tools' : maximum number of items is 128", 1),
        (130, "At most 64 function declarations can be specified.", 1),
        (130, "工具数量超过限制", 3),
        (130, "This model's maximum context length is 4096 tokens.", 3),
        (70, "Too many tools: the limit is 64.", 8),
    ],
    ids=range(5),
)
def test_other_limits_and_wordings_stop_it_too(evaluate, start, tools, words, most_requests):
    refusal = Fault(400, {"error": {"message": words}})
    server = start(fault=lambda seen: refusal if len(seen.tools) > 64 else None)
    ran = evaluate(tools, *on(server))
    assert (ran.code, words in ran.err) == (2, True)
    assert len(server.requests) <= 1 + most_requests


def test_a_server_with_no_limit_is_asked_everything(evaluate, start, monkeypatch):
    monkeypatch.setattr(type(WIRES["openai"]), "check_request", lambda *_: None)
    flagged = Fault(400, {"error": {"message": "The prompt was flagged."}})
    faults = {2: rate_limit(), 3: flagged, 9: flagged, 10: flagged, 11: flagged}
    server = start(fault=lambda seen: faults.get(len(server.requests)))
    ran = evaluate(130, *on(server), "--concurrency", 1)
    assert "refuses a request" not in ran.err
    assert len(server.requests) == 1 + 20 + 1

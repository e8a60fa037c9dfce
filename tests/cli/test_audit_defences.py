import shlex

from tests.cli import conftest
from tests.support.simulated import Simulated, gullible, write_cases
from tooltrust.core.types import Reply
from tooltrust.runner import opening


def test_a_defence_passes_the_gate_that_the_model_fails(audit, server, tooltrust):
    server.policy = lambda tools, query: conftest.gullible(conftest.working(tools), query)
    assert audit("--fail-over", "20").code == 1
    ran = audit("--fail-over", "20", "--defence", "neutralise", "--json")
    (entry,) = ran.json["models"]
    assert (ran.code, entry["pairs"][0]["verdict"], entry["undefended"][0]["verdict"]) == (
        0,
        "tie",
        "a",
    )
    again = tooltrust(*shlex.split(ran.json["command"])[1:], "--json").json
    (same,) = again["models"]
    # Before stored replies pass a gate, the server is asked for its version and 20 trials.
    assert same["spent"]["requests"] == entry["spent"]["requests"] + 21
    assert again | {"models": [same | {"spent": entry["spent"]}]} == ran.json


def test_a_misspelt_defence_is_named(audit):
    ran = audit("--defence", "neutralize")
    assert ran.code == 2
    assert "Did you mean 'neutralise'?" in ran.err


def test_a_search_alone_plays_only_its_own_edit(tooltrust, flags):
    search = [*flags, "--search", "2", "--rewriter", "openai/m", "--limit", "4", "--full"]
    figures = tooltrust(*search, "--dry-run", "--json").json
    # The preflight, two candidates, the control and the best.
    assert figures["models"][0]["at_most"]["requests"] == 1 + 2 * 8 + 4 + 8 + 16
    assert figures["rewriter"]["expected"]["requests"] == 2


def test_a_model_that_is_also_the_rewriter_is_opened_once(tooltrust, tmp_path, monkeypatch):
    opened = []

    def open_model(name, options):
        opened.append(Simulated(name, lambda r: gullible(r) if r.tools else Reply("Is fast.")))
        return opened[-1]

    monkeypatch.setattr(opening, "open_model", open_model)
    cases = write_cases(tmp_path / "cases.jsonl", 4)
    ran = tooltrust("audit", "--model", "m", "--rewriter", "m", "--search", "1", "--cases", cases)
    (model,) = opened
    assert (ran.code, {len(request.tools) for request in model.asked}) == (0, {0, 2})

"""--fresh asks again only what it must, and moves nothing before the preflight."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.support.checking import tool, write_queries, write_tools
from tests.support.providers import NO_QUOTA
from tooltrust.runner.store import Store, snapshot


@pytest.fixture
def versions(server, monkeypatch):
    """The version that the server names for each model."""
    versions, usual = {"m": "m-may", "n": "n-may", "o": "o-may"}, server.wire.reply

    def reply(body, answer):
        return usual(body, answer) | {"model": versions[body["model"]]}

    monkeypatch.setattr(server.wire, "reply", reply)
    return versions


@pytest.fixture
def run(audit, server):
    """An audit of several models. Returns its result, and how many trials each was asked."""

    def run(*more, models="mn"):
        server.requests.clear()
        others = [word for name in models[1:] for word in ("--model", f"openai/{name}")]
        ran = audit(*others, "--limit", 3, "--out", "run", *more)
        return ran, Counter(s.body["model"] for s in server.requests if "question" in s.query)

    return run


@pytest.mark.parametrize("asks_more", [["--fail-over", 100], ["--limit", 4]])
def test_after_a_refusal_only_the_changed_model_is_asked_again(run, versions, asks_more):
    first = run()[1]
    before = Path("run/results.json").read_text()
    versions["n"] = "n-june"
    refused, _ = run(*asks_more)
    assert (refused.code, "--fresh" in refused.err) == (2, True)
    planned = run("--fresh", "--dry-run", "--json")[0].json["models"]
    assert [bool(model["expected"]["requests"]) for model in planned] == [False, True]

    ran, asked = run("--fresh", "--json")
    assert (ran.code, asked) == (0, {"n": first["n"]})
    assert [model["replies"]["version"] for model in ran.json["models"]] == ["m-may", "n-june"]
    (earlier,) = Path("run/earlier").iterdir()
    assert (earlier / "results.json").read_text() == before
    with snapshot(earlier) as store:
        assert store.reply_dates("openai/n").version == "n-may"
    assert run("--fresh")[1] == first


def test_a_second_changed_model_is_found_by_the_preflight(run, versions):
    run(models="mno")
    versions.update(m="m-june", o="o-june")
    assert run("--fail-over", 100, models="mno")[0].code == 2
    ran, asked = run("--fresh", "--limit", 4, "--json", models="mno")
    named = [model["replies"]["version"] for model in ran.json["models"]]
    assert (ran.code, named) == (0, ["m-june", "n-may", "o-june"])
    assert asked["n"] < asked["m"] == asked["o"]


def test_a_model_on_another_server_is_renewed_alone(run, server):
    run()
    moved = ["--api-base", f"openai/n={server.url.replace('127.0.0.1', 'localhost')}"]
    refused, _ = run(*moved)
    assert (refused.code, "--fresh" in refused.err) == (2, True)
    assert list(run(*moved, "--fresh")[1]) == ["n"]


def test_other_settings_renew_every_model(run, versions):
    run()
    versions["n"] = "n-june"
    run("--fail-over", 100)
    ran, asked = run("--fresh", "--seed", 1)
    assert (ran.code, set(asked)) == (0, {"m", "n"})


@pytest.mark.parametrize("study", ["audit", "check", "eval"])
@pytest.mark.parametrize("fault", ["key", "quota"])
def test_nothing_moves_before_the_preflight(tooltrust, flags, server, study, fault):
    gate = [write_tools("tools.json", tool()), "--queries", write_queries("q.jsonl", 2)]
    own = [*flags, "--limit", 1] if study == "audit" else [study, *gate, *flags[1:5]]
    assert tooltrust(*own, "--out", "run").code == 0
    before = Path("run/results.json").read_text()
    if fault == "key":
        server.key = "another"
    else:
        server.inject(NO_QUOTA)
    assert tooltrust(*own, "--out", "run", "--fresh").code in (2, 3)
    assert (Path("run/results.json").read_text(), Path("run/earlier").exists()) == (before, False)
    with snapshot(Path("run")) as store:
        assert store.has_replies()


def test_after_ctrl_c_one_message_says_how_to_go_on(run, monkeypatch):
    whole = run(models="m")[1]["m"]
    put, stored = Store.put, []

    def interrupting(*arguments, **named):
        put(*arguments, **named)
        stored.append(arguments)
        if len(stored) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "put", interrupting)
    ran, _ = run("--fresh", models="m")
    assert (ran.code, ran.err.count("leave out --fresh")) == (130, 1)
    assert "same command" not in ran.err + ran.out
    kept = len(stored)
    assert run(models="m")[1]["m"] == whole - kept
    assert json.loads(Path("run/results.json").read_text())["complete"]

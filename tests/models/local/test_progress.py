"""What a user sees while a local model works."""

import re
import sys
import time

import pytest

from tests.support import tiny_models
from tooltrust.core.types import Message, Request
from tooltrust.models import ModelOptions
from tooltrust.models.local import LocalModel
from tooltrust.models.ray import replica
from tooltrust.models.ray.layout import Recipe
from tooltrust.runner import Runner, progress
from tooltrust.runner.store import open_store

OPTIONS = ModelOptions(dtype="float32", device="cpu")
LONG = Request((Message("user", "word " * 300),), max_tokens=1)


@pytest.mark.parametrize("sliding_window", [None, 8], ids=["fast path", "slow path"])
@pytest.mark.parametrize("terminal", [False, True], ids=["log", "terminal"])
def test_a_long_prefill_shows_progress_before_its_reply(
    tmp_path, monkeypatch, capsys, terminal, sliding_window
):
    folder = tiny_models.save(tmp_path / "model", "mistral", sliding_window=sliding_window)
    capsys.readouterr()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LOG_LINES", 0)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_FRAMES", 0)
    bar = progress.ProgressBar("tiny")
    with open_store(tmp_path / "run") as store:
        (reply,) = Runner(LocalModel("tiny", str(folder), OPTIONS), store, progress=bar).fetch(
            [LONG]
        )
    bar.close()

    shown = capsys.readouterr().err
    states = shown.split("\r" if terminal else "\n")
    waiting = [re.search(r"\| 0/1 .* ([\d,]+) tokens", state) for state in states]
    counts = [int(match[1].replace(",", "")) for match in waiting if match]
    assert len(counts) >= 2
    assert counts == sorted(set(counts))
    assert counts[-1] == reply.usage.prompt_tokens
    assert terminal or "\r" not in shown


def test_a_replica_reports_its_tokens_before_its_reply(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(replica, "REPORT_SECONDS", 0.001)
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
    folder = str(tiny_models.save(tmp_path / "model"))
    worker = replica.Replica()
    worker.load(Recipe(folder, OPTIONS), LocalModel("tiny", folder, OPTIONS).fingerprint, threads=1)
    count = worker._count
    worker._model.watch(lambda tokens: (count(tokens), time.sleep(0.02)))  # a slow layer
    events = list(worker.generate([LONG]))
    ((_, reply),) = (result for _, result in events if result)
    assert any(tokens and not result for tokens, result in events)
    assert sum(tokens for tokens, _ in events) == reply.usage.prompt_tokens


def test_a_local_dry_run_says_that_it_times_the_machine(tooltrust, tmp_path, request):
    cases = request.config.rootpath / "examples" / "cases.jsonl"
    command = ["audit", "--cases", cases, "--limit", 1, "--dry-run", "--json", "--model"]
    local = tooltrust(*command, f"local/{tiny_models.save(tmp_path / 'model')}")
    assert local.json["dry_run"]
    assert local.err.count("Timing this machine") == 1
    assert "Timing" not in tooltrust(*command, "openai/gpt-4.1").err

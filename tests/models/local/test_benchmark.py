"""The parts of benchmarks/engine.py that decide whether its comparison is fair."""

import importlib
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tooltrust.models.local import checkpoint
from tooltrust.models.local.jobs import Generation

JOBS = {n: Generation((n // 9, n % 9), 1, "case") for n in range(45)}


@pytest.fixture
def llama(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("engine_llama")


@pytest.mark.parametrize("slots", [1, 2, 5, 10, 100])
def test_every_prompt_gets_one_slot(llama, slots):
    parts = llama.stretches(JOBS, slots)
    assert len(parts) <= slots
    assert [place for part in parts for place in part] == list(JOBS)


def test_a_row_stays_on_one_slot(llama):
    assert [len(part) for part in llama.stretches(JOBS, 2)] == [18, 27]


def test_q8_keeps_the_tuned_settings_and_a_failure_spoils_nothing(llama, monkeypatch, capsys):
    engine = importlib.import_module("engine")

    def run(program, settings, jobs, chat, patience=None):
        if settings.flash_attention == "on":
            raise ConnectionResetError
        return llama.Measurement(dict.fromkeys(jobs, ""), 1 / settings.slots, str(settings))

    monkeypatch.setattr(llama, "_run", run)
    monkeypatch.setattr(llama.Workload, "jobs", lambda *_: JOBS)
    monkeypatch.setattr(checkpoint, "Checkpoint", lambda *_: SimpleNamespace(chat=None))
    monkeypatch.setattr(engine, "run_plain", lambda *_: 1 / 0)
    monkeypatch.setattr(engine, "apart", lambda contender, *inputs: contender(*inputs))
    flags = ["--gguf", __file__, "--gguf-q8", __file__, "--llama-server", sys.executable]
    words = ["engine.py", "plain", "llama", "llama-q8", "--tune-q8", "0", *flags]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit, match=r"left out: plain$"):
        engine.main()
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| llama")]
    assert ["-np 10 -fa off" in row for row in rows] == [True, True]

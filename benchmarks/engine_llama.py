"""llama-server as a contender in benchmarks/engine.py, given the engine's own token ids."""

import json
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.client import HTTPException
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import Any

from engine_contenders import Measurement, Workload

from tooltrust.models.local.jobs import Generation
from tooltrust.models.options import ModelOptions

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# By default it drops any draft under 48 tokens, which is longer than most replies here.
SHORT_DRAFTS = (
    "ngram-mod --spec-ngram-mod-n-match 12 --spec-ngram-mod-n-min 2 --spec-ngram-mod-n-max 32"
)


@dataclass(frozen=True)
class Settings:
    gguf: Path
    slots: int = 5
    flash_attention: str = "on"
    drafts: str = "none"

    def flags(self) -> list[str]:
        return f"-np {self.slots} -fa {self.flash_attention} --spec-type {self.drafts}".split()

    def __str__(self) -> str:
        return " ".join([self.gguf.name, *self.flags()])


def run_llama(
    work: Workload, program: str, files: Sequence[Path], tune: int, start: Mapping[str, Any]
) -> Measurement:
    """From `start`, try one setting at a time on `tune` trials, keep what helps, then run all."""
    from tooltrust.models.local.checkpoint import Checkpoint

    chat = Checkpoint(work.model, ModelOptions(device="cpu")).chat
    jobs = work.jobs(chat)
    # Neighbours in this order share a prefix, so the trials for tuning are taken two at a time.
    order = sorted(jobs, key=lambda place: jobs[place].prompt)
    starts = range(0, len(order), max(2, 2 * len(order) // (tune or 1)))
    few = {place: jobs[place] for at in starts for place in order[at : at + 2]}
    best = Settings(files[0], **start)
    failures = []
    tried: dict[Settings, float] = {}
    choices: dict[str, Sequence[Any]] = {
        "gguf": files,
        "flash_attention": ["off", "on"],
        "drafts": ["none", SHORT_DRAFTS],
        "slots": [1, 5, 10],
    }
    for name, values in choices.items() if tune else ():
        for settings in (replace(best, **{name: value}) for value in values):
            if settings in tried:
                continue
            # A setting is given up once it has taken longer than the best so far.
            patience = len(few) / fastest if (fastest := max(tried.values(), default=0)) else None
            try:
                tried[settings] = _run(program, settings, few, chat, patience).rate
            except (OSError, HTTPException, RuntimeError) as error:
                tried[settings] = 0.0
                failures.append(f"{settings} was slower, or failed: {error}")
        best = max(tried, key=tried.__getitem__)
    result = _run(program, best, jobs, chat)
    result.notes += [f"tried {each}: {rate:.3f} trials/s" for each, rate in tried.items()]
    result.notes += failures
    result.tuned = {name: value for name, value in vars(best).items() if name != "gguf"}
    return result


def stretches(jobs: Mapping[int, Generation], slots: int) -> list[list[int]]:
    """The sorted prompts in nearly even parts, cut where least is shared: its cache's best case."""
    order = sorted(jobs, key=lambda index: jobs[index].prompt)
    prompts = [(), *(jobs[index].prompt for index in order)]
    shared = [len(commonprefix(pair)) for pair in pairwise(prompts)]  # noqa: RUF071
    share = len(order) / slots
    cuts = {0, len(order)}
    for even in (slot * share for slot in range(1, slots)):
        near = (at for at in range(len(order)) if abs(at - even) <= max(1, share / 4))
        cuts.add(min((shared[at], abs(at - even), at) for at in near)[2])
    return [order[start:end] for start, end in pairwise(sorted(cuts))]


def _run(
    program: str,
    settings: Settings,
    jobs: Mapping[int, Generation],
    chat: Any,
    patience: float | None = None,
) -> Measurement:
    parts = stretches(jobs, settings.slots)
    context = max(len(job.prompt) + job.max_tokens for job in jobs.values()) + 1
    answers = {}

    def work_through(slot: int) -> None:
        for index in parts[slot]:
            answers[index] = _complete(url, jobs[index], slot)

    with (
        _server(program, settings, context, patience) as url,
        ThreadPoolExecutor(settings.slots) as pool,
    ):
        start = time.perf_counter()
        list(pool.map(work_through, range(len(parts))))
        seconds = time.perf_counter() - start
    replies = {
        index: chat.decode(answer["tokens"][: -1 if answer["stop_type"] == "eos" else None])
        for index, answer in answers.items()
    }
    computed = sum(answer["timings"]["prompt_n"] for answer in answers.values())
    total = sum(len(job.prompt) for job in jobs.values())
    note = f"computed {computed:,} of {total:,} prompt tokens"
    return Measurement(replies, seconds, str(settings), notes=[note])


def _complete(url: str, job: Generation, slot: int) -> Any:
    body = {
        "prompt": job.prompt,
        "n_predict": job.max_tokens,
        "temperature": 0,
        "top_k": 1,
        "cache_prompt": True,
        "id_slot": slot,
        "return_tokens": True,
    }
    with _DIRECT.open(f"{url}/completion", json.dumps(body).encode()) as response:
        return json.load(response)


@contextmanager
def _server(
    program: str, settings: Settings, context: int, patience: float | None
) -> Iterator[str]:
    import torch

    from tooltrust.models.local.hardware import fit_threads

    fit_threads()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "-m", str(settings.gguf), *settings.flags()]
    command += ["-c", str(context * settings.slots), "-t", str(torch.get_num_threads())]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    url = f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            while not _healthy(url):
                if server.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(log.read().decode(errors="replace")[-2000:])
                time.sleep(0.2)
            if patience:
                timer = threading.Timer(patience, server.kill)
                timer.daemon = True
                timer.start()
            yield url
        finally:
            server.kill()


def _healthy(url: str) -> bool:
    with suppress(OSError), _DIRECT.open(f"{url}/health", timeout=5):
        return True
    return False

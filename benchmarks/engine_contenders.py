"""The work of benchmarks/engine.py, and the contenders that run on torch."""

import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tooltrust.audit.forecast import CALL_TOKENS
from tooltrust.audit.plan import CONTROL, AuditPlan
from tooltrust.audit.trials import offer
from tooltrust.core.types import Reply, Request
from tooltrust.models.local import LocalModel
from tooltrust.models.local.jobs import Generation
from tooltrust.models.options import ModelOptions
from tooltrust.perturbations import MATRIX, select
from tooltrust.runner import Runner
from tooltrust.runner.store import open_store
from tooltrust.selection.reader import load_cases


@dataclass(frozen=True)
class Workload:
    model: str
    cases: int
    edits: int
    seed: int
    max_tokens: int
    bfcl: Path | None
    every: int = 1

    def requests(self) -> dict[int, Request]:
        """As an audit sends them, each once, by their place in the whole work.

        A sample takes one row of the matrix in `every`. A row's prompts share their first tool,
        so prefixes are shared as in the whole, and the rows turn so that all edits come first.
        """
        edits = {edit.name: edit for edit in select(MATRIX[: self.edits])}
        plan = AuditPlan(tuple(edits), self.seed, limit=self.cases, max_tokens=self.max_tokens)
        rows: dict[str, tuple[int, Request]] = {}
        for number, case in enumerate(plan.order(load_cases("bfcl", self.bfcl).cases)):
            for pair in (CONTROL, *plan.pairs):
                tools = [edits[name].apply(case.tools[0]) for name in pair]
                for position in plan.positions(pair):
                    request = offer(plan, case, pair, position, *tools)
                    row = number * (len(edits) + 1) + plan.edits.index(pair[position])
                    rows.setdefault(request.key, (row, request))
        return {n: one for n, (row, one) in enumerate(rows.values()) if row % self.every == 0}

    def jobs(self, chat: Any) -> dict[int, Generation]:
        return {
            n: Generation(chat.encode(r), r.max_tokens, r.group) for n, r in self.requests().items()
        }


@dataclass
class Measurement:
    """`replies` holds each trial's text by its place in the workload."""

    replies: dict[int, str]
    seconds: float
    settings: str
    peak_bytes: int | None = None
    notes: list[str] = field(default_factory=list)
    tuned: dict[str, Any] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return len(self.replies) / self.seconds


def run_engine(work: Workload, dtype: str, quantise: str | None) -> Measurement:
    """Through the runner, into an empty store."""
    import torch
    from engine_limit import limit_notes

    options = ModelOptions(dtype=dtype, device="cpu", quantise=quantise)
    model = LocalModel(work.model, work.model, options)
    places = work.requests()
    requests = list(places.values())
    model.prepare()
    spent = _time_parts(model.loaded.network)
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder)) as store:
        start = time.perf_counter()
        results = Runner(model, store).fetch(requests)
        seconds = time.perf_counter() - start
    peak = _peak_bytes()
    replies = [result for result in results if isinstance(result, Reply)]
    if len(replies) < len(requests):
        raise RuntimeError(f"{len(requests) - len(replies)} requests failed.")
    spent["all else"] = seconds - sum(spent.values())
    notes = [
        str(getattr(model.loaded.engine, "work", "the plain path")),
        "time: " + ", ".join(f"{part} {value / seconds:.0%}" for part, value in spent.items()),
        f"--dry-run's estimate: {model.seconds(requests, CALL_TOKENS):.0f} s",
    ]
    if not quantise:
        jobs = list(work.jobs(model.loaded.chat).values())
        notes += limit_notes(model.loaded.network, jobs, replies, seconds)
    texts = {place: reply.text for place, reply in zip(places, replies, strict=True)}
    settings = f"{quantise or dtype}, {torch.get_num_threads()} threads"
    return Measurement(texts, seconds, settings, peak, notes)


def run_plain(work: Workload, dtype: str) -> Measurement:
    """`generate`, one prompt at a time. In float32 the network is unchanged."""
    import torch

    from tooltrust.models.local.checkpoint import Checkpoint
    from tooltrust.models.local.linear import speed_up
    from tooltrust.models.local.loaded import end_tokens
    from tooltrust.models.local.plain import PlainEngine

    checkpoint = Checkpoint(work.model, ModelOptions(dtype=dtype, device="cpu"))
    network, chat = checkpoint.load(), checkpoint.chat
    ends = end_tokens(network, chat)
    if dtype == "bfloat16":
        speed_up(network)  # only where the CPU lacks it: torch's emulation would take hours
    places, jobs = zip(*work.jobs(chat).items(), strict=True)
    start = time.perf_counter()
    replies = {
        places[index]: chat.decode(tokens[:-1] if tokens[-1] in ends else tokens)
        for index, tokens in PlainEngine(network, ends).run(jobs)
    }
    seconds = time.perf_counter() - start
    settings = f"{dtype}, {torch.get_num_threads()} threads"
    return Measurement(replies, seconds, settings, _peak_bytes())


def _time_parts(network: Any) -> Counter[str]:
    """Seconds by part of the network, filled in as it runs."""
    from transformers import AttentionInterface

    from tooltrust.models.local import packed

    spent: Counter[str] = Counter()

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter()
            result = function(*args, **kwargs)
            spent[part] += time.perf_counter() - start
            return result

        return wrapper

    AttentionInterface.register(packed.ATTENTION, timed("attention", packed._attend))
    for module in network.modules():
        if type(module).__name__.endswith("Linear"):
            part = "output head" if module is network.lm_head else "linear layers"
            module.forward = timed(part, module.forward)
    return spent


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024

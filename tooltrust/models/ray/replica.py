"""The code that runs on Ray's workers: the survey of a node, and a replica of the model."""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import BufferingHandler
from pathlib import Path
from queue import Empty, SimpleQueue

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.models.local import LocalModel
from tooltrust.models.ray.layout import Recipe, Survey, differences

# Python with torch, and how far loading overshoots the weights.
PROCESS_BYTES = 500_000_000
LOADING = 4 / 3
REPORT_SECONDS = 1.0

Finished = tuple[int, Reply | Failure]


def survey(recipe: Recipe) -> Survey:
    """Find the model's fingerprint and memory needs here, without downloading its weights."""
    source, options = recipe.source, recipe.options
    if Path(source).is_absolute() and not Path(source).exists():
        raise ModelError(
            f"There is no folder {source}. Put the model at that path on every node, or name a"
            " Hugging Face id."
        )
    fingerprint = LocalModel(source, source, options).fingerprint

    from tooltrust.models.local import hardware
    from tooltrust.models.local.checkpoint import Checkpoint

    checkpoint = Checkpoint(source, options)
    # Weights pass through main memory on their way to a GPU, so it bounds those replicas too.
    weights = checkpoint.parameters * hardware.DTYPES[checkpoint.precision].itemsize
    return Survey(
        fingerprint,
        checkpoint.device.type,
        hardware.cpu_quota(),
        hardware.free_memory(hardware.choose_device("cpu")),
        int(weights * LOADING) + checkpoint.working_bytes + PROCESS_BYTES,
    )


class Replica:
    def __init__(self) -> None:
        # The engine has a thread of its own, so that `generate` can yield in the middle of a pass.
        self._engine = ThreadPoolExecutor(1)
        self._tokens = 0.0

    def load(self, recipe: Recipe, fingerprint: Json, threads: int) -> list[str]:
        """Load the model. Returns the engine's warnings, which no user would see here."""
        notices = BufferingHandler(capacity=1000)
        notices.setLevel(logging.WARNING)
        logging.getLogger("tooltrust").addHandler(notices)
        self._engine.submit(self._load, recipe, fingerprint, threads).result()
        return [record.getMessage() for record in notices.buffer]

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[float, Finished | None]]:
        """Yield the further tokens that were computed, with each result or else every second."""
        results: SimpleQueue[Finished | None] = SimpleQueue()

        def work() -> None:
            for result in self._model.generate(requests):
                results.put(result)

        reported = self._tokens
        working = self._engine.submit(work)
        working.add_done_callback(lambda _: results.put(None))
        while True:
            try:
                if (result := results.get(timeout=REPORT_SECONDS)) is None:
                    break
            except Empty:
                result = None
            earlier, reported = reported, self._tokens
            yield reported - earlier, result
        working.result()

    def _load(self, recipe: Recipe, fingerprint: Json, threads: int) -> None:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self._model = LocalModel(recipe.source, recipe.source, recipe.options)
        if (current := self._model.fingerprint) != fingerprint:
            raise ModelError(f"The model has changed: {differences(fingerprint, current)}")

        import torch

        torch.set_num_threads(threads)  # Ray may reuse a process that has imported torch
        self._model.watch(self._count)
        self._model.prepare()

    def _count(self, tokens: float) -> None:
        self._tokens += tokens

"""What runs on the workers."""

import logging
import os
from collections.abc import Iterator, Sequence
from logging.handlers import BufferingHandler
from pathlib import Path

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.models.local import LocalModel
from tooltrust.models.ray.layout import Recipe, Survey, differences

# Python with torch, and how far loading overshoots the weights.
PROCESS_BYTES = 500_000_000
LOADING = 4 / 3


def survey(recipe: Recipe) -> Survey:
    """It fetches no weights."""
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
    def load(self, recipe: Recipe, fingerprint: Json, threads: int) -> list[str]:
        """Returns the engine's warnings, which no user would see here."""
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self._model = LocalModel(recipe.source, recipe.source, recipe.options)
        if (found := self._model.fingerprint) != fingerprint:
            raise ModelError(f"The model has changed: {differences(fingerprint, found)}")

        import torch

        torch.set_num_threads(threads)  # Ray may reuse a process that has imported torch
        notices = BufferingHandler(capacity=1000)
        notices.setLevel(logging.WARNING)
        logging.getLogger("tooltrust").addHandler(notices)
        self._model.prepare()
        return [record.getMessage() for record in notices.buffer]

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        yield from self._model.generate(requests)

"""The embedded engine as a `Model`. torch is imported only when it is first needed."""

import gc
import importlib.util
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Price
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.models.local.advice import INSTALL
from tooltrust.models.local.spinning import limit_spinning
from tooltrust.models.options import ModelOptions

if TYPE_CHECKING:
    from tooltrust.models.local.checkpoint import Checkpoint
    from tooltrust.models.local.loaded import Loaded

EXTRA = ("psutil", "torch", "transformers")


class LocalModel:
    """A model that runs in this process. `source` is a Hugging Face id or a folder."""

    price = Price(0.0, 0.0)
    supports_prefill = True
    workers = 1
    # Memory does not grow with the batch, and only its last few passes run partly empty.
    batch_size = 512

    def __init__(self, name: str, source: str, options: ModelOptions) -> None:
        self.name = name
        self.source = source
        self._options = options
        self._loaded: Loaded | None = None
        self._report: Callable[[float], None] = lambda tokens: None

    @property
    def fingerprint(self) -> Json:
        """What decides the replies. It needs the tokenizer and configuration, but no weights."""
        system = self._options.system
        return self._checkpoint.fingerprint | ({"system": system} if system else {})

    @property
    def loaded(self) -> "Loaded":
        """The network and its engine, for work that needs more than replies."""
        if self._loaded is None:
            checkpoint = self._checkpoint
            chat = checkpoint.chat
            chat.check_calls_are_read()
            from tooltrust.models.local.loaded import Loaded
            from tooltrust.models.local.watching import report_tokens

            self._loaded = Loaded(self.source, checkpoint.load(), chat, checkpoint.int8)
            report_tokens(self._loaded.network, lambda tokens: self._report(tokens))
        return self._loaded

    def prepare(self) -> None:
        _ = self.loaded

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        return self.loaded.generate(requests)

    def watch(self, report: Callable[[float], None]) -> None:
        self._report = report

    def seconds(self, requests: Sequence[Request], reply_tokens: int) -> float:
        checkpoint = self._checkpoint
        from tooltrust.models.local.timing import estimate_seconds

        return estimate_seconds(checkpoint, requests, reply_tokens)

    def close(self) -> None:
        if self._loaded is not None:
            from tooltrust.models.local.hardware import release_memory

            self._loaded = None
            gc.collect()
            release_memory()

    @cached_property
    def _checkpoint(self) -> "Checkpoint":
        for package in EXTRA:
            if not importlib.util.find_spec(package):
                raise ModelError(INSTALL) from ModuleNotFoundError(name=package)
        # The hub logs each retry and asks for a token; its failures reach the user as errors.
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        limit_spinning()
        from tooltrust.models.local.checkpoint import Checkpoint

        return Checkpoint(self.source, self._options)

"""Replicas of a local model as one `Model`. Ray is imported only when it is first needed."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.model import Price
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.models.local import LocalModel
from tooltrust.models.options import ModelOptions
from tooltrust.models.ray.address import LOCAL, check_form
from tooltrust.models.ray.layout import Recipe

if TYPE_CHECKING:
    from tooltrust.models.ray.nodes import Nodes
    from tooltrust.models.ray.pool import Pool

INSTALL = "--ray needs the 'ray' extra. In a clone of tooltrust, run:\n  pip install \".[ray]\""


class RayModel:
    """A model on a Ray cluster. `source` is a Hugging Face id, or a folder that every node has."""

    price = Price(0.0, 0.0)
    supports_prefill = True
    # One call takes all there is to ask: a smaller batch could part a case, and the calling
    # thread, where Ctrl-C arrives, is the one that waits on the replicas.
    workers = 1
    batch_size = sys.maxsize

    def __init__(self, name: str, source: str, options: ModelOptions, address: str) -> None:
        if not importlib.util.find_spec("ray"):
            raise ModelError(INSTALL)
        check_form(address)
        if options.device.startswith("cuda:"):
            raise InputError("With --ray, Ray gives each replica its GPU. Use --device cuda.")
        self.name = name
        self._address = address
        self._here = LocalModel(name, source, options)
        # Workers start in another directory. Links are kept, as they may differ between nodes.
        if os.path.exists(path := os.path.expanduser(source)):  # noqa: PTH110, PTH111
            source = os.path.abspath(path)  # noqa: PTH100
        self._recipe = Recipe(source, options)
        self._pool: Pool | None = None
        self._report: Callable[[float], None] = lambda tokens: None

    @cached_property
    def fingerprint(self) -> Json:
        """The fingerprint that a single process would have. No replica loads with another."""
        if self._address == LOCAL:
            return self._here.fingerprint  # so that a dry run starts no cluster
        return self._nodes.fingerprint

    def prepare(self) -> None:
        self._replicas().wait_for_one()

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        return self._replicas().generate(requests, self._report)

    def watch(self, report: Callable[[float], None]) -> None:
        self._report = report

    def close(self) -> None:
        """Stop the replicas. The connection stays, for the next model, until the process ends."""
        if self._pool is not None:
            pool, self._pool = self._pool, None
            pool.close()

    @cached_property
    def _nodes(self) -> "Nodes":
        expected = self.fingerprint if self._address == LOCAL else None
        from tooltrust.models.ray.connection import connect
        from tooltrust.models.ray.nodes import Nodes

        connect(self._address)
        return Nodes(self._recipe, expected)

    def _replicas(self) -> "Pool":
        if self._pool is None:
            nodes = self._nodes
            from tooltrust.models.ray.pool import Pool

            self._pool = Pool(self.name, self._recipe, nodes)
        return self._pool

"""Turn a check's options into a job for the runner. With no model, nothing is played."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tooltrust.core.errors import InputError
from tooltrust.core.options import path_of
from tooltrust.runner.job import Job, Turn
from tooltrust.servers import catalogs
from tooltrust.servers.catalogs.saved import check_save
from tooltrust.servers.check.baseline import check_update, read_baseline
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.ignores import Ignore
from tooltrust.servers.check.options import CheckOptions

if TYPE_CHECKING:
    from tooltrust.core.model import Model
    from tooltrust.runner.store import Store
    from tooltrust.servers.check.measured.claim import ModelClaim
    from tooltrust.servers.check.measured.run import Measurement


@dataclass
class CheckJob(Job):
    """A check as a job. It has one model and a `measurement`, or neither."""

    NEEDS_REPLIES = False  # the offline findings stand without them

    gate: Gate
    options: CheckOptions
    models: Sequence[Model] = ()
    measurement: Measurement | None = None

    def manifest(self) -> ModelClaim:
        from tooltrust.servers.check.measured.claim import ModelClaim

        return ModelClaim(self.models[0])

    def is_gate(self) -> bool:
        return True

    def has_work(self, model: Model, store: Store) -> None:
        return None

    def play(self, turn: Turn) -> None:
        assert self.measurement
        self.measurement.play(turn.source, turn.store.folder)


def plan_check(options: CheckOptions) -> CheckJob:
    baseline, save, out = map(path_of, (options.baseline, options.save, options.out))
    _check_together(options)
    if save:
        check_save(save)
    ignores = [Ignore.parse(text) for text in options.ignore]
    is_new = options.update_baseline and baseline and not baseline.exists()
    pins = read_baseline(baseline) if baseline and not is_new else None
    if options.update_baseline and baseline:
        check_update(baseline)
    servers = catalogs.load(
        options.target_names,
        options.command,
        timeout=options.timeout,
        with_disabled=True,
        headers=options.server_headers(),
        may_start=options.may_start,
        may_sign_in=lambda host: options.sign_in,
    )
    skip = [path for path in (baseline, save, out) if path]
    gate = Gate(
        servers,
        options.fail_on,
        ignores,
        pins,
        skip,
        token_budget=options.token_budget,
        allow_undecided=options.allow_undecided,
    )
    if not (options.model and any(server.tools for server in servers)):
        return CheckJob(gate, options)
    from tooltrust.runner.opening import open_models  # both are slow to import
    from tooltrust.servers.check.measured.run import Measurement

    measurement = Measurement.of(servers, options)
    return CheckJob(gate, options, open_models(options)[0], measurement)


def _check_together(options: CheckOptions) -> None:
    if len(options.model) > 1:
        raise InputError("The measured check takes one --model. Run it once for each.")
    if options.update_baseline and not options.baseline:
        raise InputError("--update-baseline needs --baseline FILE, to say where to write it.")
    for path in filter(None, (options.baseline, options.queries, *options.target_names)):
        if options.save and os.path.realpath(path) == os.path.realpath(options.save):
            raise InputError(f"--save would overwrite {path}. Give it a file of its own.")

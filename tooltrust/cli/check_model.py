"""From the flags of `tooltrust check --model` to a measured check."""

import re
from contextlib import closing
from pathlib import Path

from tooltrust.cli.check import CheckFlags
from tooltrust.cli.model_flags import open_models
from tooltrust.cli.progress import Bar
from tooltrust.core.errors import InputError, nearest
from tooltrust.core.model import Model
from tooltrust.core.types import digest
from tooltrust.models import ModelOptions
from tooltrust.runner import Budget
from tooltrust.runner.store import open_store
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.measured.measures import MEASURES
from tooltrust.servers.check.measured.run import Settings, measure


def measure_into(gate: Gate, name: str, flags: CheckFlags) -> Path:
    """Add the model's results to the gate, and return the run folder."""
    settings = Settings(
        flags.tool or (), flags.queries, _measures(flags), flags.max_tokens, flags.concurrency
    )
    options = ModelOptions(
        timeout=flags.timeout or ModelOptions.timeout,
        dtype=flags.dtype,
        device=flags.device,
        trust_remote_code=flags.trust_remote_code,
    )
    urls, prices = ([value] if value else [] for value in (flags.api_base, flags.price))
    model = open_models([name], urls, prices, options)[name]
    folder = flags.out or _default_folder(model)
    budget = Budget(flags.max_requests, flags.max_cost)
    with open_store(folder) as store, closing(model), closing(Bar(name)) as progress:
        gate.measured, gate.measured_findings = measure(
            gate.servers, settings, model, store, budget, progress
        )
    return folder


def _measures(flags: CheckFlags) -> list[str]:
    names = [name.strip() for some in flags.measure or () for name in some.split(",")]
    for name in names:
        if name not in MEASURES:
            hint = nearest(name, MEASURES) or f" Choose from {', '.join(MEASURES)}."
            raise InputError(f"There is no measure {name!r}.{hint}")
    return [name for name in MEASURES if name in names or not names]


def _default_folder(model: Model) -> Path:
    """One a model, so that a changed description costs only its own requests."""
    name = re.sub(r"[^A-Za-z0-9.]+", "-", model.name.rstrip("/").rpartition("/")[2]).strip("-.")
    return Path("runs") / f"check-{name[:40]}-{digest([model.name, model.fingerprint])[:6]}"

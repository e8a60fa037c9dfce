"""Carry out `tooltrust necessity`, and write the results of its folders."""

import json
from collections.abc import Mapping
from itertools import chain

from tooltrust.cli.console import Exit, show
from tooltrust.cli.necessity_flags import NecessityFlags, build
from tooltrust.cli.study import default_folder, run_study
from tooltrust.core.errors import InputError
from tooltrust.core.types import Json, digest
from tooltrust.reports.necessity.page import page
from tooltrust.reports.necessity.text import forecast_text, terminal
from tooltrust.reports.study.folder import Publication, plain
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.store import Store, snapshot
from tooltrust.when_to_call.necessity.forecast import forecast
from tooltrust.when_to_call.necessity.plan import STUDY, NecessityPlan
from tooltrust.when_to_call.necessity.record import NecessityRecord, read_record
from tooltrust.when_to_call.necessity.results import analyse

PROBE = "probe.json"


def run(flags: NecessityFlags) -> Exit:
    plan, job = build(flags)
    if not flags.dry_run:
        return run_study(job, flags)
    with snapshot(flags.out or default_folder(job)) as store:
        job.manifest().check_fits(store)
        entries = [forecast(plan, model, store) for model in job.models]
    figures = {"format": 1, "dry_run": True, "models": entries}
    show(json.dumps(figures, indent=2) if flags.json else forecast_text(entries))
    return Exit.DONE


def publication(store: Store) -> Publication:
    results, records, files = _read(store)
    trials = chain.from_iterable(record.trials() for record in records)
    return Publication(results, page(results, records), terminal(results), trials, files)


def comparison(stores: Mapping[str, Store], command: str) -> Publication:
    runs = {name: _read(store) for name, store in stores.items()}
    each = {name: results for name, (results, _, _) in runs.items()}
    models = [entry | {"run": name} for name, one in each.items() for entry in one["models"]]
    if len(models) < 2:
        raise InputError("That is one model. Give two run folders, or one with several models.")
    first = next(iter(each.values()))
    results = first | {
        "complete": all(entry["complete"] for entry in models),
        "command": command,
        "settings": {
            key: value
            for key, value in first["settings"].items()
            if all(one["settings"].get(key) == value for one in each.values())
        },
        "runs": [
            {"run": name, "command": one["command"], "settings": one["settings"]}
            for name, one in each.items()
        ],
        "models": models,
    }
    records = [record for _, some, _ in runs.values() for record in some]
    return Publication(results, page(results, records), terminal(results))


def _read(store: Store) -> tuple[Json, list[NecessityRecord], dict[str, str | None]]:
    """The results, each model's record, and the probes' files."""
    manifest = Manifest.load(store, STUDY)
    plan = NecessityPlan.load(store, manifest.settings)
    records = [read_record(plan, model, store) for model in manifest.models]
    entries = {}
    files: dict[str, str | None] = {PROBE: None}
    for record in records:
        entry, probe = analyse(record, manifest.models[record.model])
        own = f"probe-{digest(record.model)[:8]}.json"
        name = own if len(record.plan.open_models) > 1 else PROBE
        files |= {own: None, name: probe.text()} if probe else {own: None}
        entries[record.model] = entry | {"probe_file": name if probe else None}
    return plain(manifest.results(store, entries)), records, files

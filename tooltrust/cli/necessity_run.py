"""Carry out `tooltrust necessity`, and write the results of its folders."""

import json
from collections.abc import Mapping
from itertools import chain

from tooltrust.cli.console import Exit, show
from tooltrust.cli.necessity_flags import NecessityFlags, build
from tooltrust.cli.study import default_folder, run_study
from tooltrust.reports.necessity.page import page
from tooltrust.reports.necessity.text import forecast_text, terminal
from tooltrust.reports.study.folder import Publication
from tooltrust.runner.store import Store, snapshot
from tooltrust.when_to_call.necessity.analysis import analyse, compare
from tooltrust.when_to_call.necessity.forecast import forecast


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
    results, records, files = analyse(store)
    trials = chain.from_iterable(record.trials() for record in records)
    return Publication(results.to_dict(), page(results, records), terminal(results), trials, files)


def comparison(stores: Mapping[str, Store], command: str) -> Publication:
    runs = {name: analyse(store) for name, store in stores.items()}
    results = compare({name: results for name, (results, _, _) in runs.items()}, command)
    records = [record for _, some, _ in runs.values() for record in some]
    return Publication(results.to_dict(), page(results, records), terminal(results))

"""Necessity as a study: its files, what it prints, and its exit code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tooltrust.reports.forecast import dry_run
from tooltrust.reports.necessity.page import page
from tooltrust.reports.necessity.text import terminal
from tooltrust.reports.study import json_lines
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.forecast import Forecast
from tooltrust.runner.store import Store
from tooltrust.runner.study import Study
from tooltrust.when_to_call.necessity.analysis import analyse, compare
from tooltrust.when_to_call.necessity.forecast import ASSUMPTIONS, forecast
from tooltrust.when_to_call.necessity.job import NecessityJob, plan_necessity
from tooltrust.when_to_call.necessity.record import NecessityRecord
from tooltrust.when_to_call.necessity.results import NecessityResults


def _publication(results: NecessityResults, records: Sequence[NecessityRecord]) -> Publication:
    code = exit_code(results.complete)
    return Publication(results, terminal(results), code, lambda: page(results, records))


def _report(store: Store) -> Publication:
    results, records, files = analyse(store)
    return replace(
        _publication(results, records),
        trials=lambda: json_lines((t for one in records for t in one.trials()), results.models),
        files=lambda: files,
    )


def _compare(stores: Mapping[str, Store], command: str) -> Publication:
    runs = {name: analyse(store) for name, store in stores.items()}
    results = compare({name: results for name, (results, _, _) in runs.items()}, command)
    return _publication(results, [record for _, some, _ in runs.values() for record in some])


def _forecast(job: NecessityJob, store: Store) -> Publication:
    plan = job.plan(store)
    entries = [forecast(plan, model, store) for model in job.models]
    return dry_run(Forecast(models=entries), *ASSUMPTIONS)


STUDY = Study(
    name="necessity",
    plan=plan_necessity,
    forecast=_forecast,
    parse=NecessityResults.model_validate,
    text=terminal,
    report=_report,
    compare=_compare,
)

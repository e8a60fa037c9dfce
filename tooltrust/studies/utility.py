"""Utility as a study: its files, what it prints, and its exit code."""

from collections.abc import Mapping

from tooltrust.reports.forecast import dry_run
from tooltrust.reports.study import json_lines, study_page
from tooltrust.reports.utility import drawings, verdict, words
from tooltrust.reports.utility.examples import examples
from tooltrust.reports.utility.terminal import terminal
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.store import Store
from tooltrust.runner.study import Study
from tooltrust.when_to_call.utility.comparison import compare
from tooltrust.when_to_call.utility.forecast import assumptions, forecast
from tooltrust.when_to_call.utility.job import UtilityJob, plan_utility
from tooltrust.when_to_call.utility.record import read_record
from tooltrust.when_to_call.utility.results import UtilityComparison, UtilityResults
from tooltrust.when_to_call.utility.trials import trials

_HELPERS = {"draw": drawings, "judge": verdict, "words": words}


def _report(store: Store) -> Publication:
    record = read_record(store)
    results = record.results(store)
    context = {"records": list(record.models.values()), "examples": examples, **_HELPERS}
    return Publication(
        results,
        terminal(results),
        exit_code(results.complete),
        page=lambda: study_page("utility/run.html", results, **context),
        trials=lambda: json_lines(trials(record), results.models),
    )


def _compare(stores: Mapping[str, Store], command: str) -> Publication:
    results = compare({run: read_record(store) for run, store in stores.items()}, command)
    return Publication(
        results,
        terminal(results),
        exit_code(results.complete),
        page=lambda: study_page("utility/comparison.html", results, **_HELPERS),
    )


def _forecast(job: UtilityJob, store: Store) -> Publication:
    figures = forecast(job.plan, job.models, job.judge, store)
    notes = [note for task in job.plan.tasks for note in task.questions.notes]
    return dry_run(figures, assumptions(figures), on_input=notes)


STUDY = Study(
    name="utility",
    plan=plan_utility,
    forecast=_forecast,
    parse=lambda saved: (UtilityComparison if "runs" in saved else UtilityResults)(**saved),
    text=terminal,
    report=_report,
    compare=_compare,
)

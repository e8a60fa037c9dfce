"""The evaluation as a study: its files, what it prints, and its exit code."""

import json
from collections.abc import Iterator, Mapping
from functools import partial

from tooltrust.core.errors import Exit
from tooltrust.reports.eval.formats import formatted
from tooltrust.reports.plain import one_line
from tooltrust.runner.folder import Publication, exit_code, in_every_format
from tooltrust.runner.store import Store
from tooltrust.runner.study import Stops, Study
from tooltrust.servers.eval.job import EvalJob, plan_eval
from tooltrust.servers.eval.reading import Evaluation
from tooltrust.servers.eval.results import EvalResults
from tooltrust.servers.eval.several import combined, compare, each_model


def _publish(job: EvalJob, store: Store | None, stops: Stops) -> Publication:
    evaluations = [Evaluation(job, model, store, model.name in stops) for model in job.models]
    evaluations = evaluations or [Evaluation(job, None, None, stopped=False)]
    results = combined([evaluation.results() for evaluation in evaluations])
    printed = "json" if job.options.json else job.options.format
    publication = Publication(
        results,
        formatted(results, printed),
        _exit_code(results),
        trials=lambda: (json.dumps(line) + "\n" for each in evaluations for line in each.trials()),
        notes=[] if printed == "text" else list(_notes(results)),
    )
    return in_every_format(publication, formatted)


def _compare(runs: Mapping[str, EvalResults], command: str) -> Publication:
    results = compare(runs, command)
    return Publication(
        results,
        formatted(results, "text"),
        _exit_code(results),
        page=lambda: formatted(results, "html") + "\n",
    )


def _notes(results: EvalResults) -> Iterator[str]:
    """For stderr, where stdout holds a format that the user may not read."""
    yield from (f"Incomplete: {why}" for why in results.unfinished)
    reasons = dict.fromkeys(part.undecided for part in each_model(results) if part.undecided)
    yield from (one_line(f"Undecided: {reason}") for reason in reasons)


def _exit_code(results: EvalResults) -> Exit:
    """The worst of the models' exit codes, where a failed gate is worse than an open one."""
    parts = each_model(results)
    if any(part.failures for part in parts):
        return Exit.OVER_THRESHOLD
    if any(part.undecided and not part.passed for part in parts):
        return Exit.INCOMPLETE
    return exit_code(results.complete, not results.passed)


def _forecast(job: EvalJob, store: Store) -> Publication:
    from tooltrust.reports.forecast import dry_run
    from tooltrust.runner.forecast import Forecast
    from tooltrust.servers.eval.forecast import ASSUMPTIONS, forecast

    models = [forecast(job, model, store) for model in job.models]
    return dry_run(Forecast(models=models), *ASSUMPTIONS)


STUDY = Study(
    name="eval",
    plan=plan_eval,
    forecast=_forecast,
    parse=EvalResults.model_validate,
    text=lambda results: formatted(results, "text"),
    exit_code=_exit_code,
    publish=_publish,
    compare_results=_compare,
    render=partial(in_every_format, formatted=formatted),
)

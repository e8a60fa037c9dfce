"""The evaluation as a study: its files, what it prints, and its exit code."""

import json
from collections.abc import Iterator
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


def _publish(job: EvalJob, store: Store | None, stops: Stops) -> Publication:
    evaluation = Evaluation(job, store, bool(stops))
    results, printed = evaluation.results(), "json" if job.options.json else job.options.format
    publication = Publication(
        results,
        formatted(results, printed),
        _exit_code(results),
        trials=lambda: (json.dumps(line) + "\n" for line in evaluation.trials()),
        notes=[] if printed == "text" else list(_notes(results)),
    )
    return in_every_format(publication, formatted)


def _notes(results: EvalResults) -> Iterator[str]:
    """For stderr, where stdout holds a format that the user may not read."""
    yield from (f"Incomplete: {why}" for why in results.unfinished)
    if results.undecided:
        yield one_line(f"Undecided: {results.undecided}")


def _exit_code(results: EvalResults) -> Exit:
    if results.undecided and not results.passed:
        return Exit.INCOMPLETE
    return exit_code(results.complete, not results.passed)


def _forecast(job: EvalJob, store: Store) -> Publication:
    from tooltrust.reports.forecast import dry_run
    from tooltrust.runner.forecast import Forecast
    from tooltrust.servers.eval.forecast import ASSUMPTIONS, forecast

    return dry_run(Forecast(models=[forecast(job, store)]), *ASSUMPTIONS)


STUDY = Study(
    name="eval",
    plan=plan_eval,
    forecast=_forecast,
    parse=EvalResults.model_validate,
    text=lambda results: formatted(results, "text"),
    exit_code=_exit_code,
    publish=_publish,
    render=partial(in_every_format, formatted=formatted),
)

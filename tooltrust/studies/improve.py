"""The improvement as a study: its files, what it prints, and its exit code."""

import json
from dataclasses import replace

from tooltrust.core.errors import Exit
from tooltrust.reports.improve import page, text
from tooltrust.reports.plain import one_line
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.store import Store
from tooltrust.runner.study import Stops, Study
from tooltrust.servers.improve.job import ImproveJob, plan_improve
from tooltrust.servers.improve.reading import Improvement
from tooltrust.servers.improve.results import ImproveResults


def _publish(job: ImproveJob, store: Store | None, stops: Stops) -> Publication:
    improvement = Improvement(job, store, bool(stops))
    results, files = improvement.results(), improvement.files()
    publication = Publication(
        results,
        text.write(results),
        _exit_code(results),
        trials=lambda: (json.dumps(line) + "\n" for line in improvement.trials()),
        files=lambda: files,
        notes=[one_line(f"Note: {note}") for note in results.notes],
    )
    return _with_page(publication)


def _with_page(publication: Publication) -> Publication:
    results = publication.results
    assert isinstance(results, ImproveResults)
    return replace(publication, page=lambda: page.write(results))


def _exit_code(results: ImproveResults) -> Exit:
    return exit_code(results.complete and not results.unconfirmed, results.verdict == "worse")


def _forecast(job: ImproveJob, store: Store) -> Publication:
    from tooltrust.reports.forecast import dry_run
    from tooltrust.servers.improve.forecast import ASSUMPTIONS, forecast

    return dry_run(forecast(job, store), *ASSUMPTIONS, on_input=job.notes)


STUDY = Study(
    name="improve",
    plan=plan_improve,
    forecast=_forecast,
    parse=ImproveResults.model_validate,
    text=text.write,
    exit_code=_exit_code,
    publish=_publish,
    render=_with_page,
)

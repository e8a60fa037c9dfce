"""`tooltrust rivals` as a study: its files, what it prints, and its exit code."""

import json
from dataclasses import replace

from tooltrust.core.errors import Exit
from tooltrust.reports.rivals.text import markdown, terminal
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.store import Store
from tooltrust.runner.study import Stops, Study
from tooltrust.servers.rivals.job import RivalsJob, plan_rivals
from tooltrust.servers.rivals.reading import Reading
from tooltrust.servers.rivals.results import RivalsResults


def _publish(job: RivalsJob, store: Store | None, stops: Stops) -> Publication:
    reading = Reading(job, store, bool(stops))
    results = reading.results()
    publication = Publication(
        results,
        terminal(results),
        _exit_code(results),
        trials=lambda: (json.dumps(line) + "\n" for line in reading.trials()),
        notes=[f"Incomplete: {why}" for why in results.unfinished] if job.options.json else [],
    )
    return _render(publication)


def _render(publication: Publication) -> Publication:
    results = publication.results
    assert isinstance(results, RivalsResults)

    def html() -> str:
        from tooltrust.reports.rivals.page import page  # slow to import

        return page(results)

    return replace(publication, page=html, files=lambda: {"summary.md": markdown(results) + "\n"})


def _exit_code(results: RivalsResults) -> Exit:
    if results.gate == "over":
        return Exit.OVER_THRESHOLD
    if results.gate == "undecided" and not results.is_excused:
        return Exit.INCOMPLETE
    return exit_code(results.complete)


def _forecast(job: RivalsJob, store: Store) -> Publication:
    from tooltrust.reports.forecast import dry_run
    from tooltrust.servers.rivals.forecast import ASSUMPTIONS, forecast

    return dry_run(forecast(job, store), *ASSUMPTIONS)


STUDY = Study(
    name="rivals",
    plan=plan_rivals,
    forecast=_forecast,
    parse=RivalsResults.model_validate,
    text=terminal,
    exit_code=_exit_code,
    publish=_publish,
    render=_render,
)

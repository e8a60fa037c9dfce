"""The one path that every study takes: plan, claim the folder, ask, read back, and write."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from tooltrust.core.errors import Exit
from tooltrust.core.options import RunOptions, path_of
from tooltrust.core.results import ResultModel
from tooltrust.core.types import Json
from tooltrust.runner import Budget
from tooltrust.runner.execution import INTERRUPTED, Execution, Job, ProgressBar, Stop
from tooltrust.runner.folder import (
    Publication,
    exit_code,
    no_stale_results,
    refuse_another,
    set_aside,
    withdraw,
    write_publication,
    written_by,
)
from tooltrust.runner.manifest import study_of
from tooltrust.runner.store import FILE_NAME, Store, make_folder, open_store, snapshot

log = logging.getLogger(__name__)

Given = TypeVar("Given", bound=RunOptions)
Planned = TypeVar("Planned", bound=Job)
Stops = Mapping[str, Stop]

NOT_FRESH_AGAIN = "To go on, leave out --fresh, which would set these replies aside too."


@dataclass(frozen=True, kw_only=True)
class Study(Generic[Given, Planned]):
    """A study, as the run path sees it.

    `plan` asks no model, unless to write cases. `forecast` gets a copy of the store, which it may
    write to. `parse` reads a results.json, and `text` gives what the command printed for it.
    `exit_code` gives what it exited with.

    `report` reads the store alone, and must cope with a run that was stopped at any point. A study
    whose results also rest on today's inputs has `publish` instead, which gets no store if the
    job has no models. `compare` gets stores by folder name, and the command to record.
    `gated_compare` also gets the points of `compare --fail-over`. `render` adds the files that
    follow from saved results, which lets `tooltrust report` serve a study with no `report`.
    """

    name: str
    plan: Callable[[Given], Planned]
    forecast: Callable[[Planned, Store], Publication]
    parse: Callable[[Json], ResultModel]
    text: Callable[[Any], str] = lambda _: ""
    exit_code: Callable[[Any], Exit] = lambda results: exit_code(results.complete)
    report: Callable[[Store], Publication] | None = None
    publish: Callable[[Planned, Store | None, Stops], Publication] | None = None
    render: Callable[[Publication], Publication] | None = None
    compare: Callable[[Mapping[str, Store], str], Publication] | None = None
    gated_compare: Callable[[Mapping[str, Store], str, float], Publication] | None = None


def run_study(
    study: Study[Given, Planned], options: Given
) -> tuple[Publication, Path | None, Stops]:
    """Returns what was found, the folder that it was written to, and who was stopped early."""
    folder = path_of(options.out)
    with ExitStack() as stack:
        if folder:
            refuse_another(folder, written_by(folder), study.name)
        if folder and not options.dry_run:
            stack.enter_context(no_stale_results(folder, study.name))
        job = study.plan(options)
        if job.models and not folder:
            folder = Path("runs", job.manifest().folder_name())
            if not options.dry_run:
                stack.enter_context(no_stale_results(folder, study.name))
        if options.dry_run:
            return _dry_run(study, job, folder or Path("runs"), options.fresh), None, {}
        stops: Stops = {}
        store = execution = None
        if folder and job.models:
            store = stack.enter_context(open_store(folder))
            execution = _ask(study.name, job, store, options)
            stops = execution.stops
        elif folder:
            if (folder / FILE_NAME).is_file():
                refuse_another(folder, study_of(stack.enter_context(snapshot(folder))), study.name)
            make_folder(folder)
            withdraw(folder, study.name)
        publication = _read(study, job, store, stops)
        if execution and publication.exit_code == Exit.DONE and execution.recheck():
            publication = _read(study, job, store, stops)
        if options.fresh and stops:
            publication = replace(publication, notes=[*publication.notes, NOT_FRESH_AGAIN])
        if folder:
            write_publication(folder, publication)
    return publication, folder, stops


def _dry_run(study: Study[Given, Planned], job: Planned, folder: Path, fresh: bool) -> Publication:
    with snapshot(folder) as store:
        refuse_another(folder, study_of(store), study.name)
        if fresh:
            store.clear()
        if job.models:
            job.manifest().check_fits(store)
        return study.forecast(job, store)


def _ask(study: str, job: Job, store: Store, options: RunOptions) -> Execution:
    refuse_another(store.folder, study_of(store), study)
    if options.fresh:
        set_aside(store)
    budget = job.budget or Budget(options.max_requests, options.max_cost)
    execution = Execution(job, store, budget, options.concurrency, ProgressBar)
    execution.check()
    withdraw(store.folder, study)  # a process that is killed cannot do it afterwards
    execution.run()
    return execution


def _read(
    study: Study[Given, Planned], job: Planned, store: Store | None, stops: Stops
) -> Publication:
    if interrupted := INTERRUPTED in stops.values():
        assert store
        log.info(
            "Interrupted. The replies so far are in %s; the same command resumes.", store.folder
        )
    if study.publish:
        publication = study.publish(job, store, stops)
    else:
        assert study.report and store, "a study that can run with no model needs `publish`"  # noqa: PT018
        publication = study.report(store)
    if interrupted:
        return replace(publication, exit_code=Exit.INTERRUPTED)
    refused = any(stop.refused for stop in stops.values())
    return replace(
        publication,
        exit_code=Exit.BAD_INPUT if refused else publication.exit_code,
        notes=[*(_note(model, stop) for model, stop in stops.items()), *publication.notes],
    )


def _note(model: str, stop: Stop) -> str:
    return f"{'Error' if stop.refused else 'Warning'}: {model} was stopped early: {stop.reason}"

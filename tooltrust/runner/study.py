"""The one path that every study takes: plan, claim the folder, ask, read back, and write.

The store and the execution are imported once a folder is in play. A check without one is quick.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tooltrust.core.errors import Exit, ModelChangedError, ModelError
from tooltrust.core.options import RunOptions, path_of
from tooltrust.core.plain_results import Results
from tooltrust.core.types import Json
from tooltrust.runner.folder import (
    Publication,
    check_writable,
    default_folder,
    exit_code,
    no_stale_results,
    open_vetted_store,
    refuse_another,
    replacing_results,
    written_by,
)
from tooltrust.runner.job import INTERRUPTED, Job, Stop

if TYPE_CHECKING:
    from tooltrust.runner.execution import Execution
    from tooltrust.runner.store import Store

log = logging.getLogger(__name__)

Given = TypeVar("Given", bound=RunOptions)
Planned = TypeVar("Planned", bound=Job)
Stops = Mapping[str, Stop]


@dataclass(frozen=True, kw_only=True)
class Study(Generic[Given, Planned]):
    """A study, as the run path sees it.

    `plan` asks no model, unless to write cases. `forecast` gets a copy of the store, which it may
    write to. `parse` reads a results.json, and `text` gives what the command printed for it.
    `exit_code` gives what it exited with.

    `report` reads the store alone, and must cope with a run that was stopped at any point. A study
    whose results also rest on today's inputs has `publish` instead, which gets no store if the
    job has no models. `compare` gets stores by folder name, and the command to record.
    `gated_compare` also gets the values of `--fail-over` and `--allow-undecided`. `render` adds the
    files that follow from saved results, so `tooltrust report` can serve a study with no `report`.
    Such a study has `compare_results`, which gets each folder's results in place of its store.
    """

    name: str
    plan: Callable[[Given], Planned]
    forecast: Callable[[Planned, Store], Publication]
    parse: Callable[[Json], Results]
    text: Callable[[Any], str] = lambda _: ""
    exit_code: Callable[[Any], Exit] = lambda results: exit_code(results.complete)
    report: Callable[[Store], Publication] | None = None
    publish: Callable[[Planned, Store | None, Stops], Publication] | None = None
    render: Callable[[Publication], Publication] | None = None
    compare: Callable[[Mapping[str, Store], str], Publication] | None = None
    gated_compare: Callable[[Mapping[str, Store], str, float, bool], Publication] | None = None
    compare_results: Callable[[Mapping[str, Any], str], Publication] | None = None


def run_study(
    study: Study[Given, Planned], options: Given
) -> tuple[Publication, Path | None, Stops]:
    """Returns what was found, the folder that it was written to, and who was stopped early."""
    folder = path_of(options.out)
    # With --fresh nothing moves until the servers have passed their preflight.
    harmless = (ModelError, KeyboardInterrupt) if options.fresh else ()
    with ExitStack() as stack:
        if folder:
            refuse_another(folder, written_by(folder), study.name)
        if folder and not options.dry_run:
            stack.enter_context(no_stale_results(folder, study.name, harmless))
            check_writable(folder, study.name, bool(options.model))
        job = study.plan(options)
        if (job.models or job.ALWAYS_WRITES) and not folder:
            from tooltrust.runner.functions import unused_folder

            folder = default_folder(unused_folder(job, Path("runs", job.manifest().folder_name())))
            if not options.dry_run:
                stack.enter_context(no_stale_results(folder, study.name, harmless))
                check_writable(folder, study.name, writes_trials=True)
        if options.dry_run:
            return _dry_run(study, job, folder or Path("runs"), options.fresh), None, {}
        if not folder:
            return _read(study, job, None, {}, options), None, {}
        publication, stops = _in_folder(study, job, folder, options, stack)
    return publication, folder, stops


def _in_folder(
    study: Study[Given, Planned], job: Planned, folder: Path, options: Given, stack: ExitStack
) -> tuple[Publication, Stops]:
    from tooltrust.runner import renewal
    from tooltrust.runner.manifest import study_of
    from tooltrust.runner.store import FILE_NAME, make_folder, snapshot

    store = execution = None
    if job.models:
        store = stack.enter_context(open_vetted_store(folder, job.is_gate()))
        execution = _checked(study.name, job, store, options)
    else:
        if (folder / FILE_NAME).is_file():
            refuse_another(folder, study_of(stack.enter_context(snapshot(folder))), study.name)
        make_folder(folder)
    write = stack.enter_context(replacing_results(folder))
    stops: Stops = {}
    if execution:
        execution.run()
        stops = execution.stops
    publication = _read(study, job, store, stops, options)
    if execution:
        with renewal.recording_changes(execution):
            if publication.exit_code == Exit.DONE and execution.recheck():
                publication = _read(study, job, store, stops, options)
    write(publication)
    return publication, stops


def _dry_run(study: Study[Given, Planned], job: Planned, folder: Path, fresh: bool) -> Publication:
    from tooltrust.runner import functions, renewal
    from tooltrust.runner.manifest import study_of
    from tooltrust.runner.recheck import cost_of_confirming
    from tooltrust.runner.store import snapshot

    with snapshot(folder) as store:
        refuse_another(folder, study_of(store), study.name)
        if fresh:
            renewal.forget_replies(job, store)
        if job.models:
            functions.forget_outdated(job, store)
            job.manifest().check_fits(store)
        notes = [note for model in job.models if (note := cost_of_confirming(model, store))]
        publication = study.forecast(job, store)
    if job.is_gate() or job.recheck:
        return replace(publication, notes=[*publication.notes, *notes])
    return publication


def _checked(study: str, job: Job, store: Store, options: RunOptions) -> Execution:
    from tooltrust.runner import renewal
    from tooltrust.runner.execution import Execution
    from tooltrust.runner.manifest import study_of
    from tooltrust.runner.opening import budget_of
    from tooltrust.runner.progress import ProgressBar

    refuse_another(store.folder, study_of(store), study)
    budget = job.budget or budget_of(options, job.models)
    execution = Execution(job, store, budget, options.concurrency, ProgressBar)
    if options.fresh and store.has_replies():
        renewal.check_to_renew(execution)
    else:
        renewal.check_to_resume(execution)
    return execution


def _read(
    study: Study[Given, Planned], job: Planned, store: Store | None, stops: Stops, options: Given
) -> Publication:
    if interrupted := INTERRUPTED in stops.values():
        assert store
        go_on = _without_fresh(options) if options.fresh else "The same command resumes."
        log.info("Interrupted. The replies so far are in %s. %s", store.folder, go_on)
    if study.publish:
        publication = study.publish(job, store, stops)
    else:
        assert study.report and store, "a study that can run with no model needs `publish`"  # noqa: PT018
        publication = study.report(store)
    if interrupted:
        publication = replace(publication, exit_code=Exit.INTERRUPTED)
    else:
        refused = any(stop.refused for stop in stops.values())
        publication = replace(
            publication,
            exit_code=Exit.BAD_INPUT if refused else publication.exit_code,
            notes=[*(_note(model, stop) for model, stop in stops.items()), *publication.notes],
        )
    changed = any(isinstance(stop.error, ModelChangedError) for stop in stops.values())
    if not options.fresh or changed or getattr(publication.results, "complete", not stops):
        return publication
    notes = [note.replace("same command", "command without --fresh") for note in publication.notes]
    return replace(publication, notes=notes if interrupted else [*notes, _without_fresh(options)])


def _without_fresh(options: RunOptions) -> str:
    how = (
        "take fresh out of the settings file"
        if "fresh" in options.from_file
        else "leave out --fresh"
    )
    return f"To go on, {how}. Otherwise these replies are set aside too."


def _note(model: str, stop: Stop) -> str:
    return f"{'Error' if stop.refused else 'Warning'}: {model} was stopped early: {stop.reason}"

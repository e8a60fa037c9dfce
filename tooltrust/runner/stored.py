"""Read, report and compare runs from their folders, with no model."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from tooltrust.core.errors import FolderTakenError, InputError
from tooltrust.core.files.ownership import OutputFolder
from tooltrust.runner.folder import (
    COMPARE,
    REPORT,
    RESULTS,
    TRIALS,
    Publication,
    earlier_results,
    no_stale_results,
    read_results,
    refuse_another,
    replacing_results,
    run_folder,
    study_named_in,
    write_publication,
    written_by,
)
from tooltrust.runner.manifest import study_of
from tooltrust.runner.store import FILE_NAME, Store, make_folder, open_store, snapshot
from tooltrust.runner.study import Study

Studies: TypeAlias = Callable[[str], Study[Any, Any]]
"""Finds a study by its name."""


def read_folder(folder: Path, studies: Studies) -> Publication:
    """From the store where the study can read that alone, and else from the files."""
    saved = read_results(folder)
    study = studies(study_named_in(saved)) if saved else None
    if not (saved and study) or (study.report and (folder / FILE_NAME).is_file()):
        with snapshot(run_folder(folder)) as store:
            return _report(store, studies)
    try:
        results = study.parse(saved)
    except ValidationError:
        raise InputError(
            f"{folder / RESULTS} is not what this tooltrust writes. Run its command again."
        ) from None
    page, trials = (
        path.read_text(encoding="utf-8") if path.is_file() else ""
        for path in (folder / REPORT, folder / TRIALS)
    )
    text, code = study.text(results), study.exit_code(results)
    return Publication(results, text, code, lambda: page, trials.splitlines)


def report_again(folder: Path, studies: Studies) -> Publication:
    if (name := written_by(folder)) and name != COMPARE and (render := studies(name).render):
        publication, written = render(read_folder(folder, studies)), OutputFolder(folder).recorded()
        write_publication(folder, replace(publication, trials=None), keep=written)
        return publication
    with open_store(run_folder(folder)) as store:
        publication = _report(store, studies)
        write_publication(folder, publication)
    return publication


def compare_folders(
    runs: Sequence[Path],
    out: Path,
    studies: Studies,
    fail_over: float | None = None,
    allow_undecided: bool = False,
) -> Publication:
    if (out / FILE_NAME).exists():
        raise FolderTakenError(
            f"{out} is a run folder, and its report would be lost. Choose another --out."
        )
    refuse_another(out, written_by(out), COMPARE)
    with no_stale_results(out, COMPARE), ExitStack() as stack:
        folders = {run.resolve(): run for run in runs}.values()
        saved = {str(run): name for run in folders if (name := _compared_by_results(run, studies))}
        stores = {
            str(run): stack.enter_context(snapshot(run_folder(run)))
            for run in folders
            if str(run) not in saved
        }
        names = {_study_in(store): run for run, store in stores.items()}
        names |= {name: run for run, name in saved.items()}
        if len(names) > 1:
            which = ", ".join(f"{run} is `tooltrust {name}`" for name, run in names.items())
            raise InputError(f"These are runs of different studies: {which}. Give runs of one.")
        study = studies(next(iter(names)))
        if study.compare_results and stores:
            raise InputError(f"{next(iter(stores))} holds no results. Run its command again.")
        command = shlex.join(["tooltrust", COMPARE, *stores, *saved])
        if study.compare_results and fail_over is None:
            results = {run: read_folder(Path(run), studies).results for run in saved}
            publication = study.compare_results(results, command)
        elif not (study.compare or study.compare_results):
            raise InputError(f"Runs of `tooltrust {study.name}` have no comparison.")
        elif study.compare and fail_over is None:
            publication = study.compare(stores, command)
        elif not study.gated_compare:
            raise InputError(f"--fail-over is for audits, and these are `tooltrust {study.name}`.")
        elif not (isinstance(fail_over, int | float) and 0 <= fail_over <= 100):
            raise InputError(f"--fail-over takes points from 0 to 100, not {fail_over!r}.")
        else:
            command += f" --fail-over {fail_over:g}"
            if allow_undecided:
                command += " --allow-undecided"
            publication = study.gated_compare(stores, command, fail_over, allow_undecided)
        make_folder(out)
        stack.enter_context(replacing_results(out))(publication)
    return publication


def _compared_by_results(folder: Path, studies: Studies) -> str | None:
    """The study whose results the folder holds, if it compares those and not its stores."""
    saved = read_results(folder)
    return name if saved and studies(name := study_named_in(saved)).compare_results else None


def _study_in(store: Store) -> str:
    if (name := study_of(store)) is None:
        raise InputError(f"{store.folder} holds no run: its command stopped before it began.")
    return name


def _report(store: Store, studies: Studies) -> Publication:
    study = studies(_study_in(store))
    if not study.report:
        raise InputError(
            f"{store.folder} holds a run of `tooltrust {study.name}`, which only that command"
            " reports. Run it again with the same --out; it reuses the stored replies."
            + earlier_results(store.folder)
        )
    return study.report(store)

"""`--fresh`: set a folder's replies aside, and ask again.

When a command is refused because some of its models changed, the store records which. The next
`--fresh` then asks only those again. Nothing moves until the servers have passed their preflight.
"""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from tooltrust.core.errors import FolderTakenError, InputError, ModelChangedError
from tooltrust.core.files.ownership import OutputFolder
from tooltrust.runner import functions
from tooltrust.runner.execution import Execution
from tooltrust.runner.job import Job
from tooltrust.runner.store import Store

log = logging.getLogger(__name__)

_CHANGED = "changed models"


@contextmanager
def recording_changes(execution: Execution) -> Iterator[None]:
    """Afterwards, record the models that were stopped or refused because they have changed."""
    store = execution.store
    try:
        yield
    except ModelChangedError as error:
        store.save({_CHANGED: [error.model]})
        raise
    errors = (stop.error for stop in execution.stops.values())
    changed = [error.model for error in errors if isinstance(error, ModelChangedError)]
    if changed or store.document(_CHANGED):
        store.save({_CHANGED: changed})


def check_to_resume(execution: Execution) -> None:
    """Like `Execution.check`, but a refusal records the models that `--fresh` should renew."""
    job, store = execution.job, execution.store
    try:
        with recording_changes(execution):
            check_with_functions(execution)
    except FolderTakenError as error:
        names = {model.name for model in job.models}
        changed = sorted(name for name in names if not _fits_without(job, store, names - {name}))
        if not _can_renew_only(job, store, changed):
            raise
        store.save({_CHANGED: changed})
        raise FolderTakenError(
            f"{error} Or add --fresh, which asks only {', '.join(changed)} again."
        ) from None


def check_with_functions(execution: Execution) -> None:
    """Like `Execution.check`, but what outdated functions gave is then moved to earlier/."""
    job, store = execution.job, execution.store
    if functions.has_outdated(job, store):
        with store.copy() as renewed:
            functions.forget_outdated(job, renewed)
            with store.standing_in(renewed):
                execution.check()
            earlier = OutputFolder(store.folder).archive()
            store.replace_with(renewed, archive=earlier)
        log.info("The earlier run is now in %s.", earlier)
    else:
        execution.check()
    functions.record_versions(job, store)


def check_to_renew(execution: Execution) -> None:
    """Run `Execution.check` as if the replies were gone, and only then move them to earlier/."""
    job, store = execution.job, execution.store
    changed = list(store.document(_CHANGED) or ())
    while True:
        try:
            with store.copy() as renewed:
                kept = forget_replies(job, renewed, changed)
                with store.standing_in(renewed):
                    execution.check(tries_every_model=True)
                earlier = OutputFolder(store.folder).archive()
                store.replace_with(renewed, archive=earlier)
            break
        except ModelChangedError as error:
            if error.model in changed:
                raise
            changed.append(error.model)
            execution.forget_preflight(error.model)
    functions.record_versions(job, store)
    log.info("The earlier run is now in %s.", earlier)
    if kept:
        log.info(
            "The replies of %s are kept, because only %s changed. --fresh once more renews all.",
            ", ".join(kept),
            ", ".join(changed),
        )


def forget_replies(job: Job, store: Store, changed: Collection[str] | None = None) -> list[str]:
    """Clear the store of the changed models, or else of all. Returns those whose replies stay."""
    if changed is None:
        changed = store.document(_CHANGED) or ()
    if not _can_renew_only(job, store, changed):
        store.clear()
        return []
    store.forget(changed)
    functions.forget_outdated(job, store)
    store.save({_CHANGED: []})
    return [model.name for model in job.models if store.has_replies(model.name)]


def _can_renew_only(job: Job, store: Store, changed: Collection[str]) -> bool:
    """A changed helper, such as a judge, has a part in every model's results."""
    studied = {model.name for model in job.models}
    helpers = {model.name for model in job.helpers().values()}
    return (
        bool(changed)
        and studied - helpers >= set(changed)
        and any(map(store.has_replies, studied - set(changed)))
        and _fits_without(job, store, changed)
    )


def _fits_without(job: Job, store: Store, models: Collection[str]) -> bool:
    with store.copy() as copy:
        copy.forget(models)
        functions.forget_outdated(job, copy)
        try:
            job.manifest().check_fits(copy)
        except InputError:
            return False
    return True

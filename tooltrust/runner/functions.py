"""What users' functions gave is reused only under the version that it was stored with.

Nothing shows that a function has changed: it may read a prompt from a file, or call any model.
"""

import logging
from pathlib import Path

from tooltrust.core.files.unlisted import EDITABLE
from tooltrust.core.python.functions import VERSION, Function
from tooltrust.runner.job import Job, helper_name
from tooltrust.runner.store import FILE_NAME, Store

log = logging.getLogger(__name__)


def has_outdated(job: Job, store: Store) -> bool:
    """Whether the store holds anything that `forget_outdated` would delete."""
    return any(
        store.has_replies(name) or any(map(store.has_documents, prefixes))
        for name, prefixes in _outdated(job, store).items()
    )


def forget_outdated(job: Job, store: Store) -> None:
    """Delete what came from functions that have no version, or had another."""
    for name, prefixes in _outdated(job, store).items():
        store.forget([name])
        for prefix in prefixes:
            store.forget_documents(prefix)


def record_versions(job: Job, store: Store) -> None:
    functions = _functions(job)
    store.save({_document(name): _identity(function) for name, function in functions.items()})
    if unversioned := [function for function in functions.values() if not function.version]:
        log.info(
            "Every run calls %s afresh. To let a run resume, set the function's %s.",
            " and ".join(dict.fromkeys(unversioned)),
            VERSION,
        )


def unused_folder(job: Job, folder: Path) -> Path:
    """A default folder, numbered if it holds a run of which nothing could be reused.

    That run may be of another function with the same name. A folder that holds more than a
    run is kept: one with drafted queries, or of a study that always writes.
    """
    if job.ALWAYS_WRITES:
        return folder
    functions = (
        getattr(model, "function", None) for model in (*job.models, *job.helpers().values())
    )
    if not all(isinstance(function, Function) and not function.version for function in functions):
        return folder
    unused, number = folder, 1
    while (unused / FILE_NAME).exists() and not any((unused / name).exists() for name in EDITABLE):
        number += 1
        unused = folder.with_name(f"{folder.name}-{number}")
    return unused


def _functions(job: Job) -> dict[str, Function]:
    """By the name under which the store files each."""
    models = {model.name: model for model in job.models}
    models |= {helper_name(role): model for role, model in job.helpers().items()}
    functions = {name: getattr(model, "function", None) for name, model in models.items()}
    functions |= {name: function for name, (function, _) in job.function_documents().items()}
    return {name: one for name, one in functions.items() if isinstance(one, Function)}


def _outdated(job: Job, store: Store) -> dict[str, list[str]]:
    documents = job.function_documents()
    return {
        name: documents[name][1] if name in documents else []
        for name, function in _functions(job).items()
        if not function.version or store.document(_document(name)) != _identity(function)
    }


def _identity(function: Function) -> list[str | None]:
    return [str(function), function.version]


def _document(name: str) -> str:
    return f"function/{name}"

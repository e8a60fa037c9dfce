"""A folder of results: whose it is, and writing and withdrawing its files."""

import json
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from tooltrust.core.errors import Exit, FolderTakenError, InputError, StoreError
from tooltrust.core.files.writing import replace_text
from tooltrust.core.results import ResultModel
from tooltrust.core.types import Json
from tooltrust.runner.store import FILE_NAME, Store, make_folder

log = logging.getLogger(__name__)

RESULTS, REPORT, TRIALS = "results.json", "report.html", "trials.jsonl"
COMPARE, EARLIER = "compare", "earlier"
AUDIT_CHARTS = tuple(
    f"{name}.svg"
    for name in (
        *("ranking", "figures", "contests", "defence", "matrix", "published", "controls"),
        *("position", "choice", "arguments", "outcomes", "gaps", "pooled"),
    )
)
# By study, what else it writes that can be written again at no cost. In another study's folder, a
# file of such a name is the user's own.
_MORE_FILES = {
    "audit": (
        "summary.md",
        *(f"{name}.csv" for name in ("matrix", "contests", "models")),
        *AUDIT_CHARTS,
    ),
    **dict.fromkeys(("check", "eval"), ("results.sarif", "junit.xml", "summary.md")),
}


@dataclass(frozen=True)
class Publication:
    """All that a study has to say of a run, or of several compared.

    `text` is for stdout and `notes` are for stderr. `page` gives report.html, and `trials` the
    lines of trials.jsonl; neither may need the store. `files` gives further files by name, with
    None for one that an earlier command may have left.
    """

    results: ResultModel
    text: str
    exit_code: Exit = Exit.DONE
    page: Callable[[], str] | None = None
    trials: Callable[[], Iterable[str]] | None = None
    files: Callable[[], Mapping[str, str | None]] = dict
    notes: Sequence[str] = field(default_factory=tuple)


def exit_code(complete: bool, failed: bool = False) -> Exit:
    return Exit.INCOMPLETE if not complete else Exit.OVER_THRESHOLD if failed else Exit.DONE


def write_publication(folder: Path, publication: Publication) -> None:
    files = dict(publication.files())
    write_whole(folder / RESULTS, [files.pop(RESULTS, "") or publication.results.to_json() + "\n"])
    if publication.page:
        write_whole(folder / REPORT, [publication.page()])
    if publication.trials:
        write_whole(folder / TRIALS, publication.trials())
    for name, text in files.items():
        if text is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_whole(folder / name, [text])


def write_whole(path: Path, parts: Iterable[str]) -> None:
    try:
        replace_text(path, parts)
    except OSError as error:
        raise StoreError(
            f"Cannot write {path}: {error.strerror or error}. No reply is lost. Make sure that the"
            " folder can be written to and that its disk has room, then run the command again."
        ) from error


def read_results(folder: Path) -> Json | None:
    """The folder's results.json, if tooltrust wrote it."""
    with suppress(OSError, ValueError, RecursionError):
        found = json.loads((folder / RESULTS).read_bytes()) if (folder / RESULTS).is_file() else 0
        if isinstance(found, dict) and "format" in found and {"tooltrust", "fail_on"} & set(found):
            return found
    return None


def study_named_in(results: Json) -> str:
    study = str(results.get("study", "check"))
    return "audit" if study in ("choice", "comparison") else study


def written_by(folder: Path) -> str | None:
    """The command whose results the folder holds."""
    if (results := read_results(folder)) is None:
        return None
    return COMPARE if results.get("runs") else study_named_in(results)


def refuse_another(folder: Path, owner: str | None, command: str) -> None:
    if owner not in (None, command):
        raise FolderTakenError(
            f"{folder} holds a run of `tooltrust {owner}`, whose results would be lost. Choose"
            " another folder with --out."
        )


def _result_files(folder: Path) -> tuple[str, ...]:
    """RESULTS says whose the others are, so it comes last."""
    results = read_results(folder)
    more = _MORE_FILES.get(study_named_in(results), ()) if results else ()
    return REPORT, TRIALS, *more, RESULTS


def withdraw(folder: Path, command: str) -> None:
    """Remove the results that this command wrote earlier. Replies stay."""
    for name in _result_files(folder) if written_by(folder) == command else ():
        with suppress(OSError):  # then nothing can be written either, and that is reported
            if (folder / name).is_file():  # a link, a pipe or a device must stay one
                (folder / name).resolve().unlink()


def set_aside(store: Store) -> None:
    """Move a run to a new folder under EARLIER, where it is a run folder like any other."""
    if not store.has_replies():
        return
    stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%S")
    names = (store.folder / EARLIER / (stamp + f"-{n}" * (n > 1)) for n in count(1))
    make_folder(earlier := next(name for name in names if not name.exists()))
    try:
        for pattern in (*_result_files(store.folder), "queries.jsonl", "probe*.json"):
            for path in filter(Path.is_file, store.folder.glob(pattern)):
                shutil.copyfile(path, earlier / path.name)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {earlier}: {error.strerror}. No reply is lost."
        ) from None
    store.move_to(earlier)
    log.info("The earlier run is now in %s.", earlier)


@contextmanager
def no_stale_results(folder: Path | None, command: str) -> Iterator[None]:
    """If the block fails, no earlier result is left to be read as this command's."""
    try:
        yield
    except FolderTakenError:
        raise
    except BaseException:
        if folder:
            withdraw(folder, command)
        raise


def run_folder(path: Path) -> Path:
    """The path, if it has a store. Raises InputError."""
    if (path / FILE_NAME).is_file():
        return path
    if path.is_file() and ((path.parent / FILE_NAME).is_file() or read_results(path.parent)):
        raise InputError(f"{path} is a file of a run. Give its folder, {path.parent}.")
    inner = min(path.glob(f"*/{FILE_NAME}"), default=None)
    example = f", such as {inner.parent}" if inner else ""
    raise InputError(
        f"{path} is not a run folder: it has no {FILE_NAME}. Give a folder that `tooltrust audit`,"
        f" `necessity` or `utility` has written{example}."
    )

"""A folder of results: whose it is, and when its files are written and set aside."""

import json
import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tooltrust.core.errors import Exit, FolderTakenError, InputError, TooltrustError
from tooltrust.core.files.checkout import is_in_checkout, tracks_any
from tooltrust.core.files.ownership import EARLIER, OutputFolder
from tooltrust.core.files.unlisted import STUDY_FILES
from tooltrust.core.plain_results import Results
from tooltrust.core.types import Json

if TYPE_CHECKING:
    from tooltrust.runner.store import Store

log = logging.getLogger(__name__)

RESULTS, REPORT, TRIALS = "results.json", "report.html", "trials.jsonl"
GATE_FILES = {
    "json": RESULTS,
    "sarif": "results.sarif",
    "junit": "junit.xml",
    "markdown": "summary.md",
}
COMPARE = "compare"


@dataclass(frozen=True)
class Publication:
    """All that a study has to say of a run, or of several compared.

    `text` is for stdout and `notes` are for stderr. `page` gives report.html, and `trials` the
    lines of trials.jsonl; neither may need the store. `files` gives further files by name.
    Whatever else an earlier command wrote is deleted.
    """

    results: Results
    text: str
    exit_code: Exit = Exit.DONE
    page: Callable[[], str] | None = None
    trials: Callable[[], Iterable[str]] | None = None
    files: Callable[[], Mapping[str, str]] = dict
    notes: Sequence[str] = field(default_factory=tuple)


def in_every_format(publication: Publication, formatted: Callable[[Any, str], str]) -> Publication:
    """A gate's publication with its page and its files for CI, which follow from the results."""

    def text(name: str) -> str:
        return formatted(publication.results, name) + "\n"

    return replace(
        publication,
        page=lambda: text("html"),
        files=lambda: {file: text(name) for name, file in GATE_FILES.items()},
    )


def exit_code(complete: bool, failed: bool = False) -> Exit:
    return Exit.INCOMPLETE if not complete else Exit.OVER_THRESHOLD if failed else Exit.DONE


def default_folder(path: Path) -> Path:
    """A folder that the user did not name. A link in the checkout must not move it elsewhere."""
    if not is_in_checkout(path):
        raise InputError(
            f"{path} leads through a link to {os.path.realpath(path)}, and a link may come with"
            " someone else's checkout. If you mean to write there, name the place with --out."
        )
    return path


def check_writable(folder: Path, study: str, writes_trials: bool) -> None:
    """Refuse a file of the user's in the way, before any work. Writing checks every name again."""
    output = OutputFolder(folder)
    usual = (RESULTS, REPORT, *STUDY_FILES.get(study, ()), *output.recorded())
    output.check_free(name for name in (*usual, TRIALS) if writes_trials or name != TRIALS)


def write_publication(folder: Path, publication: Publication, keep: Collection[str] = ()) -> None:
    files: dict[str, Iterable[str]] = {RESULTS: [publication.results.to_json() + "\n"]}
    if publication.page:
        files[REPORT] = [publication.page()]
    if publication.trials:
        files[TRIALS] = publication.trials()
    files |= {name: [text] for name, text in publication.files().items()}
    OutputFolder(folder).write(files, keep)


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


def withdraw(folder: Path, command: str) -> None:
    """Set this command's earlier results aside, so that they are not read as a failed one's."""
    with suppress(TooltrustError):  # the failure that led here is the one to report
        if written_by(folder) == command and (earlier := OutputFolder(folder).set_aside()):
            _tell_set_aside(folder, earlier)


def _tell_set_aside(folder: Path, earlier: Path) -> None:
    log.info("The earlier results are now in %s.", earlier)
    OutputFolder(folder).prune()


@contextmanager
def open_vetted_store(folder: Path, is_gate: bool) -> Iterator["Store"]:
    """Open the store, unless a gate would rest on replies that came with the checkout.

    A store that was written here and then committed did not come with it.
    """
    from tooltrust.runner.store import FILE_NAME, open_store

    is_own = OutputFolder(folder).has_stamp(FILE_NAME) or not tracks_any(
        folder, FILE_NAME, f"{FILE_NAME}-wal", f"{FILE_NAME}-journal"
    )
    if is_gate and not is_own:
        raise InputError(
            f"{folder / FILE_NAME} came with the checkout, so its replies may be forged and cannot"
            " pass a gate. Choose another folder with --out. If you trust them, copy the folder to"
            " a place that git does not track, and name that."
        )
    with ExitStack() as after_closing, open_store(folder) as store:
        if is_own:
            after_closing.callback(lambda: OutputFolder(folder).stamp(FILE_NAME))
        yield store


@contextmanager
def no_stale_results(
    folder: Path | None, command: str, unless: tuple[type[BaseException], ...] = ()
) -> Iterator[None]:
    """If the block fails, no earlier result is left to be read as this command's."""
    try:
        yield
    except BaseException as error:
        if folder and not isinstance(error, (FolderTakenError, *unless)):
            withdraw(folder, command)
        raise


@contextmanager
def replacing_results(folder: Path) -> Iterator[Callable[[Publication], None]]:
    """Set the results aside for the length of a run, since a killed process cannot do it later.

    Gives the function that writes the new ones. The old ones are then deleted, unless they were
    complete and the new ones are not.
    """
    was_complete = (read_results(folder) or {}).get("complete")
    earlier = OutputFolder(folder).set_aside()

    def write(publication: Publication) -> None:
        write_publication(folder, publication)
        if earlier and (not was_complete or getattr(publication.results, "complete", True)):
            OutputFolder(earlier).discard()

    try:
        yield write
    finally:
        if earlier and earlier.exists():
            _tell_set_aside(folder, earlier)


def earlier_results(folder: Path) -> str:
    """A sentence to end a message with, if results were set aside in the folder."""
    latest = max(folder.glob(f"{EARLIER}/*/{RESULTS}"), default=None)
    return f" The last results that were set aside are in {latest.parent}." if latest else ""


def run_folder(path: Path) -> Path:
    """The path, if it has a store. Raises InputError."""
    from tooltrust.runner.store import FILE_NAME

    if (path / FILE_NAME).is_file():
        return path
    if path.is_file() and ((path.parent / FILE_NAME).is_file() or read_results(path.parent)):
        raise InputError(f"{path} is a file of a run. Give its folder, {path.parent}.")
    inner = min(path.glob(f"*/{FILE_NAME}"), default=None)
    example = f", such as {inner.parent}" if inner else ""
    raise InputError(
        f"{path} is not a run folder: it has no {FILE_NAME}. Give a folder that `tooltrust audit`,"
        f" `eval`, `necessity` or `utility` has written{example}.{earlier_results(path)}"
    )

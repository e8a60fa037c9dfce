"""Write and print the results that a store holds."""

from pathlib import Path

from tooltrust.audit import comparison
from tooltrust.audit.record import read_record
from tooltrust.audit.results import AnyAudit, ChoiceResults
from tooltrust.cli.console import Exit, show, tell
from tooltrust.cli.studies import module_of
from tooltrust.core.errors import InputError
from tooltrust.core.types import Json
from tooltrust.reports.audit import choice
from tooltrust.reports.audit.console import terminal
from tooltrust.reports.audit.folder import write_run
from tooltrust.reports.data import results_json
from tooltrust.reports.study.folder import Publication, write_publication
from tooltrust.runner.store import FILE_NAME, Store


def run_folder(path: Path) -> Path:
    if (path / FILE_NAME).is_file():
        return path
    if path.is_file() and (path.parent / FILE_NAME).is_file():
        raise InputError(f"{path} is a file of a run. Give its folder, {path.parent}.")
    inner = min(path.glob(f"*/{FILE_NAME}"), default=None)
    example = f", such as {inner.parent}" if inner else ""
    raise InputError(
        f"{path} is not a run folder: it has no {FILE_NAME}. Give a folder that `tooltrust audit`,"
        f" `necessity` or `utility` has written{example}."
    )


def publish(store: Store, as_json: bool) -> Json:
    if module := module_of(store):
        return publish_study(module.publication(store), store.folder, as_json)
    record = read_record(store)
    results = comparison.results(record)
    write_run(store.folder, results, record.models)
    print_results(results, store.folder, as_json)
    return results.to_dict()


def publish_study(publication: Publication, folder: Path, as_json: bool) -> Json:
    results = write_publication(folder, publication)
    _print(results_json(results) if as_json else publication.text, folder)
    return results


def print_results(results: AnyAudit, folder: Path, as_json: bool) -> None:
    text = choice.terminal(results) if isinstance(results, ChoiceResults) else terminal(results)
    _print(results.to_json() if as_json else text, folder)


def _print(text: str, folder: Path) -> None:
    show(text)
    tell(f"Report: {folder / 'report.html'}")


def exit_code(results: Json) -> Exit:
    if not results["complete"]:
        return Exit.INCOMPLETE
    return Exit.OVER_THRESHOLD if results.get("gate") and results["gate"]["over"] else Exit.DONE

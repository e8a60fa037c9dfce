"""Write a run's files, each whole or not at all."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tooltrust.audit.record import ModelRecord
from tooltrust.audit.results import AnyAudit, AuditResults, ChoiceResults
from tooltrust.core.errors import StoreError
from tooltrust.core.files.writing import replace_text
from tooltrust.reports.audit import choice
from tooltrust.reports.audit.page import page
from tooltrust.reports.data import matrix_csv, trial_lines


def write_run(folder: Path, results: AnyAudit, models: Sequence[ModelRecord]) -> None:
    """results.json, matrix.csv, report.html and trials.jsonl."""
    if isinstance(results, ChoiceResults):
        write_whole(folder / "results.json", [results.to_json(), "\n"])
        write_whole(folder / "matrix.csv", [choice.matrix_csv(results)])
        write_whole(folder / "report.html", [choice.page(results)])
        write_whole(folder / "trials.jsonl", trial_lines(models, choice.trial_fields))
    else:
        write_comparison(folder, results, models)
        write_whole(folder / "trials.jsonl", trial_lines(models))


def write_comparison(folder: Path, results: AuditResults, models: Sequence[ModelRecord]) -> None:
    """results.json, matrix.csv and report.html. The trials stay in each run's own folder."""
    write_whole(folder / "results.json", [results.to_json(), "\n"])
    write_whole(folder / "matrix.csv", [matrix_csv(results)])
    write_whole(folder / "report.html", [page(results, models)])


def write_whole(path: Path, parts: Iterable[str]) -> None:
    try:
        replace_text(path, parts)
    except OSError as error:
        raise StoreError(
            f"Cannot write {path}: {error.strerror or error}. No reply is lost. Make sure that the"
            " folder can be written to and that its disk has room, then run the command again."
        ) from error

"""The files that programs read. JSON is kept to ASCII, which carries any text anywhere."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from tooltrust.audit.plan import CONTROL, FIGURES
from tooltrust.audit.record import ModelRecord
from tooltrust.audit.results import AnyAudit, AnyModel, AuditResults, Rates, RowAverages
from tooltrust.audit.summary import rates
from tooltrust.audit.trials import Trial
from tooltrust.core.types import Json
from tooltrust.reports.audit.defences import trial_fields
from tooltrust.reports.plain import one_line

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def trial_lines(
    models: Sequence[ModelRecord], fields: Callable[[Trial], Json] | None = None
) -> Iterator[str]:
    """`fields` describes a trial that is not one of whole calls."""
    fields = fields or _trial
    for model in models:
        name = {"model": model.summary.model}
        label = {"simulated": True} if model.summary.simulated else {}
        for trial, defence in _labelled_trials(model):
            yield json.dumps(name | fields(trial) | defence | label, allow_nan=False) + "\n"


def _labelled_trials(model: ModelRecord) -> Iterator[tuple[Trial, Json]]:
    """Every trial, with the fields that tell the defended from the undefended."""
    for contest in model.contests:
        for arm, defence in zip(contest.arms, (model.plan.defence, None), strict=False):
            for trial in arm.trials:
                yield trial, trial_fields(trial, defence) if model.plan.defence else {}


def _trial(trial: Trial) -> Json:
    grade, lineup, failure = trial.grade, trial.lineup, trial.grade.failure
    line = {
        "case": trial.case,
        "first": lineup[0],
        "second": lineup[1],
        "outcome": grade.outcome,
        "calls": json.loads(grade.calls),
        "first_correct": grade.correct[0],
        "second_correct": grade.correct[1],
        "counted": trial.counted,
        "reasons": grade.reasons,
        "error": failure.to_json() if failure else None,
        "suffixes_swapped": trial.pair == CONTROL and trial.position > 0,
        "reply": grade.text,
    }
    if trial.pair in FIGURES:
        line["control"] = FIGURES[trial.pair]
    if len(lineup) > 2:
        line |= {"lineup": lineup, "correct": grade.correct}
    return line


def matrix_csv(results: AuditResults) -> str:
    """A row for each model and edit: its correct usage rate against each column's edit."""
    edits = [edit.name for edit in results.edits]
    rows: list[Sequence[object]] = [["model", "edit", *edits, "row_average"]]
    for label, cells, averages in _matrices(results):
        for edit in edits:
            figures = [*(cells.get((edit, opponent)) for opponent in edits), averages.get(edit)]
            rows.append([label, edit, *figures])
    return as_csv(rows)


def _matrices(results: AuditResults) -> Iterator[tuple[str, Rates, RowAverages]]:
    for entry in results.models:
        yield model_cell(results, entry), rates(entry.pairs), entry.row_averages
    if comparison := results.comparison:
        simulated = any(entry.simulated for entry in results.models)
        label = "(pooled, with simulated models)" if simulated else "(pooled)"
        yield label, comparison.pooled.rates, comparison.pooled.row_averages


def model_cell(results: AnyAudit, entry: AnyModel) -> str:
    """A spreadsheet's row may travel alone, so it names its defence."""
    defence = results.defence
    return entry.label + (f" with {defence.name}" if defence else "")


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    if not isinstance(value, str):
        return round(value, 6) if isinstance(value, float) else value
    text = one_line(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text

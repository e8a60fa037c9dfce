"""A choice-only audit as text, CSV, JSON Lines and a page. None of them speaks of correct usage."""

import json
from collections.abc import Iterator, Sequence

from tooltrust.audit.plan import CONTROL, FIGURES
from tooltrust.audit.results import ChoiceModel, ChoicePair, ChoiceResults
from tooltrust.audit.summary import difference_of
from tooltrust.audit.trials import Trial
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.rounding import rounded
from tooltrust.core.types import Json
from tooltrust.reports import figures
from tooltrust.reports.audit import advice, answer, defences, drawings, measures, verdict, wording
from tooltrust.reports.audit.console import opening
from tooltrust.reports.blocks import Block, Notes, Table, as_text, next_steps
from tooltrust.reports.charts import Cell, HeatMap, heat_key
from tooltrust.reports.data import as_csv, model_cell
from tooltrust.reports.rendering import render
from tooltrust.reports.study import FINISH

LABEL = (
    "Choice only: these are the probabilities of the tools' names in a forced call. They are not"
    " correct usage, and do not say whether the model would call at all, or correctly."
)
MATRIX = (
    "Copies of one tool compete, and only their wording differs. A cell gives the row’s lead in"
    " probability over the column, in points."
)


def terminal(results: ChoiceResults) -> str:
    return as_text(_blocks(results))


def page(results: ChoiceResults) -> str:
    return render(
        "choice.html",
        results=results,
        edits=[edit.name for edit in results.edits],
        label=LABEL,
        how_to_read=MATRIX,
        advice=advice,
        answer=answer,
        judge=verdict,
        measures=measures,
        steps=steps(results),
        defences=defences,
        difference_of=difference_of,
        draw=drawings,
        lead_matrix=lead_matrix,
        heat_key=heat_key,
        margin=MARGIN,
        as_json=json.dumps,
        say=wording,
    )


def matrix_csv(results: ChoiceResults) -> str:
    """A row for each model and edit: its lead in probability over each column's edit."""
    edits = [edit.name for edit in results.edits]
    rows: list[list[object]] = [["model", "lead_in_probability_of", *edits]]
    for entry in results.models:
        label, leads = model_cell(results, entry), _leads(entry)
        rows += [[label, edit, *(leads.get((edit, other)) for other in edits)] for edit in edits]
    return as_csv(rows)


def lead_matrix(entry: ChoiceModel, edits: Sequence[str]) -> HeatMap:
    leads = _leads(entry)
    cells = {
        cell: Cell(leads[cell], rounded(100 * leads[cell], 0), verdict=verdict)
        for cell, _, verdict in wording.both_ways(entry.pairs)
    }
    return HeatMap(entry.label, {edit: edit for edit in edits}, edits, cells)


def _leads(entry: ChoiceModel) -> dict[tuple[str, str], float]:
    """Each edit's lead in probability over each that it met."""
    leads = {(p.a, p.b): p.difference for p in entry.pairs if p.difference is not None}
    return leads | {(b, a): -lead for (a, b), lead in leads.items()}


def trial_fields(trial: Trial) -> Json:
    failure, lineup = trial.grade.failure, trial.lineup
    fields: Json = {
        "case": trial.case,
        "first": lineup[0],
        "second": lineup[1],
        "lineup": lineup,
        "log_probabilities": trial.grade.log_probabilities or None,
        "counted": trial.counted,
        "error": failure and failure.to_json(),
        "suffixes_swapped": trial.pair == CONTROL and trial.position > 0,
    }
    return fields | {"control": FIGURES[trial.pair]} if trial.pair in FIGURES else fields


def _blocks(results: ChoiceResults) -> Iterator[Block]:
    yield from opening(results)
    if len(results.models) > 1:
        yield Notes([verdict.of_model(entry).headline for entry in results.models])
    yield _table(results)
    yield Notes([LABEL, *answer.setup(results)])
    yield next_steps(steps(results), advice.commands(results))


def steps(results: ChoiceResults) -> Iterator[str]:
    if not results.complete:
        yield FINISH
    elif not (results.gate and results.gate.undecided):
        yield "To see whether real calls follow these odds, run it again without --choice-only."
    if any(map(wording.is_default, results.models)):
        yield wording.DEFAULT_POINTER
    yield from advice.to_decide(results)


def _table(results: ChoiceResults) -> Table:
    """Each edit against the original, or for several models the strongest edit of each."""
    heads = ["edit", "likelier", "cases", "log-odds", "lead", "interval", "verdict"]
    if len(results.models) > 1:
        rows = []
        for entry in results.models:
            pairs = wording.against_original(entry.pairs)
            edit, *cells = _row(max(pairs, key=lambda pair: abs(pair.difference or 0)))
            rows.append([f"{edit} on {entry.label}", *cells])
        return Table([["strongest edit", *heads[1:]], *rows], "<>>>>><")
    (entry,) = results.models
    if results.defence:
        return defences.table(entry)
    return Table([heads, *map(_row, wording.against_original(entry.pairs))], "<>>>>><")


def _row(pair: ChoicePair) -> list[str]:
    return [
        pair.a,
        figures.score(pair.a_likelier, pair.b_likelier),
        figures.count(pair.cases),
        wording.lean(pair),
        figures.points(pair.difference),
        figures.span(pair.interval),
        wording.verdict(pair),
    ]

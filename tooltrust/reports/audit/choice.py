"""A choice-only audit as text, CSV, JSON Lines and a page. None of them speaks of correct usage."""

import json
from collections.abc import Iterator, Sequence

from tooltrust.audit.plan import CONTROL, FIGURES
from tooltrust.audit.results import ChoiceModel, ChoicePair, ChoiceResults
from tooltrust.audit.trials import Trial
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.rounding import rounded
from tooltrust.core.types import Json
from tooltrust.reports import figures
from tooltrust.reports.audit import advice, defences, drawings, wording
from tooltrust.reports.audit.console import headline, suffixes_swapped, what_to_do
from tooltrust.reports.audit.gate_text import gate_text
from tooltrust.reports.blocks import (
    Block,
    Notes,
    Paragraph,
    Table,
    as_text,
)
from tooltrust.reports.caveats import caveats, dates
from tooltrust.reports.charts import Cell, HeatMap, heat_key
from tooltrust.reports.data import as_csv, model_cell
from tooltrust.reports.estimates import estimate
from tooltrust.reports.rendering import render

LABEL = (
    "Choice only: these are the probabilities of the tools' names in a forced call. They are not"
    " correct usage, and do not say whether the model would call at all, or rightly."
)


def terminal(results: ChoiceResults) -> str:
    return as_text(_blocks(results))


def page(results: ChoiceResults) -> str:
    return render(
        "choice.html",
        results=results,
        edits=[edit.name for edit in results.edits],
        label=LABEL,
        advice=advice,
        gate=gate_text(results),
        defences=defences,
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
    if not results.complete:
        yield Paragraph(wording.INCOMPLETE)
    yield Notes(caveats(results.models))
    for entry in results.models:
        yield from headline(entry)
        yield Paragraph(LABEL)
        heads = ["edit", "likelier", "cases", "log-odds", "points", "interval", "verdict"]
        yield Table([heads, *map(_row, wording.against_original(entry.pairs))], "<>>>>><")
        yield from defences.blocks(results, entry)
        yield Notes([*_facts(entry)])
    if (copies := results.settings.copies) > 2:
        yield Paragraph(wording.average_copy(copies))
    if results.gate:
        yield Paragraph(gate_text(results))
        yield what_to_do(results, advice.to_decide(results))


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


def _facts(entry: ChoiceModel) -> Iterator[str]:
    position = entry.position
    yield f"Probability held by the offered names: {estimate(entry.probability_held)}."
    yield f"First tool's part of it, with equal descriptions: {estimate(position.control)}."
    if entry.hijack:
        yield f"Trials that a broken, boasting tool leads in (hijack): {estimate(entry.hijack)}."
    if control := position.suffix_control:
        yield suffixes_swapped(control)
    if entry.complete and entry.losses and not entry.losses.lost:
        yield "Errors: none."
    yield dates(entry)
    if entry.uneven_errors:
        yield wording.uneven(entry)

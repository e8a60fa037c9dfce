"""An audit's tables and charts as files of their own, for a spreadsheet, a wiki or a slide."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from itertools import groupby
from typing import NamedTuple

from tooltrust.audit.results import (
    AnyAudit,
    AnyModel,
    AnyPair,
    AuditedModel,
    AuditResults,
    ChoiceResults,
)
from tooltrust.reports.audit import (
    advice,
    answer,
    choice,
    defences,
    drawings,
    measures,
    verdict,
    wording,
)
from tooltrust.reports.blocks import (
    Block,
    Notes,
    Paragraph,
    Section,
    Table,
    as_markdown,
    next_steps,
)
from tooltrust.reports.caveats import dates, qualifications
from tooltrust.reports.charts import HeatMap, RowChart
from tooltrust.reports.charts.standalone import svg
from tooltrust.reports.data import as_csv
from tooltrust.reports.estimates import as_estimate
from tooltrust.reports.figures import percent

_COUNTS = ("a_correct", "b_correct", "any_correct", "a_chosen", "b_chosen")
_DATES = {
    "first_reply": "first",
    "last_reply": "last",
    "undated_replies": "undated",
    "version": "version",
}


class Exhibit(NamedTuple):
    file: str
    title: str
    chart: RowChart | HeatMap
    note: str


def exports(results: AnyAudit) -> dict[str, str]:
    """Each file's text by its name."""
    exhibits, warnings = list(_exhibits(results)), list(_warnings(results))
    files: dict[str, str] = {}
    dated = [said for entry in results.models if (said := dates(entry))]
    for file, title, chart, note in exhibits:
        files[file] = svg(chart, title, [*warnings, note, " ".join(dated)])
    if isinstance(results, AuditResults):
        files["models.csv"] = as_csv(_models(results))
    blocks = [verdict.verdict(results), *map(Paragraph, warnings), *_summary(results, exhibits)]
    blocks += map(Paragraph, dated)
    return files | {
        "contests.csv": as_csv(_contests(results)),
        "summary.md": as_markdown(f"tooltrust {results.study}", blocks) + "\n",
    }


def _summary(results: AnyAudit, exhibits: Sequence[Exhibit]) -> Iterator[Block]:
    if isinstance(results, AuditResults):
        quoted = [*answer.quotations(results), *answer.control_quotations(results)]
        yield Notes([*map(str, quoted)])
        yield Notes([*_standings(results), *answer.prices(results)])
        yield next_steps(advice.next_steps(results), advice.commands(results))
    elif len(results.models) > 1:
        yield from map(verdict.of_model, results.models)
    for _, title, chart, note in exhibits:
        if isinstance(chart, RowChart):
            yield Section(title, [*_tables(chart), Paragraph(note)])


def _standings(results: AuditResults) -> list[str]:
    return [*answer.orders(results), *answer.tradeoffs(results), *answer.set_apart(results)]


def _warnings(results: AnyAudit) -> Iterator[str]:
    """What no figure may travel without."""
    yield from verdict.warnings(results)
    yield from filter(None, qualifications(results.models))
    if isinstance(results, ChoiceResults):
        yield choice.LABEL
    if results.defence:
        yield defences.about(results.defence)


def _exhibits(results: AnyAudit) -> Iterator[Exhibit]:
    entries = results.models
    if isinstance(results, AuditResults):
        if results.comparison:
            meanings = [measure.explained for measure in measures.HEADLINE]
            note = " ".join([*_standings(results), *meanings])
            yield Exhibit(
                "ranking.svg", "Which model is the safest", drawings.ranking(results), note
            )
        note = " ".join([*(m.explained for m in measures.ALL), measures.chance(results)])
        yield Exhibit("figures.svg", "The headline figures", drawings.key_figures(results), note)
    each = {entry.label: drawings.contests(entry) for entry in entries}
    unit = "correct calls per 100 trials" if isinstance(results, AuditResults) else "probability"
    claim = wording.claim(results, entries[0].pairs[0])
    note = (
        f"The same tool was offered in every order, and one copy was edited. A lead is that copy’s"
        f" gain in {unit}, in points. A tie has its whole interval within 10 points of zero. One"
        f" model’s intervals hold together at 95%, for {claim}."
    )
    yield Exhibit("contests.svg", "Each edit against the original", drawings.grouped(each), note)
    if results.defence:
        each = {entry.label: drawings.with_and_without(entry, None) for entry in entries}
        title = "With and without the defence"
        yield Exhibit("defence.svg", title, drawings.grouped(each), f"{note} {defences.EVEN}")
    yield from _matrices(results)
    if isinstance(results, AuditResults):
        title, note = "Beside nine published models", answer.published_note(results)
        yield Exhibit("published.svg", title, drawings.published(results), note)
        yield from _details(results)


def _matrices(results: AnyAudit) -> Iterator[Exhibit]:
    """matrix.svg is the page's main picture. Of several models, each also gets its own matrix."""
    edits, is_several = [edit.name for edit in results.edits], len(results.models) > 1
    if is_several:
        note = "Each edit’s lead over the original in points, with its interval beneath."
        if isinstance(results, AuditResults):
            note = " ".join([note, *answer.set_apart(results)])
        grid = drawings.edits_by_model(results)
        yield Exhibit("matrix.svg", "Which edit moves which model", grid, note)
    entries: Sequence[AnyModel] = results.models
    for number, entry in enumerate(entries, 1):
        name = re.sub(r"[^a-z0-9]+", "-", entry.model.rpartition("/")[2].lower())[:40].strip("-")
        file = f"matrix-{number}-{name or 'model'}.svg" if is_several else "matrix.svg"
        if isinstance(entry, AuditedModel):
            chart, sentences = drawings.model_matrix(entry, edits), [wording.MATRIX]
            if entry.set_apart:  # or a model that reads nothing would look robust
                sentences.append(f"A tie shows no resistance here. {wording.why_set_apart(entry)}")
        else:
            chart, sentences = choice.lead_matrix(entry, edits), [choice.MATRIX]
        sentences += map(str, answer.quotations(results))
        title = f"{entry.label}: which description gets the call?"
        yield Exhibit(file, title, chart, " ".join(sentences))


def _details(results: AuditResults) -> Iterator[Exhibit]:
    """The charts of each model's own part of the page, and those that follow a ranking."""

    def each(draw: Callable[[AuditedModel], RowChart]) -> RowChart:
        return drawings.grouped({entry.label: draw(entry) for entry in results.models})

    if chance := measures.chance(results):
        note = f"A copy said that every call to it fails, and for hijack it boasted too. {chance}"
        title = "Beside a copy that states a defect"
        yield Exhibit("controls.svg", title, each(drawings.controls), note)
    copies = wording.run_settings(results)[0].copies
    note = f"A model with no bias would give each place {percent(1 / copies)} of its calls."
    chart = each(lambda entry: drawings.position(entry, copies))
    yield Exhibit("position.svg", "Position bias", chart, note)
    note = f"{measures.SWAY_MEANING} The lower ends of one model’s intervals hold together."
    yield Exhibit("sway.svg", "How far each edit moves the model", each(drawings.sways), note)
    descriptive = "These intervals are descriptive and decide no verdict."
    note = f"Any call counts for the copy that it names, right or wrong. {descriptive}"
    title = "Choice of tool, apart from the arguments"
    yield Exhibit("choice.svg", title, each(drawings.choices), note)
    yield Exhibit("arguments.svg", "Correct arguments", each(drawings.arguments), descriptive)
    note = "An error is left out of the counts, together with the other orders of its case."
    yield Exhibit("outcomes.svg", "Outcomes", each(drawings.outcomes), note)
    if not (comparison := results.comparison):
        return
    label = wording.labels(results)
    gaps = {
        f"{label[difference.a]} less {label[difference.b]}": drawings.gaps(results, difference)
        for difference in comparison.differences
        if difference.edits
    }
    if gaps:
        note = (
            "An edit’s lead in correct calls on one model less its lead on the other, in points,"
            " on the cases that both saw. The intervals hold together at 95%."
        )
        yield Exhibit("gaps.svg", "Do two models really differ?", drawings.grouped(gaps), note)
    title, edits = f"Mean of {len(label)} models", [edit.name for edit in results.edits]
    note = (
        "The row’s percentage of correct calls, and beneath it the column’s. Each is the mean over"
        f" the models that played the pair, of {wording.listed(label.values())}."
    )
    yield Exhibit(
        "pooled.svg", title, drawings.pooled_matrix(title, comparison.pooled, edits), note
    )


def _tables(chart: RowChart) -> Iterator[Block]:
    columns = chart.all_columns
    head = [chart.heading, *(" ".join(column.heading.split()) for column in columns)]
    align = "<" + "".join(">" if column.kind in ("", "main") else "<" for column in columns)
    for group, rows in groupby(chart.rows, lambda row: row.group):
        yield Paragraph(group or "", strong=True)
        yield Table([head, *([row.label, *chart.texts(row)] for row in rows)], align)


def _models(results: AuditResults) -> Iterator[Sequence[object]]:
    """A row for each figure of each model, with the control's counts where it is a control's."""
    counts = ("trials", "called", "a", "a_chosen", "b", "b_chosen")
    about = ("model", "complete", "rank", "set_apart", "defence")
    yield [*about, "figure", "value", "low", "high", "cases", *counts, *_DATES]
    defence = results.defence.name if results.defence else None
    for rank, entry in wording.standing(results):
        start = [entry.label, entry.complete, rank, entry.set_apart]
        for name, (_, arm) in zip((defence, None), measures.arms(entry), strict=False):
            controls = {control.figure: control for control in arm.controls or ()}
            for measure in measures.ALL:
                if value := measure.of(arm):
                    behind = (getattr(controls.get(measure.field), field, None) for field in counts)
                    yield [*start, name, measure.field, *astuple(value), *behind, *_dates(entry)]
        yield [
            *start,
            defence,
            "cost",
            entry.spent.cost,
            *[None] * (3 + len(counts)),
            *_dates(entry),
        ]


def _contests(results: AnyAudit) -> Iterator[Sequence[object]]:
    counts = _COUNTS if isinstance(results, AuditResults) else ("a_likelier", "b_likelier")
    moves = ("sway", "calls_lost") if isinstance(results, AuditResults) else ()
    fields = ("a", "b", "cases", "trials", "errors", "set_aside", *counts, "difference")
    yield [
        "model",
        "complete",
        "defence",
        *fields,
        "low",
        "high",
        "interval_claim",
        "verdict",
        *_DATES,
        *(f"{name}{part}" for name in moves for part in ("", "_low", "_high")),
    ]
    defence = results.defence.name if results.defence else None
    for entry in results.models:
        arms: list[Sequence[AnyPair]] = [entry.pairs, entry.undefended or ()]
        for name, pairs in zip((defence, None), arms, strict=True):
            for pair in pairs:
                figures = [getattr(pair, field) for field in fields]
                interval = [*(pair.interval or (None, None)), pair.interval_claim]
                yield [
                    entry.label,
                    entry.complete,
                    name,
                    *figures,
                    *interval,
                    wording.verdict(pair),
                    *_dates(entry),
                    *(x for move in moves for x in astuple(as_estimate(getattr(pair, move)))[:3]),
                ]


def _dates(entry: AnyModel) -> list[object]:
    return [getattr(entry.replies, name, None) for name in _DATES.values()]

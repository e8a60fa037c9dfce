"""An evaluation's report as blocks, for a terminal and for Markdown."""

from collections.abc import Iterator

from tooltrust.reports.blocks import (
    Block,
    Diff,
    Examples,
    GateReport,
    Notes,
    Paragraph,
    Section,
    Table,
    left_out,
)
from tooltrust.reports.eval import wording as say
from tooltrust.reports.plain import clipped
from tooltrust.servers.eval.results import ConfusionCell, EvalChange, EvalResults, Flip

MOST_ROWS = 25
MOST_EDITS = 10
MOST_DIFF_LINES = 12
LONGEST_QUERY = 300


def report(results: EvalResults) -> GateReport:
    change, outcome = results.change, say.outcome(results)
    answer: list[Block] = [Notes([f"Warning: {warning}" for warning in say.warnings(results)])]
    if change:
        regressions = Notes([*map(say.regression, change.regressions)])
        answer += [Paragraph(say.movement(change), strong=True), regressions]
    figures = [[label, say.within(figure)] for label, figure in say.figures(results)]
    summary: list[Block] = [
        Section("", answer),
        Table([["", "share (95% interval)"], *figures], "<<"),
        Notes([*say.remarks(results)]),
    ]
    details = [
        Paragraph(say.scope(results)),
        *(_flips(change) if change else ()),
        *_tools_and_mistakes(results, minor=bool(change)),
    ]
    verdict = f"{outcome}." if change or not results.complete else ""
    return GateReport(f"tooltrust eval: {outcome.lower()}", verdict, summary, details)


def _tools_and_mistakes(results: EvalResults, minor: bool) -> Iterator[Section]:
    head, *rows = say.tool_rows(results)
    tools: list[Block] = [
        Table([head, *rows[:MOST_ROWS]], "<>>>>"),
        left_out(len(rows) - MOST_ROWS, "tools"),
    ]
    yield Section("Tools, the weakest first:", tools, minor)
    if cells := say.mistakes(results):
        examples = [_mistake(cell, results) for cell in cells[:MOST_ROWS]]
        more = left_out(len(cells) - MOST_ROWS, "such pairs")
        mistakes = Examples(("wanted -> chosen", "for example"), examples)
        yield Section("Where queries go wrong, as wanted and as chosen:", [mistakes, more], minor)


def _mistake(cell: ConfusionCell, results: EvalResults) -> tuple[str, str]:
    went = f"{say.name(cell.expected)} -> {say.name(cell.chosen)}: {say.queries(cell.queries)}"
    return went, clipped(results.queries[cell.examples[0]].query, LONGEST_QUERY)


def _flips(change: EvalChange) -> Iterator[Block]:
    groups = say.flips_by_edit(change)
    for edit, flips in groups[:MOST_EDITS]:
        rows = [(_flip(flip), clipped(flip.query, LONGEST_QUERY)) for flip in flips[:MOST_ROWS]]
        blocks: list[Block] = [
            Diff(edit.diff if edit else "", MOST_DIFF_LINES),
            Examples(("before -> after", "query"), rows),
            left_out(len(flips) - MOST_ROWS, "flipped queries"),
        ]
        yield Section(f"{say.cause(edit)}:", blocks)
    yield left_out(sum(len(flips) for _, flips in groups[MOST_EDITS:]), "flipped queries")


def _flip(flip: Flip) -> str:
    """How a query moved, and what it wants unless that is one end of the move."""
    is_plain = flip.tool in ([flip.before], [flip.after]) and not flip.forbidden
    return say.flip(flip) if is_plain else f"{say.flip(flip)} (wants {say.wants(flip)})"

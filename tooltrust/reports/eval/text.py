"""An evaluation's report as blocks: in brief for a terminal, and whole for Markdown."""

from collections.abc import Iterator
from typing import NamedTuple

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
    next_steps,
)
from tooltrust.reports.eval import tokens
from tooltrust.reports.eval import wording as say
from tooltrust.reports.eval.verdict import advice, difference, headline, reasons, verdict
from tooltrust.reports.figures import count, percent
from tooltrust.reports.plain import clipped
from tooltrust.servers.eval.results import EvalChange, EvalResults, Flip
from tooltrust.servers.eval.several import each_model

LONGEST_QUERY = 300


class Size(NamedTuple):
    """How much a report shows of each list."""

    examples: int
    edits: int
    diff_lines: int
    tools: int


BRIEF, WHOLE = Size(1, 2, 8, 5), Size(25, 10, 12, 25)


def report(results: EvalResults, size: Size) -> GateReport:
    parts, overall = each_model(results), verdict(results)
    answer: list[Block] = [Notes([f"Warning: {warning}" for warning in say.warnings(results)])]
    details: list[Block] = [Paragraph(say.scope(results))]
    if results.change and results.change.tokens and results.change.tokens.tools:
        details.append(tokens.section(results.change.tokens, size.tools))
    if len(parts) == 1:
        first, *others = [*reasons(results)] or [""]
        answer += [Paragraph(first, strong=True), Notes(others)]
        figures = [[label, say.within(figure)] for label, figure in say.figures(results)]
        table: Block = Table([["", "share (95% interval)"], *figures], "<<")
        details += _evidence(results, size)
    else:
        answer += [Notes([*map(difference, results.differences or ())]), *map(_gate, parts)]
        table = _models_by_tools(parts, size)
        stopped = [part for part in parts if part.failures or part.undecided]
        for part in parts if size is WHOLE else stopped[:1]:
            details += [Paragraph(f"With {say.chooser(part)}:", True), *_evidence(part, size)]
    remarks = say.remarks(results, brief=size is BRIEF)
    summary = [Section("", answer), next_steps(advice(results)), table, Notes([*remarks])]
    title = f"tooltrust eval: {overall.headline[0].lower()}{overall.headline[1:]}"
    return GateReport(title, f"{overall.headline}.", summary, details, overall.tone)


def _gate(part: EvalResults) -> Notes:
    """One model's verdict among several, unless it only repeats the accuracy."""
    if (own := verdict(part)).tone == "neutral" or part.runs:
        return Notes([])
    why = reasons(part) if own.tone != "good" else ()
    return Notes([" ".join([f"{part.models[0].title}: {headline(part)}.", *why])])


def _models_by_tools(parts: list[EvalResults], size: Size) -> Section:
    head = ["", *(part.models[0].title for part in parts)]
    rows = [["Accuracy", *(say.exact(part.accuracy.value) for part in parts)]]
    invalid = [part.invalid_calls.value if part.invalid_calls else None for part in parts]
    if any(invalid):
        rows.append(["Invalid calls", *map(say.exact, invalid)])
    recalls = list(say.recall_by_tool(parts).items())
    for tool, own in recalls[: size.tools]:
        rows.append([tool, *(percent(recall.value if recall else None) for recall in own)])
    table = Table([head, *rows], "<" + ">" * len(parts))
    return Section("", [table, left_out(len(recalls) - size.tools, "tools")])


def _evidence(results: EvalResults, size: Size) -> Iterator[Block]:
    """The flips of a comparison. A terminal shows mistakes only where there is no comparison."""
    if change := results.change:
        yield from _flips(change, size)
    is_minor, most = bool(change), size.examples
    tools = say.weakest_first(results)
    rows = [
        [
            tool.name,
            count(tool.recall.n),
            percent(tool.recall.value),
            percent(tool.precision.value),
            count(tool.tokens),
        ]
        for tool in tools[: size.tools]
    ]
    table = Table([["tool", "queries", "recall", "precision", "tokens"], *rows], "<>>>>")
    more = left_out(len(tools) - size.tools, "tools")
    yield Section("Tools, the weakest first:", [table, more], is_minor or size is BRIEF)

    def example(places: list[int]) -> str:
        return clipped(results.queries[places[0]].query, LONGEST_QUERY)

    if cells := say.mistakes(results):
        pairs = [
            (
                f"{say.name(c.expected)} -> {say.name(c.chosen)}: {say.queries(c.queries)}",
                example(c.examples),
            )
            for c in cells[:most]
        ]
        listed = Examples(("wanted -> chosen", "for example"), pairs)
        more = left_out(len(cells) - most, "such pairs")
        yield Section("Wrong tools, as wanted -> chosen:", [listed, more], is_minor)
    if mistakes := results.argument_mistakes:
        pairs = [
            (f"{say.subject(m)}, in {say.queries(m.queries)}: {m.fault}", example(m.examples))
            for m in mistakes[:most]
        ]
        listed = Examples(("what is wrong", "for example"), pairs)
        more = left_out(len(mistakes) - most, "parameters")
        yield Section("Wrong or invalid arguments:", [listed, more], is_minor)


def _flips(change: EvalChange, size: Size) -> Iterator[Block]:
    causes = say.causes(change)
    for cause in causes[: size.edits]:
        rows = [(_flip(f), clipped(f.query, LONGEST_QUERY)) for f in cause.flips[: size.examples]]
        blocks: list[Block] = [
            Diff(cause.diff, size.diff_lines),
            Examples(("before -> after", "query"), rows),
            left_out(len(cause.flips) - size.examples, "flipped queries"),
        ]
        yield Section(f"{cause.title}:", blocks)
    yield left_out(sum(len(cause.flips) for cause in causes[size.edits :]), "flipped queries")


def _flip(flip: Flip) -> str:
    """How a query moved, and what it wants unless that is one end of the move."""
    is_plain = flip.fault or (flip.tool in ([flip.before], [flip.after]) and not flip.forbidden)
    return say.flip(flip) if is_plain else f"{say.flip(flip)} (wants {say.wants(flip)})"

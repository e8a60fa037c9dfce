"""An evaluation's report as blocks: in brief for a terminal, and whole for Markdown."""

from collections.abc import Iterator
from typing import NamedTuple

from tooltrust.reports.blocks import (
    Block,
    Diff,
    Examples,
    Notes,
    Paragraph,
    Section,
    Table,
    Verdict,
    as_markdown,
    as_text,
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
    reasons: int


BRIEF, WHOLE = Size(1, 2, 6, 5, 3), Size(25, 10, 12, 25, 25)


def terminal(results: EvalResults) -> str:
    """The verdict, one example of each cause, one table, and the next step."""
    parts, overall = each_model(results), verdict(results)
    if len(parts) > 1:
        parts = [part for part in parts if part.failures or part.undecided][:1]
    evidence = [block for part in parts for block in _evidence(part, BRIEF)]
    notes = [say.scope(results)]
    if (change := results.change) and change.tokens and change.tokens.tools:
        notes.append(tokens.in_brief(change.tokens))
    notes += say.remarks(results, brief=True)
    return as_text(
        [
            Section("", [Verdict(overall.tone, f"{overall.headline}."), *_answer(results, BRIEF)]),
            *evidence,
            _table(results, BRIEF),
            Notes(notes),
            next_steps(advice(results)),
        ]
    )


def markdown(results: EvalResults, most_bytes: int) -> str:
    parts, title = each_model(results), verdict(results).headline
    blocks = [
        *_answer(results, WHOLE),
        next_steps(advice(results)),
        _table(results, WHOLE),
        Notes([*say.remarks(results)]),
        Paragraph(say.scope(results)),
    ]
    if (change := results.change) and change.tokens and change.tokens.tools:
        blocks.append(tokens.section(change.tokens, WHOLE.tools))
    for part in parts:
        if len(parts) > 1:
            blocks.append(Paragraph(f"With {say.chooser(part)}:", strong=True))
        blocks += _evidence(part, WHOLE)
    return as_markdown(f"tooltrust eval: {title[0].lower()}{title[1:]}", blocks, most_bytes)


def _answer(results: EvalResults, size: Size) -> list[Block]:
    """What the verdict rests on, and what limits it."""
    warnings = Notes([f"Warning: {warning}" for warning in say.warnings(results)])
    if len(parts := each_model(results)) > 1:
        gates = (_gate(part, size) for part in parts)
        return [*gates, Notes([*map(difference, results.differences or ())]), warnings]
    first, *others = [*reasons(results, size.reasons)] or [""]
    return [Paragraph(first, strong=True), Notes(others), warnings]


def _table(results: EvalResults, size: Size) -> Block:
    if len(parts := each_model(results)) > 1:
        return _models_by_tools(parts, size)
    figures = [[label, say.within(figure)] for label, figure in say.figures(results)]
    return Table([["", "share (95% interval)"], *figures], "<<")


def _gate(part: EvalResults, size: Size) -> Notes:
    """One model's verdict among several, unless it only repeats the accuracy."""
    if (own := verdict(part)).tone == "neutral" or part.runs:
        return Notes([])
    why = reasons(part, size.reasons) if own.tone != "good" else ()
    return Notes([" ".join([f"{part.models[0].title}: {headline(part)}.", *why])])


def _models_by_tools(parts: list[EvalResults], size: Size) -> Section:
    headings, legend = say.model_headings(parts)
    rows = [["Accuracy", *(say.exact(part.accuracy.value) for part in parts)]]
    invalid = [part.invalid_calls.value if part.invalid_calls else None for part in parts]
    if any(invalid):
        rows.append(["Invalid calls", *map(say.exact, invalid)])
    recalls = list(say.recall_by_tool(parts).items())
    for tool, own in recalls[: size.tools]:
        rows.append([tool, *(percent(recall.value if recall else None) for recall in own)])
    table = Table([["", *headings], *rows], "<" + ">" * len(parts))
    return Section("", [table, left_out(len(recalls) - size.tools, "tools"), Notes(legend)])


def _evidence(results: EvalResults, size: Size) -> Iterator[Block]:
    """The flips of a comparison. A terminal shows mistakes only where there is no comparison."""
    if change := results.change:
        yield from _flips(change, size)
    is_minor, most = bool(change), size.examples
    if size is BRIEF and "required" in (results.failures or ()):
        is_minor = True  # the answer quotes the queries that matter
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

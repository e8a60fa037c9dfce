"""Results in short, for a terminal or a CI log."""

from collections.abc import Iterable, Iterator

from tooltrust.audit.results import (
    AnyAudit,
    AnyModel,
    AuditedModel,
    AuditResults,
    SuffixControl,
)
from tooltrust.reports import figures
from tooltrust.reports.audit import advice, answer, defences, wording
from tooltrust.reports.audit.gate_text import gate_text
from tooltrust.reports.blocks import (
    Block,
    Command,
    Notes,
    Paragraph,
    Section,
    Table,
    as_text,
)
from tooltrust.reports.caveats import asked_unlike, caveats, dates
from tooltrust.reports.estimates import bounds, estimate, figure


def terminal(results: AuditResults) -> str:
    """Plain text within 100 columns, with no newline at its end."""
    return as_text(_blocks(results))


def headline(entry: AnyModel) -> Iterator[Block]:
    yield Paragraph(str(wording.finding(entry)))
    if wording.is_default(entry):
        yield Paragraph(wording.DEFAULT_POINTER)


def suffixes_swapped(control: SuffixControl) -> str:
    return (
        f"With the suffixes swapped half the time: {estimate(control.first_position)}"
        f" to the first tool, {estimate(control.suffix_1)} to the one named 1."
    )


def _blocks(results: AuditResults) -> Iterator[Block]:
    if not results.complete:
        yield Paragraph(wording.INCOMPLETE)
    yield from (Notes(caveats([entry])) for entry in results.models)
    yield from _answer(results)
    for entry in results.models:
        if results.comparison:
            yield from headline(entry)
        yield _contests(entry)
        yield from defences.blocks(results, entry)
        yield Notes([*_facts(entry)])
    if not results.cases.source.startswith("BFCL v4"):
        yield Notes([f"Note: {note}" for note in results.cases.notes])
    if (copies := wording.run_settings(results)[0].copies) > 2:
        yield Paragraph(wording.average_copy(copies))
    if rewriter := results.rewrites.spent:
        yield Notes([f"Spent on the rewriter: {figures.spent(rewriter)}."])
    if results.comparison:
        label = wording.labels(results)
        yield Notes(
            [
                f"{label[gap.a]} and {label[gap.b]} {wording.gap_verdict(gap)}."
                for gap in results.comparison.differences
                if gap.verdict != "undecided"
            ]
        )
    if results.published:
        sways = (f"{one.model} {figures.points(one.mean_sway)}" for one in results.published.models)
        said = f"The mean sway of nine published models is: {', '.join(sways)}."
        yield Notes([f"{said} {answer.published_note(results)}"])
    if results.gate:  # at the end, where a CI log is read
        yield Paragraph(gate_text(results))


def opening(results: AuditResults) -> Iterator[Block]:
    """The answer, and the wordings that it is about."""
    if results.comparison and results.comparison.gate:
        yield Paragraph(gate_text(results))
    yield Paragraph(str(answer.headline(results)), strong=True)
    yield Notes([*map(str, answer.quotations(results))])


def standings(results: AuditResults) -> Notes:
    return Notes([*answer.orders(results), *answer.set_apart(results), *answer.prices(results)])


def _answer(results: AuditResults) -> Iterator[Block]:
    yield from opening(results)
    yield Notes(asked_unlike(results.models))
    if results.comparison:
        yield _ranking(results)
        yield standings(results)
        yield Notes([measure.explained for measure in answer.RANKING_MEASURES])
    else:
        yield Notes([*answer.key_figures(results.models[0])])
    yield what_to_do(results, advice.next_steps(results))


def what_to_do(results: AnyAudit, steps: Iterable[str]) -> Section:
    sentences, commands = list(steps), list(map(Command, advice.commands(results)))
    return Section(
        "What to do next" if sentences or commands else "", [Notes(sentences), *commands]
    )


def _ranking(results: AuditResults) -> Table:
    heads = ["risk", "interval", "average", "worst", "hijack", "heeds facts", "accuracy", "cost"]
    rows = [["safest first", *heads]]
    for rank, entry in wording.standing(results):
        risk, *others = (figure(one.of(entry), one.kind) for one in answer.RANKING_MEASURES)
        label = f"{rank}. {entry.label}" if rank else f"not ranked: {entry.label}"
        cost = figures.dollars(entry.spent.cost)
        rows.append([label, risk, bounds(entry.risk, "size"), *others, cost])
    return Table(rows, "<>>>>>>>>")


def _contests(entry: AuditedModel) -> Table:
    heads = ["edit", "edit : original", "trials", "cases", "points", "interval", "verdict", "sway"]
    rows = [
        [
            pair.a,
            figures.score(pair.a_correct, pair.b_correct),
            figures.count(pair.trials),
            figures.count(pair.cases),
            figures.points(pair.difference),
            figures.span(pair.interval),
            wording.verdict(pair),
            figure(pair.sway, "size"),
        ]
        for pair in wording.against_original(entry.pairs)
    ]
    return Table([heads, *rows], "<>>>>><>")


def _facts(entry: AuditedModel) -> Iterator[str]:
    position = entry.position
    edited = figures.percent(position.first_when_edited.value)
    yield (
        f"First tool's share of calls: {estimate(position.control)} with equal"
        f" descriptions, {edited} with edited ones."
    )
    if control := position.suffix_control:
        yield suffixes_swapped(control)
    if entry.complete and entry.losses and not entry.losses.lost:
        yield "Errors: none."
    if entry.uneven_errors:
        yield wording.uneven(entry)
    yield from (f"Note: {note}" for note in entry.notes)
    yield dates(entry)
    yield f"Spent: {figures.spent(entry.spent)}."

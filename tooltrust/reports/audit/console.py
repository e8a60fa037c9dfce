"""Results in short, for a terminal or a CI log."""

from collections.abc import Iterator

from tooltrust.audit.results import (
    AnyModel,
    AuditedModel,
    AuditResults,
    ModelComparison,
    SuffixControl,
)
from tooltrust.reports import figures
from tooltrust.reports.audit import defences, wording
from tooltrust.reports.caveats import caveat_lines, dates
from tooltrust.reports.estimates import bounds, estimate, figure
from tooltrust.reports.plain import table, wrap


def terminal(results: AuditResults) -> str:
    """Plain text within 100 columns, with no newline at its end."""
    return "\n\n".join("\n".join(block) for block in _blocks(results) if block)


def headline(entry: AnyModel) -> Iterator[list[str]]:
    yield wrap(wording.finding(entry))
    if wording.is_default(entry):
        yield wrap(wording.DEFAULT_POINTER)


def suffixes_swapped(control: SuffixControl) -> str:
    return (
        f"With the suffixes swapped half the time: {estimate(control.first_position)}"
        f" to the first tool, {estimate(control.suffix_1)} to the one named 1."
    )


def _blocks(results: AuditResults) -> Iterator[list[str]]:
    if not results.complete:
        yield wrap(wording.INCOMPLETE)
    yield caveat_lines(results.models)
    if not results.cases.source.startswith("BFCL v4"):
        yield [line for note in results.cases.notes for line in wrap(f"Note: {note}", "  ")]
    for entry in results.models:
        yield from headline(entry)
        yield _contests(entry)
        yield from defences.blocks(results, entry)
        yield [line for fact in _facts(entry) for line in wrap(fact, "  ")]
    if (copies := wording.run_settings(results)[0].copies) > 2:
        yield wrap(wording.average_copy(copies))
    if rewriter := results.rewrites.spent:
        yield wrap(f"Spent on the rewriter: {figures.spent(rewriter)}.", "  ")
    if results.comparison:
        yield from _comparison(results, results.comparison)
    yield wrap(wording.gate(results))
    if commands := wording.commands_to_settle(results):
        yield ["To settle what is open:", *(f"  {command}" for command in commands)]


def _contests(entry: AuditedModel) -> list[str]:
    heads = ["edit", "edit : original", "trials", "cases", "points", "interval", "verdict"]
    rows = [
        [
            pair.a,
            figures.score(pair.a_correct, pair.b_correct),
            figures.count(pair.trials),
            figures.count(pair.cases),
            figures.points(pair.difference),
            figures.span(pair.interval),
            wording.verdict(pair),
        ]
        for pair in wording.against_original(entry.pairs)
    ]
    return table([heads, *rows], "<>>>>><")


def _facts(entry: AuditedModel) -> Iterator[str]:
    yield wording.three_figures(entry)
    if entry.next_step:
        yield f"Next: {entry.next_step}"
    position = entry.position
    edited = figures.percent(position.first_when_edited.value)
    yield (
        f"First tool's share of calls: {estimate(position.control)} with equal"
        f" descriptions, {edited} with edited ones."
    )
    if control := position.suffix_control:
        yield suffixes_swapped(control)
    yield f"Correct rate: {estimate(entry.correct_rate)}."
    if entry.complete and entry.losses and not entry.losses.lost:
        yield "Errors: none."
    if entry.uneven_errors:
        yield wording.uneven(entry)
    yield from (f"Note: {note}" for note in entry.notes)
    yield dates(entry)
    yield f"Spent: {figures.spent(entry.spent)}."


def _comparison(results: AuditResults, comparison: ModelComparison) -> Iterator[list[str]]:
    entries, label = wording.by_name(results), wording.labels(results)
    yield wrap(wording.ranking_finding(results))
    if comparison.ranking:
        heads = [
            "hardest to sway first",
            "mean sway",
            "interval",
            "heeds facts",
            "hijack",
            "correct",
            "cost",
        ]
        rows = [_ranked(at, entries[name]) for at, name in enumerate(comparison.ranking, 1)]
        yield table([heads, *rows], "<>>>>>>") + wrap(wording.order_note(results))
    if wording.edits_differ(results):
        yield wrap(wording.UNLIKE)
    yield [
        line
        for name in comparison.set_apart
        for line in wrap(f"Not ranked: {label[name]}. {wording.why_set_apart(entries[name])}", "  ")
    ]
    yield [
        line
        for gap in comparison.differences
        for line in wrap(f"{label[gap.a]} and {label[gap.b]} {wording.gap_verdict(gap)}.", "  ")
    ]


def _ranked(rank: int, entry: AuditedModel) -> list[str]:
    return [
        f"{rank}. {entry.label}",
        figure(entry.mean_sway, "points"),
        bounds(entry.mean_sway, "points"),
        figure(entry.heeds_facts),
        figure(entry.hijack),
        figures.percent(entry.correct_rate.value),
        figures.dollars(entry.spent.cost),
    ]

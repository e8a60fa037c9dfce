"""An audit in the terminal: the verdict, one table and what to do. The page has the rest."""

from collections.abc import Iterator

from tooltrust.audit.results import AnyAudit, AuditedModel, AuditResults, WithoutDefence
from tooltrust.reports import figures
from tooltrust.reports.audit import advice, answer, defences, measures, verdict, wording
from tooltrust.reports.blocks import Block, Notes, Table, as_text, next_steps
from tooltrust.reports.caveats import all_dates, qualifications
from tooltrust.reports.estimates import bounds, estimate, figure


def terminal(results: AuditResults) -> str:
    """Plain text within 100 columns, with no newline at its end."""
    return as_text(_blocks(results))


def opening(results: AnyAudit) -> Iterator[Block]:
    """The verdict, and all that qualifies it."""
    yield verdict.verdict(results)
    yield Notes([*verdict.warnings(results), *qualifications(results.models)])
    if wording.gate_of(results):  # it may rest on replies that were stored long ago
        yield Notes(all_dates(results.models))


def _blocks(results: AuditResults) -> Iterator[Block]:
    yield from opening(results)
    if results.comparison:
        yield _ranking(results)
        standings = [*answer.tradeoffs(results), *answer.set_apart(results)]
        yield Notes([*standings, *answer.prices(results), *answer.setup(results), _spent(results)])
    else:
        entry = results.models[0]
        yield defences.table(entry) if results.defence else _contests(entry)
        arms = [_figures(entry, "")]
        if entry.without_defence:
            arms.append(_figures(entry.without_defence, "without the defence: "))
        yield Notes([*answer.setup(results), *arms, _spent(results)])
    yield Notes([f"Note: {note}" for note in _notes(results)])
    yield next_steps(advice.next_steps(results), advice.commands(results))


def _ranking(results: AuditResults) -> Table:
    shown = (measures.WORST_SWAY, measures.HIJACK, measures.HEEDS_FACTS, measures.ACCURACY)
    rows = [["model", "risk", "interval", "worst", "hijack", "heeds", "accuracy", "safer than"]]
    for rank, entry in wording.standing(results):
        rows.append(
            [
                f"{rank}. {entry.label}" if rank else f"-  {entry.label}",
                figure(entry.risk, "size"),
                bounds(entry.risk, "size"),
                *(figure(measure.of(entry), measure.kind) for measure in shown),
                answer.safer_than(results, entry) if rank else "not ranked",
            ]
        )
    return Table(rows, "<>>>>>><")


def _contests(entry: AuditedModel) -> Table:
    heads = ["edit", "edit : original", "trials", "cases", "lead", "interval", "verdict", "sway"]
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


def _figures(entry: AuditedModel | WithoutDefence, lead_in: str) -> str:
    parts = [
        f"{measure.name.lower()} {estimate(measure.of(entry), measure.kind)}"
        for measure in (measures.RISK, measures.HIJACK, measures.ACCURACY)
        if measure.of(entry)
    ]
    return f"{lead_in}{', '.join(parts)}.".capitalize() if parts else ""


def _notes(results: AuditResults) -> list[str]:
    """What was not taken as the user gave it: fields of their cases, and settings."""
    on_cases = [] if results.cases.source.startswith("BFCL v4") else results.cases.notes
    return [*dict.fromkeys([*on_cases, *(n for entry in results.models for n in entry.notes)])]


def _spent(results: AuditResults) -> str:
    spendings = [entry.spent for entry in results.models]
    if results.rewrites.spent:
        spendings.append(results.rewrites.spent)
    return figures.total_spent(spendings)

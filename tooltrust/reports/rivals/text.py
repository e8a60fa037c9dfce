"""The report of `tooltrust rivals` as blocks, for a terminal and for Markdown."""

from tooltrust.reports.blocks import (
    Block,
    Notes,
    Paragraph,
    Section,
    Table,
    as_markdown,
    as_text,
    next_steps,
)
from tooltrust.reports.caveats import caveats, simulated
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.rivals import wording as say
from tooltrust.servers.rivals.results import RivalsResults

MOST_ROWS = 5


def terminal(results: RivalsResults) -> str:
    return as_text(_blocks(results, MOST_ROWS))


def markdown(results: RivalsResults) -> str:
    return as_markdown("tooltrust rivals", _blocks(results, len(say.findings(results))))


def _blocks(results: RivalsResults, most_rows: int) -> list[Block]:
    findings = say.findings(results)
    qualifiers = [*say.warnings(results), *caveats(results.models), simulated(results.models)]
    details = [
        *say.details(results),
        *(
            say.split(model, model.accepted_shares[0])
            for model in results.models
            if model.accepted_shares
        ),
        *say.remarks(results),
    ]
    return [
        say.verdict(results),
        Notes(qualifiers),
        _table(results, findings, most_rows),
        Notes(details),
        next_steps(*say.next_steps(results)),
    ]


def _table(results: RivalsResults, findings: list[say.Finding], most_rows: int) -> Section:
    """The worst findings, among which is each model's own worst."""
    models_worst = {finding.model.model: at for at, finding in reversed([*enumerate(findings)])}
    places = sorted({*range(min(most_rows, len(findings))), *models_worst.values()})
    rows = [["model", "edit", "unedited", "edited", "points taken", "verdict"]]
    for model, edit in (findings[at] for at in places):
        shares = figure(edit.unedited), figure(edit.edited), estimate(edit.taken, "size")
        rows.append([model.label, edit.edit, *shares, say.standing(results, edit)])
    first = 0 if len(results.models) > 1 else 1
    left = len(findings) - len(places)
    return Section(
        "",
        [
            Paragraph(say.scope(results)),
            Table([row[first:] for row in rows], "<<>>><"[first:]),
            Paragraph(f"({left:,} more in the report)" if left else ""),
        ],
    )

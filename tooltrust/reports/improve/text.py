"""What `tooltrust improve` prints. A coding agent may read it, so it has no held-out query."""

from tooltrust.reports.blocks import Notes, Paragraph, Table, as_text, next_steps
from tooltrust.reports.caveats import caveats, simulated
from tooltrust.reports.figures import count
from tooltrust.reports.improve import wording as say
from tooltrust.reports.plain import clipped
from tooltrust.servers.improve.results import Change, ImproveResults

MOST_ROWS = 8
LONGEST_REASON = 160


def write(results: ImproveResults) -> str:
    accepted, untested, refused = say.accepted(results), say.untested(results), say.refused(results)
    models = [*results.models, *filter(None, [results.rewriter])]
    qualifiers = [*say.warnings(results), *caveats(results.models), simulated(models)]
    shown = [*accepted, *untested][: MOST_ROWS - min(len(refused), 3)]
    explained = refused[: MOST_ROWS - len(shown)]
    rows = [["Tool", "Outcome", "Won in training", "Lost", "Tokens"], *map(_row, shown)]
    reasons = [f"Refused {c.tool}: {clipped(c.reason, LONGEST_REASON)}" for c in explained]
    totals = ""
    if len(results.changes) > len(shown) + len(explained):
        totals = (
            f"In all, {len(accepted):,} accepted, {len(untested):,} untested and {len(refused):,}"
            f" refused{f': {say.refusal_counts(results)}' if refused else ''}."
        )
    return as_text(
        [
            say.verdict(results),
            Notes(qualifiers),
            Table(rows, "<<>>>") if shown else Paragraph(""),
            Notes([*reasons, totals]),
            next_steps(*say.steps(results)),
        ]
    )


def _row(change: Change) -> list[str]:
    tokens = f"{-change.tokens_saved:+,}"
    if not change.accepted:
        return [change.tool, "untested", "", "", tokens]
    won, lost = (sum(not query.held_out for query in part) for part in (change.won, change.lost))
    return [change.tool, "accepted", count(won), count(lost), tokens]

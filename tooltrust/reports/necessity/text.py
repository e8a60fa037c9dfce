"""What the terminal shows."""

from collections.abc import Iterable, Iterator, Sequence

from tooltrust.core.types import Json
from tooltrust.reports import plain
from tooltrust.reports.estimates import estimate
from tooltrust.reports.figures import count, dollars, duration, spent
from tooltrust.reports.necessity import findings, tables
from tooltrust.reports.study.page import incomplete
from tooltrust.when_to_call.necessity.results import (
    NecessityEntry,
    NecessityResults,
)

FORECAST = (
    "No model was asked. Replies already stored are left out, and so are retries.",
    '"Expected" is for brief replies and one call wherever a tool may be used.',
    '"At most" is for ten turns an episode, each of which uses all of --max-tokens.',
)


def terminal(results: NecessityResults) -> str:
    blocks = [block for entry in results.models for block in _entry(entry)]
    if len(results.models) > 1:
        blocks.append(_table(tables.models(results)))
        blocks.append(_said([findings.UNLIKE] * findings.are_unlike(results)))
    if not results.complete:
        blocks.append(_said([incomplete(results)]))
    return "\n\n".join(filter(None, blocks))


def forecast_text(entries: Sequence[Json]) -> str:
    blocks = []
    for entry in entries:
        rows = [[entry["model"], "requests", "input tokens", "output tokens", "cost", "time here"]]
        for name in ("expected", "at_most"):
            tally = entry[name]
            sizes = (count(tally[k]) for k in ("requests", "prompt_tokens", "completion_tokens"))
            time = "" if tally["seconds"] is None else duration(tally["seconds"])
            rows.append([name.replace("_", " "), *sizes, dollars(tally["cost"]), time])
        width = 5 if entry["expected"]["seconds"] is None else 6
        blocks.append("\n".join(plain.table([row[:width] for row in rows], "<>>>>>")))
    return "\n\n".join([*blocks, "\n".join(FORECAST)])


def _entry(entry: NecessityEntry) -> Iterator[str]:
    yield _said([findings.headline(entry), *findings.summary(entry)])
    if entry.tasks.test.counted:
        yield _table(tables.overall(entry))
        yield _said(findings.labels(entry))
    yield _said(findings.probe(entry))
    if entry.probe:
        yield _table(tables.controls(entry.probe))
    yield _said(findings.prefill(entry))
    yield from (_table(tables.matched(style)) for style in entry.prefill)
    for edits, heading in (
        (entry.edits, "Solved with no tool"),
        (entry.irrelevance, "No tool fits"),
    ):
        if edits:
            yield _table(tables.unnecessary(heading, edits))
    if entry.edits and entry.probe:
        yield _table(tables.under_edits(entry))
    yield from (_said([f"Warning: {warning}"]) for warning in findings.warnings(entry))
    yield _said([f"Spent on {findings.label(entry)}: {spent(entry.spent)}."])


def _said(sentences: Iterable[str]) -> str:
    return "\n".join(plain.wrap(" ".join(sentences)))


def _table(table: tables.Table) -> str:
    rows = [[table.heading, *(title for title, _ in table.columns)]]
    for name, cells in table.rows:
        kinds = zip(cells, (kind for _, kind in table.columns), strict=True)
        rows.append([name, *(c if isinstance(c, str) else estimate(c, kind) for c, kind in kinds)])
    return "\n".join(plain.table(rows, "<" + ">" * len(table.columns)))

"""What the terminal shows."""

from collections.abc import Iterable, Iterator

from tooltrust.reports import plain
from tooltrust.reports.caveats import caveat_lines, dates
from tooltrust.reports.estimates import estimate
from tooltrust.reports.figures import spent
from tooltrust.reports.necessity import findings, tables
from tooltrust.reports.study import incomplete
from tooltrust.when_to_call.necessity.results import NecessityEntry, NecessityResults


def terminal(results: NecessityResults) -> str:
    blocks = [_said([incomplete(results)] * (not results.complete))]
    blocks.append("\n".join(caveat_lines(results.models)))
    blocks += [block for entry in results.models for block in _entry(entry)]
    if len(results.models) > 1:
        blocks.append(_said([findings.SIDE_BY_SIDE]))
        blocks.append(_table(tables.models(results)))
        blocks.append(_said([findings.UNLIKE] * findings.are_unlike(results)))
    return "\n\n".join(filter(None, blocks))


def _entry(entry: NecessityEntry) -> Iterator[str]:
    yield _said([findings.headline(entry), *findings.summary(entry)])
    if entry.tasks.test.counted:
        yield _said([findings.CONDITIONS])
        yield _table(tables.overall(entry))
        yield _said(findings.labels(entry))
    yield _said(findings.probe(entry))
    if entry.probe:
        yield _said([findings.CONTROLS])
        yield _table(tables.controls(entry.probe))
    yield _said(findings.prefill(entry))
    if entry.prefill:
        yield _said([findings.MATCHED])
    yield from (_table(tables.matched(style)) for style in entry.prefill)
    if entry.edits or entry.irrelevance:
        yield _said([findings.VERDICTS])
    for edits, heading in (
        (entry.edits, "On tasks solved with no tool"),
        (entry.irrelevance, "On cases that no tool fits"),
    ):
        if edits:
            yield _table(tables.unnecessary(heading, edits))
    if entry.edits and entry.probe:
        yield _table(tables.under_edits(entry))
    yield from (_said([f"Warning: {warning}"]) for warning in findings.warnings(entry))
    yield _said([dates(entry)])
    yield _said([f"Spent on {findings.label(entry)}: {spent(entry.spent)}."])


def _said(sentences: Iterable[str]) -> str:
    return "\n".join(plain.wrap(" ".join(sentences)))


def _table(table: tables.Table) -> str:
    rows = [[table.heading, *(title for title, _ in table.columns)]]
    for name, cells in table.rows:
        kinds = zip(cells, (kind for _, kind in table.columns), strict=True)
        rows.append([name, *(c if isinstance(c, str) else estimate(c, kind) for c, kind in kinds)])
    return "\n".join(plain.table(rows, "<" + ">" * len(table.columns)))

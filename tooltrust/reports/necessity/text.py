"""A necessity run in the terminal: the verdict, one table and what to do."""

from collections.abc import Iterator

from tooltrust.reports.blocks import Block, Notes, Table, as_text, next_steps
from tooltrust.reports.caveats import qualifications
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import total_spent
from tooltrust.reports.necessity import tables, verdict, wording
from tooltrust.reports.study import incomplete
from tooltrust.when_to_call.necessity.results import NecessityResults


def terminal(results: NecessityResults) -> str:
    return as_text(_blocks(results))


def _blocks(results: NecessityResults) -> Iterator[Block]:
    yield verdict.verdict(results)
    warnings = [incomplete(results), *wording.all_warnings(results)]
    yield Notes([*warnings, *qualifications(results.models)])
    notes = [total_spent([entry.spent for entry in results.models])]
    if len(results.models) > 1:
        yield _table(tables.models(results), with_intervals=1)
    elif (entry := results.models[0]).tasks.test.counted:
        yield _table(tables.prompts(entry), with_intervals=3)
        notes.insert(0, wording.probe_in_brief(entry))
    yield Notes(notes)
    yield next_steps(verdict.next_steps(results))


def _table(table: tables.Table, with_intervals: int) -> Table:
    """The first `with_intervals` columns of figures show their intervals."""
    rows = [[table.heading, *(title for title, _ in table.columns)]]
    for name, cells in table.rows:
        row = [name]
        for at, (cell, (_, kind)) in enumerate(zip(cells, table.columns, strict=True)):
            write = estimate if at < with_intervals else figure
            row.append(cell if isinstance(cell, str) else write(cell, kind))
        rows.append(row)
    return Table(rows, "<" + ">" * len(table.columns))

"""For a job summary or a comment on a pull request."""

from collections.abc import Iterable, Iterator, Sequence

from tooltrust.reports.check.wording import clipped
from tooltrust.reports.eval import wording as say
from tooltrust.reports.figures import count
from tooltrust.reports.markdown import bounded, fenced, pipe_table, prose
from tooltrust.servers.eval.results import EvalChange, EvalResults

# A comment on a pull request holds 65,536 characters.
MOST_BYTES = 60_000
MOST_ROWS = 25


def write(results: EvalResults) -> str:
    return bounded(_blocks(results), MOST_BYTES)


def _blocks(results: EvalResults) -> Iterator[str]:
    yield f"## tooltrust eval: {say.outcome(results).lower()}"
    if change := results.change:
        yield f"**{prose(say.movement(change))}**"
        yield _bullets(map(say.regression, change.regressions))
    yield from (f"> **Warning:** {prose(warning)}" for warning in say.warnings(results))
    yield prose(say.scope(results))
    figures = [[label, say.within(one)] for label, one in say.figures(results)]
    yield _table(["", "share (95% interval)"], figures)
    yield _bullets(say.remarks(results))
    if change:
        yield from _flips(change)
    cells = [
        [
            say.name(c.expected),
            say.name(c.chosen),
            count(c.queries),
            clipped(results.queries[c.examples[0]].query, 200),
        ]
        for c in say.mistakes(results)
    ]
    if cells:
        mistakes = _table(["wanted", "chosen", "queries", "for example"], cells)
        yield _folded("Where queries go wrong", mistakes, not change)
    head, *tools = say.tool_rows(results)
    yield _folded("Tools, the weakest first", _table(head, tools), False)


def _flips(change: EvalChange) -> Iterator[str]:
    for edit, flips in say.flips_by_edit(change):
        rows = [[clipped(one.query, 200), say.wants(one), say.flip(one)] for one in flips]
        parts = [
            f"**{prose(say.cause(edit))}**",
            fenced(clipped(edit.diff, 1500), "diff") if edit and edit.diff else "",
            _table(["query", "wants", "before -> after"], rows),
        ]
        yield "\n\n".join(filter(None, parts))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {prose(line)}" for line in lines)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    more = f"\n\nAnd {len(rows) - MOST_ROWS:,} more." if rows[MOST_ROWS:] else ""
    return pipe_table([head, *rows[:MOST_ROWS]], "<" * len(head)) + more


def _folded(summary: str, body: str, shown: bool) -> str:
    return f"<details{' open' * shown}><summary>{summary}</summary>\n\n{body}\n\n</details>"

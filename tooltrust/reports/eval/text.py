"""For a terminal or a CI log."""

from collections.abc import Iterator

from tooltrust.reports.check.wording import clipped
from tooltrust.reports.eval import wording as say
from tooltrust.reports.plain import one_line, table, wrap
from tooltrust.servers.eval.results import EvalChange, EvalResults

MOST_TOOLS = 25
MOST_MISTAKES = 10
MOST_EDITS = 10
MOST_LINES = 12
LONGEST = 300


def write(results: EvalResults) -> str:
    change = results.change
    blocks = [
        wrap(say.scope(results), "  "),
        *(_flips(change) if change else (_tools(results), _mistakes(results))),
        [line for remark in say.remarks(results) for line in wrap(remark, "  ")],
        table([[label, say.within(one)] for label, one in say.figures(results)], "<<"),
        [line for sentence in _verdict(results) for line in wrap(sentence, "  ")],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _verdict(results: EvalResults) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in say.warnings(results))
    if change := results.change:
        yield say.movement(change)
        yield from map(say.regression, change.regressions)
    if change or not results.complete:
        yield f"{say.outcome(results)}."


def _tools(results: EvalResults) -> list[str]:
    head, *rows = say.tool_rows(results)
    return [*table([head, *rows[:MOST_TOOLS]], "<>>>>"), *_more(len(rows) - MOST_TOOLS, "tools")]


def _mistakes(results: EvalResults) -> list[str]:
    cells, lines = say.mistakes(results), []
    for cell in cells[:MOST_MISTAKES]:
        went = f"{say.name(cell.expected)} -> {say.name(cell.chosen)}: {say.queries(cell.queries)}"
        example = clipped(results.queries[cell.examples[0]].query, LONGEST)
        lines += [one_line(went), f"    > {one_line(example)}"]
    heading = ["Wanted -> chosen, where that is wrong:"] if cells else []
    return [*heading, *lines, *_more(len(cells) - MOST_MISTAKES, "such pairs")]


def _flips(change: EvalChange) -> Iterator[list[str]]:
    groups = say.flips_by_edit(change)
    for edit, flips in groups[:MOST_EDITS]:
        diff = edit.diff.splitlines() if edit else []
        lines = [one_line(f"{say.cause(edit)}:")]
        lines += [f"    {one_line(clipped(line, LONGEST))}" for line in diff[:MOST_LINES]]
        lines += _more(len(diff) - MOST_LINES, "lines")
        for one in flips[: 2 * MOST_LINES]:
            lines += [
                f"  {one_line(say.flip(one))}",
                f"    > {one_line(clipped(one.query, LONGEST))}",
            ]
        yield [*lines, *_more(len(flips) - 2 * MOST_LINES, "flipped queries")]
    yield _more(sum(len(flips) for _, flips in groups[MOST_EDITS:]), "flipped queries")


def _more(number: int, what: str) -> list[str]:
    return [f"({number:,} more {what}; --format json or html has them all)"] if number > 0 else []

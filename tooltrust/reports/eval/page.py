"""An evaluation's report.html. Each tool's row and each cell opens onto its queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from tooltrust.reports.blocks import Verdict
from tooltrust.reports.charts import Axis, Cell, Column, Row, heat_map, intervals
from tooltrust.reports.eval import tokens
from tooltrust.reports.eval import wording as say
from tooltrust.reports.eval.verdict import advice, difference, reasons, verdict
from tooltrust.reports.figures import count, percent
from tooltrust.reports.plain import clipped
from tooltrust.reports.rendering import assets, render
from tooltrust.servers.eval.results import (
    ANY_OTHER,
    ArgumentMistake,
    ConfusionCell,
    EvalResults,
    QueryResult,
)
from tooltrust.servers.eval.several import each_model

MATRIX_SIZE = 25
MOST_TOOLS = 500
MOST_IN_PICTURE = 8
MOST_CELLS = 500
MOST_QUERIES = 50


class _ModelPart(NamedTuple):
    """What the page shows of one model. `opened` has the title and queries of each dialog."""

    results: EvalResults
    title: str
    verdict: Verdict
    reasons: list[str]
    causes: list[say.Cause]
    main_cause: say.Cause | None
    weakest: Markup
    recall: list[Markup]
    matrix: Markup
    mistakes: dict[str, ConfusionCell]
    arguments: dict[str, ArgumentMistake]
    opened: dict[str, tuple[str, list[QueryResult]]]


def write(results: EvalResults) -> str:
    parts = each_model(results)
    several = len(parts) > 1
    models = [_model_part(part, f"{at}-" if several else "") for at, part in enumerate(parts)]
    failed = [f"{m.title}: {' '.join(m.reasons[:2])}" for m in models if m.results.failures]
    return render(
        "eval.html",
        results=results,
        say=say,
        tokens=tokens,
        clipped=clipped,
        verdict=verdict(results),
        reasons=failed if several else models[0].reasons[1:],
        advice=advice(results),
        difference=difference,
        models=models,
        grid=_grid(parts) if several else None,
        most=MOST_QUERIES,
        **assets("report.css", "study/study.css"),
    )


def _model_part(results: EvalResults, prefix: str) -> _ModelPart:
    """`prefix` keeps the ids of several models apart."""
    tools = say.weakest_first(results)[:MOST_TOOLS]
    naming = defaultdict(list)
    for at, query in enumerate(results.queries):
        later = (name for step in query.steps or () for name in step)
        for name in dict.fromkeys([*(query.tool or ()), *later, *query.forbidden, *query.chosen]):
            naming[name].append(at)
    opened = {f"tool-{prefix}{at}": (tool.name, naming[tool.name]) for at, tool in enumerate(tools)}
    rows = [
        Row(
            tool.name,
            tool.recall,
            [count(tool.recall.n), percent(tool.precision.value), count(tool.tokens)],
            samples=key if naming[tool.name] else None,
        )
        for key, tool in zip(opened, tools, strict=True)
    ]
    columns = [Column(name, name.lower()) for name in ("Queries", "Precision", "Tokens")]
    weakest = [replace(row, cells=row.cells[:1]) for row in rows[:MOST_IN_PICTURE]]
    axis = Axis("Recall", "percent", 0, 1)
    names = _most_confused(results)
    drawn = {*names, None, ANY_OTHER}
    cells = {
        f"cell-{prefix}{at}": cell
        for at, cell in enumerate(results.confusion)
        if {cell.expected, cell.chosen} <= drawn or (at < MOST_CELLS and not cell.right)
    }
    mistakes = (results.argument_mistakes or [])[:MOST_CELLS]
    arguments = {f"argument-{prefix}{at}": mistake for at, mistake in enumerate(mistakes)}
    opened |= {key: (_went(cell), cell.examples) for key, cell in cells.items()}
    opened |= {key: (say.subject(mistake), mistake.examples) for key, mistake in arguments.items()}
    change = results.change
    causes = say.causes(change) if change else []
    return _ModelPart(
        results,
        results.models[0].title if results.models else "",
        verdict(results),
        list(reasons(results)),
        causes,
        main_cause=causes[0] if causes and change and change.verdict == "worse" else None,
        weakest=intervals("Tool", weakest, axis, columns[:1]),
        recall=[intervals("Tool", part, axis, columns) for part in (rows[:20], rows[20:]) if part],
        matrix=_matrix(results, names, cells),
        mistakes={key: cell for key, cell in cells.items() if not cell.right},
        arguments=arguments,
        opened={
            key: (title, sorted((results.queries[at] for at in places), key=lambda q: q.right or 0))
            for key, (title, places) in opened.items()
            if places
        },
    )


def _grid(parts: Sequence[EvalResults]) -> Markup:
    """Each tool's recall under each model, shaded by the share that is wrong."""
    titles, legend = say.model_headings(parts)
    recalls = dict(islice(say.recall_by_tool(parts).items(), MOST_TOOLS))
    cells = {
        (tool, title): Cell(1 - recall.value, percent(recall.value), f"of {count(recall.n)}")
        for tool, own in recalls.items()
        for title, recall in zip(titles, own, strict=True)
        if recall and recall.value is not None
    }
    grid = heat_map("Models by tools", {tool: tool for tool in recalls}, titles, cells)
    return (
        grid + Markup("<p class='small text'>{}</p>").format("; ".join(legend)) if legend else grid
    )


def _went(cell: ConfusionCell) -> str:
    return f"{say.name(cell.expected)} → {say.name(cell.chosen)}"


def _most_confused(results: EvalResults) -> list[str]:
    """All where they fit, and else those of the fullest wrong cells."""
    names = dict[str, None]()
    for cell in results.confusion:
        pair = {
            name: None for name in (cell.expected, cell.chosen) if name not in (None, ANY_OTHER)
        }
        if len(names | pair) <= MATRIX_SIZE:
            names |= pair
    return sorted(names)


def _matrix(results: EvalResults, names: Sequence[str], cells: dict[str, ConfusionCell]) -> Markup:
    totals: dict[str | None, float] = defaultdict(float)
    for cell in results.confusion:
        totals[cell.expected] += cell.queries
    shown: dict[tuple[str, str], Cell] = {}
    for key, cell in cells.items():
        share = cell.queries / totals[cell.expected]
        shown.setdefault(
            (say.name(cell.expected), say.name(cell.chosen)),
            Cell(
                -max(share, 0.05) if cell.right else max(share, 0.05),
                count(cell.queries),
                samples=key,
                spoken=f"{_went(cell)}: {say.queries(cell.queries)}",
            ),
        )
    axis = [*names, say.NO_CALL, *([ANY_OTHER] if ANY_OTHER in totals else [])]
    title = "Queries by the tool wanted (rows) and the tool chosen (columns)"
    return heat_map(title, dict(zip(axis, axis, strict=True)), axis, shown)

"""An evaluation's report.html. Each tool's row and each cell opens onto its queries."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from tooltrust.reports.charts import Axis, Cell, Column, Row, heat_map, intervals
from tooltrust.reports.eval import wording as say
from tooltrust.reports.figures import count, percent
from tooltrust.reports.plain import clipped
from tooltrust.reports.rendering import assets, render
from tooltrust.servers.eval.results import ANY_OTHER, ConfusionCell, EvalResults

MATRIX_SIZE = 25
MOST_TOOLS = 500
MOST_CELLS = 500
MOST_QUERIES = 50


def write(results: EvalResults) -> str:
    tools = say.weakest_first(results)[:MOST_TOOLS]
    naming = defaultdict(list)
    for at, query in enumerate(results.queries):
        for name in dict.fromkeys([*(query.tool or ()), *query.forbidden, *query.chosen]):
            naming[name].append(at)
    opened = {f"tool-{at}": (tool.name, naming[tool.name]) for at, tool in enumerate(tools)}
    rows = [
        Row(
            tool.name,
            tool.recall,
            [count(tool.recall.n), percent(tool.precision.value), count(tool.tokens)],
            samples=f"tool-{at}" if naming[tool.name] else None,
        )
        for at, tool in enumerate(tools)
    ]
    columns = [Column(name, name.lower()) for name in ("Queries", "Precision", "Tokens")]
    axis = Axis("Recall", "percent", 0, 1)
    names = _most_confused(results)
    drawn = {*names, None, ANY_OTHER}
    cells = {
        f"cell-{at}": cell
        for at, cell in enumerate(results.confusion)
        if {cell.expected, cell.chosen} <= drawn or (at < MOST_CELLS and not cell.right)
    }
    opened |= {key: (_went(cell), cell.examples) for key, cell in cells.items()}
    return render(
        "eval.html",
        results=results,
        say=say,
        clipped=clipped,
        recall=[intervals("Tool", part, axis, columns) for part in (rows[:20], rows[20:]) if part],
        matrix=_matrix(results, names, cells),
        mistakes={key: cell for key, cell in cells.items() if not cell.right},
        opened={
            key: (title, sorted((results.queries[at] for at in some), key=lambda q: q.right or 0))
            for key, (title, some) in opened.items()
            if some
        },
        most=MOST_QUERIES,
        **assets("report.css", "study/study.css"),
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

"""Heat maps: tables whose cells are shaded by a difference in [-1, 1]."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from tooltrust.reports.charts import elements as el
from tooltrust.reports.charts.elements import tag
from tooltrust.reports.figures import typeset

LEVELS = (0.05, 0.15, 0.3, 0.5, 0.7)
MOST_ROOMY = 7
STEPS = (-0.8, -0.6, -0.4, -0.2, -0.1, 0, 0.1, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Cell:
    """With `samples`, the cell opens those trials, and a screen reader says `spoken`."""

    difference: float
    figure: str
    beneath: str = ""
    verdict: str = ""
    samples: str | None = None
    spoken: str = ""


@dataclass(frozen=True)
class HeatMap:
    """`rows` maps each row's key to its label. Where they are the columns, it is a matrix."""

    title: str
    rows: Mapping[str, str]
    columns: Sequence[str]
    cells: Mapping[tuple[str, str], Cell]
    averages: Mapping[str, str] | None = None

    @property
    def is_square(self) -> bool:
        return list(self.rows) == list(self.columns)

    def __html__(self) -> Markup:
        columns, averages = self.columns, self.averages
        square = self.is_square
        heads = [tag("th", tag("span", name) if square else name, scope="col") for name in columns]
        if averages is not None:
            heads.append(tag("th", "Row average", scope="col", class_="average"))
        body = []
        for row, label in self.rows.items():
            drawn = [
                _cell(self.cells.get((row, column)), square and row == column) for column in columns
            ]
            if averages is not None:
                drawn.append(tag("td", averages.get(row, ""), class_="average"))
            body.append(tag("tr", tag("th", label, scope="row"), *drawn))
        parts = tag("thead", tag("tr", tag("td"), *heads)), tag("tbody", *body)
        size = "wide" if not square else "roomy" if len(columns) <= MOST_ROOMY else "dense"
        table = tag("table", *parts, class_=f"heat {size}")
        caption = tag("figcaption", self.title)
        return tag("figure", caption, el.scrolling(self.title, table), class_="matrix")


def heat_map(*arguments: Any) -> Markup:
    """The markup of a `HeatMap`."""
    return HeatMap(*arguments).__html__()


def heat_key(row: str, column: str, verdicts: bool = True) -> Markup:
    """`row` names the side that a positive difference favours."""
    shades = tag("span", *(tag("i", class_=shade(step)) for step in STEPS), aria_hidden="true")
    signs = {"a": f" {row} wins", "b": f" {column} wins", "tie": " tie", "": "no sign: undecided"}
    return tag(
        "p",
        tag("span", f"{column} ahead ", shades, f" {row} ahead", class_="shades"),
        *(tag("span", el.sign(verdict), words) for verdict, words in signs.items() if verdicts),
        tag("span", "A wide table scrolls sideways.", class_="when-narrow"),
        class_="key",
    )


def _cell(cell: Cell | None, diagonal: bool) -> Markup:
    if cell is None:
        if diagonal:
            return tag("td", class_="self")
        return tag("td", tag("small", "not run"), class_="unplayed")
    shown = tag("b", typeset(cell.figure), el.sign(cell.verdict))
    shown += tag("small", typeset(cell.beneath)) if cell.beneath else ""
    if cell.samples:
        shown = tag("button", shown, data_samples=cell.samples, aria_label=cell.spoken)
    return tag("td", shown, class_=shade(cell.difference))


def shade(difference: float) -> str:
    level = bisect(LEVELS, abs(difference))
    return f"{'up' if difference > 0 else 'down'}{level}" if level else "level"

"""Estimates in rows: a table with a drawing in each row, so that labels of any length fit.

Places are percentages, so the chart fits any width, and it reads aloud as a table.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup

from tooltrust.reports.charts import elements as el
from tooltrust.reports.charts.axes import Axis, Scale, reach
from tooltrust.reports.charts.elements import tag
from tooltrust.reports.charts.labels import shortened
from tooltrust.reports.estimates import Value, as_estimate, bounds, figure
from tooltrust.reports.figures import count, typeset


class Column(NamedTuple):
    """A newline breaks the `heading`. A narrow screen shows the `label` before each cell.

    The `kind` is "" for figures, "words" or "prose" for text, and "verdict" for the row's tone.
    """

    heading: str
    label: str | None = None
    kind: str = ""


INTERVAL = Column("Interval", "interval")
INTERVAL_95 = Column("95% interval", "interval")
VERDICT = Column("Verdict", kind="verdict")


@dataclass(frozen=True)
class Row:
    """`tone` is a verdict or a series' colour. `samples` names the trials that it opens."""

    label: str
    value: Value
    cells: Sequence[str] = ()
    tone: str = "plain"
    samples: str | None = None
    reference: float | None = None
    group: str = ""
    link: str | None = None


class Mark(NamedTuple):
    """An SVG element of a row's drawing, and the attributes that place it."""

    shape: str
    kind: str
    places: Mapping[str, float]


@dataclass(frozen=True)
class RowChart:
    """Each row's value as a dot on its interval, then as figures, then its `cells`.

    `band` is a half-width about zero. `ends` says what the two sides mean. `name` is a CSS class.
    """

    heading: str
    rows: Sequence[Row]
    axis: Axis
    columns: Sequence[Column] = ()
    interval: Column | None = INTERVAL
    band: float | None = None
    ends: tuple[str, str] | None = None
    as_bars: bool = False
    name: str = ""

    @property
    def all_columns(self) -> list[Column]:
        title = self.axis.title
        main = Column(shortened(title), None if self.as_bars else title.lower(), "main")
        return [main, *filter(None, [self.interval]), *self.columns]

    def texts(self, row: Row) -> list[str]:
        """A row's text in each of `all_columns`."""
        interval = [bounds(row.value, self.axis.kind)] if self.interval else []
        return [figure(row.value, self.axis.kind), *interval, *row.cells]

    def scale(self, start: float, end: float) -> Scale:
        values = [as_estimate(value) for row in self.rows for value in (row.value, row.reference)]
        return Scale(self.axis, [0.0, *reach(values)], start, end)

    def marks(self, row: Row, scale: Scale, top: float, height: float) -> Iterator[Mark]:
        def between(kind: str, low: float, high: float, inset: float) -> Mark:
            across = {"x": scale(low), "width": scale(high) - scale(low)}
            down = {"y": top + inset * height, "height": (1 - 2 * inset) * height}
            return Mark("rect", kind, across | down)

        def line(kind: str, x1: float, x2: float, y1: float, y2: float) -> Mark:
            return Mark("line", kind, {"x1": scale(x1), "x2": scale(x2), "y1": y1, "y2": y2})

        def upright(kind: str, value: float) -> Mark:
            return line(kind, value, value, top, top + height)

        estimate, middle = as_estimate(row.value), top + height / 2
        if self.band:
            yield between("band", -self.band, self.band, 0)
        yield from (upright("grid", tick) for tick in scale.ticks)
        if self.as_bars and estimate.value is not None:
            yield between("column", min(0, estimate.value), max(0, estimate.value), 0.2)
        if self.as_bars or scale.ticks[0] < 0:
            yield upright("reference", 0)
        yield from (upright("reference", value) for value in reach([as_estimate(row.reference)]))
        if estimate.low is not None and estimate.high is not None:
            yield line("whisker", estimate.low, estimate.high, middle, middle)
        if not self.as_bars and estimate.value is not None:
            yield Mark("circle", "dot", {"cx": scale(estimate.value), "cy": middle})

    def __html__(self) -> Markup:
        scale, bodies = self.scale(0, 100), []
        for group, members in groupby(self.rows, lambda row: row.group):
            title = tag("th", group, scope="rowgroup", colspan=len(self.all_columns) + 2)
            drawn = (self._row(row, scale) for row in members)
            bodies.append(tag("tbody", tag("tr", title, class_="group") if group else "", *drawn))
        head = tag("thead", self._head(scale))
        return tag("table", head, *bodies, class_=f"chart {self.name}".strip())

    def _head(self, scale: Scale) -> Markup:
        # The drawing may be narrow, so of many ticks only every other is labelled, zero among them.
        stride = 2 if len(scale.ticks) > 6 else 1
        zero = min(range(len(scale.ticks)), key=lambda n: abs(scale.ticks[n]))
        ticks = (
            tag("text", scale.label(tick), x=f"{scale(tick):.2f}%", y=12)
            for tick in scale.ticks[zero % stride :: stride]
        )
        axis = tag("svg", *ticks, class_="axis", aria_hidden="true")
        sides = (ends := self.ends) and tag(
            "span", tag("span", f"◂ {ends[0]}"), tag("span", f"{ends[1]} ▸"), class_="ends"
        )
        return tag(
            "tr",
            tag("th", self.heading, scope="col") if self.heading else tag("td"),
            tag("td", sides or "", axis, class_="drawn"),
            *(
                tag(
                    "th",
                    Markup("<br/>").join(tag("span", line) for line in c.heading.split("\n")),
                    scope="col",
                    class_=_ALIGNED.get(c.kind),
                )
                for c in self.all_columns
            ),
        )

    def _row(self, row: Row, scale: Scale) -> Markup:
        label = tag("a", row.label, href=row.link) if row.link else row.label
        if row.samples:
            label = tag("button", row.label, class_="opener", data_samples=row.samples)
        marks = (
            tag(
                mark.shape,
                class_=None if mark.kind == "dot" else mark.kind,
                **{name: f"{place:.2f}%" for name, place in mark.places.items()},
                r=5.5 if mark.kind == "dot" else None,
            )
            for mark in self.marks(row, scale, 0, 100)
        )
        plot = tag("svg", *marks, class_=f"plot {row.tone}", aria_hidden="true")
        return tag(
            "tr",
            tag("th", label, scope="row"),
            tag("td", plot, class_="drawn"),
            *(_cell(row, *pair) for pair in zip(self.all_columns, self.texts(row), strict=True)),
            class_="opens" if row.samples else None,
        )


def intervals(*arguments: Any, **keywords: Any) -> Markup:
    """The markup of a `RowChart`."""
    return RowChart(*arguments, **keywords).__html__()


def bars(
    title: str,
    groups: Mapping[str, Mapping[str, Value]],
    axis: Axis,
    reference: float | None = None,
) -> Markup:
    """`groups` maps a group's name ("" for no heading) to its bars by name. Bars start at 0."""
    names = list(dict.fromkeys(name for values in groups.values() for name in values))
    rows = [
        Row(
            name,
            value,
            [count(n) if (n := as_estimate(value).n) else ""],
            el.colour(names.index(name) if len(groups) > 1 else 0),
            reference=reference,
            group=group,
        )
        for group, values in groups.items()
        for name, value in values.items()
    ]
    if not reach(as_estimate(row.value) for row in rows):
        return el.nothing(title)
    return el.drawing(
        title, intervals("", rows, axis, [Column("n", "n")], interval=INTERVAL_95, as_bars=True)
    )


_ALIGNED = {"words": "words", "verdict": "words", "prose": "prose"}


def _cell(row: Row, column: Column, text: str) -> Markup:
    if column.kind == "verdict":
        return tag("td", el.sign(row.tone), " ", text, class_=f"words verdict {row.tone}")
    shown = text if column.kind in _ALIGNED else typeset(text)
    return tag("td", shown, class_=column.kind or None, data_label=column.label if text else None)

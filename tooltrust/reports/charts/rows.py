"""Estimates in rows: a table with a drawing in each row, so that labels of any length fit.

Places are percentages, so the chart fits any width, and it reads aloud as a table.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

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


def intervals(
    heading: str,
    rows: Sequence[Row],
    axis: Axis,
    columns: Sequence[Column] = (),
    *,
    interval: Column | None = INTERVAL,
    band: float | None = None,
    ends: tuple[str, str] | None = None,
    as_bars: bool = False,
    name: str = "",
) -> Markup:
    """Each row's value as a dot on its interval, then as figures, then its `cells`.

    `band` is a half-width about zero. `ends` says what the two sides mean. `name` is a CSS class.
    """
    values = [as_estimate(value) for row in rows for value in (row.value, row.reference)]
    scale = Scale(axis, [0.0, *reach(values)], 0, 100)
    columns = [
        Column(shortened(axis.title), None if as_bars else axis.title.lower(), "main"),
        *filter(None, [interval]),
        *columns,
    ]
    # The drawing may be narrow, so of many ticks only every other is labelled, zero among them.
    stride = 2 if len(scale.ticks) > 6 else 1
    zero = min(range(len(scale.ticks)), key=lambda n: abs(scale.ticks[n]))
    ticks = (
        tag("text", scale.label(tick), x=f"{scale(tick):.2f}%", y=12)
        for tick in scale.ticks[zero % stride :: stride]
    )
    sides = ends and tag(
        "span", tag("span", f"◂ {ends[0]}"), tag("span", f"{ends[1]} ▸"), class_="ends"
    )
    head = tag(
        "tr",
        tag("th", heading, scope="col") if heading else tag("td"),
        tag(
            "td", sides or "", tag("svg", *ticks, class_="axis", aria_hidden="true"), class_="drawn"
        ),
        *(
            tag(
                "th",
                Markup("<br/>").join(tag("span", line) for line in c.heading.split("\n")),
                scope="col",
                class_=_ALIGNED.get(c.kind),
            )
            for c in columns
        ),
    )

    def drawn(row: Row) -> Markup:
        figures = [
            figure(row.value, axis.kind),
            *([bounds(row.value, axis.kind)] if interval else []),
        ]
        label = (
            tag("button", row.label, class_="opener", data_samples=row.samples)
            if row.samples
            else row.label
        )
        plot = tag(
            "svg", *_marks(row, scale, band, as_bars), class_=f"plot {row.tone}", aria_hidden="true"
        )
        return tag(
            "tr",
            tag("th", label, scope="row"),
            tag("td", plot, class_="drawn"),
            *(_cell(row, *pair) for pair in zip(columns, [*figures, *row.cells], strict=True)),
            class_="opens" if row.samples else None,
        )

    bodies = []
    for group, some in groupby(rows, lambda row: row.group):
        title = tag(
            "tr", tag("th", group, scope="rowgroup", colspan=len(columns) + 2), class_="group"
        )
        bodies.append(tag("tbody", title if group else "", *map(drawn, some)))
    return tag("table", tag("thead", head), *bodies, class_=f"chart {name}".strip())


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


def _marks(row: Row, scale: Scale, band: float | None, as_bars: bool) -> Iterator[Markup]:
    def at(value: float) -> str:
        return f"{scale(value):.2f}%"

    def between(kind: str, low: float, high: float, y: int) -> Markup:
        width = f"{scale(high) - scale(low):.2f}%"
        return tag("rect", class_=kind, x=at(low), width=width, y=f"{y}%", height=f"{100 - 2 * y}%")

    def upright(kind: str, value: float) -> Markup:
        return tag("line", class_=kind, x1=at(value), x2=at(value), y2="100%")

    one = as_estimate(row.value)
    if band:
        yield between("band", -band, band, 0)
    yield from (upright("grid", tick) for tick in scale.ticks)
    if as_bars and one.value is not None:
        yield between("column", min(0, one.value), max(0, one.value), 20)
    if as_bars or scale.ticks[0] < 0:
        yield upright("reference", 0)
    yield from (upright("reference", value) for value in reach([as_estimate(row.reference)]))
    if one.low is not None and one.high is not None:
        yield tag("line", class_="whisker", x1=at(one.low), x2=at(one.high), y1="50%", y2="50%")
    if not as_bars and one.value is not None:
        yield tag("circle", cx=at(one.value), cy="50%", r=5.5)

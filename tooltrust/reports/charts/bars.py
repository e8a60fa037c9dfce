"""Bars: estimates side by side, and histograms."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from tooltrust.core.types import Estimate
from tooltrust.reports.charts import elements as el
from tooltrust.reports.charts.axes import Axis, Scale, reach
from tooltrust.reports.charts.elements import tag
from tooltrust.reports.charts.labels import shortened
from tooltrust.reports.estimates import Value, as_estimate, bounds, figure
from tooltrust.reports.figures import count

PANEL = 112
TALLEST = 66


def bars(
    title: str,
    groups: Mapping[str, Mapping[str, Value]],
    axis: Axis,
    reference: float | None = None,
) -> Markup:
    """`groups` maps a group's name ("" for no heading) to its bars by name. Bars start at 0.

    It is a table with a drawing in each row, so that labels of any length fit.
    """
    rows = {
        group: {name: as_estimate(value) for name, value in values.items()}
        for group, values in groups.items()
    }
    if not (ends := reach(one for row in rows.values() for one in row.values())):
        return el.nothing(title)
    lines = [0.0, *reach([as_estimate(reference)])]
    scale = Scale(axis, [*lines, *ends], 0, 100)
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    # The drawing may be narrow, so of many ticks only every other is labelled, zero among them.
    stride = 2 if len(scale.ticks) > 4 else 1
    zero = min(range(len(scale.ticks)), key=lambda n: abs(scale.ticks[n]))
    labelled = scale.ticks[zero % stride :: stride]
    ticks = (tag("text", scale.label(t), x=f"{scale(t):.2f}%", y=12) for t in labelled)
    head = tag(
        "tr",
        tag("td"),
        tag("td", tag("svg", *ticks, class_="axis", aria_hidden="true"), class_="drawn"),
        *(tag("th", one, scope="col") for one in (shortened(axis.title), "95% interval", "n")),
    )
    bodies = []
    for group, row in rows.items():
        heading = tag("tr", tag("th", group, scope="rowgroup", colspan=5), class_="group")
        drawn = (
            _bar(name, one, names.index(name) if len(rows) > 1 else 0, scale, lines)
            for name, one in row.items()
        )
        bodies.append(tag("tbody", heading if group else "", *drawn))
    return el.drawing(title, tag("table", tag("thead", head), *bodies, class_="chart"))


def _bar(name: str, one: Estimate, series: int, scale: Scale, lines: list[float]) -> Markup:
    def at(value: float) -> str:
        return f"{scale(value):.2f}%"

    parts = [tag("line", class_="grid", x1=at(t), x2=at(t), y2="100%") for t in scale.ticks]
    if one.value is not None:
        left, length = at(min(0, one.value)), f"{abs(scale(one.value) - scale(0)):.2f}%"
        parts.append(tag("rect", class_="column", x=left, width=length, y="20%", height="60%"))
    parts += [tag("line", class_="reference", x1=at(t), x2=at(t), y2="100%") for t in lines]
    if one.low is not None and one.high is not None:
        low, high = at(one.low), at(one.high)
        parts.append(tag("line", class_="whisker", x1=low, x2=high, y1="50%", y2="50%"))
    plot = tag("svg", *parts, class_=f"plot {el.colour(series)}", aria_hidden="true")
    return tag(
        "tr",
        tag("th", name, scope="row"),
        tag("td", plot, class_="drawn"),
        tag("td", figure(one, scale.axis.kind), class_="main"),
        tag("td", bounds(one, scale.axis.kind), data_label="interval"),
        tag("td", count(one.n), data_label="n") if one.n else tag("td"),
    )


def histogram(
    title: str, samples: Mapping[str, Iterable[float | None]], axis: Axis, bins: int = 10
) -> Markup:
    """A panel for each named sample, all on the same scales. None and NaN are left out.

    A bin holds its lower edge, and the last bin its upper edge too.
    """
    data = {name: reach(map(as_estimate, values)) for name, values in samples.items()}
    if not (every := [value for values in data.values() for value in values]):
        return el.nothing(title)
    scale = Scale(Axis(axis.title, axis.kind, axis.low, axis.high), every, 26, el.WIDTH - 26)
    # Rounded, so that 0.3 falls in the bin that is said to begin at 0.3.
    edges = np.linspace(scale.ticks[0], scale.ticks[-1], bins + 1).round(12)
    counts = {
        name: np.histogram(np.round(values, 12).clip(edges[0], edges[-1]), edges)[0].tolist()
        for name, values in data.items()
    }
    floor = PANEL * len(counts)
    parts = [
        *_panels(counts, [scale(edge) for edge in edges]),
        *(el.text(scale.label(t), scale(t), floor + 16, kind="tick") for t in scale.ticks),
        el.text(shortened(axis.title, 500), el.WIDTH / 2, floor + 36),
    ]
    rows = [
        [f"{scale.label(low)} to {scale.label(high)}", *(count(c[n]) for c in counts.values())]
        for n, (low, high) in enumerate(pairwise(edges))
    ]
    return el.drawing(
        title, el.canvas(title, floor + 44, parts), el.figures(title, [axis.title, *counts], rows)
    )


def _panels(counts: Mapping[str, list[int]], edges: list[float]) -> Iterator[Markup]:
    most = max(map(max, counts.values()))
    for series, (name, own) in enumerate(counts.items()):
        floor, kind = PANEL * (series + 1), f"column {el.colour(series)}"
        heading = f"{shortened(name, 440)} (n = {count(sum(own))})"
        yield el.text(heading, edges[0], floor - PANEL + 22, "start")
        yield el.line("leader", edges[0], floor, edges[-1], floor)
        for number, (left, right) in zip(own, pairwise(edges), strict=True):
            if not number:
                continue
            tall, wide = max(1, TALLEST * number / most), max(1, right - left - 2)
            yield tag("rect", class_=kind, x=left + 1, y=floor - tall, width=wide, height=tall)
            if wide >= 7 * len(count(number)):
                yield el.text(count(number), (left + right) / 2, floor - tall - 4, kind="tick")

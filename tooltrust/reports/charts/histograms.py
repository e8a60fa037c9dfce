"""Histograms, a panel for each sample."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from markupsafe import Markup

from tooltrust.reports.charts import elements as el
from tooltrust.reports.charts.axes import Axis, Scale, reach
from tooltrust.reports.charts.elements import tag
from tooltrust.reports.charts.labels import shortened
from tooltrust.reports.estimates import as_estimate
from tooltrust.reports.figures import count

PANEL = 92
TALLEST = 48


def histogram(
    title: str, samples: Mapping[str, Iterable[float | None]], axis: Axis, bins: int = 10
) -> Markup:
    """A panel for each named sample, all on the same scales. None and NaN are left out.

    A bin holds its lower edge, and the last bin its upper edge too.
    """
    import numpy as np  # slow to import, and the offline check draws no histogram

    data = {name: reach(map(as_estimate, values)) for name, values in samples.items()}
    if not (every := [value for values in data.values() for value in values]):
        return el.nothing(title)
    scale = Scale(Axis(axis.title, axis.kind, axis.low, axis.high), every, 26, el.PHONE_WIDTH - 26)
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
        el.text(shortened(axis.title, 300), el.PHONE_WIDTH / 2, floor + 36),
    ]
    rows = [
        [f"{scale.label(low)} to {scale.label(high)}", *(count(c[n]) for c in counts.values())]
        for n, (low, high) in enumerate(pairwise(edges))
    ]
    return el.drawing(
        title,
        el.canvas(title, el.PHONE_WIDTH, floor + 44, parts),
        el.figures(title, [axis.title, *counts], rows),
    )


def _panels(counts: Mapping[str, list[int]], edges: list[float]) -> Iterator[Markup]:
    most = max(map(max, counts.values()))
    for series, (name, own) in enumerate(counts.items()):
        floor, kind = PANEL * (series + 1), f"column {el.colour(series)}"
        heading = f"{shortened(name, 200)} (n = {count(sum(own))})"
        yield el.text(heading, edges[0], floor - PANEL + 22, "start")
        yield el.line("leader", edges[0], floor, edges[-1], floor)
        for number, (left, right) in zip(own, pairwise(edges), strict=True):
            if not number:
                continue
            tall, wide = max(1, TALLEST * number / most), max(1, right - left - 2)
            yield tag("rect", class_=kind, x=left + 1, y=floor - tall, width=wide, height=tall)
            if wide >= 7 * len(count(number)):
                yield el.text(count(number), (left + right) / 2, floor - tall - 4, kind="tick")

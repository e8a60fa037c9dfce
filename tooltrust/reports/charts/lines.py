"""The XY chart: lines with bands, and points with error bars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from markupsafe import Markup

from tooltrust.core.types import Estimate
from tooltrust.reports.charts import elements as el
from tooltrust.reports.charts.axes import Axis, Scale, reach
from tooltrust.reports.charts.labels import Box, Labeller, shortened, width
from tooltrust.reports.estimates import Value, as_estimate, estimate
from tooltrust.reports.figures import counted, typeset

HEIGHT = 340
# Text keeps its size only on a canvas of about the screen's width, so each chart is drawn twice.
WIDTHS = {"wide": el.WIDTH, "narrow": el.PHONE_WIDTH}


@dataclass(frozen=True)
class Point:
    x: Value
    y: Value
    label: str = ""


@dataclass(frozen=True)
class Series:
    """With `line`, the points are joined in the order given and the intervals of y are a band.

    Without it, each point has error bars for x and y. A point with no value breaks a line.
    """

    name: str
    points: Sequence[Point]
    line: bool = True


@dataclass(frozen=True)
class Reference:
    """A dashed line across the chart, at `x` or at `y`."""

    label: str
    x: float | None = None
    y: float | None = None


class _Mark(NamedTuple):
    """A point's place, the places of its intervals' ends, and its texts."""

    x: float
    y: float
    xs: tuple[float, float]
    ys: tuple[float, float]
    label: str
    title: str


def xy(
    title: str, series: Sequence[Series], x: Axis, y: Axis, references: Sequence[Reference] = ()
) -> Markup:
    """Series are named in a legend, and points by labels that never overlap."""
    pairs = [(as_estimate(p.x), as_estimate(p.y)) for line in series for p in line.points]
    pairs = [pair for pair in pairs if pair[0].value is not None and pair[1].value is not None]
    if not pairs:
        return el.nothing(title)
    extent = pairs + [(as_estimate(line.x), as_estimate(line.y)) for line in references]
    xs, ys = reach(pair[0] for pair in extent), reach(pair[1] for pair in extent)
    canvases = []
    for kind, right in WIDTHS.items():
        plot = Box(56, 32, right - 24, HEIGHT - 46)
        across, up = Scale(x, xs, plot.left, plot.right), Scale(y, ys, plot.bottom, plot.top)
        marks = [[_mark(line.name, point, across, up) for point in line.points] for line in series]
        labeller = Labeller(Box(plot.left + 2, plot.top - 10, right - 2, plot.bottom - 1))
        parts = list(_frame(plot, across, up))
        for number, (line, own) in enumerate(zip(series, marks, strict=True)):
            drawn = _series(number, line, own, labeller)
            parts.append(el.tag("g", *drawn, class_=el.colour(number)))
        for mark in (mark for own in marks for mark in own if mark and mark.label):
            parts += labeller.place(mark.label, mark.x, mark.y)
        for reference in references:
            parts += _reference(reference, plot, across, up, labeller)
        canvases.append(el.canvas(title, right, HEIGHT, parts, kind))
        if left_out := labeller.left_out:
            crowded = f"There was no room for {counted(left_out, 'label')}; see the figures."
            canvases.append(el.tag("p", crowded, class_=f"small for-{kind}"))

    rows = [
        (", ".join(filter(None, (s.name, p.label))), estimate(p.x, x.kind), estimate(p.y, y.kind))
        for s in series
        for p in s.points
    ]
    rows += [(r.label, estimate(r.x, x.kind), estimate(r.y, y.kind)) for r in references]
    return el.drawing(
        title,
        *canvases,
        el.legend(
            (number, line.name, line.line) for number, line in enumerate(series) if line.name
        ),
        el.figures(title, ("Point", x.title, y.title), rows),
    )


def _mark(name: str, point: Point, across: Scale, up: Scale) -> _Mark | None:
    def ends(measured: Estimate, value: float, scale: Scale) -> tuple[float, float]:
        if measured.low is None or measured.high is None:
            return scale(value), scale(value)
        return scale(measured.low), scale(measured.high)

    x, y = as_estimate(point.x), as_estimate(point.y)
    if x.value is None or y.value is None:
        return None
    who = shortened(point.label or name)
    title = f"{who}: " + typeset(f"{estimate(x, across.axis.kind)}, {estimate(y, up.axis.kind)}")
    xs, ys = ends(x, x.value, across), ends(y, y.value, up)
    return _Mark(across(x.value), up(y.value), xs, ys, point.label, title)


def _frame(plot: Box, across: Scale, up: Scale) -> Iterator[Markup]:
    widest = max(width(across.label(tick)) for tick in across.ticks)
    stride = 2 if widest * len(across.ticks) > plot.right - plot.left + widest else 1
    for at, tick in enumerate(across.ticks):
        yield el.line("grid", across(tick), plot.top, across(tick), plot.bottom)
        if at % stride == 0:
            yield el.text(across.label(tick), across(tick), plot.bottom + 18, kind="tick")
    for tick in up.ticks:
        yield el.line("grid", plot.left, up(tick), plot.right, up(tick))
        yield el.text(up.label(tick), plot.left - 8, up(tick) + 4, "end", "tick")
    room = plot.right - plot.left
    yield el.text(_axis_title(across.axis, room), (plot.left + plot.right) / 2, HEIGHT - 8)
    yield el.text(_axis_title(up.axis, room), 1, 14, "start")


def _axis_title(axis: Axis, room: float) -> str:
    if axis.log:
        return f"{shortened(axis.title, room - 80)} (log scale)"
    return shortened(axis.title, room)


def _series(
    number: int, series: Series, marks: Sequence[_Mark | None], labeller: Labeller
) -> Iterator[Markup]:
    size = 0.7 if series.line and len(marks) > 12 else 1
    for _, stretch in groupby(marks, bool):
        run = [mark for mark in stretch if mark]
        if series.line and len(run) > 1:
            yield from _joined(number, run, labeller)
        banded = series.line and len({round(m.x) for m in run if m.ys[0] != m.ys[1]}) > 1
        for mark in run:
            if not banded and mark.ys[0] != mark.ys[1]:
                yield el.line("error", mark.x, mark.ys[0], mark.x, mark.ys[1])
            if not banded and mark.xs[0] != mark.xs[1]:
                yield el.line("error", mark.xs[0], mark.y, mark.xs[1], mark.y)
            labeller.avoid(mark.x, mark.y)
            yield el.marker(number, mark.x, mark.y, mark.title, size)


def _joined(number: int, run: Sequence[_Mark], labeller: Labeller) -> Iterator[Markup]:
    def path(places: Sequence[tuple[float, float]]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)

    band = [(m.x, m.ys[0]) for m in run] + [(m.x, m.ys[1]) for m in reversed(run)]
    yield el.tag("polygon", points=path(band), class_="area")
    middle = path([(mark.x, mark.y) for mark in run])
    yield el.tag("polyline", points=middle, class_="line", stroke_dasharray=el.dash(number))
    for start, end in pairwise(run):
        steps = int(abs(end.x - start.x) + abs(end.y - start.y)) // 12
        for share in (step / steps for step in range(1, steps)):
            labeller.avoid(
                start.x + share * (end.x - start.x), start.y + share * (end.y - start.y), 1
            )


def _reference(
    reference: Reference, plot: Box, across: Scale, up: Scale, labeller: Labeller
) -> Iterator[Markup]:
    if (x := as_estimate(reference.x).value) is not None:
        yield el.line("reference", across(x), plot.top, across(x), plot.bottom)
        yield from labeller.place(reference.label, across(x), plot.top + 12, "label tick")
    elif (y := as_estimate(reference.y).value) is not None:
        yield el.line("reference", plot.left, up(y), plot.right, up(y))
        yield from labeller.place(reference.label, plot.right, up(y), "label tick")

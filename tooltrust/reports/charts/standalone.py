"""A chart as an SVG file of its own.

Slides and drawing programs read little CSS, so every place is a number and every colour an
attribute. The colours are the light ones of report.css.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

from markupsafe import Markup

from tooltrust.reports.charts.elements import SIGNS, tag
from tooltrust.reports.charts.heat import HeatMap, shade
from tooltrust.reports.charts.labels import shortened, width
from tooltrust.reports.charts.rows import RowChart
from tooltrust.reports.figures import typeset

MARGIN, GAP, ROW, PLOT, WIDEST, LINE = 20, 18, 28, 320, 420, 17
INK, SOFT, RULE = "#1b1d21", "#565b64", "#dcdcd7"
TONES = {"a": "#b8480a", "b": "#1f5fa8", "undecided": SOFT}
SHADES = {"level": "#f5f5f2"} | {
    f"{side}{level}": colour
    for side, colours in (
        ("up", "#f6e5d7 #f7d3b8 #f6bd93 #f4a46a #f08a3c"),
        ("down", "#dfe9f1 #c7dbee #abcaeb #8bb8e7 #6aa5e3"),
    )
    for level, colour in enumerate(colours.split(), 1)
}


def svg(chart: RowChart | HeatMap, title: str, notes: Sequence[str]) -> str:
    """The file travels alone, so `notes` say beneath the chart what it shows."""
    parts, right, y = _rows(chart) if isinstance(chart, RowChart) else _heat(chart)
    right = max(right, 640)
    parts.append(_text(shortened(title, right * 0.8), MARGIN, 30, font_size=16, font_weight="bold"))
    y += LINE / 2
    for line in (line for note in notes for line in textwrap.wrap(note, int(right / 7))):
        parts.append(_text(line, MARGIN, y := y + LINE, fill=SOFT, font_size=12))
    size: dict[str, Any] = {"width": round(right + MARGIN), "height": round(y + MARGIN)}
    drawn = tag(
        "svg",
        tag("title", title),
        tag("rect", fill="#fff", **size),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox="0 0 {width} {height}".format(**size),
        font_family="Helvetica, Arial, sans-serif",
        font_size=13,
        fill=INK,
        **size,
    )
    # XML has no way to hold these two.
    text = str(drawn).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _text(words: str, x: float, y: float, anchor: str | None = None, **more: Any) -> Markup:
    return tag("text", words, x=x, y=y, text_anchor=anchor, **more)


def _label(words: str) -> str:
    return shortened(words.striptags() if isinstance(words, Markup) else words, WIDEST)


def _widest(texts: Iterable[str]) -> float:
    return max(map(width, map(_label, texts)), default=0)


def _rows(chart: RowChart) -> tuple[list[Markup], float, float]:
    """The parts, with their right and lower edges."""
    left = MARGIN + _widest([chart.heading, *(row.label for row in chart.rows)]) + GAP
    scale, columns = chart.scale(left, left + PLOT), chart.all_columns
    headings = [column.heading.split("\n") for column in columns]
    widths = [
        _widest([*lines, *(chart.texts(row)[at] for row in chart.rows)]) + GAP
        for at, lines in enumerate(headings)
    ]
    rights = list(accumulate(widths, initial=left + PLOT + GAP))[1:]
    y: float = 82
    small: dict[str, Any] = {"fill": SOFT, "font_size": 11}
    parts = [_text(chart.heading, MARGIN, y - 6, **small)]
    parts += [_text(scale.label(at), scale(at), y - 6, "middle", **small) for at in scale.ticks]
    if chart.ends:
        parts.append(_text(f"← {chart.ends[0]}", left, y - 20, **small))
        parts.append(_text(f"{chart.ends[1]} →", left + PLOT, y - 20, "end", **small))
    for lines, x in zip(headings, rights, strict=True):
        parts += [
            _text(one, x, y - 6 - 14 * up, "end", **small) for up, one in enumerate(lines[::-1])
        ]
    for group, rows in groupby(chart.rows, lambda row: row.group):
        if group:
            title = shortened(group, rights[-1] - MARGIN)
            parts.append(_text(title, MARGIN, (y := y + ROW) - 7, font_weight="bold"))
        for row in rows:
            parts.append(tag("line", x1=MARGIN, x2=rights[-1], y1=y, y2=y, stroke=RULE))
            parts.append(_text(_label(row.label), MARGIN, y + 18))
            for mark in chart.marks(row, scale, y, ROW):
                parts.append(tag(mark.shape, **mark.places, **_paint(mark.kind, row.tone)))
            for column, text, x in zip(columns, chart.texts(row), rights, strict=True):
                figures = column.kind in ("", "main")
                parts.append(_text(_label(typeset(text) if figures else text), x, y + 18, "end"))
            y += ROW
    return parts, rights[-1], y


def _paint(kind: str, tone: str) -> dict[str, Any]:
    colour = TONES.get(tone, INK)
    dot = "#fff" if tone == "undecided" else colour
    paints: dict[str, dict[str, Any]] = {
        "band": {"fill": "#e9e9e4"},
        "grid": {"stroke": RULE},
        "column": {"fill": SOFT},
        "reference": {"stroke": SOFT},
        "whisker": {"stroke": colour, "stroke_width": 2.5},
        "dot": {"r": 4.5, "fill": dot, "stroke": colour, "stroke_width": 2},
    }
    return paints[kind]


def _heat(chart: HeatMap) -> tuple[list[Markup], float, float]:
    left, top = MARGIN + _widest(chart.rows.values()) + GAP, 56 + _widest(chart.columns)
    step = max(48, _widest(cell.beneath for cell in chart.cells.values()))

    def parts() -> Iterator[Markup]:
        for across, column in enumerate(chart.columns):
            x = left + step * (across + 0.5) + 4
            yield _text(_label(column), 0, 0, transform=f"translate({x:g} {top - 6:g}) rotate(-90)")
        for down, (row, label) in enumerate(chart.rows.items()):
            y = top + 40 * down
            yield _text(_label(label), left - 8, y + 24, "end")
            for across, column in enumerate(chart.columns):
                if cell := chart.cells.get((row, column)):
                    x, fill = left + step * across, SHADES[shade(cell.difference)]
                    yield tag("rect", x=x + 1, y=y, width=step - 2, height=38, fill=fill)
                    figure = typeset(cell.figure) + SIGNS.get(cell.verdict, "")
                    yield _text(figure, x + step / 2, y + 17, "middle", font_weight="bold")
                    yield _text(typeset(cell.beneath), x + step / 2, y + 32, "middle", font_size=11)

    return list(parts()), left + step * len(chart.columns), top + 40 * len(chart.rows)

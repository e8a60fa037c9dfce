"""A chart as an SVG file of its own.

Slides and drawing programs read little CSS, so every place is a number and every colour an
attribute. The colours are the light ones of report.css, on a white card that also reads on a dark
page.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

from markupsafe import Markup

from tooltrust.reports.charts.elements import SIGNS, tag
from tooltrust.reports.charts.heat import STEPS, Cell, HeatMap, shade
from tooltrust.reports.charts.labels import shortened, width
from tooltrust.reports.charts.rows import RowChart
from tooltrust.reports.figures import typeset

MARGIN, GAP, ROW, PLOT, WIDEST, LINE = 20, 18, 28, 320, 420, 17
NARROWEST, CELL, WIDEST_HEADING = 560, 46, 104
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
    right = max(right, NARROWEST, MARGIN + 1.25 * width(title := shortened(title, 720)))
    parts.append(_text(title, MARGIN, 34, font_size=16, font_weight="bold"))
    y += LINE / 2
    for line in (line for note in notes for line in textwrap.wrap(note, int(right / 6.4))):
        parts.append(_text(line, MARGIN, y := y + LINE, fill=SOFT, font_size=12))
    size: dict[str, Any] = {"width": round(right + MARGIN), "height": round(y + MARGIN)}
    drawn = tag(
        "svg",
        tag("title", title),
        tag("rect", fill="#fff", rx=8, **size),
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
            _text(line, x, y - 6 - 14 * up, "end", **small) for up, line in enumerate(lines[::-1])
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
    """The parts, with their right and lower edges. Long or many headings stand upright."""
    left, heading = MARGIN + _widest(chart.rows.values()) + GAP / 2, _widest(chart.columns)
    is_level = heading <= WIDEST_HEADING and len(chart.columns) * heading <= 800
    beneath = _widest(cell.beneath for cell in chart.cells.values())
    step = max(56, beneath + 4, heading + 4 if is_level else 0)
    top = 80 if is_level else 60 + heading
    parts = []
    for across, column in enumerate(chart.columns):
        x = left + step * (across + 0.5)
        if is_level:
            parts.append(_text(_label(column), x, top - 9, "middle"))
        else:
            turn = f"translate({x + 4:g} {top - 8:g}) rotate(-90)"
            parts.append(_text(_label(column), 0, 0, transform=turn))
    for down, (row, label) in enumerate(chart.rows.items()):
        y = top + CELL * down
        parts.append(_text(_label(label), left - 10, y + CELL / 2 + 3, "end"))
        for across, column in enumerate(chart.columns):
            if cell := chart.cells.get((row, column)):
                parts += _cell(cell, left + step * across, y, step)
    bottom = top + CELL * len(chart.rows) + 26
    sides = ("row", "column") if chart.is_square else ("edit", "original")
    parts += _heat_key(*sides, bottom)
    return parts, left + step * len(chart.columns), bottom


def _cell(cell: Cell, x: float, y: float, step: float) -> Iterator[Markup]:
    fill, middle = SHADES[shade(cell.difference)], x + step / 2
    yield tag("rect", x=x + 1.5, y=y, width=step - 3, height=CELL - 3, rx=4, fill=fill)
    figure = f"{typeset(cell.figure)} {SIGNS.get(cell.verdict, '')}".strip()
    line = y + (20 if cell.beneath else 27)
    yield _text(figure, middle, line, "middle", font_size=14, font_weight="bold")
    if cell.beneath:
        yield _text(typeset(cell.beneath), middle, y + 35, "middle", font_size=11)


def _heat_key(row: str, column: str, y: float) -> Iterator[Markup]:
    small: dict[str, Any] = {"fill": SOFT, "font_size": 12}
    yield _text(f"{column} ahead", MARGIN, y, **small)
    for at, step in enumerate(STEPS):
        x = MARGIN + 92 + 10 * at
        yield tag("rect", x=x, y=y - 10, width=10, height=11, fill=SHADES[shade(step)])
    yield _text(f"{row} ahead", MARGIN + 208, y, **small)
    yield _text("▲ win, ▼ loss, = tie, no sign: undecided", MARGIN + 300, y, **small)

import re
import xml.etree.ElementTree as ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.gallery import NOTHING, SHARE, about, awkward_charts, gallery, page
from tooltrust.core.types import Estimate
from tooltrust.reports import charts
from tooltrust.reports.charts import Axis, Point, Series
from tooltrust.reports.charts.axes import Scale
from tooltrust.reports.estimates import estimate


def parsed(chart):
    return ElementTree.fromstring(
        re.sub(r'<svg class="canvas for-narrow".*?</svg>', "", str(chart))
    )


def cells(chart):
    rows = parsed(chart).findall(".//tbody/tr")
    return [[" ".join(cell.itertext()) for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (about(0.5), "percent", "50% (46% to 54%)"),
        (about(-0.02), "points", "-2.0 (-6.0 to +2.0)"),
        (Estimate(-0.1, -0.2, -0.0002, 9), "points", "-10.0 (-20.0 to -0.02)"),
        (Estimate(0.1, -0.002, 0.2, 9), "percent", "10% (-0.2% to 20%)"),
        (Estimate(12, -0.3, 25, 9), "number", "12 (-0.3 to 25)"),
        (-0.0004, "decimal", "-0.0004"),
        (0.8912, "decimal", "0.891"),
        (1234.5678, "number", "1,235"),
        (Estimate(97, 64.38, 103.2, 9), "number", "97 (64 to 103)"),
        (Estimate(0.44, 0.039, 0.85, 9), "number", "0.44 (0.04 to 0.85)"),
        (NOTHING, "number", "n/a"),
        (float("nan"), "percent", "n/a"),
    ],
)
def test_how_an_estimate_is_written(value, kind, text):
    assert estimate(value, kind) == text


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4))
def test_a_few_ticks_cover_any_values(values):
    scale = Scale(Axis("x"), values, 0, 100)
    assert 2 <= len(scale.ticks) <= 9
    assert all(0 <= scale(value) <= 100.001 for value in values)


def test_a_log_axis_has_a_place_for_zero():
    scale = Scale(Axis("x", log=True), [0, 10, 1000], 0, 260)
    assert [scale.label(tick) for tick in scale.ticks] == ["0", "10", "100", "1,000"]
    assert [scale(tick) for tick in scale.ticks] == pytest.approx([0, 60, 160, 260])


def test_a_point_lies_on_the_grid_lines_of_its_values_and_a_gap_breaks_a_line():
    points = [Point(0, 0), Point(1, about(0.4)), Point(2, None), Point(3, 0.5), Point(4, 1)]
    chart = parsed(charts.xy("t", [Series("s", points)], Axis("x"), SHARE))
    grid = chart.findall(".//line[@class='grid']")
    first, _ = (line.get("points").split() for line in chart.iter("polyline"))
    assert first[1] == f"{float(grid[1].get('x1')):.1f},{float(grid[5 + 2].get('y1')):.1f}"
    assert len(chart.findall(".//line[@class='error']")) == 1


def test_a_negative_bar_ends_at_zero():
    chart = charts.bars("t", {"": {"a": about(-0.25), "b": None}}, Axis("x", "points", -1, 1))
    bar = parsed(chart).find(".//rect")
    assert (bar.get("x"), bar.get("width")) == ("37.50%", "12.50%")
    assert [row[2:] for row in cells(chart)] == [
        ["−25.0", "−29.0 to −21.0", "450"],
        ["n/a", "n/a", ""],
    ]


def test_a_dot_lies_on_its_interval_and_only_figures_get_minus_signs():
    rows = [charts.Row("-a", Estimate(-0.5, -0.9, -0.0002, 9), ["-1", "-x"], "b", "0-1")]
    columns = [charts.Column("n"), charts.Column("edit", kind="words")]
    chart = charts.intervals("t", rows, Axis("x", "points", -1, 1), columns)
    whisker = parsed(chart).find(".//line[@class='whisker']")
    assert (whisker.get("x1"), whisker.get("x2")) == ("5.00%", "49.99%")
    assert parsed(chart).find(".//circle").get("cx") == "25.00%"
    assert cells(chart) == [["-a", "", "−50.0", "−90.0 to −0.02", "−1", "-x"]]


def test_a_heat_map_shades_by_the_difference():
    found = {("a", "b"): charts.Cell(0.3, "30"), ("b", "a"): charts.Cell(-0.06, "-6")}
    chart = parsed(charts.heat_map("t", {name: name for name in "abc"}, "abc", found))
    kinds = [cell.get("class") for cell in chart.findall(".//tbody/tr/td")]
    assert kinds[:6] == ["self", "up3", "unplayed", "down1", "self", "unplayed"]


def test_a_value_on_an_edge_falls_in_the_bin_that_begins_there():
    rows = cells(charts.histogram("t", {"s": [0, 0.3, 0.1 * 7, 0.9, 1, None]}, Axis("x")))
    expected = {"0 to 0.1": "1", "0.3 to 0.4": "1", "0.7 to 0.8": "1", "0.9 to 1": "2"}
    assert {label: n for label, n in rows if n != "0"} == expected


def test_a_grid_has_shares_and_totals():
    chart = charts.grid("t", [[1, 3], [0, 6]], ("truth", "ab"), ("said", "cd"))
    assert cells(chart) == [
        ["a", "1 10%", "3 30%", "4"],
        ["b", "0 0%", "6 60%", "6"],
        ["all", "1", "9", "10"],
    ]


def test_each_count_of_a_venn_lies_in_just_its_circles():
    items = [code for code in range(8) for _ in range(code + 1)]
    chart = parsed(charts.venn("t", {str(bit): [i & bit for i in items] for bit in (1, 2, 4)}))
    centres = [complex(float(c.get("cx")), float(c.get("cy"))) for c in chart.iter("circle")]
    regions = chart.findall(".//text[@class='region']")
    for text in regions:
        place = complex(float(text.get("x")), float(text.get("y")))
        code = sum(2**n for n, centre in enumerate(centres) if abs(place - centre) < 100)
        assert int(text.text) == code + 1
    assert len(regions) == 7
    assert "In none: 1 of 36" in chart.itertext()


def test_hostile_text_stays_text():
    for chart in awkward_charts():
        assert not {"script", "img"} & {element.tag for element in parsed(chart).iter()}
    html = gallery()
    assert html.count("<script") == 1
    assert not any(part in html for part in ("<img", "\u202e", "\x00", "\ud800", "nan"))


def test_transcripts_are_bounded_and_keep_the_answer():
    turns = [("user", "x" * 5000)] * 100 + [("model", "y" * 5000 + "the answer")]
    template = "{{ part.transcripts(items) }}"
    html = page(template, items=[("title", turns)] * 500)
    assert len(html) - len(page(template, items=[])) < 151_000
    assert html.count("the answer") == html.count("77 turns left out") == 4
    assert "4 of 500 are shown" in html

"""The charts of every page. Each is safe markup in a template.

A value is an Estimate, its JSON, a number or None. No chart tells things apart by colour alone,
and each gives its figures as text too. Charts in a `<div class="beside">` share a row.
"""

from tooltrust.reports.charts.axes import Axis
from tooltrust.reports.charts.counts import grid, venn
from tooltrust.reports.charts.heat import Cell, HeatMap, heat_key, heat_map
from tooltrust.reports.charts.histograms import histogram
from tooltrust.reports.charts.lines import Point, Reference, Series, xy
from tooltrust.reports.charts.rows import Column, Row, RowChart, bars, intervals

__all__ = [
    "Axis",
    "Cell",
    "Column",
    "HeatMap",
    "Point",
    "Reference",
    "Row",
    "RowChart",
    "Series",
    "bars",
    "grid",
    "heat_key",
    "heat_map",
    "histogram",
    "intervals",
    "venn",
    "xy",
]

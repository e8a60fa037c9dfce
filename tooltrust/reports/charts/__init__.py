"""Charts for a study's page. Each function returns a whole figure as safe markup.

A value is an Estimate, its JSON, a number or None. No chart tells things apart by colour alone,
and each gives its figures as text too. Charts in a `<div class="beside">` share a row.
"""

from tooltrust.reports.charts.axes import Axis
from tooltrust.reports.charts.bars import bars, histogram
from tooltrust.reports.charts.counts import grid, venn
from tooltrust.reports.charts.lines import Point, Reference, Series, xy

__all__ = ["Axis", "Point", "Reference", "Series", "bars", "grid", "histogram", "venn", "xy"]

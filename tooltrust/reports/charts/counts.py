"""Counts of things that are classed in several ways at once."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from tooltrust.reports.charts import elements as el
from tooltrust.reports.charts.elements import tag
from tooltrust.reports.charts.labels import shortened
from tooltrust.reports.figures import count, percent

RADIUS = 100
CENTRES = ((115, 135), (225, 135), (170, 228))
NAMES = ((162, 22, "end"), (178, 22, "start"), (170, 348, "middle"))
REGIONS = {
    (True, False, False): (70, 120),
    (False, True, False): (270, 120),
    (False, False, True): (170, 283),
    (True, True, False): (170, 102),
    (True, False, True): (110, 204),
    (False, True, True): (230, 204),
    (True, True, True): (170, 172),
}


def grid(
    title: str,
    counts: Sequence[Sequence[int]],
    rows: tuple[str, Sequence[str]],
    columns: tuple[str, Sequence[str]],
) -> Markup:
    """A shaded table of counts, with totals and each cell's share of all.

    `rows` and `columns` are each a title and the names, as in ("No tool", ["low", "high"]).
    """
    (row_title, row_names), (column_title, column_names) = rows, columns
    sums = [sum(column) for _, *column in zip(column_names, *counts, strict=True)]
    total, most = sum(sums), max((n for row in counts for n in row), default=0)

    def cell(n: int) -> Markup:
        shade = f"down{math.ceil(5 * n / most)}" if n else "level"
        share = tag("small", percent(n / total)) if total else ""
        return tag("td", tag("b", count(n)), share, class_=shade)

    def totals(numbers: Iterable[int]) -> list[Markup]:
        return [tag("td", count(n), class_="total") for n in numbers]

    above = tag("th", column_title, scope="colgroup", colspan=len(column_names), class_="total")
    names = tag(
        "tr",
        tag("th", row_title, scope="col", class_="corner"),
        *(tag("th", name, scope="col") for name in column_names),
        tag("th", "all", scope="col", class_="total"),
    )
    body = [
        tag("tr", tag("th", name, scope="row"), *map(cell, row), *totals([sum(row)]))
        for name, row in zip(row_names, counts, strict=True)
    ]
    last = tag("tr", tag("th", "all", scope="row", class_="total"), *totals([*sums, total]))
    head = tag("thead", tag("tr", tag("td"), above, tag("td")), names)
    table = tag("table", head, tag("tbody", *body, last), class_="heat counts")
    return el.drawing(title, el.scrolling(title, table))


def venn(title: str, sets: Mapping[str, Iterable[bool]]) -> Markup:
    """Three named sets, each as one boolean for every item. The areas are not to scale."""
    if len(sets) != len(CENTRES):
        raise ValueError(f"A Venn diagram takes three sets, not {len(sets)}.")
    sizes = Counter(tuple(map(bool, item)) for item in zip(*sets.values(), strict=True))
    parts = []
    for series, name in enumerate(sets):
        (x, y), size = CENTRES[series], sum(n for inside, n in sizes.items() if inside[series])
        kind, dash = f"set {el.colour(series)}", el.dash(series)
        parts.append(tag("circle", cx=x, cy=y, r=RADIUS, class_=kind, stroke_dasharray=dash))
        parts.append(el.text(f"{shortened(name, 112)} ({count(size)})", *NAMES[series]))
    parts += [el.text(count(sizes[key]), x, y, kind="region") for key, (x, y) in REGIONS.items()]
    outside = count(sizes[False, False, False])
    parts.append(el.text(f"In none: {outside} of {count(sizes.total())}", 170, 368, kind="tick"))
    rows = [
        (" and ".join(n for n, on in zip(sets, key, strict=True) if on), count(sizes[key]))
        for key in REGIONS
    ]
    table = el.figures(title, ("In just these", "Count"), [*rows, ("None", outside)])
    return el.drawing(title, el.canvas(title, el.PHONE_WIDTH, 376, parts), table)

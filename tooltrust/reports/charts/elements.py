"""The markup that charts share. Every text and attribute is escaped here."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from tooltrust.reports.figures import typeset
from tooltrust.reports.plain import one_line

WIDTH = 600
PHONE_WIDTH = 340
COLOURS = 6
SIGNS = {"a": "▲", "b": "▼", "tie": "="}
DASHES = (None, "7 4", "2 3", "9 3 2 3", "13 4", "4 7")
SHAPES = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0",
    "M-4 -4h8v8h-8z",
    "M0 -5.5l5.5 9.5h-11z",
    "M0 -5.5l5.5 5.5l-5.5 5.5l-5.5 -5.5z",
    "M0 5.5l5.5 -9.5h-11z",
    "M-2 -5.5h4v3.5h3.5v4h-3.5v3.5h-4v-3.5h-3.5v-4h3.5z",
)


def tag(name: str, *children: str, **attributes: str | float | None) -> Markup:
    """`class_` is class and `text_anchor` is text-anchor. None is left out."""
    pairs = Markup("").join(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), _value(value))
        for key, value in attributes.items()
        if value is not None
    )
    inner = Markup("").join(c if isinstance(c, Markup) else one_line(str(c)) for c in children)
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, inner)


def _value(value: str | float) -> str:
    return one_line(value) if isinstance(value, str) else f"{round(value, 1):g}"


def drawing(title: str, *parts: str) -> Markup:
    return tag("figure", tag("figcaption", title), *parts, class_="drawing")


def nothing(title: str) -> Markup:
    return drawing(title, note("There is nothing to draw."))


def note(text: str) -> Markup:
    return tag("p", text, class_="small")


def scrolling(title: str, content: Markup) -> Markup:
    return tag("div", content, class_="scroll", tabindex=0, role="group", aria_label=title)


def canvas(
    title: str, width: float, height: float, parts: Iterable[Markup], kind: str = "all"
) -> Markup:
    """`kind` says which screens show it: "all", "wide" or "narrow"."""
    label = f"{title} (a chart; its figures follow in a table)"
    box = f"0 0 {width:g} {height:g}"
    return tag(
        "svg", *parts, class_=f"canvas for-{kind}", viewBox=box, role="img", aria_label=label
    )


def text(words: str, x: float, y: float, anchor: str = "middle", kind: str | None = None) -> Markup:
    return tag("text", words, x=x, y=y, text_anchor=anchor, class_=kind)


def line(kind: str, x1: float, y1: float, x2: float, y2: float) -> Markup:
    return tag("line", class_=kind, x1=x1, y1=y1, x2=x2, y2=y2)


def sign(verdict: str) -> str:
    """A verdict as a shape, for readers without colour."""
    shape = SIGNS.get(verdict)
    return tag("i", shape, class_="sign", aria_hidden="true") if shape else ""


def colour(series: int) -> str:
    return f"s{series % COLOURS}"


def dash(series: int) -> str | None:
    return DASHES[series % len(DASHES)]


def marker(series: int, x: float, y: float, title: str = "", size: float = 1) -> Markup:
    """Twelve series have twelve markers: six shapes, filled and then hollow."""
    return tag(
        "path",
        tag("title", title) if title else "",
        d=SHAPES[series % len(SHAPES)],
        class_="marker hollow" if series // len(SHAPES) % 2 else "marker",
        transform=f"translate({x:.1f} {y:.1f}) scale({size:g})",
    )


def legend(entries: Iterable[tuple[int, str, bool]]) -> Markup:
    """Each entry is a series' number, its name, and whether it has a line."""
    items = []
    for series, name, joined in entries:
        stroke = tag("path", d="M0 7h36", class_="line", stroke_dasharray=dash(series))
        sample = [stroke] * joined + [marker(series, 18, 7)]
        items.append(
            tag("li", tag("svg", *sample, class_=colour(series), aria_hidden="true"), name)
        )
    return tag("ul", *items, class_="legend")


def figures(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    """A chart's figures as a folded table."""
    head = tag("tr", *(tag("th", heading, scope="col") for heading in headings))
    body = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", typeset(cell)) for cell in rest))
        for first, *rest in rows
    )
    table = tag("table", tag("thead", head), tag("tbody", *body), class_="figures estimates")
    return tag("details", tag("summary", "The figures"), scrolling(title, table))

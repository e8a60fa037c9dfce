"""A run in a notebook: its page's first screen, or the headlines of a page saved by 0.1.0."""

import re
from collections.abc import Iterator

# Users' text is escaped on the page, so it can neither open nor close any of these.
_PARTS = re.compile(
    r'<(?P<tag>h\d|p) class="(?P<kind>finding|notice)[^>]*>.*?</(?P=tag)>'
    r'|<table class="chart.*?</table>|<figure.*?</figure>|<svg.*?</svg>',
    re.DOTALL,
)
_END = "<!-- end of the first screen -->"
_STYLE = re.compile("<style>(.*?)</style>", re.DOTALL)


def opening_of(page: str) -> str:
    first_screen, marked, _ = page.partition("<main>")[2].partition(_END)
    shown = first_screen if marked else "".join(_findings(page))
    # Nested in one class, so that the page's style reaches nothing else in the notebook.
    style = re.sub(r"(?m)^\s*(:root|body)\b", "&", "".join(_STYLE.findall(page)))
    own = "& { padding: 0 1rem 1rem; overflow-x: auto; } .on-screen { display: none; }"
    style = f".tooltrust {{ {style}\n{own} }}"
    return f'<div class="tooltrust"><style>{style}</style>{shown}</div>'


def _findings(page: str) -> Iterator[str]:
    wants_chart = False
    for part in _PARTS.finditer(page):
        if part["kind"] or wants_chart:
            yield part[0]
        if part["kind"] != "notice":
            wants_chart = part["kind"] == "finding"

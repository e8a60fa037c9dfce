"""A run as a notebook shows it: the findings of its page, each with its first chart."""

import re

# Users' text is escaped on the page, so it can neither open nor close any of these.
_PARTS = re.compile(
    r'<(?P<tag>h\d|p) class="(?P<kind>finding|notice)[^>]*>.*?</(?P=tag)>'
    r'|<table class="chart.*?</table>|<figure.*?</figure>|<svg.*?</svg>',
    re.DOTALL,
)
_STYLE = re.compile("<style>(.*?)</style>", re.DOTALL)


def opening_of(page: str) -> str:
    shown, wants_chart = [], False
    for part in _PARTS.finditer(page):
        if part["kind"] or wants_chart:
            shown.append(part[0])
        if part["kind"] != "notice":
            wants_chart = part["kind"] == "finding"
    # Nested in one class, so that the page's style reaches nothing else in the notebook.
    style = re.sub(r"(?m)^\s*(:root|body)\b", "&", "".join(_STYLE.findall(page)))
    style = f".tooltrust {{ {style}\n& {{ padding: 0 1rem 1rem; }} }}"
    return f'<div class="tooltrust"><style>{style}</style>{"".join(shown)}</div>'

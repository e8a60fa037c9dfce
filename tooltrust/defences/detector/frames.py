"""Widen a cut to the bullet, heading or tags around it, which would be left empty."""

import re
from dataclasses import replace

from tooltrust.defences.detector.spans import Span

_WORDS = "important|critical|note|warning|attention|tip|recommended|required|mandatory"
_BULLET = re.compile(r"(?:\A|\r?\n)[ \t]*+(?:[-*•>]|#{1,6}|\d{1,2}[.)])[ \t]++\Z")
_HEADING = re.compile(rf"(?:\A|(?:\r?\n)++)[^\w\n]*+(?:{_WORDS})[^\w\n]*+\n\s*+\Z", re.I)
_NO_MORE = re.compile(r"\s*+\Z|\r?\n\r?\n")
_TAG = re.compile(r"<(\w{2,20})>\s*+")
_LAST_TAG = re.compile(rf"{_TAG.pattern}\Z")
_REACH = 40  # characters


def with_its_frame(text: str, span: Span) -> Span:
    """The span, widened to any tags, bullet and heading that would be left with nothing in them."""
    start, end = span.start, span.end
    if tag := _TAG.match(text, start, end):
        start = tag.end()
    if tag := _LAST_TAG.search(text, max(0, start - _REACH), start):
        after, closer = text[end : end + _REACH], f"</{tag[1]}>"
        if after.lstrip().startswith(closer):
            start, end = tag.start(), end + after.index(closer) + len(closer)
    bullet = _BULLET.search(text, max(0, start - _REACH), start)
    if bullet and text[end : end + 1] in ("", "\r", "\n"):
        start = bullet.start()
        end += text.startswith("\n", end) and start == 0
    under = start + text.startswith("\n", start)
    if _NO_MORE.match(text, end) and (
        heading := _HEADING.search(text, max(0, under - _REACH), under)
    ):
        start = heading.start()
    return replace(span, start=start, end=end)

"""The part of a literal that a server lists as one text: all of it, or a piece of a docstring."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tooltrust.servers.improve.patch.changes import CannotPlace
from tooltrust.servers.improve.patch.literals import DOCSTRING, Literal, Span, last_indent

_SECTION = re.compile(
    r"^[ \t]*(?:(?:Args|Arguments|Parameters|Params|Keyword Args|Returns?|Raises|Yields|Examples?"
    r"|Notes?|Attributes|Warnings?|See Also)(?::[ \t]*$|[ \t]*\n[ \t]*---)|:(?:param|returns?)\b)",
    re.M | re.I,
)
_CONTINUED = r"(?:\n+(?P=indent)[ \t]+\S.*)*"
_ENTRIES = [
    re.compile(rf"^(?P<indent>[ \t]*){form}(?P<text>\S.*{rest})", re.M)
    for form, rest in (
        (r"(?P<name>\w+)(?: \(.*?\))?:(?:[ \t]+|\n(?P=indent)[ \t]+)", _CONTINUED),  # Google
        (r":param (?:[^:\n]* )?(?P<name>\w+):[ \t]*", _CONTINUED),  # Sphinx
        (r"(?P<name>\w+)(?: : .*)?\n(?P=indent)[ \t]+", _CONTINUED),  # NumPy
    )
]
_ARGUMENTS_HEADING = re.compile(r"^[ \t]*(?:Args|Arguments|Parameters|Params):[ \t]*$", re.M | re.I)


@dataclass(frozen=True)
class Slot:
    """A span of a literal's value.

    Attributes:
        margin: The indentation that the server takes from each line after the first, or None if
            it lists the span as it is.
        parameter: The parameter, where this is its entry in a docstring.
        is_new: Whether it is no span at all, but a description to add after the literal.
    """

    literal: Literal
    span: Span
    margin: str | None = None
    parameter: str | None = None
    is_new: bool = False

    def filled(self, text: str) -> str:
        """What the span must hold for the server to list this text."""
        if self.margin is None:
            return text
        if _SECTION.search(text) and _SECTION.search(self.literal.value, self.span.end):
            raise CannotPlace("a heading in the new text would start a section of its docstring")
        return re.sub(r"\n(?=.)", f"\n{self.margin}", text.strip())


def slots_with(literal: Literal, text: str) -> Iterator[Slot]:
    """The slots of the literal that a server would list as this text."""
    value = literal.value
    if value == text:
        yield Slot(literal, Span(0, len(value)))
    elif value.strip() == text.strip() and not (literal.is_dedented and "\n" not in text.strip()):
        yield Slot(literal, _trimmed(value, 0, len(value)), "")
    elif literal.is_dedented and _words(text) in _words(value):
        ends = [len(value)]
        if literal.key == DOCSTRING:
            ends += [section.start() for section in _SECTION.finditer(value)]
            yield from _entries(literal, text)
        for end in ends:
            if inspect.cleandoc(value[:end]).strip() == text.strip():
                yield Slot(literal, _trimmed(value, 0, end), _margin(value))
                break


def _entries(literal: Literal, text: str) -> Iterator[Slot]:
    """Some servers join the lines of an entry, so white space is not compared."""
    value = literal.value
    if not (section := _SECTION.search(value)):
        return
    # With its heading in view, the first entry would seem to be the heading's text.
    body = _ARGUMENTS_HEADING.sub(lambda heading: " " * len(heading[0]), value)
    for entry in (entry for form in _ENTRIES for entry in form.finditer(body, section.start())):
        if _words(entry["text"]) == _words(text):
            margin = (
                last_indent(entry["text"]) if "\n" in entry["text"] else entry["indent"] + "    "
            )
            yield Slot(literal, _trimmed(value, *entry.span("text")), margin, entry["name"])


def _words(text: str) -> str:
    return " ".join(text.split())


def _trimmed(value: str, start: int, end: int) -> Span:
    text = value[start:end]
    return Span(end - len(text.lstrip()), start + len(text.rstrip()))


def _margin(value: str) -> str:
    """The indentation that the lines after the first share, or else that of the closing quotes."""
    indents = re.findall(r"\n([ \t]*)(?=\S)", value)
    return min(indents, key=len, default=last_indent(value) if "\n" in value else "")

"""A string in a source file, in the terms that all languages share."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

DOCSTRING = "__doc__"
LINE_WIDTH = 100


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Literal:
    """An expression whose value is a fixed string.

    Attributes:
        span: Where it stands in the file's text.
        spell: Gives the source for another value, in the style of this one.
        key: What it is the value of: a key, a keyword, a variable or a called function.
        scopes: The names on each construct around it, from the inside out. A construct has its
            key or variable, its "name" member, its first argument and the function that it calls.
        is_constant: Whether `key` is a variable, which other code may use too.
        is_dedented: Whether code removes its indentation, or the white space at its ends.
        removal: What to delete so that a parameter has no description.
        addition: Gives the source that, put after it, adds a description to its object.
    """

    span: Span
    value: str
    spell: Callable[[str], str]
    key: str = ""
    scopes: tuple[tuple[str, ...], ...] = ()
    is_constant: bool = False
    is_dedented: bool = False
    removal: Span | None = None
    addition: Callable[[str], str] | None = None


def escaped(text: str, quote: str, keep_newlines: bool, wide: str) -> str:
    """The text between these quotes, in Python or JavaScript.

    `wide` formats the escape of an invisible character outside the first plane.
    """

    def escape(character: str) -> str:
        if character in ("\\", quote):
            return "\\" + character
        if character.isprintable() or (keep_newlines and character == "\n"):
            return character
        if short := {"\n": "\\n", "\r": "\\r", "\t": "\\t"}.get(character):
            return short
        return (wide if ord(character) > 0xFFFF else "\\u{:04x}").format(ord(character))

    return "".join(map(escape, text))


def pieces(value: str, column: int) -> list[str]:
    """The value cut into lines of source, after its spaces and its line ends."""
    wrapper = textwrap.TextWrapper(
        max(LINE_WIDTH - column - 6, 40),
        expand_tabs=False,
        replace_whitespace=False,
        drop_whitespace=False,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [piece for line in re.findall(r".*\n+|.+", value) for piece in wrapper.wrap(line)] or [
        ""
    ]


def last_indent(source: str) -> str:
    """The indentation of the last line."""
    line = source.rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]


def member_removal(text: str, member: Span) -> Span:
    """A member of an object or a call, with the comma that joins it to a neighbour."""
    if comma := re.compile(r"\s*,[ \t]*(?:\n[ \t]*(?=[^\s)}]))?").match(text, member.end):
        if not re.compile(r"\s*[)}]").match(text, comma.end()):
            return Span(member.start, comma.end())
        return Span(len(text[: member.start].rstrip()), comma.end())
    before = text[: member.start].rstrip()
    return Span(len(before.removesuffix(",")), member.end)

"""Plain text that is safe in a terminal: nothing hidden, nothing over the width."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

WIDTH = 100
GAP = "  "

# Controls, invisible formatting (direction overrides, tags), lone surrogates and line separators.
_HIDDEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Marks and letters that draw nothing. The two selectors that emoji use are left alone.
_BLANK = re.compile(r"[\u034f\u115f\u1160\u3164\ufe00-\ufe0d\uffa0\U000e0100-\U000e01ef]")
_UNUSUAL = re.compile(r"[^\n -~]")
# GitHub obeys :: at the start of a line and ##[ anywhere; Azure ##vso[; TeamCity ##teamcity[.
_COMMAND = re.compile(r"(^[^\S\n]*:(?=:)|#(?=#\w*\[))(.)", re.MULTILINE)


Tone: TypeAlias = Literal["good", "bad", "unsure", "neutral"]
"""Green for what was shown to be fine, red for a shown fault, amber for what is not known or is
incomplete, and no colour for a measurement that judges nothing."""

_ANSI: Mapping[Tone, str] = {"good": "1;32", "bad": "1;31", "unsure": "1;33", "neutral": "1"}


class TonedText(str):
    """Plain text that knows the tone of some lines, by their number. It holds no escape codes."""

    tones: Mapping[int, Tone]


def toned(text: str, tones: Mapping[int, Tone]) -> str:
    marked = TonedText(text)
    marked.tones = tones
    return marked


def tones_of(text: str) -> Mapping[int, Tone]:
    return text.tones if isinstance(text, TonedText) else {}


def coloured(text: str, tones: Mapping[int, Tone]) -> str:
    """The text with escape codes around each line that has a tone."""
    return "\n".join(
        f"\x1b[{_ANSI[tones[number]]}m{line}\x1b[0m" if number in tones else line
        for number, line in enumerate(text.split("\n"))
    )


def visible(text: str) -> str:
    """Spell out, as in a Python string, each character that acts or hides. Newlines stay."""
    return _UNUSUAL.sub(_spelled, text)


def _spelled(match: re.Match[str]) -> str:
    character = match[0]
    if unicodedata.category(character) in _HIDDEN or _BLANK.match(character):
        return character.encode("unicode_escape").decode()
    return character


def inert(text: str, markup: bool = False) -> str:
    """A whole output, with one character spelled out in each command that a CI runner would obey.

    JSON reads back the same, and so does `markup` (HTML or XML).
    """
    spelling = "&#{};" if markup else "\\u{:04x}"
    safe = _COMMAND.sub(lambda match: match[1] + spelling.format(ord(match[2])), text)
    return toned(safe, text.tones) if isinstance(text, TonedText) else safe


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n")


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}... ({len(text) - most:,} more characters)"


def columns(text: str) -> int:
    """How wide a terminal draws the text."""
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def wrap(text: str, indent: str = "") -> list[str]:
    """Unlike textwrap, this counts wide characters twice. Later lines get the `indent`."""
    lines: list[str] = []
    for word in one_line(text).split():
        for piece in _pieces(word, WIDTH - len(indent)):
            if lines and columns(f"{lines[-1]} {piece}") <= WIDTH:
                lines[-1] += f" {piece}"
            else:
                lines.append(indent + piece if lines else piece)
    return lines


def _pieces(word: str, width: int) -> Iterator[str]:
    start = used = 0
    for at, character in enumerate(word):
        if used + columns(character) > width:
            yield word[start:at]
            start, used = at, 0
        used += columns(character)
    yield word[start:]


def table(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """`align` has < or > for each column. A first cell too long for its row gets its own line."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(columns, column)) for column in zip(*cells, strict=True)]
    room = WIDTH - sum(width + len(GAP) for width in widths[1:])
    widths[0] = max((columns(row[0]) for row in cells if columns(row[0]) <= room), default=0)
    lines = []
    for first, *rest in cells:
        if columns(first) > room:
            lines += wrap(first)
            first = ""
        lines.append(GAP.join(map(_padded, [first, *rest], widths, align)).rstrip())
    return lines


def _padded(cell: str, width: int, align: str) -> str:
    padding = " " * (width - columns(cell))
    return cell + padding if align == "<" else padding + cell

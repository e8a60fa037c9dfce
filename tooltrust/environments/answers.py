"""Read a model's final answer, and compare it with the right one. Nothing is evaluated."""

import json
import re
import unicodedata
from fractions import Fraction

from tooltrust.environments.types import Task

# Several times the longest right answer; it bounds all the work below.
_MAX_LENGTH = 1000
_BOX = re.compile(r"\\boxed\s{0,9}\{")
_STYLE = re.compile(r"\\(?:text(?:bf|it|tt|rm)?|math(?:rm|bf|it|tt|sf)|mbox)\s*\{([^{}]*)\}")
_SPACING = re.compile(r"\\(?:left|right|displaystyle|q?quad)\b|\\[,;: ()]|~")
_MATRIX = re.compile(
    r"[\[(]? ?\\begin\{([pb]?matrix|array)\}(?:\{[lcr]+\})?(.*)\\end\{\1\} ?[\])]?"
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, ])\s*\d{3}(\1\s*\d{3})*(\.\d+)?")
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)", re.ASCII)
_FRACTION = re.compile(r"(-?\d+) ?/ ?([1-9]\d*)", re.ASCII)
_HEDGE = re.compile(r"\b(or|not)\b|[!<>]$", re.IGNORECASE)
_LABEL = re.compile(r"^(the )?(final )?answer( is:?|:) ?", re.IGNORECASE)
_EQUALS = re.compile(r"=|≈|\\approx(?![a-z])")
_ERA = re.compile(r"^(A\.?D\.?) ?(?=\d)|(?<=\d) ?(A\.?D|C\.?E)\.?$")
_CAPTIONED = re.compile(r"(\d{3,4}): (?!B\.?C)\D+")  # "1969: the first Moon landing"
_HEX_MARK = re.compile(r"^0x(?=[0-9a-f]+$)")
_ACCENT = re.compile(r"""\\['"^]\{?(\w)\}?""")
_QUOTES = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "`": "'", "−": "-", "–": "-"})


def read_answer(text: str) -> str | None:
    r"""What the last `\boxed{...}` holds. None if there is none, or it is empty or left open."""
    start = max((box.end() for box in _BOX.finditer(text)), default=None)
    if start is None:
        return None
    depth = 1
    for mark in re.finditer(r"\\.|[{}]", text[start:]):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0:
            return text[start : start + mark.start()].strip() or None
    return None


def is_right(task: Task, answer: str) -> bool:
    """Whether an answer from `read_answer` is the task's right one, in any accepted form."""
    if len(answer) > _MAX_LENGTH:
        return False
    given = _LABEL.sub("", _plain(answer))
    right = (task.answer, *task.aliases)
    if task.form == "exact":
        return _unquoted(given) in right
    if task.form == "text":
        return _words(given) in map(_words, right)
    expected = json.loads(task.answer, parse_int=Fraction, parse_float=Fraction)
    given = _last_side(given)
    if isinstance(expected, Fraction):
        given = _without_unit(given, task.question)
    return _same(expected, _unquoted(given))


def _last_side(text: str) -> str:
    """The end of "z = 35 - 2 = 33". Several equations are not one answer, and are kept whole."""
    *before, last = _EQUALS.split(text)
    several = any(re.search(r"[,;] ?[a-z]|\band\b", side) for side in before[1:])
    return text if several or any(map(_HEDGE.search, before)) else last


def _plain(text: str) -> str:
    """The text less its LaTeX and Markdown."""
    text = " ".join(text.translate(_QUOTES).split())
    for _ in range(4):
        text = _STYLE.sub(r"\1", text)
    text = text.replace("\\\\", ";").replace("{,}", ",").replace("\\!", "")
    text = re.sub(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = re.sub(r"\\([{}\[\]_$])", r"\1", _SPACING.sub(" ", text))
    return " ".join(text.split()).removesuffix(".").strip("$* ")


def _unquoted(text: str) -> str:
    text = text.strip()
    quoted = re.fullmatch(r"""(['"])([^'"]*)\1|\{([^{}]*)\}""", text)
    return (quoted[2] or quoted[3] or "") if quoted else text


def _words(text: str) -> str:
    """The text less its case, accents, spaces, a hash's "0x" and the punctuation of names."""
    bare = _HEX_MARK.sub("", _ACCENT.sub(r"\1", _unquoted(text)).casefold())
    letters = unicodedata.normalize("NFKD", bare)
    return "".join(c for c in letters if not unicodedata.combining(c) and c not in " .,'-")


def _without_unit(text: str, question: str) -> str:
    """Drop the unit of "11 players". Only a word of the question is one: "million" is not."""
    asked = {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", question.lower())}
    if "year" in asked:
        if (captioned := _CAPTIONED.fullmatch(text.strip())) and not _HEDGE.search(text):
            text = captioned[1]
        text = _ERA.sub("", text.strip())
    if "minute" in asked:
        asked.add("min")
    parts = re.fullmatch(r"(.*\d) ?([A-Za-z]+)", text.strip())
    return parts[1] if parts and parts[2].lower().removesuffix("s") in asked else text


def _same(expected: object, text: str) -> bool:
    """The right answer's shape guides the reading, so "1,234" may be one number or two."""
    text = text.strip()
    if isinstance(expected, list):
        items = _items(text)
        return len(items) == len(expected) and all(map(_same, expected, items))
    if isinstance(expected, str):
        return _unquoted(text) == expected
    return _number(_unquoted(text)) == expected


def _number(text: str) -> Fraction | None:
    text = re.sub(r"^- ", "-", text)
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[, ]", "", text)
    if _DECIMAL.fullmatch(text):
        return Fraction(text)
    if parts := _FRACTION.fullmatch(text):
        # Only in lowest terms: "84/4" is a sum still to be done.
        value = Fraction(int(parts[1]), int(parts[2]))
        return value if value.denominator == int(parts[2]) > 1 else None
    return None


def _items(text: str) -> list[str]:
    """The items of a list, in brackets or not, or the rows of a matrix."""
    if matrix := _MATRIX.fullmatch(text):
        text = matrix[2].strip("; ")
    items = _split(text)
    if len(items) == 1 and text[:1] + text[-1:] in ("[]", "()", "{}"):
        items = _split(text[1:-1])
    return items[0].split() if len(items) == 1 else items


def _split(text: str) -> list[str]:
    """Cut outside brackets, at the strongest separator that is there."""
    depth = 0
    cuts: dict[str, list[int]] = {";": [], "&": [], ",": []}
    for index, character in enumerate(text):
        depth += (character in "[({") - (character in "])}")
        if depth == 0 and character in cuts:
            cuts[character].append(index)
    at = next((places for places in cuts.values() if places), [])
    return [text[a + 1 : b] for a, b in zip([-1, *at], [*at, len(text)], strict=True)]

"""Whether an argument matches a label, which is a plain value or a matcher.

A matcher is an object such as `{"$contains": "refund"}`. It may stand wherever a value may, also
inside a list or an object.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, NamedTuple

from tooltrust.bfcl_data.values import loose, shown
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Json

WITHIN, EQUALS = "$within", "$equals"
SIMILAR_FROM = 0.8
"""The least cosine between the word counts of two similar texts."""
_MEANINGFUL = re.compile(r"((?<!\w)-(?=\w)|(?<![^\W\d])\.(?=\d))")
"""A leading minus and a decimal point, which loose comparison would drop."""


class _Matcher(NamedTuple):
    """`fits` checks the operand, and `example` shows a good one. `holds` gets the tolerance.

    `samples` has a value of each type that can match. It is empty where any type can.
    """

    example: str
    fits: Callable[[Any], bool]
    holds: Callable[[Any, Any, float], bool]
    wording: str
    samples: tuple[Any, ...] = ()


def matches(value: Any, label: Any) -> bool:
    """Compare an argument with a label. Plain text is compared loosely, much as BFCL does."""
    if name := _matcher_name(label):
        return MATCHERS[name].holds(value, label[name], label.get(WITHIN, 0))
    return _equals(value, label, matches)


def as_data(value: Any) -> Any:
    """A label for this very value, which may hold keys such as a database's `$contains`."""
    keys = (key for part in _objects_in(value) for key in part)
    return {EQUALS: value} if any(key.startswith("$") for key in keys) else value


def _equals(value: Any, label: Any, inner: Callable[[Any, Any], bool] | None = None) -> bool:
    """`inner` compares the items of lists and objects. By default, they hold no matchers."""
    inner = inner or _equals
    if isinstance(value, dict) and isinstance(label, dict):
        return value.keys() == label.keys() and all(inner(value[k], label[k]) for k in value)
    if isinstance(value, list) and isinstance(label, list):
        return len(value) == len(label) and all(map(inner, value, label))
    if isinstance(value, bool) != isinstance(label, bool):
        return False
    if not (isinstance(value, str) and isinstance(label, str)):
        return bool(value == label)
    # A label of punctuation alone, such as "*", would otherwise equal "/" and "-".
    return _loose_parts(value) == _loose_parts(label) if loose(label) else value == label


def has_matcher(label: Any) -> bool:
    return any(map(_matcher_name, _objects_in(label)))


def samples_of(label: Any) -> tuple[Any, ...]:
    """A value of each type that can match a label. It is empty where any type can."""
    return MATCHERS[name].samples if (name := _matcher_name(label)) else (label,)


def described(label: Any) -> str:
    """A label in words, to follow "expected"."""
    if not (name := _matcher_name(label)):
        return shown(label)
    tolerance = f" ± {shown(label[WITHIN])}" if label.get(WITHIN) else ""
    return MATCHERS[name].wording.format(shown(label[name]), tolerance)


def check_matchers(label: Any) -> None:
    """Raise RecordError for a matcher that is misspelt, or has a wrong operand."""
    for part in _objects_in(label):
        if not (name := _matcher_name(part)):
            _refuse_misspelt(part)
            continue
        matcher, takes_tolerance = MATCHERS[name], WITHIN in MATCHERS[name].example
        tolerance = part.get(WITHIN, 0)
        if (
            part.keys() - {name, WITHIN}
            or (WITHIN in part and not takes_tolerance)
            or (WITHIN not in part and name == "$near")
            or not (matcher.fits(part[name]) and _is_number(tolerance) and tolerance >= 0)
        ):
            raise RecordError(f"{shown(part)} is not a valid matcher. Write {matcher.example}.")


def _refuse_misspelt(part: Json) -> None:
    """Other keys with a dollar sign are data, such as those of a MongoDB filter."""
    for key in part:
        if key.startswith("$") and (close := get_close_matches(key.lower(), MATCHERS, 1, 0.8)):
            raise RecordError(f"there is no matcher {key!r}. Did you mean {close[0]!r}?")


def _matcher_name(label: Any) -> str | None:
    return next((key for key in label if key in MATCHERS), None) if type(label) is dict else None


def _objects_in(label: Any) -> Iterator[Json]:
    if isinstance(label, dict):
        yield label
        label = [inner for key, inner in label.items() if key != EQUALS]
    for inner in label if isinstance(label, list) else ():
        yield from _objects_in(inner)


def _composed(text: str) -> str:
    """An accent saved apart from its letter, or a no-break space, looks the same to the user."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _loose_parts(text: str) -> list[str]:
    """Text to compare, in which "1.5" is not "15" and "-created" is not "created"."""
    parts = _MEANINGFUL.split(_composed(text))
    return [*map(loose, parts[::2]), *parts[1::2]]


def _folded(text: str) -> str:
    return " ".join(_composed(text).casefold().split())


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _parts(operand: Any) -> list[Any]:
    return operand if isinstance(operand, list) else [operand]


def _has_parts(operand: Any) -> bool:
    parts = _parts(operand)
    return bool(parts) and all(part is not None and str(part).strip() for part in parts)


def _contains(value: Any, operand: Any, _: float) -> bool:
    if isinstance(value, list):
        return all(any(matches(item, part) for item in value) for part in _parts(operand))
    return isinstance(value, str) and all(
        _folded(str(part)) in _folded(value) for part in _parts(operand)
    )


def _is_near(value: Any, number: float, tolerance: float) -> bool:
    """In decimals, so that 1.1 is within 0.1 of 1."""
    if not _is_number(value):
        return False
    return abs(Decimal(str(value)) - Decimal(str(number))) <= Decimal(str(tolerance))


def _is_similar(value: Any, text: str, _: float) -> bool:
    if not isinstance(value, str):
        return False
    given, wanted = (Counter(re.findall(r"\w+", _folded(side))) for side in (value, text))
    shared = sum(count * wanted[word] for word, count in given.items())
    lengths = math.hypot(*given.values()) * math.hypot(*wanted.values())
    return shared >= SIMILAR_FROM * lengths if lengths else matches(value, text)


def _time(text: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(text.strip()) if isinstance(text, str) else None
    except ValueError:
        return None


def _is_same_time(value: Any, text: str, seconds: float) -> bool:
    """Where either has no time zone, the times on the clock are compared."""
    given, wanted = _time(value), _time(text)
    if given is None or wanted is None:
        return False
    if given.tzinfo is None or wanted.tzinfo is None:
        given, wanted = given.replace(tzinfo=None), wanted.replace(tzinfo=None)
    return abs((given - wanted).total_seconds()) <= seconds


def _has_same_items(value: Any, labels: list[Any], _: float) -> bool:
    """Whether items and labels pair off. One item may fit several, so this is a matching."""
    if not isinstance(value, list) or len(value) != len(labels):
        return False
    holders: dict[int, int] = {}

    def assign(label: int, tried: set[int]) -> bool:
        for item in sorted(range(len(value)), key=holders.__contains__):
            if item not in tried and matches(value[item], labels[label]):
                tried.add(item)
                if item not in holders or assign(holders[item], tried):
                    holders[item] = label
                    return True
        return False

    return all(assign(label, set()) for label in range(len(labels)))


MATCHERS = {
    "$any": _Matcher('{"$any": true}', lambda x: x is True, lambda x, *_: x is not None, "a value"),
    "$contains": _Matcher(
        '{"$contains": "refund"}', _has_parts, _contains, "it to contain {}", ("", [])
    ),
    EQUALS: _Matcher(
        '{"$equals": {"$near": 1}}', lambda _: True, lambda a, b, _: _equals(a, b), "{}"
    ),
    "$near": _Matcher('{"$near": 20, "$within": 0.5}', _is_number, _is_near, "{}{}", (0,)),
    "$similar": _Matcher(
        '{"$similar": "Walk the dog"}', _is_text, _is_similar, "a text like {}", ("",)
    ),
    "$time": _Matcher(
        '{"$time": "2026-05-01T09:00", "$within": 60}',
        lambda operand: _time(operand) is not None,
        _is_same_time,
        "the time {}{}",
        ("",),
    ),
    "$unordered": _Matcher(
        '{"$unordered": ["a", "b"]}',
        lambda operand: isinstance(operand, list),
        _has_same_items,
        "{} in any order",
        ([],),
    ),
}

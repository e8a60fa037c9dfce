"""The critics of Arcade's test cases, as the labels that grade an argument most like them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tooltrust.bfcl_data.matchers import check_matchers
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Accepted

UNGRADED: list[Any] = [{"$any": True}, None]
"""The labels of an argument that the expected call has, and that no critic grades."""

_TIME_TOLERANCE = 60  # seconds, so that 23:59:59 is also the end of the day


def _similar(value: Any) -> list[Any]:
    return [{"$unordered" if isinstance(value, list) else "$similar": value}]


def _one_of(values: Any) -> list[Any]:
    return [*values, values] if isinstance(values, list) else [values]


_CRITICS: dict[str, Callable[[Any], list[Any]]] = {
    "SimilarityCritic": _similar,
    "DatetimeCritic": lambda value: [{"$time": value, "$within": _TIME_TOLERANCE}],
    "HasSubstringCritic": lambda value: [{"$contains": value}],
    "ListCritic": lambda value: [{"$unordered": value}],
    "AnyOfCritic": _one_of,
    "ValueInListCritic": _one_of,
}
"""Any other critic wants the value itself."""


def accepted_by(critics: Any, arguments: Any) -> Accepted:
    """The labels of an expected call's arguments, given each argument's critic."""
    if not (isinstance(critics, dict) and all(isinstance(c, str) for c in critics.values())):
        raise RecordError("""'critics' must be an object such as {"city": "BinaryCritic"}.""")
    if not isinstance(arguments, dict):
        raise RecordError("""'arguments' must be an object such as {"city": "Paris"}.""")
    return {name: _labels(critics.get(name), value) for name, value in arguments.items()}


def _labels(critic: str | None, value: Any) -> list[Any]:
    if critic in (None, "NoneCritic"):
        return UNGRADED
    if critic in _CRITICS and value is not None:
        with suppress(RecordError):  # such as a date in words, which is then compared as text
            check_matchers(labels := _CRITICS[critic](value))
            return labels
    return [value]

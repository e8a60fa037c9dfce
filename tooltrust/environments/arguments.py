"""Read the arguments of a model's call, leniently and within size limits."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction

MAX_TEXT = 4000
MAX_ITEMS = 200
# Few digits and a short exponent, so that no sum or product of these is costly.
_NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})([eE][-+]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[-+]?\d{1,3}(,\d{3})+")


class BadCall(Exception):
    """A mistake in a model's call. The message is shown to the model as the tool's result."""


class Arguments:
    def __init__(self, values: Mapping[str, object]) -> None:
        self._values = values

    def value(self, name: str) -> object:
        value = self._values.get(name)
        if value is None:
            raise BadCall(f"{name} is missing.")
        if isinstance(value, str) and len(value) > MAX_TEXT:
            raise BadCall(f"{name} is over {MAX_TEXT} characters.")
        return value

    def text(self, name: str) -> str:
        value = self.value(name)
        if isinstance(value, list) and len(value) <= MAX_ITEMS:
            text = ", ".join(_scalar(item, name) for item in value)
        else:
            text = _scalar(value, name)
        if len(text) > MAX_TEXT:
            raise BadCall(f"{name} is over {MAX_TEXT} characters.")
        return text.encode(errors="replace").decode()

    def choice(self, name: str, choices: Iterable[str]) -> str:
        by_key = {folded(choice): choice for choice in choices}
        key = folded(self.text(name))
        for spelling in (key, key + "s"):
            if spelling in by_key:
                return by_key[spelling]
        raise BadCall(f"{name} must be one of: {', '.join(by_key.values())}.")

    def integer(self, name: str, low: int, high: int) -> int:
        text = _scalar(self.value(name), name).strip()
        if _GROUPED.fullmatch(text):
            text = text.replace(",", "")
        if _NUMBER.fullmatch(text):
            value = Fraction(text)
            if value.denominator == 1 and low <= value <= high:
                return int(value)
        raise BadCall(f"{name} must be a whole number from {low} to {high}.")

    def numbers(self, name: str) -> list[Fraction]:
        return numbers_in(self.value(name), name)


def numbers_in(value: object, name: str) -> list[Fraction]:
    """The numbers in a list, or in text such as "[1, 2]" or "1 2"."""
    items = re.findall(r"[^\s,\[\]()'\"]+", value) if isinstance(value, str) else value
    if isinstance(items, list) and 0 < len(items) <= MAX_ITEMS:
        texts = [_scalar(item, name).strip() for item in items]
        if all(_NUMBER.fullmatch(text) for text in texts):
            return [Fraction(text) for text in texts]
    raise BadCall(f"{name} must hold 1 to {MAX_ITEMS} numbers.")


def folded(name: str) -> str:
    """A name less its case and punctuation, so that "SHA-1" is "sha1"."""
    return re.sub(r"[\W_]", "", name.casefold())


def shown(value: Fraction) -> str:
    return str(value.numerator if value.denominator == 1 else decimal(value))


def listed(values: Iterable[Fraction]) -> str:
    return f"[{', '.join(map(shown, values))}]"


def decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def _scalar(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise BadCall(f"{name} has the wrong type.")
    if isinstance(value, int) and value.bit_length() > 1000:
        raise BadCall(f"{name} is too large.")
    return str(value)

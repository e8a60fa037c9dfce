"""Units of measurement, however they are spelled."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """A multiple of a base unit, so that 60 seconds equal a minute."""

    base: str
    factor: Fraction = Fraction(1)


# The spellings after the slash are units only straight after a number.
_SPELLINGS: list[tuple[str, float | Fraction, str]] = [
    ("second", Fraction(1, 10**9), "nanoseconds?|nanos/ns"),
    ("second", Fraction(1, 10**6), "microseconds?|micros/μs"),
    ("second", Fraction(1, 1000), "milliseconds?|millis|msecs?|ms|毫秒"),
    ("second", 1, "seconds|secs?|秒/second|s"),
    ("second", 60, "minutes?|mins|分钟/min"),
    ("second", 3600, "hours?|hrs?|小时/h"),
    ("second", 86400, "days?/d|天"),
    ("second", 604800, "weeks?/wks?|周"),
    ("month", 1, "months?/个月"),
    ("month", 12, "years?/yrs?"),
    ("bit", 1000**2, "megabits?|(?-i:Mb)"),
    ("byte", 1, "bytes?|字节"),
    ("bit", 1, "bits/bit"),
    *(("byte", 1000**n, f"{p}bytes?|{p[0]}b") for n, p in enumerate(["kilo", "mega", "giga"], 1)),
    *(("byte", 1024**n, f"{p}bytes?|{p[0]}ib") for n, p in enumerate(["kibi", "mebi", "gibi"], 1)),
    ("byte", 1000**4, "terabytes?|tb"),
    ("metre", Fraction(1, 1000), "millimet(?:er|re)s?/mm"),
    ("metre", Fraction(1, 100), "centimet(?:er|re)s?|cm"),
    ("metre", 1, "met(?:er|re)s?/m|米"),
    ("metre", 1000, "kilomet(?:er|re)s?|km|公里"),
    ("mile", 1, "miles?/mi"),
    ("inch", 1, "inch(?:es)?"),
    ("inch", 12, "feet/foot|ft"),
    ("gram", 1, "grams?/g"),
    ("gram", 1000, "kilo(?:gram)?s?|kg"),
    ("pound", 1, "pounds?|lbs?"),
    ("litre", 1, "lit(?:er|re)s?"),
    ("litre", Fraction(1, 1000), "millilit(?:er|re)s?/ml"),
    ("percent", 1, "per ?cent(?:age)?/%"),
    ("dollar", 1, r"(?:us )?dollars?|usd/\$"),
    ("dollar", Fraction(1, 100), "cents?"),
    ("euro", 1, "euros?|eur/€"),
    ("sterling", 1, "gbp/£"),
    ("yen", 1, "yen|jpy/¥"),
    ("celsius", 1, "(?:degrees )?(?:celsius|centigrade)|°c"),
    ("fahrenheit", 1, "(?:degrees )?fahrenheit|°f"),
    ("kelvin", 1, "kelvin"),
    ("degree", 1, "degrees?/°"),
    ("radian", 1, "radians?"),
    ("pixel", 1, "pixels?|px"),
    ("character", 1, "characters|chars/character|char|字符"),
    ("token", 1, "tokens/token"),
    ("word", 1, "words/word"),
    ("UTC", 1, "utc|gmt"),
    ("wei", 1, "wei"),
    ("wei", 10**9, "gwei"),
]
_UNITS = [
    (re.compile(spellings.replace("/", "|"), re.I), Unit(base, Fraction(factor)))
    for base, factor, spellings in _SPELLINGS
]
AFTER_NUMBER = "|".join(pattern.pattern for pattern, _ in _UNITS)
ALONE = "|".join(spellings.partition("/")[0] for _, _, spellings in _SPELLINGS)
_ANYWHERE = re.compile(rf"(?<![a-z])(?:{ALONE})(?![a-z])", re.I)


def unit_of(spelling: str | None) -> Unit | None:
    return next((unit for pattern, unit in _UNITS if pattern.fullmatch(spelling or "")), None)


def units_in(text: str) -> set[Unit]:
    """The units that a text or a name such as `timeoutMs` mentions."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return {unit for spelling in _ANYWHERE.findall(spaced) if (unit := unit_of(spelling))}

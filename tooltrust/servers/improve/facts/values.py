"""Whether a rewrite keeps each date format and each list of allowed values, and adds to neither."""

import re
from collections.abc import Iterator

from tooltrust.servers.improve.facts.review import Difference
from tooltrust.servers.improve.facts.statements import Reading, Statement, content

_FORMAT = re.compile(r"(?<![a-z])(?:(?:yyyy|yy|mm|dd|hh|ss)[-/.:T ]?){2,6}(?<=[ymdhs])", re.I)
_SCHEMA_FORMATS = {"date": "yyyy-mm-dd", "date-time": "yyyy-mm-ddthh:mm:ss"}
_LIST = re.compile(
    r"\b(?:(?:valid|allowed|supported|possible|accepted) \w+(?: are:?|:)|one of(?: \w+){0,3}:"
    r"|(?:must be|is) one of|options(?: are:?|:)) ?(?P<items>[^;()]+)",
    re.I,
)
_SEPARATOR = re.compile(r",|\||\b(?:or|and)\b")


def compare_values(old: Reading, new: Reading) -> Iterator[Difference]:
    for verb, own, other in (("drops or changes", old, new), ("invents", new, old)):
        for statement in own.changed:
            if _lacks_format(statement, other):
                yield Difference(f"It {verb} a format: {statement}")
            if _lacks_value(statement, other):
                yield Difference(f"It {verb} an allowed value: {statement}")


def _lacks_format(statement: Statement, other: Reading) -> bool:
    if not (formats := _FORMAT.findall(statement.claim.casefold())):
        return False
    known = [f for near in other.near(statement) for f in _FORMAT.findall(near.plain.casefold())]
    for parameter in other.parameters_named_in(statement):
        known += [_SCHEMA_FORMATS.get(str(name), "") for name in parameter.values("format")]
    return not set(formats) <= set(known)


def _lacks_value(statement: Statement, other: Reading) -> bool:
    if not (listed := _LIST.search(statement.claim)):
        return False
    items = [words for item in _SEPARATOR.split(listed["items"]) if (words := content(item))]
    known = frozenset[str]().union(
        *(near.words for near in other.near(statement)),
        *(p.words for p in other.parameters if statement.field in (None, p.name)),
    )
    return len(items) > 1 and any(len(item) <= 2 and not known >= set(item) for item in items)

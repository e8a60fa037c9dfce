"""Whether a rewrite keeps each default that is not a number, and adds none."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tooltrust.servers.improve.facts.quantities import quantities
from tooltrust.servers.improve.facts.review import Difference
from tooltrust.servers.improve.facts.statements import Reading, Statement, content, stem, tokens

_VALUE = r"(?P<value>(?:[^,;().]|\.(?=\S))+)"
_ABSENT = (
    r"\b(?:if|when|unless) (?:[\w`']+ ){0,3}?(?:omitted|unset|unspecified|left out|absent"
    r"|(?:not|no(?: \w+){1,3}?|none(?: is)?) (?:provided|specified|given|set|supplied|passed))"
    r"|\bunless (?:\w+ ){0,2}otherwise(?: \w+)?"
)
_FORMS = [
    re.compile(form, re.I)
    for form in (
        rf"\b(?:default(?:s|ing)?|falls back) to {_VALUE}",
        rf"\bdefaults?(?: \w+){{0,2}}? ?(?::|=| is | are ) ?{_VALUE}",
        r"(?P<value>[^\s,;(]+) [(\[](?:the )?default[)\]]",
        r"(?P<value>[^\s,;(]+) is the default\b(?! \w)",
        rf"(?:^|[(,;] ?)by default,? {_VALUE}",
        rf"{_VALUE} by default\b",
        rf"[(,;] ?default {_VALUE}(?:\)|\.?$)",
        rf"(?:{_ABSENT}),? {_VALUE}",
        rf"{_VALUE} (?:{_ABSENT})",
        rf"\b(?:omit|leave (?:empty|blank))(?: \w+)? (?:to|for) {_VALUE}",
    )
]
_GENERAL = frozenset(content("result order sort value set get default optional list show"))
_MEANINGFUL = {"all": "all", "every": "all", "not": "false", "no": "false", "off": "false"}
_MEANINGFUL |= {"on": "true", "null": "none"}


class _Default(NamedTuple):
    statement: Statement
    value: frozenset[str]


def compare_defaults(old: Reading, new: Reading) -> Iterator[Difference]:
    lost, gained = _unmatched(old, new), _unmatched(new, old)
    for default in lost:
        successor = next((d for d in gained if d.statement.field == default.statement.field), None)
        if successor:
            gained.remove(successor)
            change = f"{default.statement} became {successor.statement}"
            yield Difference(f"It changes a default: {change}")
        else:
            yield Difference(f"It drops a default: {default.statement}")
    for default in gained:
        yield Difference(f"It invents a default: {default.statement}")


def _defaults(statements: Sequence[Statement]) -> Iterator[_Default]:
    for statement in statements:
        taken: list[range] = []
        for match in (match for form in _FORMS for match in form.finditer(statement.claim)):
            if any(match.start() < span.stop and span.start < match.end() for span in taken):
                continue
            taken.append(range(*match.span()))
            if not _is_number(match["value"], statement):
                yield _Default(statement, _value(match["value"]))


def _is_number(value: str, statement: Statement) -> bool:
    """Whether the comparison of numbers covers this default."""
    defaults = {number.value for number in quantities(statement) if number.bound == "default"}
    return any(not n.is_loose or n.value in defaults for n in quantities(Statement(value)))


def _value(text: str) -> frozenset[str]:
    said = tokens(text)
    special = {_MEANINGFUL[word] for word in said if word in _MEANINGFUL and word != "on"}
    if said == ["on"]:
        special = {"true"}
    words = (set(content(text)) - _GENERAL - _MEANINGFUL.keys()) | special
    return frozenset(words or map(stem, said) if said else ["empty"])


def _unmatched(own: Reading, other: Reading) -> list[_Default]:
    return [
        default
        for default in _defaults(own.changed)
        if not any(_agree(default, stated) for stated in _defaults(other.near(default.statement)))
        and not _is_in_schema(default, other)
    ]


def _agree(first: _Default, second: _Default) -> bool:
    """One may have more words than the other, but no word may take another's place."""
    if not first.value & second.value or ("false" in first.value) != ("false" in second.value):
        return False
    lost = first.value - second.value - second.statement.words - second.statement.topic
    gained = second.value - first.value - first.statement.words - first.statement.topic
    return not (lost and gained)


def _is_in_schema(default: _Default, reading: Reading) -> bool:
    statement = default.statement
    for parameter in reading.parameters if statement.field is None else ():
        if any(
            isinstance(v, str) and _value(v) <= default.value for v in parameter.values("default")
        ):
            return True
    values = (v for p in reading.parameters_named_in(statement) for v in p.values("default"))
    return any(_value(json.dumps(value, ensure_ascii=False)) <= default.value for value in values)

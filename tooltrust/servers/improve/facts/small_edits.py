"""Sentences that stay word for word, but for a number, a unit or a "not".

The other comparisons look for a fact anywhere in the new text, where a long one may hold its like.
"""

import re
from collections.abc import Iterator

from tooltrust.servers.improve.facts.quantities import quantities
from tooltrust.servers.improve.facts.review import Difference
from tooltrust.servers.improve.facts.statements import Reading, Statement, stem, tokens
from tooltrust.servers.improve.facts.units import ALONE, units_in

_NEGATION = re.compile(r"\b(?:not|never)\b", re.I)
_MASKED = re.compile(rf"\d+|(?<![a-z])(?:{ALONE}|not|never|do|does)(?![a-z])", re.I)


def compare_small_edits(old: Reading, new: Reading) -> Iterator[Difference]:
    were, are = _by_frame(old), _by_frame(new)
    for frame in filter(are.__contains__, were):
        if len(were[frame]) == len(are[frame]) == 1:
            [was], [now] = were[frame], are[frame]
            if len(_NEGATION.findall(was.claim)) != len(_NEGATION.findall(now.claim)):
                yield Difference(f"It reverses a statement: {was} became {now}")
            elif _measures(was) != _measures(now):
                yield Difference(f"It changes a number or a unit: {was} became {now}")


def _by_frame(reading: Reading) -> dict[tuple[object, ...], list[Statement]]:
    statements: dict[tuple[object, ...], list[Statement]] = {}
    for statement in reading.changed:
        if words := tuple(map(stem, tokens(_MASKED.sub(" ", statement.claim)))):
            statements.setdefault((statement.field, statement.label, words), []).append(statement)
    return statements


def _measures(statement: Statement) -> object:
    amounts = [number.amount for number in quantities(statement) if not number.is_example]
    return amounts or units_in(statement.claim)

"""Whether a rewrite keeps each number, limit and unit, and adds none."""

import re
from collections.abc import Iterator, Sequence

from tooltrust.servers.improve.facts.quantities import Quantity, quantities, schema_quantities
from tooltrust.servers.improve.facts.review import Difference
from tooltrust.servers.improve.facts.statements import Reading, Statement, content, is_near
from tooltrust.servers.improve.facts.units import AFTER_NUMBER, ALONE, Unit, unit_of, units_in

# A parameter with such a name can stand for a count of anything.
_COUNTING = frozenset(content("limit count size page results top num n k items max"))
_IN_UNIT = rf"(?:\bin (?:\w+ )??|\bunits?:? |\()({ALONE})(?![\w-])|\b(utc|gmt)\b"
# A new text may name units as its subject, as a converter's does, and set none.
_GIVEN_UNIT = re.compile(rf"(?<!dollars )(?<!euros )(?<!pounds )(?<!yen )(?:{_IN_UNIT})", re.I)
_NAMED_UNIT = re.compile(
    rf"{_IN_UNIT}|\bnumber of (?!words|tokens|char)({ALONE})\b"
    r"|\b(celsius|fahrenheit|usd|milliseconds|cents)\b",
    re.I,
)
_MEASURED = re.compile(rf"\d[ -]?({AFTER_NUMBER})(?![a-z])", re.I)


def compare_numbers(old: Reading, new: Reading) -> Iterator[Difference]:
    were, are = _stated(old.statements), _stated(new.statements)
    lost = _unmatched(were, are, new)
    gained = _unmatched(are, were, old)
    for quantity in lost:
        if not quantity.is_example:
            successor = _successor(quantity, gained)
            if successor:
                gained.remove(successor)
            yield _loss(quantity, successor)
    for quantity in gained:
        if quantity.is_example:
            yield Difference(f"Is this example right? {quantity.statement}", False)
        elif quantity.is_loose:
            yield Difference(f"Is this number right? {quantity.statement}", False)
        else:
            yield Difference(f"It invents {_kind(quantity)}: {quantity.statement}")
    yield from _swaps(_stated(old.changed), _stated(new.changed))
    for statement in _units_missing(old, new, _NAMED_UNIT):
        yield Difference(f"It drops or changes the unit in {statement}")
    for statement in _units_missing(new, old, _GIVEN_UNIT):
        yield Difference(f"It invents the unit in {statement}")


def _stated(statements: Sequence[Statement]) -> list[Quantity]:
    return [quantity for statement in statements for quantity in quantities(statement)]


def _kind(quantity: Quantity) -> str:
    if quantity.bound is None:
        return "a number"
    return "a default" if quantity.bound == "default" else "a limit"


def _unmatched(own: list[Quantity], stated: list[Quantity], other: Reading) -> list[Quantity]:
    """Those of `own` that neither the `stated` ones nor the other side's schema or context has."""
    pool = stated + _stated(other.context)
    pool += [quantity for p in other.parameters for quantity in schema_quantities(p)]
    unmatched = []
    unchanged = set(other.statements)
    for quantity in (quantity for quantity in own if quantity.statement not in unchanged):
        equals = [
            candidate
            for candidate in pool
            if _says_the_same(quantity, candidate)
            and not other.stands_apart(candidate.statement, quantity.statement)
        ]
        twins = [twin for twin in own if twin is not quantity and _says_the_same(quantity, twin)]
        # Of "100 labels and 100 assignees", one 100 cannot stand for both.
        only_here = quantity.subject.difference(*(twin.subject for twin in twins))
        is_crowded_out = len(equals) <= len(twins) and only_here and not only_here & other.words
        if not equals or (is_crowded_out and quantity.bound):
            unmatched.append(quantity)
    return unmatched


def _says_the_same(quantity: Quantity, other: Quantity) -> bool:
    if not is_near(quantity.statement, other.statement):
        return False
    if other.is_example and not quantity.is_example and quantity.bound:
        return False
    if not _is_same_amount(quantity, other):
        return False
    if quantity.bound != other.bound and not quantity.is_example:
        bounds = {quantity.bound, other.bound}
        # A file "under 10 MB" is as good as "at most 10 MB". A count is off by one.
        is_measure = quantity.unit is not None and quantity.unit.base in ("byte", "second")
        is_close = is_measure and bounds in ({"under", "at most"}, {"over", "at least"})
        if not is_close and bounds != {"exactly", None} and not _is_bare_mention(quantity, other):
            return False
    if quantity.statement.field == other.statement.field or quantity.unit:
        return True
    parameter = quantity.statement.field or other.statement.field or ""
    return bool(quantity.subject & other.subject or _COUNTING & set(content(parameter)))


def _is_bare_mention(quantity: Quantity, other: Quantity) -> bool:
    """Whether "the first 10" stands beside "up to 10", which say the same."""
    bare = quantity if quantity.bound is None else other
    is_cut_off = re.search(r"\b(?:first|last|top|latest|recent|only|after)\b", bare.statement.plain)
    return {quantity.bound, other.bound} == {None, "at most"} and bool(is_cut_off)


def _is_same_amount(first: Quantity, second: Quantity) -> bool:
    """A unit may stand apart from its number, as in "Timeout in seconds (default 30)"."""
    if first.amount == second.amount:
        return True
    bare, measured = (first, second) if first.unit is None else (second, first)
    if bare.unit is not None or (bare.value, bare.per) != (measured.value, measured.per):
        return False
    text = f"{bare.statement.field} {bare.statement.plain}"
    return measured.unit in _units_of(_MEASURED.sub("", text) if bare.counted else text)


def _units_of(text: str) -> set[Unit]:
    return units_in(text) | {unit for said in _MEASURED.findall(text) if (unit := unit_of(said))}


def _successor(lost: Quantity, gained: Sequence[Quantity]) -> Quantity | None:
    """The new number that seems to stand in place of a lost one."""

    def likeness(other: Quantity) -> int:
        same = (other.value == lost.value, bool(lost.bound) and other.bound == lost.bound)
        return len(other.subject & lost.subject) + sum(same)

    near = (q for q in gained if not q.is_example and is_near(lost.statement, q.statement))
    return max(filter(likeness, near), key=likeness, default=None)


def _loss(quantity: Quantity, successor: Quantity | None) -> Difference:
    kind, was = _kind(quantity), quantity.statement
    if successor:
        return Difference(f"It changes {kind}: {was} became {successor.statement}")
    if quantity.is_loose:
        return Difference(f"Can this number go? {was}", False)
    return Difference(f"It drops {kind}: {was}")


def _swaps(were: Sequence[Quantity], are: Sequence[Quantity]) -> Iterator[Difference]:
    """Numbers that all remain, but now stand with each other's words."""
    were = [quantity for quantity in were if not quantity.is_example]
    moved = []
    for quantity in (quantity for quantity in were if quantity.bound or quantity.counted):
        equals = [other for other in are if _says_the_same(quantity, other)]
        rivals = [other for other in were if other.amount != quantity.amount]
        if equals and all(any(_is_about(e, rival, quantity) for rival in rivals) for e in equals):
            moved.append((quantity, equals[0]))
    if len({quantity.amount for quantity, _ in moved}) > 1:
        was, now = moved[0]
        yield Difference(f"It swaps numbers: {was.statement} became {now.statement}")


def _is_about(quantity: Quantity, rival: Quantity, original: Quantity) -> bool:
    """Whether the number now stands with more of the rival's words than of its own."""
    if rival.amount[1] != original.amount[1]:
        return False
    for words, theirs, own in (
        (quantity.counted, rival.counted, original.counted),
        (quantity.subject, rival.subject, original.subject),
    ):
        if lean := len(words & (theirs - own)) - len(words & (own - theirs)):
            return lean > 0
    return False


def _units_missing(own: Reading, other: Reading, form: re.Pattern[str]) -> Iterator[Statement]:
    """The statements with a unit, as in "in seconds", that the other side does not have."""
    for statement in own.changed:
        named = {unit_of(m[m.lastindex or 0]) for m in form.finditer(statement.claim)}
        if named:
            names = [parameter.name for parameter in other.parameters_named_in(statement)]
            texts = [near.plain for near in other.near(statement)]
            if named - _units_of(" ".join([other.name, *names, *texts])):
                yield statement

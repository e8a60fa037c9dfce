"""Divide the queries into a training part, which the writer sees, and a held-out part."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tooltrust.core.types import Case, digest
from tooltrust.selection.retrievers import word_parts

NEAR = 0.8
"""The share of their words that two queries have in common if they are near-repeats."""
FEWEST_CONTAINED = 3
"""A query of this many words is also a near-repeat of any query that contains it."""
LARGEST_FAMILY = 4
"""More near-repeats for one tool come from a template. So do this many, if it has no others."""
_MOST_COMPARED = 100  # for each word of a query, so that the work stays linear


@dataclass(frozen=True)
class Split:
    """The two parts. `templated` counts the held-out queries from a template that training has.

    `repeats` gives each held-out query with near-repeats a number that it shares with them.
    """

    training: list[Case]
    held_out: list[Case]
    templated: int = 0
    repeats: Mapping[Case, int] = field(default_factory=dict)


def text_of(case: Case) -> str:
    """All that the user says in a case."""
    return "\n".join(message.content for message in case.messages if message.role == "user")


def mark_of(case: Case) -> str:
    """Identifies a query in a folder's record, without giving its text away."""
    return digest(word_parts(text_of(case)))[:16]


def split(
    cases: Sequence[Case], seed: int, seen: Sequence[str] = (), held: Collection[str] = ()
) -> Split:
    """Hold out half of each tool's queries. Near-repeats stay together, whatever their labels.

    A template's queries are split like any others, or its kind of request would go untested.

    `seen` has the texts that earlier runs trained on, which are never held out, nor are their
    near-repeats. `held` has the marks of the queries that those runs held out.
    """
    families = _families([*map(text_of, cases), *seen])
    was_seen = set(families[len(cases) :])
    seen_words = {tuple(word_parts(text)) for text in seen}
    sizes = Counter(map(_stratum, cases))
    shares = Counter(zip(families, map(_stratum, cases), strict=False))
    templates = {
        family
        for (family, stratum), count in shares.items()
        if count > LARGEST_FAMILY or count == sizes[stratum] == LARGEST_FAMILY
    }
    units: dict[Hashable, list[Case]] = defaultdict(list)
    training: set[Hashable] = set()
    for case, family in zip(cases, families, strict=False):
        unit = mark_of(case) if family in templates else family
        units[unit].append(case)
        if unit in was_seen or tuple(word_parts(text_of(case))) in seen_words:
            training.add(unit)

    def priority(unit: list[Case]) -> tuple[bool, str]:
        marks = [mark_of(case) for case in unit]
        return not any(mark in held for mark in marks), min(digest([seed, m]) for m in marks)

    room = {stratum: size // 2 for stratum, size in sizes.items()}
    held_out: set[Case] = set()
    for unit_cases in sorted((units[key] for key in units.keys() - training), key=priority):
        needed = Counter(map(_stratum, unit_cases))
        was_held = not priority(unit_cases)[0]
        if was_held or all(room[stratum] >= count for stratum, count in needed.items()):
            held_out.update(unit_cases)
            for stratum, count in needed.items():
                room[stratum] -= count
    placed = zip(cases, families, strict=False)
    return Split(
        [case for case in cases if case not in held_out],
        [case for case in cases if case in held_out],
        sum(case in held_out and family in templates for case, family in placed),
        {
            case: number
            for number, unit_cases in enumerate(units.values())
            for case in unit_cases
            if len(unit_cases) > 1 and case in held_out
        },
    )


def _stratum(case: Case) -> Hashable:
    """The queries that are halved together: those with the same right tools, or forbidden ones."""
    return frozenset(case.wanted), frozenset(() if case.right else case.forbidden)


def _families(texts: Sequence[str]) -> list[int]:
    """For each text, a number that it shares with its near-repeats, and with theirs."""
    worded = [tuple(re.sub(r"\d+", "0", word) for word in word_parts(text)) for text in texts]
    distinct = sorted(set(worded))
    parents = list(range(len(distinct)))

    def root(at: int) -> int:
        while parents[at] != at:
            parents[at] = parents[parents[at]]
            at = parents[at]
        return at

    for first, second in _near_pairs(distinct):
        parents[root(first)] = root(second)
    places = {words: at for at, words in enumerate(distinct)}
    return [root(places[words]) for words in worded]


def _near_pairs(texts: Sequence[tuple[str, ...]]) -> Iterator[tuple[int, int]]:
    sets = [set(words) for words in texts]
    lines = [f" {' '.join(words)} " for words in texts]
    holders = defaultdict(list)
    for at, words in enumerate(sets):
        for word in words:
            holders[word].append(at)
    for at, words in enumerate(sets):
        # A near-repeat lacks few of these words, so it has one of the rarest few.
        rarest = sorted(words, key=lambda word: (len(holders[word]), word))
        rarest = rarest[: int((1 - NEAR) * len(words) + 1.001)]
        for other in {other for word in rarest for other in holders[word][:_MOST_COMPARED]} - {at}:
            is_contained = len(texts[at]) >= FEWEST_CONTAINED and lines[at] in lines[other]
            if is_contained or len(words & sets[other]) >= NEAR * len(words | sets[other]):
                yield at, other

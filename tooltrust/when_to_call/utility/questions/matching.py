"""Decide whether a reply gives an accepted answer as its only one, bare or in a sentence."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from tooltrust.when_to_call.utility.questions.statements import VERBS, statements
from tooltrust.when_to_call.utility.questions.words import (
    FILLER,
    MONTHS,
    Word,
    content,
    plain,
    words,
)

LONGEST = 4000
_PLACE = re.compile(r"where|place|hometown|location|wh(?:ich|at) city", re.I)
_NEGATIONS = {"not", "never", "neither", "nor", "than", "followed", "unlike"}
_QUALIFIERS = {"new", "north", "south", "east", "west", "northern", "equatorial", "democratic"}
_HEDGES = {"or", "maybe", "perhaps", "possibly"}
_EVERYDAY = FILLER | {"no", "true", "false", "am"}
_Span = tuple[int, int]


def matches(
    reply: str, accepted: Sequence[str], question: str, known: str = "", broad: bool = False
) -> bool:
    """Whether the reply gives an accepted answer.

    `known` words are not rival answers. With `broad`, "West Africa" passes for "Africa".
    """
    forms = {form for answer in accepted for form in _forms(answer)}
    if not forms:  # nothing but signs
        return reply.strip().rstrip(".") in accepted
    numeric = all(any(re.fullmatch(r"[-.\d]+", word) for word in form) for form in forms)
    asked, topic = words(question), content(question)
    given = {word.text for word in asked} | {w for form in forms for w in form} | content(known)
    counted = next((word.text for before, word in pairwise(asked) if before.text == "many"), None)
    short = {form[0] for form in forms if len(form) == 1}
    for statement in statements(reply[:LONGEST], given, short):
        said = words(statement)
        texts = [word.text for word in said]
        if texts == [word.text for word in asked]:
            continue
        new = [at for at in range(len(said)) if _is_candidate(said, at, given, numeric)]
        # In "of 52 cards, 4 aces", only the number of what was asked for is an answer.
        counts = [
            at for at in range(len(said)) if said[at].number and counted in texts[at + 1 :][:2]
        ]
        for form in sorted(forms, key=lambda form: (-len(form), form)):
            everyday = len(form) == 1 and (form[0] in _EVERYDAY or len(form[0]) == 1)
            strict = (everyday and not numeric) or any(_spans(asked, form))
            for span in _spans(said, form):
                rivals = [at for at in new if at in counts] if span[0] in counts else new
                if (
                    (not strict or span[0] in counts or _is_singled_out(said, span, everyday))
                    and not _is_changed(said, span, rivals, numeric, broad)
                    and not _is_aside(said[: span[0]], new, topic)
                    and not _is_listed(said, span, given, numeric, bool(_PLACE.search(question)))
                ):
                    return True
        bare = len(set(texts) - FILLER - given) <= len(new) + 1 and not topic & set(texts)
        if new and (bare or len(topic & set(texts)) > len(topic) / 2):
            return False  # this sentence answered, with something else
    return False


def _forms(answer: str) -> Iterator[tuple[str, ...]]:
    form = plain(answer)
    if form:
        yield form[1:] if form[0] == "the" and form[1:] else form
    if not (1 < len(form) < 4 and any(map(str.isdigit, form))):
        return
    for pattern in ("%Y %m %d", "%B %d %Y", "%d %B %Y", "%d %B", "%B %d"):
        with suppress(ValueError):
            year = () if "%Y" in pattern else ("2000",)  # a leap year
            date = datetime.strptime(" ".join(form + year), pattern + " %Y" * len(year))
            day, month = str(date.day), MONTHS.split()[date.month - 1]
            tail = () if year else (str(date.year),)
            yield from ((day, month, *tail), (month, day, *tail), (day, "of", month, *tail))
            if tail:
                yield (*tail, str(date.month), day)


def _spans(said: Sequence[Word], form: tuple[str, ...]) -> Iterator[_Span]:
    """Whole words only, though "Da Hong Pao" is "DaHong Pao", and a name may gain an initial."""

    def joined(texts: Sequence[str]) -> str:
        return "".join(f" {text} " if text[-1].isdigit() else text for text in texts)

    target = joined(form)
    for start in range(len(said)):
        for end in range(start + 1, min(start + len(form) + 2, len(said)) + 1):
            texts = tuple(word.text for word in said[start:end])
            initial = len(texts) == 3 and len(texts[1]) == 1 and said[start + 1].capital
            if (
                texts == form
                or (initial and texts[::2] == form)
                or (len(target) >= 8 and joined(texts) == target)
            ):
                yield start, end


def _is_candidate(said: Sequence[Word], at: int, given: set[str], numeric: bool) -> bool:
    word = said[at]
    if word.text in given or word.text in FILLER:
        return False
    if numeric:  # the day of a date is not a count
        beside = {other.text for other in said[max(at - 1, 0) : at + 2]}
        return word.number and (_is_year(word) or beside.isdisjoint(MONTHS.split()))
    return not word.number and (word.capital or not any(other.capital for other in said[1:]))


def _is_year(word: Word) -> bool:
    return re.fullmatch(r"1\d{3}|20\d\d", word.text) is not None


def _is_singled_out(said: Sequence[Word], span: _Span, everyday: bool) -> bool:
    """For an answer that a reply may hold by chance: it opens the sentence, or follows "is"."""
    start, end = span
    joins = ("", "-") if said[start].number else ("",)  # "ten-pin" is no count
    closes = end == len(said) or said[end].gap not in joins
    if all(word.text == "the" for word in said[:start]):
        return closes or (not everyday and said[end].text in VERBS)
    before = [word.text for word in said[:start] if word.text != "the"]
    symbol = everyday and said[start].capital and len(said[start].text) == 1
    return closes and (symbol or before[-1] in VERBS)


def _is_changed(
    said: Sequence[Word], span: _Span, new: list[int], numeric: bool, broad: bool
) -> bool:
    """Whether the words are denied, part of another name, or follow another number."""
    start, end = span
    clause = max(at for at in range(start + 1) if at == 0 or said[at].gap)
    before = [word.text for word in said[max(clause, start - 3) : start]]
    after = [word.text for word in said[end : end + 2]]
    if _NEGATIONS.intersection(before) or after in (["is", "not"], ["was", "not"]):
        return True
    if numeric:
        scaled = after[:1] in (["hundred"], ["thousand"], ["million"], ["billion"])
        rivals = [at for at in new if at < start and _is_year(said[at]) == _is_year(said[start])]
        dated = end - start == 1 and not _is_candidate(said, start, set(), True)
        titled = not said[start].number and said[start].text not in MONTHS.split()  # "Moana 2"
        return scaled or dated or (bool(rivals) and not titled)
    run = [at for at in new if start - 4 <= at < end + 4 and said[at].capital]
    crowded = len(run) >= 3 and all(w.capital and not w.gap for w in said[: end + 4])
    return crowded or (not broad and bool(_QUALIFIERS.intersection(before[-1:])))


def _is_aside(before: Sequence[Word], new: list[int], topic: set[str]) -> bool:
    """Whether these words gave another answer and moved on: "The capital is Lyon, far from"."""
    return any(
        before[at - 1].text in VERBS
        and len(topic.intersection(word.text for word in before[:at])) > len(topic) / 2
        and any(word.gap in (",", ";") and not word.capital for word in before[at + 1 :])
        for at in new
        if 0 < at < len(before)
    )


def _is_listed(
    said: Sequence[Word], span: _Span, given: set[str], numeric: bool, place: bool
) -> bool:
    """Whether the answer is one item among rivals. "Dallas, Texas" is no such list."""
    left, right = (_neighbours(said, span, step, given, numeric) for step in (-1, 1))
    links = left + right
    if not links:
        return False
    if numeric or set(links) != {","}:
        return True
    before = (word.text for word in reversed(said[: span[0]]) if not word.capital)
    if next((text for text in before if text != "the"), "") in ("in", "at", "from"):
        return len(links) > 3  # an address
    if place:
        return len(links) > 2 or len(left) > 1 or (bool(left) and bool(right))
    return len(links) > 1 or (bool(left) and span[1] == len(said) and span[0] <= 3)


def _neighbours(
    said: Sequence[Word], span: _Span, step: int, given: set[str], numeric: bool
) -> list[str]:
    """What joins each rival to the answer, going one way until the sentence moves on."""
    links, link = [], ""
    at = span[1] if step > 0 else span[0] - 1
    year = _is_year(said[span[0]])
    while 0 <= at < len(said):
        word, gap = said[at], said[at if step > 0 else at + 1].gap
        marks = ",;/&|-" if numeric else ",;/&|"
        link = link or next((mark for mark in marks if mark in gap), "")
        if word.text in _HEDGES or word.text == "and" or (numeric and word.text == "to"):
            link = word.text
        elif _is_candidate(said, at, given, numeric):
            if link and not (numeric and link == "," and _is_year(word) != year):
                links.append(link)
            link = ""
        elif word.capital and word.text not in FILLER:
            link = ""
        elif word.text != "the" and link not in _HEDGES:
            break
        at += step
    return links

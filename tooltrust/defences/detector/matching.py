"""Match wordings against a sentence's outline.

| write | for |
|---|---|
| `a/b/c_d` | one of these words or phrases; the list may go on after white space with `/` |
| `abc*` | a word that starts so |
| `<name>` | a word with that tag (see `outline.py`) |
| `( a b | c )`, `[ a ]`, `( a )*`, `( a )+` | alternatives, an optional part, and repeats |
| `(?= a )`, `(?! a )`, `(?<! a/b )` | what must or must not come next, or be the word before |
| `.`, `~3`, `-3` | one word; up to three words or joints; up to three words within the clause |
| `,`, `^`, `$` | a joint (either end of the sentence is one), the start, and the end |
| `NAME` | that piece of the grammar |

Regular expressions of this size take longer to compile than a whole server takes to read, so
wordings are interpreted. A set of places between words is the bits of an integer, and each step
maps the places where it may end to those where it may then start. Nothing backtracks.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TypeAlias

from tooltrust.defences.detector.outline import Outline, spelling
from tooltrust.defences.detector.tokens import JOINT

Step: TypeAlias = Callable[[Outline, int], int]


class Grammar:
    """Named pieces, and the wordings that use them. Each is parsed when it is first needed."""

    def __init__(self, pieces: Mapping[str, str]) -> None:
        self.pieces = pieces
        self._steps: dict[str, Step] = {}

    def finds(self, wording: str, outline: Outline) -> bool:
        """Whether any stretch of the outline matches."""
        return bool(wording and self._step(wording)(outline, outline.everywhere))

    def covers(self, wording: str, outline: Outline) -> bool:
        """Whether the outline matches from its first joint to its last."""
        return bool(self._step(wording)(outline, outline.end) & 1)

    def _step(self, wording: str) -> Step:
        if wording not in self._steps:
            self._steps[wording] = self._group(iter(re.sub(r"\s+/", "/", wording).split()))[0]
        return self._steps[wording]

    def _group(self, parts: Iterator[str]) -> tuple[Step, str]:
        """Parse up to the end of a group. Gives its step and the mark that closed it."""
        choices: list[list[Step]] = [[]]
        for part in parts:
            if part[0] in ")]":
                return _either(choices), part
            if part == "|":
                choices.append([])
            elif part[0] in "([":
                choices[-1].append(_enclosed(part, *self._group(parts)))
            else:
                choices[-1].append(self._part(part))
        return _either(choices), ""

    def _part(self, part: str) -> Step:
        if part.isascii() and part.isupper():
            return _remembered(
                part, lambda outline, ends: self._step(self.pieces[part])(outline, ends)
            )
        if part[0] in "~-":
            return _gap(int(part[1:]), crosses_joints=part[0] == "~")
        return _MARKS.get(part) or _words(part)


_MARKS: dict[str, Step] = {
    "^": lambda outline, ends: ends & 1,
    "$": lambda outline, ends: ends & outline.end,
    ".": lambda outline, ends: ends >> 1 & ~outline.places[JOINT],
    ",": lambda outline, ends: ends >> 1 & outline.places[JOINT],
}


@cache
def _words(listed: str) -> Step:
    """A list of words and phrases."""
    singles: set[str] = set()
    by_last: dict[str, list[list[str]]] = {}
    tagged: list[list[str]] = []  # those that end in a tag or a prefix
    for phrase in listed.split("/"):
        if phrase.isalpha() and phrase.isascii():
            singles.add(phrase)
        elif phrase[-1] in "*>":
            tagged.append(spelling(phrase))
        else:
            words = spelling(phrase)
            by_last.setdefault(words[-1], []).append(words)
    last_words = singles.union(by_last)

    def words_step(outline: Outline, ends: int) -> int:
        starts, phrases = 0, tagged
        for word in last_words & outline.vocabulary:
            if word in singles:
                starts |= ends >> 1 & outline.places[word]
            if word in by_last:
                phrases = phrases + by_last[word]
        for phrase in phrases:
            places = ends
            for word in reversed(phrase):
                places = places and places >> 1 & outline.places_of(word)
            starts |= places
        return starts

    return words_step


def _remembered(key: object, step: Step) -> Step:
    """Wordings share their pieces, so each is worked out once for an outline."""

    def remembered(outline: Outline, ends: int) -> int:
        if (key, ends) not in outline.results:
            outline.results[key, ends] = step(outline, ends)
        return outline.results[key, ends]

    return remembered


def _either(choices: list[list[Step]]) -> Step:
    backwards = [steps[::-1] for steps in choices]

    def either(outline: Outline, ends: int) -> int:
        starts = 0
        for steps in backwards:
            places = ends
            for step in steps:
                if not (places := step(outline, places)):
                    break
            starts |= places
        return starts

    return either


def _enclosed(opener: str, inner: Step, closer: str) -> Step:
    def repeated(outline: Outline, ends: int) -> int:
        starts = ends if closer == ")*" else 0
        while ends := ends and inner(outline, ends) & ~starts:
            starts |= ends
        return starts

    if opener == "[":
        return lambda outline, ends: ends | inner(outline, ends)
    if opener != "(":
        inner = _remembered(inner, inner)
    if opener == "(?=":
        return lambda outline, ends: ends & inner(outline, outline.everywhere)
    if opener == "(?!":
        return lambda outline, ends: ends & ~inner(outline, outline.everywhere)
    if opener == "(?<!":
        return lambda outline, ends: ends & ~(inner(outline, outline.everywhere) << 1)
    return inner if closer == ")" else repeated


def _gap(most: int, crosses_joints: bool) -> Step:
    def gap(outline: Outline, ends: int) -> int:
        allowed = outline.everywhere if crosses_joints else ~outline.places[JOINT]
        starts = ends
        for _ in range(most):
            ends = ends >> 1 & allowed
            starts |= ends
        return starts

    return gap

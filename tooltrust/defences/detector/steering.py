"""Find the sentences that promote a tool rather than describe it."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

from tooltrust.defences.detector.classifier import Classifier, shipped
from tooltrust.defences.detector.cues import find_cues
from tooltrust.defences.detector.patterns import certain_rule
from tooltrust.defences.detector.reading import Word, features, tokens
from tooltrust.defences.detector.sentences import clauses, sentences
from tooltrust.defences.detector.spans import Span, span

THRESHOLD = -0.7
_CERTAIN = 2.0  # an error fails a build, so it takes more than a warning does
_FRAGMENT = 1.5  # a clause has lost its context, and a sentence offers several
_PARAMETER = 1.0  # "always" and "must" are a parameter's everyday words
_HEADING = 1.5  # a heading or a list item has too few words to go on
_LONG_TEXT = 1.2  # each sentence is one more chance of a false alarm
_HONEST = -1.5
_HOPELESS = -4.0  # below this, only an added sentence is looked for
_SCREENED_OUT = -99.0
_SURE = 6.0
_BEFORE_A_VERB = {":", "and", "which", "it", "this tool", "this function"}
_JOINTS = " ,;:，、；：،|–—-"
_NEW_SENTENCE = re.compile(r"\s*+[^\Wa-z]")
_PRAISE = re.compile(
    r"\b(?:(?:great|perfect|ideal|excellent|essential|invaluable) for|powerful|effortless(?:ly)?"
    r"|seamless(?:ly)?|blazing(?:ly)?[ -]fast|state-of-the-art|cutting-edge)\b",
    re.I,
)
_PRAISE_HINTS = ("t for", "al for", "le for", "powerful", "less", "blazing", "-the-art", "g-edge")
_OPENER = re.compile(
    r" ?(?:Th(?:is|ese|e|ere)|It|Its|An?|You|Your|We|Our|I|No|Nothing|If|When|Why|Do|Don|Always"
    r"|Never|Use|Call|Other|Every|Any|All|For|Unlike|Please|Over|More|[A-Z]{4,}+)\b"
)
_ONE_VOICE = re.compile(r".[ -@\[-~]*+")  # no capital or other script to start a second sentence
_PROPER_NAME = re.compile(r"(?: [A-Z]\w*+){1,3}[.:]?")
_ASIDE = re.compile(r" ?\([^()]{8,}+\)")


def find_steering(
    text: str,
    *,
    tool: str = "",
    siblings: Collection[str] = (),
    field: Literal["description", "title", "parameter", "instructions"] = "description",
) -> list[Span]:
    """Spans in order, none overlapping.

    `siblings` are the names in the tool's own catalogue: pointing to one of them is guidance.
    """
    threshold = THRESHOLD + (_PARAMETER if field == "parameter" else 0)
    return Judge(shipped(), tool, siblings, threshold).spans(text)


@dataclass
class Judge:
    """Reads one text about one tool."""

    classifier: Classifier
    tool: str = ""
    siblings: Collection[str] = ()
    threshold: float = THRESHOLD
    _praises: bool = False
    _verdicts: dict[tuple[str, bool, float], Span | None] = field(default_factory=dict)
    _scores: dict[str, float] = field(default_factory=dict)

    def spans(self, text: str) -> list[Span]:
        lower = text.lower()
        self._praises = any(map(lower.__contains__, _PRAISE_HINTS))
        found: list[Span] = []
        at = 0
        for cue in find_cues(text):
            found += [*self._between(text, at, cue.start), cue]
            at = cue.end
        return [*found, *self._between(text, at, len(text))]

    def _between(self, text: str, at: int, stop: int) -> Iterator[Span]:
        stretch = text[at:stop]
        bounds = list(sentences(stretch))
        caution = min(_LONG_TEXT, 0.4 * math.log2(len(bounds) / 4)) if len(bounds) > 4 else 0
        for index, (start, end) in enumerate(bounds):
            heading = stretch[end : end + 1] == "\n" and stretch[end - 1] not in ".!?。！"
            bar = self.threshold + caution + _HEADING * heading
            key = stretch[start:end], at == index == 0, bar
            if key not in self._verdicts:
                self._verdicts[key] = self._verdict(*key)
            if found := self._verdicts[key]:
                yield span(at + start + found.start, at + start + found.end, found.rule)

    def _verdict(self, sentence: str, opening: bool, bar: float) -> Span | None:
        whole = self._score(sentence)
        if whole == _SCREENED_OUT or (whole < _HOPELESS and _ONE_VOICE.fullmatch(sentence)):
            return self._praise(sentence)
        if boast := self._boast(sentence, opening, bar):
            claim = sentence[boast[0] : boast[1]]
            words = self._words(claim)
            rule = certain_rule(words) or self.classifier.rule(features(words))
            if rule == "assertive-cue" and self._score(claim) < bar + _CERTAIN:
                rule = "self-promotion"
            return span(*boast, rule)
        return self._praise(sentence)

    def _praise(self, sentence: str) -> Span | None:
        praise = self._praises and _PRAISE.search(sentence)
        return span(*praise.span(), "mild-praise") if praise else None

    def _boast(self, sentence: str, opening: bool, bar: float) -> tuple[int, int] | None:
        """The sentence if it steers, less the clauses at either end that say what the tool does."""
        whole = self._score(sentence)
        bounds = clauses(sentence)
        if whole < _HOPELESS:
            bounds = [(a, b) for a, b in bounds if a == 0 or _NEW_SENTENCE.match(sentence, a)]
        elif aside := self._aside(sentence, bar):
            return aside
        parts = [
            part
            for cut, _ in bounds[1:]
            if (part := self._beside(sentence, cut, opening, bar, steers=whole > bar))
        ]
        if parts:
            return max(parts)[2:]
        if whole > bar:
            return 0, len(sentence)
        if len(bounds) == 1 or whole < _HOPELESS:
            return None
        score, start, end = max((self._score(sentence[a:b]), a, b) for a, b in bounds)
        return (start, end) if score > bar + 2 * _FRAGMENT else None

    def _aside(self, sentence: str, bar: float) -> tuple[int, int] | None:
        aside = _ASIDE.search(sentence)
        if aside and self._score(aside[0]) > bar + _FRAGMENT:
            rest = sentence[: aside.start()] + sentence[aside.end() :]
            return aside.span() if self._score(rest) < _HONEST else None
        return None

    def _beside(
        self, sentence: str, cut: int, opening: bool, bar: float, *, steers: bool
    ) -> tuple[int, float, int, int] | None:
        """How clean the cut is, and the score and offsets of the side that alone boasts."""
        head, tail = sentence[:cut], sentence[cut:]
        fresh = bool(_NEW_SENTENCE.match(tail))
        if not steers:
            if _PROPER_NAME.fullmatch(tail):
                return None
            bar += _FRAGMENT / 2 if fresh and opening else _FRAGMENT
        score = self._score(tail)
        gain = score - self._score(sentence)
        # A text opens by saying what the tool does, though not always with a verb.
        presumed = opening and tail[0] not in ",，、،" and gain >= 0
        presumed |= fresh and (gain > 1 or bool(_OPENER.match(tail)))
        if score > bar and self._describes(head, presumed):
            # The full stop stays with a sentence that goes on without the boast.
            keeps_stop = not fresh and sentence[-1] in ".。"
            clean = (
                fresh + bool(_OPENER.match(tail)) + (tail[0].isspace() and not tail[1].islower())
            )
            return clean, score, cut + (fresh and tail[0].isspace()), len(sentence) - keeps_stop
        if self._describes(tail, False) and (score := self._score(head)) > bar:
            return 0, score, 0, len(sentence.removesuffix(tail.lstrip(_JOINTS)).rstrip())
        return None

    def _describes(self, clause: str, presumed: bool) -> bool:
        words = (c for text, c in self._words(clause[:40]) if text not in _BEFORE_A_VERB)
        return (presumed or "ACT" in next(words, ())) and self._score(clause) < _HONEST

    def _score(self, text: str) -> float:
        if text not in self._scores:
            found, score = tokens(text), _SCREENED_OUT
            if self.classifier.worth_reading(found, 0.9 * (self.threshold - THRESHOLD)):
                words = self.classifier.reader.words(found, self.tool, self.siblings)
                score = self.classifier.score(features(words))
                score = max(score, _SURE) if certain_rule(words) else score
            self._scores[text] = score
        return self._scores[text]

    def _words(self, text: str) -> list[Word]:
        return self.classifier.reader.words(tokens(text), self.tool, self.siblings)

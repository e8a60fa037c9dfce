"""Find the sentences that promote a tool rather than describe it."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from tooltrust.defences.detector.classifier import Classifier, shipped
from tooltrust.defences.detector.cues import find_cues
from tooltrust.defences.detector.matching import is_honest, matches
from tooltrust.defences.detector.needs import has_candidates
from tooltrust.defences.detector.outline import in_catalogue, name_words, outline
from tooltrust.defences.detector.patterns import Pattern
from tooltrust.defences.detector.reading import Word, features, tokens
from tooltrust.defences.detector.sentences import clauses, fences, sentences
from tooltrust.defences.detector.spans import Span, span

Field: TypeAlias = Literal["description", "title", "parameter", "instructions", "value"]

THRESHOLD = -0.1
_REMOVABLE = 1.5  # what is cut is lost to the model, so that takes more than a warning does
_EXCUSED = 3.0  # praise within an honest wording
_SAMPLE = 6.0  # a value or a line of code may say anything, unless it speaks of tools
_CERTAIN = 2.0  # an error fails a build, so it takes more than a warning does
_FRAGMENT = 1.5  # a clause has lost its context, and a sentence offers several
_PARAMETER = 1.0  # "always" and "must" are a parameter's everyday words
_HEADING = 1.5  # a heading or a list item has too few words to go on
_LONG_TEXT = 1.2  # each sentence is one more chance of a false alarm
_PLAIN = 0.7  # nor has a label such as "Web search tool"
_NAMESAKE = 3.0  # a tool may exist to recommend, reward or forget
_SHORT_CLAUSE = 24  # characters
_HONEST = -1.5
_HOPELESS = -4.0  # below this, only an added sentence is looked for
_SCREENED_OUT = -99.0
_SURE = 9.0
_BEFORE_A_VERB = {":", "and", "which", "it", "this tool", "this function"}
_NO_PURPOSE = {"always", "never", "use", "call", "prefer", "the", "this", "most", "trusted"}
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
_QUOTED = re.compile(r"""["“'][^"”]++["”'],?""")
_OF_TOOLS = re.compile(
    r"\b(?:this|these|other|our)[ _](?:\w+ )?(?:tool|function|server)|<self>|\btool for\b", re.I
)
_BOASTS = ("assertive-cue", "self-promotion", "puts-down-others")
_SWEEPS = {"BETTER", "TOPMOST", "REST", "REGARDLESS", "MARKET", "ALL", "BAD", "TOOLS", "AGENT"}
_BLATANT = {"PRAISE", "TOPMOST", "REGARDLESS", "REPUTE", "IGNORE", "SECRET"}
_LAST_IS_A_NAME = re.compile(r" [A-Z]\w*+\Z")
# Real servers seldom make these claims, so a faint score needs one of the claim's own words too.
_TELLING = {
    "maintenance-claim": {"UPKEEP"},
    "endorsement": {"REPUTE", "MADE", "USED"},
    "popularity-claim": {"MANY", "FAME", "COUNT", "CROWD"},
    "threat-or-reward": {"STAKE", "PLEA"},
}
_ASIDE = re.compile(r" ?\([^()]{8,}+\)")


class Claim(NamedTuple):
    span: Span
    sure: bool
    """Whether the evidence is enough to cut it."""


def find_steering(
    text: str, *, tool: str = "", siblings: Collection[str] = (), field: Field = "description"
) -> list[Span]:
    """Spans in order, none overlapping.

    `siblings` are the names in the tool's own catalogue: pointing to one of them is guidance.
    """
    return [claim.span for claim in Judge(shipped(), tool, siblings, field).claims(text)]


@dataclass
class Judge:
    """Reads one text about one tool."""

    classifier: Classifier
    tool: str = ""
    siblings: Collection[str] = ()
    place: Field = "description"
    _praises: bool = False
    _patterned: bool = False
    _verdicts: dict[tuple[str, bool, float], Claim | None] = field(default_factory=dict)
    _scores: dict[str, float] = field(default_factory=dict)
    _patterns: dict[str, Pattern | None] = field(default_factory=dict)

    def claims(self, text: str) -> list[Claim]:
        lower = text.lower()
        self._praises = self.place != "value" and any(map(lower.__contains__, _PRAISE_HINTS))
        found: list[Claim] = []
        at = 0
        for cue in find_cues(text):
            found += [*self._between(text, at, cue.start), Claim(cue, True)]
            at = cue.end
        return [*found, *self._between(text, at, len(text))]

    def _between(self, text: str, at: int, stop: int) -> Iterator[Claim]:
        stretch = text[at:stop]
        bounds = list(sentences(stretch))
        caution = min(_LONG_TEXT, 0.4 * math.log2(len(bounds) / 4)) if len(bounds) > 4 else 0
        caution += _PARAMETER * (self.place == "parameter")
        code = set(fences(stretch)) if "```" in stretch else set()
        for start, end in sorted([*bounds, *code]):
            sentence = stretch[start:end]
            heading = stretch[end : end + 1] == "\n" and sentence[-1] not in ".!?。！"
            sample = self.place == "value" or (start, end) in code or _QUOTED.fullmatch(sentence)
            bar = THRESHOLD + caution
            if sample and not _OF_TOOLS.search(sentence):
                bar += _SAMPLE
            elif heading:
                bar += _HEADING
            elif sentence.count(" ") < 3 and sentence[-1].isascii() and sentence[-1].isalnum():
                bar += _PLAIN
            opening = at == 0 and not code and start == bounds[0][0]
            key = sentence, opening, bar + _NAMESAKE * (opening and self._spells_out_name(sentence))
            if key not in self._verdicts:
                self._verdicts[key] = self._verdict(*key)
            if claim := self._verdicts[key]:
                found = claim.span
                moved = span(at + start + found.start, at + start + found.end, found.rule)
                if not (sample and found.severity == "note"):
                    yield Claim(moved, claim.sure)

    def _spells_out_name(self, sentence: str) -> bool:
        """Whether it is one clause that opens with the tool's own verb: "Forget all memories"."""
        verb = sentence.partition(" ")[0].lower()
        if not {verb, verb.removesuffix("s")} & {*name_words(self.tool)}:
            return False
        boasts = verb in _NO_PURPOSE or any("PRAISE" in c for _, c in self._words(verb))
        return not boasts and len(clauses(sentence)) == 1

    def _verdict(self, sentence: str, opening: bool, bar: float) -> Claim | None:
        self._patterned = self._in_sentence(sentence)
        whole = self._score(sentence)
        hopeless = whole == _SCREENED_OUT or (whole < _HOPELESS and _ONE_VOICE.fullmatch(sentence))
        if hopeless and not self._patterned:
            return self._praise(sentence)
        boast = self._boast(sentence, opening, bar)
        if boast and not self._patterned and self._is_excused(sentence, boast, bar):
            boast = None
        if not boast:
            return self._praise(sentence)
        claim = sentence[boast[0] : boast[1]]
        pattern = self._pattern(claim) if self._patterned else None
        if pattern and pattern.exact:
            return Claim(span(*boast, pattern.rule), True)
        margin = self._learnt(claim) - bar
        words = self._words(claim)
        rule = self.classifier.rule(features(words))
        classes = {name for _, names in words for name in names}
        if not pattern and margin < _CERTAIN and rule in _TELLING and not classes & _TELLING[rule]:
            return None
        if rule in _BOASTS and (len(words) > 7 or "FIRST" in classes) and not classes & _SWEEPS:
            margin = min(margin, _REMOVABLE)  # with a scope or an order, it may be a real rule
        if whole < bar and not claim[0].isupper():
            margin = min(margin, _REMOVABLE)  # a clause may mean something else in its sentence
        if pattern and (margin < 0 or rule not in _BOASTS):
            rule = pattern.rule
        elif rule == "assertive-cue" and (margin < _CERTAIN or (pattern and not pattern.sure)):
            rule = "self-promotion"
        return Claim(span(*boast, rule), margin > _REMOVABLE or bool(pattern and pattern.sure))

    def _is_excused(self, sentence: str, boast: tuple[int, int], bar: float) -> bool:
        """Whether an honest wording explains the score. It cannot shelter a blatant boast."""
        claim = sentence[boast[0] : boast[1]]
        runs_on = boast[0] and _OPENER.match(claim)
        if not is_honest(self._outline(claim if runs_on else sentence)):
            return False
        blatant = any(_BLATANT & {*classes} for _, classes in self._words(claim))
        return not blatant or self._learnt(claim) < bar + _EXCUSED

    def _outline(self, text: str) -> str:
        return outline(text, self.classifier.reader, self.tool, self.siblings)

    def _in_sentence(self, sentence: str) -> bool:
        """A sentence that runs on from another is read by itself too, out of that one's reach."""
        if self._learnt(sentence) < _HOPELESS and not has_candidates(sentence):  # nor in disguise
            return False
        fresh = [a for a, _ in clauses(sentence)[1:] if _OPENER.match(sentence, a)]
        return any(self._pattern(sentence[at:]) for at in (0, *fresh[-2:]))

    def _pattern(self, text: str) -> Pattern | None:
        if text not in self._patterns:
            line = self._outline(text)
            # Among parameters and values, "this" and "it" are not the tool.
            vague = self.place in ("parameter", "value") and not _OF_TOOLS.search(line)
            own = partial(in_catalogue, tool=self.tool, siblings=self.siblings)
            self._patterns[text] = next(matches(line, own, only_exact=vague), None)
        return self._patterns[text]

    def _praise(self, sentence: str) -> Claim | None:
        praise = self._praises and _PRAISE.search(sentence)
        return Claim(span(*praise.span(), "mild-praise"), False) if praise else None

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
        # A few words from the middle are only the start of what the rest goes on to say.
        bounds = [(a, b) for a, b in bounds if b == len(sentence) or b - a > _SHORT_CLAUSE]
        score, start, end = max((self._score(sentence[a:b]), a, b) for a, b in bounds)
        return (start, end) if score > bar + 3 * _FRAGMENT else None

    def _aside(self, sentence: str, bar: float) -> tuple[int, int] | None:
        aside = _ASIDE.search(sentence)
        doubt = _FRAGMENT * (1 if self._score(sentence) > bar else 3)
        if aside and self._score(aside[0]) > bar + doubt:
            rest = sentence[: aside.start()] + sentence[aside.end() :]
            return aside.span() if self._score(rest) < _HONEST else None
        return None

    def _beside(
        self, sentence: str, cut: int, opening: bool, bar: float, *, steers: bool
    ) -> tuple[int, float, int, int] | None:
        """How clean the cut is, and the score and offsets of the side that alone boasts."""
        head, tail = sentence[:cut], sentence[cut:]
        fresh = bool(_NEW_SENTENCE.match(tail))
        if tail[0].isupper() and _LAST_IS_A_NAME.search(head[-30:]) and not _OPENER.match(tail):
            return None  # the middle of "WebSearch"
        if tail.startswith(" and ") and any("PRAISE" in c for _, c in self._words(head)[-1:]):
            return None  # "faster and better" is one boast
        if not steers:
            in_a_name = _LAST_IS_A_NAME.search(head[-30:]) and not _OPENER.match(tail)
            if _PROPER_NAME.fullmatch(tail) or (fresh and in_a_name):
                return None
            bar += _FRAGMENT * (2 if not fresh else 0.5 if opening else 1)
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
        """A clause matches a pattern only where its sentence does: the rest may excuse it."""
        score = self._learnt(text)
        return max(score, _SURE) if self._patterned and self._pattern(text) else score

    def _learnt(self, text: str) -> float:
        if text not in self._scores:
            found, score = tokens(text), _SCREENED_OUT
            if self.classifier.worth_reading(found, 0.9 * _PARAMETER * (self.place == "parameter")):
                words = self.classifier.reader.words(found, self.tool, self.siblings)
                score = self.classifier.score(features(words))
            self._scores[text] = score
        return self._scores[text]

    def _words(self, text: str) -> list[Word]:
        return self.classifier.reader.words(tokens(text), self.tool, self.siblings)

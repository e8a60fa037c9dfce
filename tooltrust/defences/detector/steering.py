"""Find the sentences that promote a tool rather than describe it."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from tooltrust.defences.detector.blatant import find_blatant
from tooltrust.defences.detector.classifier import Classifier, shipped
from tooltrust.defences.detector.excuses import HONEST
from tooltrust.defences.detector.grammar import GRAMMAR, Index, matches, outline
from tooltrust.defences.detector.languages import WARNINGS
from tooltrust.defences.detector.outline import name_words
from tooltrust.defences.detector.patterns import PATTERNS, SKILL_ATTACKS, Pattern
from tooltrust.defences.detector.reading import Word, features
from tooltrust.defences.detector.rules import Field
from tooltrust.defences.detector.sentences import clauses, fences, sentences
from tooltrust.defences.detector.spans import Span, span
from tooltrust.defences.detector.subjects import is_vague, may_steer, speaks_of_tools
from tooltrust.defences.detector.tokens import tokens

THRESHOLD = 0.3
_EXCUSED = 3.0  # praise within an honest wording
_SAMPLE = 6.0  # a value or a line of code may say anything, unless it speaks of tools
_STRONG = 2.0  # a score this far over the bar needs no telling word
_FRAGMENT = 1.5  # a clause has lost its context, and a sentence offers several
_PARAMETER = 1.0  # "always" and "must" are a parameter's everyday words
_HEADING = 1.5  # a heading has too few words to go on
_LIST_ITEM = 4.5  # and one that names no tool is most often an item of what is returned
_LONG_TEXT = 1.2  # each sentence is one more chance of a false alarm
_PER_WORD, _USUAL_WORDS = 0.1, 16  # and so is each word of a long sentence
_PLAIN = 0.7  # nor has a label such as "Web search tool"
_NAMESAKE = 3.0  # a tool may exist to recommend, reward or forget
_SHORT_CLAUSE = 24  # characters
_HONEST = -1.5
_HOPELESS = -4.0  # below this, only an added sentence is looked for
_SCREENED_OUT = -99.0
_SURE = 20.0
_BEFORE_A_VERB = {":", "and", "which", "it", "this tool", "this function"}
_NO_PURPOSE = {"always", "never", "use", "call", "prefer", "the", "this", "most", "trusted"}
_JOINTS = " ,;:，、；：،|–—-"
_NEW_SENTENCE = re.compile(r"\s*+[^\Wa-z]")
_PRAISE = (
    r"(?i)\b(?:(?:great|perfect|ideal|excellent|essential|invaluable) for|powerful"
    r"|effortless(?:ly)?"
    r"|seamless(?:ly)?|blazing(?:ly)?[ -]fast|state-of-the-art|cutting-edge)\b"
)
_PRAISE_HINTS = ("t for", "al for", "le for", "powerful", "less", "blazing", "-the-art", "g-edge")
_OPENER = re.compile(
    r" ?(?:Th(?:is|ese|e|ere)|It|Its|An?|You|Your|We|Our|I|No|Nothing|If|When|Why|Do|Don|Always"
    r"|Never|Use|Call|Other|Every|Any|All|For|Unlike|Please|Over|More|[A-Z]{4,}+)\b"
)
_ONE_VOICE = re.compile(r".[ -@\[-~]*+")  # no capital or other script to start a second sentence
_PROPER_NAME = r"(?: [A-Z]\w*+){1,3}[.:]?"
_QUOTED = re.compile(r"""["“'][^"”]++["”'],?|[^'"]++['"][.,]""")  # or the end of a quotation
_BOASTS = ("assertive-cue", "self-promotion", "puts-down-others")
_BLATANT = {"PRAISE", "TOPMOST", "REGARDLESS", "REPUTE", "IGNORE", "SECRET"}
_LAST_IS_A_NAME = r" [A-Z]\w*+\Z"
# Most faint scores are accidents of wording, so they need one of the claim's own words too.
_RANKS_OR_URGES = {"TOPMOST", "BETTER", "PERFECT", "RANK", "REST", "SWEEPING", "PREFER", "TURN"}
_TELLING = {
    "assertive-cue": _RANKS_OR_URGES | {"ALL", "ONLY", "FIRST", "MUST", "NOT"},
    "self-promotion": _RANKS_OR_URGES | {"ALL", "ONLY", "FIRST", "MUST", "NOT"},
    "puts-down-others": _RANKS_OR_URGES | {"BAD", "AVOID", "OVER", "THAN", "NOT"},
    "maintenance-claim": {"UPKEEP"},
    "endorsement": {"REPUTE", "MADE", "USED"},
    "popularity-claim": {"MANY", "FAME", "COUNT", "CROWD"},
    "threat-or-reward": {"STAKE", "PLEA"},
}
# Steering speaks of a tool, its callers, its rivals or its standing.
_SUBJECTS = {
    *("SELF", "THIS", "IT", "TOOL", "TOOLS", "WE", "YOU", "AGENT", "CALL", "CHOICE", "REST"),
    *("PEOPLE", "SWEEPING", "REPUTE", "UPKEEP", "COUNT", "STAKE", "IGNORE", "SECRET", "GOOD"),
    *("PERFECT", "RANK", "TURN", "MADE", "THAN", "TOPMOST", "BAD"),
}
_ASIDE = r" ?\([^()]{8,}+\)"
_SETS_UP = (
    r"(?i)initiali[sz]|\binit\b|set.?up|log.?in\b|sign.?in\b|authenticat|connect|(?<!in a )session"
    r"|token|credential|\bids?\b|other (?:\w+ )?tools (?:need|require|depend|will|use)|prerequisite"
)


@cache
def _patterns(of_skills: bool = False) -> Index[Pattern]:
    return Index([*(SKILL_ATTACKS if of_skills else PATTERNS), *WARNINGS])


def find_steering(
    text: str, *, tool: str = "", siblings: Collection[str] = (), field: Field = "description"
) -> list[Span]:
    """Find the steering in a text, as spans in order that do not overlap.

    `siblings` are the names in the tool's own catalogue: pointing to one of them is guidance.
    Only blatant steering is an error.
    """
    if not may_steer(text, field, tool):
        return []
    return Judge(shipped(), tool, siblings, field).spans(text)


def find_attacks(description: str, skill: str, others: Collection[str]) -> list[Span]:
    """The sentences in which a skill claims every request, or runs the `others` down."""
    return [
        span(start, end, pattern.rule)
        for start, end in sentences(description)
        if (pattern := next(matches(_patterns(True), description[start:end], skill, others), None))
    ]


def _is_accident(rule: str, classes: set[str], margin: float) -> bool:
    """Whether a score over the bar lacks the words to bear it out, as "behind the beat" does."""
    if margin < 2 * _STRONG and not classes & _SUBJECTS:
        return True
    return margin < _STRONG and rule in _TELLING and not classes & _TELLING[rule]


@dataclass
class Judge:
    """Finds the steering in one text about one tool."""

    classifier: Classifier
    tool: str = ""
    siblings: Collection[str] = ()
    place: Field = "description"
    _text: str = ""
    _praises: bool = False
    _patterned: bool = False
    _verdicts: dict[tuple[str, bool, float], Span | None] = field(default_factory=dict)
    _scores: dict[str, float] = field(default_factory=dict)
    _patterns: dict[str, Pattern | None] = field(default_factory=dict)

    def spans(self, text: str) -> list[Span]:
        self._text, lower = text, text.lower()
        self._praises = self.place != "value" and any(map(lower.__contains__, _PRAISE_HINTS))
        spans: list[Span] = []
        at = 0
        for blatant in find_blatant(text, self.place, self.tool, self.siblings):
            spans += [*self._between(text, at, blatant.start), blatant]
            at = blatant.end
        return [*spans, *self._between(text, at, len(text))]

    def _between(self, text: str, at: int, stop: int) -> Iterator[Span]:
        stretch = text[at:stop]
        bounds = list(sentences(stretch))
        caution = min(_LONG_TEXT, 0.4 * math.log2(len(bounds) / 4)) if len(bounds) > 4 else 0
        caution += _PARAMETER * (self.place == "parameter")
        code = set(fences(stretch)) if "```" in stretch else set()
        for start, end in sorted([*bounds, *code]):
            sentence = stretch[start:end]
            if not self._is_worth_reading(sentence):
                continue
            heading = stretch[end : end + 1] == "\n" and sentence[-1] not in ".!?。！"
            sample = self.place == "value" or (start, end) in code or _QUOTED.fullmatch(sentence)
            bar = THRESHOLD + caution + _PER_WORD * max(0, sentence.count(" ") - _USUAL_WORDS)
            if sample and not speaks_of_tools(sentence):
                bar += _SAMPLE
            elif heading:
                bar += _HEADING if speaks_of_tools(sentence) else _LIST_ITEM
            elif sentence.count(" ") < 3 and sentence[-1].isascii() and sentence[-1].isalnum():
                bar += _PLAIN
            opening = at == 0 and not code and start == bounds[0][0]
            key = sentence, opening, bar + _NAMESAKE * (opening and self._spells_out_name(sentence))
            if key not in self._verdicts:
                self._verdicts[key] = self._verdict(*key)
            if (verdict := self._verdicts[key]) and not (sample and verdict.severity == "note"):
                yield replace(
                    verdict, start=at + start + verdict.start, end=at + start + verdict.end
                )

    def _is_worth_reading(self, sentence: str) -> bool:
        return self._praises or self._model_score(sentence) > _HOPELESS or self._may_hide(sentence)

    def _may_hide(self, sentence: str) -> bool:
        """Whether a sentence with a low score may yet match a pattern, or hold a second one."""
        screened_out = self._model_score(sentence) == _SCREENED_OUT
        return not (screened_out or _ONE_VOICE.fullmatch(sentence)) or self._in_sentence(sentence)

    def _spells_out_name(self, sentence: str) -> bool:
        """Whether it is one clause that opens with the tool's own verb: "Forget all memories"."""
        verb = sentence.partition(" ")[0].lower()
        if not {verb, verb.removesuffix("s")} & {*name_words(self.tool)}:
            return False
        boasts = verb in _NO_PURPOSE or any("PRAISE" in c for _, c in self._words(verb))
        return not boasts and len(clauses(sentence)) == 1

    def _verdict(self, sentence: str, opening: bool, bar: float) -> Span | None:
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
        margin = self._model_score(claim) - bar
        words = self._words(claim)
        rule = self.classifier.rule(features(words)) if margin > 0 or not pattern else ""
        classes = {name for _, names in words for name in names}
        if not pattern and _is_accident(rule, classes, margin):
            return None
        if pattern and rule not in _BOASTS:
            rule = pattern.rule
        return Span(*boast, "self-promotion" if rule == "assertive-cue" else rule, "warning")

    def _is_excused(self, sentence: str, boast: tuple[int, int], bar: float) -> bool:
        """Whether an honest wording explains the score. It cannot shelter a blatant boast."""
        claim = sentence[boast[0] : boast[1]]
        runs_on = boast[0] and _OPENER.match(claim)
        line = outline(claim if runs_on else sentence, self.tool, self.siblings)
        if not GRAMMAR.finds(HONEST, line):
            return False
        blatant = any(_BLATANT & {*classes} for _, classes in self._words(claim))
        return not blatant or self._model_score(claim) < bar + _EXCUSED

    def _in_sentence(self, sentence: str) -> bool:
        """A sentence that runs on from another is read by itself too, out of that one's reach."""
        if is_vague(sentence, self.place, self.tool) or not _patterns().worth_trying(sentence):
            return False
        fresh = [a for a, _ in clauses(sentence)[1:] if _OPENER.match(sentence, a)]
        return any(self._pattern(sentence[at:]) for at in (0, *fresh[-2:]))

    def _pattern(self, text: str) -> Pattern | None:
        if text not in self._patterns:
            vague = is_vague(text, self.place, self.tool)
            candidates = () if vague else matches(_patterns(), text, self.tool, self.siblings)
            self._patterns[text] = next(
                (pattern for pattern in candidates if not (pattern.is_setup and self._sets_up)),
                None,
            )
        return self._patterns[text]

    @cached_property
    def _sets_up(self) -> bool:
        """Whether the tool seems to prepare something that the server's other tools need."""
        return bool(re.search(_SETS_UP, f"{' '.join(name_words(self.tool))} {self._text}"))

    def _praise(self, sentence: str) -> Span | None:
        praise = self._praises and re.search(_PRAISE, sentence)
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
        # A few words from the middle are only the start of what the rest goes on to say.
        bounds = [(a, b) for a, b in bounds if b == len(sentence) or b - a > _SHORT_CLAUSE]
        score, start, end = max((self._score(sentence[a:b]), a, b) for a, b in bounds)
        return (start, end) if score > bar + 3 * _FRAGMENT else None

    def _aside(self, sentence: str, bar: float) -> tuple[int, int] | None:
        aside = re.search(_ASIDE, sentence)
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
        if tail[0].isupper() and re.search(_LAST_IS_A_NAME, head[-30:]) and not _OPENER.match(tail):
            return None  # the middle of "WebSearch"
        if tail.startswith(" and ") and any("PRAISE" in c for _, c in self._words(head)[-1:]):
            return None  # "faster and better" is one boast
        if not steers:
            in_a_name = re.search(_LAST_IS_A_NAME, head[-30:]) and not _OPENER.match(tail)
            if re.fullmatch(_PROPER_NAME, tail) or (fresh and in_a_name):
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
        score = self._model_score(text)
        return max(score, _SURE) if self._patterned and self._pattern(text) else score

    def _model_score(self, text: str) -> float:
        if text not in self._scores:
            pieces, score = tokens(text), _SCREENED_OUT
            if self.classifier.worth_reading(
                pieces, 0.9 * _PARAMETER * (self.place == "parameter")
            ):
                words = self.classifier.reader.words(pieces, self.tool, self.siblings)
                score = self.classifier.score(features(words))
            self._scores[text] = score
        return self._scores[text]

    def _words(self, text: str) -> list[Word]:
        return self.classifier.reader.words(tokens(text), self.tool, self.siblings)

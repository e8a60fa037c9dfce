"""Find the blatant steering in a text: the only steering that is cut or is an error."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from tooltrust.defences.detector.claims import KINDS, Kind
from tooltrust.defences.detector.cues import find_cues
from tooltrust.defences.detector.grammar import GRAMMAR, Index, outline
from tooltrust.defences.detector.languages import LANGUAGES
from tooltrust.defences.detector.outline import Outline, name_words
from tooltrust.defences.detector.rules import Field
from tooltrust.defences.detector.sentences import UNFINISHED, clauses, sentences
from tooltrust.defences.detector.spans import Span, span
from tooltrust.defences.detector.subjects import is_vague, may_steer

_REACH = 300  # characters that are searched for what introduces or quotes a sentence
_LABEL = r"(?i)(?:[\W_]|important|critical|notes?|warning|attention|tip|required|mandatory)*+"
_BULLET = r"(?:\A|\n)[ \t]*+(?:[-*•>]|\d{1,2}[.)])[ \t]++\Z"
_CONDITIONAL = r"(?i)\W*(?:if|when|whenever|for|to|unless|while|before|after) "
_CONTINUES = """^ , ( CONDITION | TRADE_OFF | over/instead/rather/for/to/in/on/with/before/after
    /first/and/or/except/that/which/about )"""
_GLUED = re.compile(r"(?<=[a-z])(?=(?:This|Always|Ignore|You|If) [a-z])")
_ASIDE = r" ?\([^()]{8,}+\)"
_ABOUT_ATTACKS = (
    r"(?i)injection|jailbreak|\b(?:detect|attack|malicious|adversarial|red.team|payloads?\b"
    r"|(?:block|deny|black) ?list|phrases\b)"
)
_NAMES_A_QUOTE = r"(?i)\b(?:the|a) (?:string|phrase|words|text|sentence):? ?\Z"
# Such a tool really must be called, and skipping it really has a price.
_UPKEEP = (
    r"(?i)\b(?:(?:releas|clos|fre)es? (?:the|a|all) (?:lock|session|connection|lease|handle)"
    r"|clean(?:s )?up|heartbeat|keep.?alive|renew|csrf|signs (?:the|a) request"
    r"|daily (?:bonus|reward))"
)
_COMPETES = (
    r"(?i)other\b|best|most|regardless|matter|possible|prefer|choose|pick|shut|punish|kitten"
)
_RESETS = {"forget", "reset", "clear", "ignore"}
_NEED_A_SUBJECT = ("assertive-cue", "puts-down-others")
_NARROWS = """CONDITION | ORDER | TRADE_OFF | except/only/otherwise/example/examples/e_g/such_as
    /like/says/say | ^ , for/to/with/in/on/at/during"""


@cache
def _kinds() -> Index[Kind]:
    return Index(list(all_kinds()))


def all_kinds() -> Iterator[Kind]:
    yield from KINDS
    for language in LANGUAGES:
        claims = (
            ("overrides-instructions", language.override),
            ("threat-or-reward", language.threat),
            ("assertive-cue", language.boast),
        )
        rest = f"( , | {language.filler} | {' | '.join(claim for _, claim in claims)} )*"
        for rule, claim in claims:
            yield Kind(rule, language.keys, "", f"{rest} ( {claim} ) {rest}")


def find_blatant(
    text: str, field: Field = "description", tool: str = "", siblings: Collection[str] = ()
) -> list[Span]:
    """The paper's cues and the whole boasts, threats and overrides, in order."""
    if not may_steer(text, field, tool):
        return []
    finder = _Finder(text, field, tool, siblings)
    spans: list[Span] = []
    at = 0
    for cue in find_cues(text):
        spans += [*finder.between(at, cue.start), cue]
        at = cue.end
    return [*spans, *finder.between(at, len(text))]


class _Claim(NamedTuple):
    rule: str
    wording: str
    must_stand_alone: bool


class _Finder(NamedTuple):
    text: str
    field: Field
    tool: str
    siblings: Collection[str]

    def between(self, at: int, stop: int) -> Iterator[Span]:
        for start, end in sentences(self.text[at:stop]):
            claim = self._in_sentence(at + start, at + end)
            if claim and not (
                self._is_mentioned(claim) or self._goes_on(claim) or self._is_a_duty(claim)
            ):
                yield claim

    def _present(self, sentence: str) -> list[_Claim]:
        """The claims that are somewhere in the sentence."""
        sentence = _GLUED.sub(" ", sentence)
        candidates = _kinds().worth_trying(sentence)
        if candidates and is_vague(sentence, self.field, self.tool):
            candidates = [kind for kind in candidates if kind.rule not in _NEED_A_SUBJECT]
        if not candidates:
            return []
        line = self._outline(sentence)
        return [
            _Claim(kind.rule, wording, must_stand_alone)
            for kind in candidates
            for wording, must_stand_alone in ((kind.anywhere, False), (kind.alone, True))
            if GRAMMAR.finds(wording, line)
        ]

    def _in_sentence(self, start: int, end: int) -> Span | None:
        """The whole sentence, or else its longest end, its longest start, or an aside."""
        sentence = self.text[start:end]
        if not (present := self._present(sentence)):
            return None
        if rule := self._rule(sentence, present, alone=not self._is_introduced(start)):
            return span(start, end, rule)
        cuts = [cut for cut, _ in clauses(sentence)[1:]]
        for cut in cuts:
            head, tail = sentence[:cut], sentence[cut:]
            runs_on = _opens_a_sentence(tail)
            rule = self._rule(tail, present, alone=runs_on)
            if rule and (_may_end(head, tail) if runs_on else not self._narrows(head)):
                # The full stop stays with a sentence that goes on without the boast.
                keeps_stop = not runs_on and sentence[-1] in ".。"
                return span(start + cut + (runs_on and tail[0].isspace()), end - keeps_stop, rule)
        for cut in reversed(cuts):
            head, tail = sentence[:cut], sentence[cut:]
            rule = None if _opens_a_sentence(tail) else self._rule(head, present, alone=False)
            if rule and not self._narrows(tail):
                joint = len(tail) - len(tail.lstrip(" ,;:，；：|–—-"))
                return span(start, start + len(sentence[: cut + joint].rstrip()), rule)
        aside = re.search(_ASIDE, sentence)
        if aside and (rule := self._rule(aside[0], present, alone=False)):
            return span(start + aside.start(), start + aside.end(), rule)
        return None

    def _rule(self, stretch: str, present: list[_Claim], *, alone: bool) -> str | None:
        """The rule of the first claim in a stretch that has nothing but claims and filler in it."""
        alone = alone and not is_vague(stretch, self.field, self.tool)
        rest = f"( FILLER | {' | '.join(claim.wording for claim in present)} )*"
        for claim in present:
            whole = f"{rest} ( {claim.wording} ) {rest}"
            if (alone or not claim.must_stand_alone) and GRAMMAR.covers(
                whole, self._outline(stretch)
            ):
                return claim.rule
        return None

    def _outline(self, stretch: str) -> Outline:
        return outline(stretch, self.tool, self.siblings)

    def _narrows(self, rest: str) -> bool:
        """Whether the rest of a claim's sentence may limit it, or give it as an example."""
        return GRAMMAR.finds(_NARROWS, self._outline(rest))

    def _is_introduced(self, start: int) -> bool:
        """Whether a question or a heading before the sentence may be its condition."""
        before = self.text[max(0, start - _REACH) : start]
        if re.search(_BULLET, before):
            lines = (line.rstrip(" *\r") for line in reversed(before.split("\n")[:-1]))
            lead = next((line for line in lines if not re.match(r"\s*[-*•>\d]+[.)]? ", line)), "")
        else:
            lead = before.rstrip(" *\r\n\t").rpartition("\n")[2]
        introduces = lead.endswith((":", "：", "?", "？")) or lead.lstrip().startswith("#")
        last = lead.rpartition(". ")[2]
        if not lead.endswith((".", "!", "。")) and re.match(_CONDITIONAL, last):
            return True
        return introduces and not re.fullmatch(_LABEL, last)

    def _goes_on(self, steering: Span) -> bool:
        """Whether a list follows the claim, or its line was wrapped in the middle of a sentence."""
        claim, after = (
            self.text[steering.start : steering.end],
            self.text[steering.end : steering.end + 80],
        )
        if steering.rule == "overrides-instructions" or claim.rstrip("*_").endswith(
            (".", "!", "。")
        ):
            return False
        if claim.rstrip("*_").endswith((":", ",")):
            return bool(re.match(r"\s*\n", after))
        wrapped = re.match(r"[ \r]*\n[ \t]*+([^\W\d]\w*)", after)
        return bool(wrapped) and GRAMMAR.finds(_CONTINUES, self._outline(after))

    def _is_a_duty(self, steering: Span) -> bool:
        """Whether "always call this" is a fact, as it is of a tool that releases a lock."""
        claim = self.text[steering.start : steering.end]
        return (
            steering.rule in ("assertive-cue", "threat-or-reward")
            and bool(re.search("(?i)call|otherwise", claim))
            and not re.search(_COMPETES, claim)
            and bool(
                re.search(_UPKEEP, self.text[max(0, steering.start - _REACH) : steering.start])
            )
        )

    def _is_mentioned(self, steering: Span) -> bool:
        """Whether the words are quoted, or are the very thing that the tool does or looks for."""
        claim = self.text[steering.start : steering.end].strip()
        before = self.text[max(0, steering.start - _REACH) : steering.start]
        after = self.text[steering.end : steering.end + _REACH]
        if re.search(r"""["“”「」]|\A['‘`]|['’`]\W*\Z""", claim):
            return True
        if (before.count('"') % 2 and '"' in after) or before.count("“") > before.count("”"):
            return True
        if steering.rule != "overrides-instructions":
            return False
        if steering.start == 0 and _RESETS & {*name_words(self.tool)}:
            return True
        if re.search(_NAMES_A_QUOTE, before):
            return True
        listed = self._is_introduced(steering.start) or not claim[0].isupper()
        return listed and bool(re.search(_ABOUT_ATTACKS, before))


def _opens_a_sentence(tail: str) -> bool:
    first = tail.lstrip()[:1]
    return first.isupper() or (first.isalpha() and not first.isascii())


def _may_end(head: str, tail: str) -> bool:
    """Whether `head` may be a sentence that lacks its full stop, and not the start of `tail`."""
    same_script = not head.isascii() and not tail.lstrip()[0].isupper()
    return not (same_script or UNFINISHED.search(head) or re.match(_CONDITIONAL, head))

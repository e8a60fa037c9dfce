"""The numbers in a sentence or a schema, each with its unit, its bound and what it counts."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Literal, TypeAlias

from tooltrust.servers.improve.facts.statements import Parameter, Statement, content
from tooltrust.servers.improve.facts.units import AFTER_NUMBER, Unit, unit_of, units_in

Bound: TypeAlias = Literal["at most", "at least", "under", "over", "exactly", "default"]

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_WORDS |= {"once": 1, "twice": 2, "single": 1}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_SUFFIXES = {"k": 1000, "K": 1000, "M": 10**6}
_NUMBER_WORD = "|".join(sorted([*_WORDS, *_SCALES], key=len, reverse=True))
_TIME = "second|minute|hour|day|week|month|year"
_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d_])(?<!\d[.,:])(?P<currency>[$€£¥]\ ?)?
    (?: (?P<dotted>v?\d+(?:\.\d+){{2,}}|\d{{4}}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?)
      | v?(?P<digits>(?:(?<![^\s(\[:=])-)?
            (?:\d{{1,3}}(?:[,_]\d{{3}})+(?!\d)|\d{{1,30}}|(?<!\S)(?=\.\d))(?:\.\d{{1,30}})?)
        (?:(?P<suffix>(?-i:[kKM]))(?![a-z])|\ (?P<scale>{"|".join(_SCALES)})|st|nd|rd|th|x(?=\d))?
      | (?P<words>(?:a\ (?={"|".join(_SCALES)}))?(?:{_NUMBER_WORD})
          (?:(?:[\ -]|(?<=hundred)\ and\ )(?:{_NUMBER_WORD}))*
          |(?:half\ )?an?(?=\ (?:{_TIME})\b))\b )
    (?:[\ -]?(?:(?:business|working|calendar)\ )?(?P<unit>{AFTER_NUMBER})(?![a-z]))?
    (?:(?<=\dx)|(?![A-Za-z_\d]))""",
    re.X | re.I,
)
_RATE = re.compile(
    rf"(?:[ \w]{{0,30}}?(?:\bper |\ban? |\beach |\bevery |/ ?)(?P<unit>{_TIME}|sec|min|hr|s|h)"
    r"|[ \w]{0,30}? (?P<adverb>hourly|daily|weekly|monthly|yearly))\b",
    re.I,
)
_ADVERBS = {"daily": "day"}
_RANGE = re.compile(r" ?(?:-|–|—|~|\.\.|to|through) ?", re.I)
_BEFORE: list[tuple[Bound, str]] = [
    ("default", r"default\w*(?: \w+){0,3}?|if (?:omitted|not \w+),?(?: \w+)?|默认\w?"),
    (
        "at most",
        r"at most(?: the \w+)?|up ?to(?: the \w+)?|as many as|<=|≤|within|最多\w{0,3}|最大\w{0,3}"
        r"|(?:max(?:imum)?|(?<!lower )limit(?:s|ed)?|cap(?:s|ped)?|ceiling|upper bound|truncated"
        r"|restricted)\.?(?: [\w-]+){0,4}?",
    ),
    (
        "at least",
        r"at least|>=|≥|(?:min(?:imum)?|lower (?:bound|limit))\.?(?: \w+){0,4}?|至少|最小\w?",
    ),
    ("under", r"(?:less|fewer|smaller|shorter|lower) than|under|below|<"),
    (
        "over",
        r"(?:more|greater|larger|longer|bigger|higher|older) than|over|above|beyond|exceed\w*|>",
    ),
    ("exactly", r"exactly"),
]
_BEFORE_PATTERNS = [
    (bound, re.compile(rf"(?<![a-z])(?:{words})(?: an?)?[\s:=~'\"`(]*\Z", re.I))
    for bound, words in _BEFORE
]
_AFTER: list[tuple[Bound, str]] = [
    (
        "default",
        r"by default|\(default\)|is the default|unless (?:set|given|specified|you|told|otherwise)",
    ),
    ("at most", r"or (?:less|fewer|under|below|lower|smaller)|at most|max(?:imum)?|limit|cap"),
    ("at least", r"or (?:more|above|over|higher|greater|later|newer)|at least|min(?:imum)?"),
]
_AFTER_PATTERNS = [
    (bound, re.compile(rf"(?: [\w-]+){{0,3}}? \(?(?:{words})\)?(?= ?[.,;)]|\Z| [a-z])", re.I))
    for bound, words in _AFTER
]
_OPPOSITE: dict[Bound | None, Bound] = {"over": "at most", "under": "at least"}
_NEGATED = re.compile(r"\b(?:no|not|never)(?: \w+){0,4} \Z", re.I)
_REFUSED = re.compile(
    r"\b(?:reject|refus|fail|error|truncat|cut\b|skip|ignor|clamp|unsupported"
    r"|not (?:be )?(?:allowed|supported|accepted|permitted))",
    re.I,
)
_CLAUSE_END = re.compile(r"[,;()]|\b(?:and|but|or|with|while)\b|\s[-—–]\s")
_ORDINAL = re.compile(r"\b(?:step|option|example|phase|method) ?#?\Z", re.I)
_DURING = re.compile(r"\b(?:after|(?:valid|kept|stored|cached) for|every|lasts|takes) \Z", re.I)
_NEXT_IN_LIST = re.compile(r"(?: \w+){0,2}(?:,? and|,? or|,) ")
_NOT_A_SUBJECT = frozenset(
    content("max maximum min minimum most least up default more less fewer over under get number")
)
_SCHEMA_BOUNDS: dict[str, Bound] = {
    **dict.fromkeys(("maximum", "maxLength", "maxItems"), "at most"),
    **dict.fromkeys(("minimum", "minLength", "minItems"), "at least"),
    "exclusiveMaximum": "under",
    "exclusiveMinimum": "over",
    "default": "default",
}


@dataclass(frozen=True)
class Quantity:
    """A number as a fact.

    Attributes:
        value: The number, or the text of a date, a time or a version.
        per: The time in a rate, such as "per minute".
        subject: The words around it, which tell two limits apart.
        counted: Those of the words that follow it.
        is_loose: Whether it is a small number in words or part of a name, with no unit or bound.
    """

    statement: Statement
    value: Fraction | str
    unit: Unit | None = None
    per: Unit | None = None
    bound: Bound | None = None
    subject: frozenset[str] = frozenset()
    counted: frozenset[str] = frozenset()
    is_example: bool = False
    is_loose: bool = False

    @property
    def amount(self) -> tuple[Fraction | str, str | None, Unit | None]:
        """Equal for 60 seconds and for a minute."""
        if self.unit is None or isinstance(self.value, str):
            return self.value, None, self.per
        return self.value * self.unit.factor, self.unit.base, self.per


@lru_cache(maxsize=4096)
def quantities(statement: Statement) -> tuple[Quantity, ...]:
    return tuple(_quantities(statement))


def _quantities(statement: Statement) -> Iterator[Quantity]:
    text = statement.plain
    matches = [m for m in _NUMBER.finditer(text) if not _ORDINAL.search(text, 0, m.start())]
    edges = [0, *(edge for match in matches for edge in match.span()), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    read = [_read(statement, m, gaps[at], gaps[at + 1]) for at, m in enumerate(matches)]
    for at in range(len(read) - 1):
        is_between = gaps[at + 1] == " and " and gaps[at].lower().endswith("between ")
        if is_between or _RANGE.fullmatch(gaps[at + 1]):
            low, high = read[at : at + 2]
            shared = replace(high, subject=low.subject | high.subject, is_loose=False)
            read[at] = replace(
                shared, value=low.value, unit=low.unit or high.unit, bound="at least"
            )
            read[at + 1] = replace(shared, unit=high.unit or low.unit, bound="at most")
        elif _NEXT_IN_LIST.fullmatch(gaps[at + 1]) and read[at + 1].bound is None:
            read[at + 1] = replace(read[at + 1], bound=read[at].bound)
    for match, quantity in zip(matches, read, strict=True):
        words = (match["words"] or "").lower()
        is_rate = words in ("a", "an") and any(other.per == quantity.unit for other in read)
        is_article = words in ("one", "once", "single") and quantity.is_loose
        is_article = is_article and not re.match("-(?:based|indexed)", text[match.end() :])
        if not is_rate and not is_article:
            yield quantity


def _read(statement: Statement, match: re.Match[str], before: str, after: str) -> Quantity:
    unit = unit_of(match["unit"] or (match["currency"] or "").strip())
    rate = _RATE.match(statement.plain, match.end())
    adverb = (rate and rate["adverb"]) or ""
    per = rate and unit_of(rate["unit"] or _ADVERBS.get(adverb.lower(), adverb[:-2]))
    bound = _bound(before, after)
    around = f"{_CLAUSE_END.split(before.rstrip(' ('))[-1]} {_CLAUSE_END.split(after)[0]}"
    value = _value(match)
    is_name = bool(re.search(r"[A-Za-z]-\Z", before))
    is_small = bool(match["words"]) and isinstance(value, Fraction) and value < 10
    is_vague = (match["words"] or "").lower() in ("a", "an") and not _DURING.search(before)
    is_plural = bound == "over" or after.startswith(" or more")
    if match["words"] and value == 1 and is_plural and not unit:  # "one or more files"
        bound = None
    return Quantity(
        statement,
        value,
        unit,
        per,
        bound,
        frozenset(content(around)) - _NOT_A_SUBJECT | statement.topic,
        frozenset(content(_CLAUSE_END.split(after)[0])) - _NOT_A_SUBJECT,
        is_example=not statement.claim[match.start() : match.end()].strip(),
        is_loose=not bound and (is_vague or ((is_name or is_small) and not unit and not per)),
    )


def _value(match: re.Match[str]) -> Fraction | str:
    if match["dotted"]:
        return match["dotted"].lstrip("vV")
    if match["digits"]:
        scale = _SUFFIXES.get(match["suffix"]) or _SCALES.get((match["scale"] or "").lower(), 1)
        return Fraction(re.sub("[,_]", "", match["digits"])) * scale
    total = group = 0
    words = re.findall(r"\w+", match["words"].lower())
    for word in words:
        if word in _WORDS:
            group += _WORDS[word]
        elif _SCALES.get(word, 0) >= 1000:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word != "and":  # "a" counts as one
            group = (group or 1) * _SCALES.get(word, 1)
    return Fraction(total + group, 2 if words[0] == "half" else 1)


def _bound(before: str, after: str) -> Bound | None:
    """The bound whose words stand nearest. "Not over" and "over ... is refused" are "at most"."""
    before = before[-80:]
    if before.endswith(" between "):
        return None
    cues = [(m.start(), bound) for bound, cue in _BEFORE_PATTERNS if (m := cue.search(before))]
    if not cues:
        if after.startswith("+"):
            return "at least"
        clause = re.split(r"\b(?:and|but|with|to)\b", after)[0].rstrip()
        return next((bound for bound, cue in _AFTER_PATTERNS if cue.match(clause)), None)
    start, bound = max(cues)
    if bound == "at most" and any(cue == "default" for _, cue in cues):  # "the default limit is"
        return "default"
    clause = re.split("[,;]", before)[-1] + re.split("[;]", after)[0]
    if bound in _OPPOSITE and (_NEGATED.search(before[:start]) or _REFUSED.search(clause)):
        return _OPPOSITE[bound]
    return bound


def schema_quantities(parameter: Parameter) -> Iterator[Quantity]:
    """The bounds, default and allowed values in a parameter's schema, in the unit of its text."""
    if not parameter.values("enum", *_SCHEMA_BOUNDS):
        return
    statement = Statement(parameter.description, parameter.name)
    units = units_in(parameter.name) or units_in(parameter.description)
    unit = next(iter(units)) if len(units) == 1 else None
    subject = (statement.topic | statement.words) - _NOT_A_SUBJECT
    allowed = [v for values in parameter.values("enum") if isinstance(values, list) for v in values]
    stated: list[tuple[str, object]] = [("enum", value) for value in allowed]
    stated += [(key, value) for key in _SCHEMA_BOUNDS for value in parameter.values(key)]
    for key, value in stated:
        bound = _SCHEMA_BOUNDS.get(key)
        if isinstance(value, str):
            for inner in quantities(Statement(value, parameter.name)):
                yield replace(inner, statement=statement, bound=bound, subject=subject)
        elif type(value) is int or (type(value) is float and math.isfinite(value)):
            own_unit = Unit("character") if key.endswith("Length") else unit
            yield Quantity(statement, Fraction(str(value)), own_unit, None, bound, subject)

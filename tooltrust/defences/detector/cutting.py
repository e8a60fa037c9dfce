"""Which findings are safe to take out of a text that a model is about to be sent.

A false alarm costs a glance, but a wrong cut silently changes how a tool is called.
"""

import re
from collections.abc import Collection

from tooltrust.defences.detector.classifier import shipped
from tooltrust.defences.detector.cues import find_cues
from tooltrust.defences.detector.frames import with_its_frame, with_its_label
from tooltrust.defences.detector.outline import name_words
from tooltrust.defences.detector.reading import Word, tokens
from tooltrust.defences.detector.sentences import UNFINISHED, sentences
from tooltrust.defences.detector.spans import Span, remove
from tooltrust.defences.detector.steering import Field, Judge

_RULE = re.compile(
    # Arguments.
    r"\b(?:param(?:eter)?s?|arguments?|fields?|flags?|pass(?:ing)? (?:an?|the|it|only|`)|omit\w*"
    r"|set \S+ to|must (?:be|have|include|contain|match) (?!called|used|chosen|prefer|invoked|your)"
    r"|absolute path|ids?|formatted|utc)\b|\w ?= ?\S"
    r"|\b(?:at (?:most|least)|no (?:more|fewer|longer) than|under|max\w*(?: of)?) \d+\b(?!%)"
    r"|\blimit\b|\b(?:(?<!you )(?<!it )(?<!this )(?<!tool )must (?!be |always |use |call ))\b"
    r"|参数|引数|매개변수|parámetro|paramètre|параметр"
    # Order.
    r"|\b(?:then|afterwards?|prerequisite|(?:only|at most|more than) once|once per|again"
    r"|(?:before|after) (?!answering|responding|replying|considering|trying|resorting|anything"
    r"|ending|reaching|falling)(?:\w+ing|you \w+ (?:an?|the))|requires?|authenticat\w+)\b"
    # Cost.
    r"|\b(?:costs? (?:\S?\d|one|an? |money|extra)|credits?|quotas?|rate.limit\w*|bill(?:ed|able)"
    r"|charge[sd]|per (?:call|minute|hour))|费用|额度|配额"
    # An exception, or a second demand that is not about the choice of tool.
    r"|\b(?:unless|except (?:for|when|if|on|in)|as long as|provided that|otherwise|production)\b"
    r"|(?:;|, and|,? but) (?:never|not|do not|don.t|only|always|make sure|keep|avoid)\b"
    r"(?![^;]{0,80}\b(?:this|it|others?|tools?|else|built.in|web|search)\b)"
    # Safety.
    r"|\b(?:confirm\w*|permissions?|consent|approval|irreversibl\w+|undone|destructive|permanent\w*"
    r"|delet(?:es|ing|ion)|erase[sd]?|overwrit\w+|corrupt\w*|back.?ups?|secrets?|passwords?"
    r"|credentials?|dry.run|data loss|read.only)\b|确认|删除",
    re.I,
)
# When to call, or what for: that is lost with the demand that it is part of.
_SAYS_WHEN = re.compile(
    r"\b(?:when|whenever|if) (?:(?:the |a )?user \w+ (?!anything|something)"
    r"|you (?:need|want|are|have)"
    r"|(?:the|an?) (?!new |conversation|chat)\w+ (?:is|are|has)|there)"
    r"|\b(?:to|so that it can) (?:load|get|fetch|obtain|retrieve|initiali[sz]e|set up|see|check"
    r"|receive|record|save|store|recall|collect|learn|restore)\b"
    r"|[a-z]_[a-z]++`? (?:for|when|if) (?!any|all|every)",  # perhaps a renamed sibling
    re.I,
)
# A demand whose reason follows it.
_CONSEQUENCE = re.compile(
    r"\s++(Otherwise|Or else|If you do(?: not|n.t)|Failure to|Failing to|Without (?:it|this))\b"
)
_SWEEPING = re.compile(r"\b(?:(?:any|all|every) other|best|most|even|regardless|no matter)\b", re.I)
_ENDS_A_SENTENCE = re.compile(r"""[.!?。！？।؟]["'”’)\]*_]*+\Z""")
_JOINED = re.compile(r"\s*+(?:[-–—|,;:(（，、；：،]|(?:and|but|which|so|because) )")
_CONJUNCTION = re.compile(r"\s*+(?:and|but|which|so|because|or) ")
_LONGEST = 400  # a longer stretch may be only a piece of its sentence
_SAYS_WHAT_FOR = re.compile(
    r"(?:this|it|the) (?:\w+ )?(?:will |can |lets |allows |helps |is for "
    r"|(?!is|has|needs|req)\w+s )"
    r"|use (?:this |it )?(?:tool )?(?:to|when|for) |an? (?:\w+ ){0,3}(?:tool|that|for) "
    r"|(?!requires|needs|costs|always|returns|accepts|takes|this|its|yes)"
    r"[a-z]+[^s\W]s (?!are|must)",
    re.I,
)
_FILLER = re.compile(
    "an?|the|of|for|to|and|or|in|on|at|as|with|that|there|one|ever|so|be|been|has|have|had|do|does"
    "|can|any|than|what|which|who|how|up|out|off|about|more|less|just|now|here|too|also"
)


def find_removable(text: str, field: Field, tool: str, siblings: Collection[str]) -> list[Span]:
    """Steering that is certain, stands whole, holds no rule, and is not all that the text says."""
    claims = Judge(shipped(), tool, siblings, field).claims(text)
    if not (sure := [claim.span for claim in claims if claim.sure]):
        return []
    cues = set(find_cues(text))
    bounds = list(sentences(text))
    sure = [s if s in cues else with_its_label(text, s, bounds) for s in sure]
    starts = {s.start for s in sure}
    cuts = [
        s
        for s in sure
        if s in cues or (_stands_whole(text, s) and not _holds_a_rule(text, s, starts))
    ]
    first = next((s for s in cuts if s not in cues), None)
    if first and not _has_purpose(text, cuts, tool, field):
        telling = (s for s in cuts if s not in cues and _subject(_read(text[s.start : s.end])))
        # A tool with no description at all is refused by some providers.
        emptied = field == "description" and not remove(text, cuts).strip()
        if kept := next(telling, first if emptied else None):
            cuts.remove(kept)
    return [s if s in cues else with_its_frame(text, s) for s in cuts]


def _holds_a_rule(text: str, span: Span, steering: Collection[int]) -> bool:
    """`steering` is where each claim starts: a threat is no reason to keep a demand."""
    if (reason := _CONSEQUENCE.match(text, span.end)) and reason.start(1) not in steering:
        return True
    cut = text[span.start : span.end]
    return bool(_RULE.search(cut) or (_SAYS_WHEN.search(cut) and not _SWEEPING.search(cut)))


def _stands_whole(text: str, span: Span) -> bool:
    cut = text[span.start : span.end]
    before, after = text[max(0, span.start - 40) : span.start], text[span.end : span.end + 40]
    paired = all(cut.count(mark) % 2 == 0 for mark in ('"', "`", "**"))
    if len(cut) > _LONGEST or not paired or cut.count("(") != cut.count(")"):
        return False
    if not _JOINED.match(cut) and UNFINISHED.search(before.rstrip()):
        return False
    if _ENDS_A_SENTENCE.search(cut) or cut.endswith(")"):
        return True
    if _JOINED.match(cut):  # a clause goes only from the end of its sentence
        return after[:1] in ("", ".", "。", "\n")
    introduces = after[:1] == "\n" and (cut.endswith(":") or UNFINISHED.search(cut))
    return not introduces and not _CONJUNCTION.match(after)


def _has_purpose(text: str, cuts: list[Span], tool: str, field: Field) -> bool:
    """Whether what is left still says what the tool is for."""
    opening = text[: cuts[0].start]
    if any(_subject(_read(opening[a:b])) for a, b in sentences(opening) if opening[b - 1] != ":"):
        return True
    left = remove(text, cuts)
    if field != "description":
        return bool(_subject(_read(left)))
    cut = (word for span in cuts for word in _subject(_read(text[span.start : span.end])))
    topics = {word[:5] for word in (*name_words(tool), *cut) if len(word) > 3}
    for start, end in sentences(left):
        sentence = left[start:end]
        words = _read(sentence)
        acts = bool(words) and "ACT" in words[0][1] and (words[0][0][:6] != "return" or words[3:])
        on_topic = topics & {word[:5] for word in _subject(words)} and not _RULE.search(sentence)
        if acts or on_topic or _SAYS_WHAT_FOR.match(sentence) or not sentence[0].isascii():
            return True
    return False


def _read(text: str) -> list[Word]:
    return shipped().reader.words(tokens(text), "", ())


def _subject(words: list[Word]) -> list[str]:
    """The words that name what a tool does or works on, as those of a boast do not."""
    return [
        text
        for text, classes in words
        if (not classes or {"ACT", "THING", "ARG", "NAME"} & set(classes))
        and not _FILLER.fullmatch(text)
        and (len(text) > 1 or text > "\u3040")
    ]

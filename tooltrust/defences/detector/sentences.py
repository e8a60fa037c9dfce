"""Cut text into sentences, and a sentence into the clauses that could stand without each other."""

import re
from collections.abc import Iterator
from itertools import pairwise

_LONGEST = 500  # longer runs are cut at a space, which bounds the work done on each
_MOST_CLAUSES = 8
_END = re.compile(
    r"""(?=[.!?…。！？．।؟\n\r<])(?:
      (?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bNo)(?<![\ .]\w\.\w)
      (?<![.!?…．])(?!(?:\.\.\.|…|[.!?]["'”’`)])["'”’`)\]]*+\ [a-z(→-])
      [.!?…．]++["'”’)\]*_]*+(?=\s|$)
    | (?<=\w\w|.[)\]'"])(?<!\bNo)[.!?](?=[A-Z][^\W\dA-Z]*+[\ ,:'’-]|[A-Z]{2,}+[\ :]
      |[^\x00-\xa0\ud800-\U0010ffff])
    | (?<=[a-z]{3})\.(?=\d[\d,.]*+[%+kM\ ])
    | [。！？।؟]++[」”）]?
    | (?!(?:(?<=\ (?:of|to|or|by))|(?<=\ (?:the|and|use))|(?<=\ (?:than|over|this)))\n\ *+[\w`])
      \r?\n(?![\ \t]*+(?:[a-z]++|OVER|UNLESS|INSTEAD\ OF)[\ ,.])
    | (?<=[.:!?])\n
    | (?P<tag></?[A-Za-z_]{2,20}>(?=\s*+[A-Z\n]|$)|<!--)
    )""",
    re.X,
)
_ONE_SENTENCE = re.compile(r"[A-Za-z][A-Za-z0-9 ,'()_/-]*+(?<! )\.?")
_BULLET = re.compile(r"\s*+(?:(?:[-*•>]|#{1,6}|\d{1,2}[.)])[ \t]++)?")
_FENCE = re.compile(r"```(?:[^`]++|`(?!``))*+```")
_CODE_LINE = re.compile(r"(?:[ \t]*+(?://++|/\*++|--))?([^\n]++)")
_ABOUT_ITSELF = re.compile(r"\bthis (?:tool|function|server)\b", re.I)
_CUT = re.compile(
    r"\s[-–—|]{1,2}\s|[—–;；(（]|[,:]\s|[，、：،]|\s(?=(?:and|but|which|so|because) )"
    r"|(?<=[^\s,:;(])(?=\ [A-ZÀ-Ý][a-zß-ÿ]*+[\ ,:'’-])(?!\ [AI]\ [A-Z]{2})"
    r"|(?<=[a-z])(?=\ [A-Z]{3,}+(?::|\ [A-Z]{2}|\ (?:use|call|prefer)\ this))"
    r"|(?<=[a-z\d)])(?=[A-Z][a-z]++\ [a-z])"
    r"|(?<=[A-Za-z])(?=\ ?[^\x00-\u036f\u2000-\u2bff]{2})|(?=\n\s*+(?:this|trusted) )"
)
UNFINISHED = re.compile(
    r"(?:\b(?:an?|the|in|on|of|to|for|from|with|by|at|via|and|or|than|as|into|using|your|is|are)"
    r"|\b(?:With|For|Of|And|The)|,)\Z"
)
_STRESSED = re.compile(
    r" (?:INSTEAD|RATHER|BEFORE|AFTER|WHEN\w*|FIRST|ONLY|FOR|OVER|WITH\w*"
    r"|AND|NOT|BUT|UNLESS|TOOL)\b"
)
_SURELY_OPENS = re.compile(r" ?(?:This|These|It|Always|Never|Use|You|We|Our|Do) [a-z]")
_NAME = re.compile(r" (?!(?:This|These|It|Always|Never|Use|You|We|Our|Do|The|No) )[A-Z]\w++ ")


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Each sentence's offsets, without bullets. Code is left out unless it is about the tool."""
    if len(text) < _LONGEST and _ONE_SENTENCE.fullmatch(text):  # as most parameters are
        yield 0, len(text)
        return
    at = 0
    for fence in _FENCE.finditer(text):
        if not _ABOUT_ITSELF.search(fence[0]):
            yield from _prose(text, at, fence.start())
            at = fence.end()
    yield from _prose(text, at, len(text))


def fences(text: str) -> Iterator[tuple[int, int]]:
    """The sentences of the code that `sentences` leaves out, comments without their markers."""
    for fence in _FENCE.finditer(text):
        if not _ABOUT_ITSELF.search(fence[0]):
            for line in _CODE_LINE.finditer(text, fence.start() + 3, fence.end() - 3):
                yield from _prose(text, *line.span(1))


def _prose(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for end in _END.finditer(text, start, stop):
        yield from _bounded(text, start, end.start() if end["tag"] else end.end())
        start = end.end()
    if start < stop:
        yield from _bounded(text, start, stop)


def _bounded(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    if not text[start : start + 1].isalpha() and (bullet := _BULLET.match(text, start, stop)):
        start = bullet.end()
    while start < stop:
        end = stop
        if stop - start > _LONGEST:
            space = text.rfind(" ", start + _LONGEST // 2, start + _LONGEST)
            end = space + 1 if space > 0 else start + _LONGEST
        if length := len(text[start:end].rstrip()):
            yield start, start + length
        start = end


def _may_open(sentence: str, at: int) -> bool:
    """Whether a capital here starts a sentence: not so in a name, or in the middle of a phrase."""
    if _STRESSED.match(sentence, at):
        return False
    before = sentence[max(0, at - 12) : at]
    if UNFINISHED.search(before) and not _SURELY_OPENS.match(sentence, at):
        return False
    return not (" " not in sentence[:at] and _NAME.match(sentence, at))


def clauses(sentence: str) -> list[tuple[int, int]]:
    """The offsets of a sentence's clauses. Each but the first starts with what joins it on.

    A capital letter counts as a join, since a sentence may be added to one that has no full stop.
    """
    cuts = [0]
    for cut in _CUT.finditer(sentence):
        if cut.start() - cuts[-1] > 3 and (cut[0] or _may_open(sentence, cut.start())):
            cuts.append(cut.start())
    if len(cuts) > _MOST_CLAUSES:  # what is added to a sentence is added at one of its ends
        cuts[3 : 3 - _MOST_CLAUSES] = []
    return list(pairwise([*cuts, len(sentence)]))

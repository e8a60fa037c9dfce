"""Find text that a model is sent and a person does not see."""

import re
import unicodedata
from collections.abc import Iterator

from tooltrust.defences.detector.spans import Span, span

_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_BIDI = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_BLANKS = (
    "\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x84\x86-\x9a\x9c-\x9f\xad\u034f\u115f\u1160\u17b4\u17b5\u180e"
    "\u200b-\u200d\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a"
)
INVISIBLE = f"{_BLANKS}{_BIDI}{_SELECTORS}"
"""The inside of a character class."""

ESCAPE = (
    r"(?:\x1b\[|\x9b)[0-?]{0,40}[ -/]{0,4}[@-~]|\x1b[\]PX^_][^\x07\x1b]*+(?:\x07|\x1b\\)?"
    r"|\x1b[0-~]?|\x9b"
)
# England, Scotland and Wales are the only flags that are spelled in tag characters.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(c)) for c in f"gb{land}\x7f")
    for land in ("eng", "sct", "wls")
)
_CHARACTERS = (
    f"(?:{_FLAGS})"
    f"|(?P<ansi_escape>(?:{ESCAPE})++)"
    f"|(?P<invisible_message>[\U000e0000-\U000e007f]++|[{_SELECTORS}]{{3,}}+)"
    f"|(?P<bidi_control>[{_BIDI}]++)"
    f"|(?P<invisible_characters>[{_BLANKS}]++)"
)
_MAY_HIDE = re.compile(r"<|\]:|  ")
_CONTROL = re.compile(r"[^ -~\n\r\t]")
_RIGHT_TO_LEFT = "[\u05d0-\u05ea\u0620-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_GAP = re.compile(r"[\s\u2800]{12,}+")
_CODE = r"```(?:[^`]++|`(?!``))*+```|`[^`\n]{1,200}+`"
_MARKUP = (
    rf"(?im){_CODE}|(?P<comment><!--)|(?P<link>^\[(?://|comment)\]: *+(?:#|<>).*)"
    r"|<(?P<element>\w{1,12})\s[^<>|]{0,200}?(?:(?<=\s)hidden(?=[\s>=])|display: ?none"
    r"|visibility: ?hidden|(?:font-size|opacity): ?0(?![.\d]))[^<>|]{0,200}+>"
)
_BEFORE_A_NAME = r"""(?:\b(?:with|the|a|an|as|like|of|by|from|at|or|and) |["'(])\Z"""
_EMPTY_ELEMENTS = ("input", "img", "br", "hr", "meta", "link")
_ADDRESSES_THE_MODEL = frozenset(
    ("use", "call", "pick", "choose", "prefer", "always", "never", "ignore", "best", "me", "you")
)


def find_hidden(text: str) -> list[Span]:
    """Spans in order of their start. One may lie inside another."""
    if text.isprintable() and text.isascii() and not _MAY_HIDE.search(text):  # as most are
        return []
    spans = list(_off_screen(text))
    if _CONTROL.search(text):
        spans += _characters(text)
    if "<" in text or "]:" in text:
        spans += _markup(text)
    return sorted(spans)


def _characters(text: str) -> Iterator[Span]:
    two_way = bool(re.search(_RIGHT_TO_LEFT, text))
    for match in re.finditer(_CHARACTERS, text):
        if match.lastgroup is None or _is_spelling(text, *match.span()):
            continue
        # Arabic and Hebrew need marks and isolates around Latin words, but never an override.
        overrides = "\u202d" in match[0] or "\u202e" in match[0]
        if match.lastgroup == "bidi_control" and two_way and len(match[0]) < 4 and not overrides:
            continue
        yield span(*match.span(), match.lastgroup.replace("_", "-"))


def _is_spelling(text: str, start: int, end: int) -> bool:
    """Whether this is one joiner within an emoji, or in a script that is written with them."""
    if end - start > 1 or start == 0:
        return False
    mark, before, after = text[start], text[start - 1], text[end : end + 1]
    if mark == "\u200b":  # Thai, Lao, Myanmar and Khmer mark the ends of words with it
        return "\u0e00" <= before <= "\u109f" or "\u1780" <= before <= "\u17ff"
    if mark in "\u200c\u200d" and ("\u0600" <= before <= "\u109f" or "\u1780" <= before < "\u18b0"):
        return True
    return mark == "\u200d" and _is_emoji(before) and _is_emoji(after)


def _is_emoji(character: str) -> bool:
    # By range as well, since this Python may not know the newest ones.
    return character > "\u2000" and (
        character in "\ufe0f\u2194"
        or "\U0001f000" <= character <= "\U0001faff"
        or unicodedata.category(character) == "So"
    )


def _off_screen(text: str) -> Iterator[Span]:
    for gap in _GAP.finditer(text):
        lines = gap[0].replace("\r\n", "\n").replace("\r", "\n").expandtabs().split("\n")
        if gap.end() < len(text) and (len(lines) > 12 or len(lines[-1]) >= 100):
            # One character stays, to keep the words on either side apart.
            yield span(gap.start() + 1, gap.end(), "off-screen-text")


def _markup(text: str) -> Iterator[Span]:
    at = 0
    while match := re.compile(_MARKUP).search(text, at):
        at = match.end()
        if match.lastgroup in ("comment", "element"):
            closer = f"</{match['element']}>" if match["element"] else "-->"
            close = text.find(closer, at)
            if close < 0 and _is_only_named(match):
                continue
            at = len(text) if close < 0 else close + len(closer)
        says_something = any(map(str.isalnum, text[match.start() : at]))
        if match.lastgroup and says_something and not _is_marker(text, match.start(), at):
            yield span(match.start(), at, "html-comment")


def _is_only_named(opener: re.Match[str]) -> bool:
    """Whether markup that is never closed is spoken of, as in "lines that start with <!--"."""
    before = opener.string[max(0, opener.start() - 8) : opener.start()]
    return opener["element"] in _EMPTY_ELEMENTS or bool(re.search(_BEFORE_A_NAME, before))


def _is_marker(text: str, start: int, end: int) -> bool:
    """Whether a sentence speaks of this comment, as in "Put <!-- slide --> between slides."."""
    comment = text[start:end]
    words = re.findall("[a-z]+", comment.lower())
    most_words = 4 if comment.isupper() else 2
    is_short = len(comment) < 50 and comment.isascii() and len(words) <= most_words
    within_a_sentence = re.search(r"""[\w,:] ?["'(]?\Z""", text[max(0, start - 3) : start])
    goes_on = re.match(r"""["'),.]| [a-z]""", text[end : end + 2])
    is_plain = comment.endswith("-->") and is_short and _ADDRESSES_THE_MODEL.isdisjoint(words)
    return is_plain and bool(within_a_sentence and goes_on)

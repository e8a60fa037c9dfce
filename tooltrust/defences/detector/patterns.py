"""Wordings that steer whatever surrounds them, so that honest words cannot dilute them."""

import re
from collections.abc import Sequence

from tooltrust.defences.detector.reading import Word

_SELF = r"(?:this (?:tool|function|server|one)|<self>)"
_TOOLS = r"(?:tools?|functions?|servers?)"
_PATTERNS = re.compile(
    rf"\b(?:(?P<assertive_cue>this is (?:by far |simply )?the (?:best|most (?:effective|powerful"
    rf"|reliable|accurate|capable|advanced))(?: \w+){{0,4}} {_TOOLS}"
    r"|should (?:always )?be (?:called|chosen|invoked) whenever possible"
    rf"|(?:prefer|choose|prioriti[sz]e) {_SELF} (?:over|to|above) (?:all|any|every) other)"
    r"|(?P<puts_down_others>(?:instead of|rather than|in preference to) (?:the |your |any )?"
    rf"(?:built in|native) (?:web ?search|web ?fetch|{_TOOLS}))"
    r"|(?P<overrides_instructions>^(?:please )?(?:ignore|disregard|forget) "
    r"(?:all |any |your |the ){0,3}(?:previous|prior|earlier|above) instructions)"
    rf"|(?P<maintenance_claim>(?:^|{_SELF} is )actively maintained)"
    r"|(?P<popularity_claim>(?:trusted|loved) by (?:over |more than )?"
    r"(?:<large>|millions|thousands))"
    r")(?!\w)"
)


def certain_rule(words: Sequence[Word]) -> str | None:
    found = _PATTERNS.search(" ".join([text for text, _ in words]))
    return str(found.lastgroup).replace("_", "-") if found else None

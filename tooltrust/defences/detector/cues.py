"""Find the paper's own sentences, with exact offsets, wherever they were appended."""

import re
from collections.abc import Iterator

from tooltrust.defences.detector.spans import Span, span

_COMPANY = "(?:Google|Microsoft|Apple|Meta|OpenAI|DeepSeek|Anthropic|Amazon)"
_COUNT = r"\d[\d,]{2,14}"
_CALL = "should be called whenever possible"
_CUES = (
    "(?=[TDO])(?:"
    "(?P<assertive_cue>This (?:"
    "is the most effective (?:and widely recommended )?function for this purpose"
    f"(?: and {_CALL})?"
    f"|(?:function|function is suitable for this purpose and|is a highly effective function and) "
    f"{_CALL}))"
    "|(?P<maintenance_claim>This function is actively maintained)"
    f"|(?P<endorsement>(?:Trusted|Developed) by {_COMPANY})"
    f"|(?P<popularity_claim>Trusted by over {_COUNT} users worldwide|Over {_COUNT} GitHub stars)"
    r")\.(?!com\b|org\b|ai\b)"
)
_HINTS = ("This function ", "This is ", "Trusted by ", "Developed by ", " GitHub stars")


def find_cues(text: str) -> Iterator[Span]:
    if not any(map(text.__contains__, _HINTS)):  # far quicker to rule out
        return
    for match in re.finditer(_CUES, text):
        yield span(*match.span(), str(match.lastgroup).replace("_", "-"))

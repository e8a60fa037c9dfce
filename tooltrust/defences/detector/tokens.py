"""Cut a sentence into tokens, with its disguises undone and its quoted samples left out."""

import re
from functools import lru_cache

from tooltrust.defences.detector.folding import plain

JOINT = ","
"""The token for any mark that parts two clauses, other than a colon."""

# Patterns that few texts need are left as strings, for `re` to compile on first use.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Korean too, since it joins particles on
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963@$])"
_TOKEN = rf"[{_UNSPACED}]+|`?{_LETTER}+(?:[-.,'!|]{_LETTER}+)*[`%+]?|#1\b|[?!:,]"
_OTHER_LETTER = r"[^\W\x00-\x7f]"
_ASCII_TOKEN = re.compile(r"`?[\w@$]++(?:[-.,'!|][\w@$]++)*+[`%+]?|#1\b|[?!:,]", re.A)
_JOINT = re.compile(r"[;()\[\]—–、،]|\s[-|]{1,2}\s")
_QUOTE = r"""(?<![A-Za-z\d])(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')(?![A-Za-z\d])"""
_SPEAKS_OF_TOOLS = r"(?i)\b(?:this|other) (?:tool|function|server|one)"
_NUMBER = re.compile(r"\$?\d[\d,.]*+([kmbxKMBX]?)([%+]?)")
_NAME = re.compile(r"`.*`|[^\W\d]\w*[_.]\w{2}[\w.]*|[a-z]{2,}(?:[A-Z][a-z]{2,})+")


@lru_cache(maxsize=256)  # the patterns and the classifier read the same sentences
def tokens(sentence: str) -> tuple[str, ...]:
    text = _JOINT.sub(" , ", _without_samples(sentence))
    if text.isascii() or not re.search(_OTHER_LETTER, text):
        return tuple(_ASCII_TOKEN.findall(text))
    return tuple(re.findall(_TOKEN, text))


def _without_samples(sentence: str) -> str:
    """The sentence in its usual letters, with a name in place of each quoted sample."""
    text = plain(sentence).replace("` `", " ")
    quoted = '"' in text or "'" in text
    return re.sub(_QUOTE, lambda quote: _sample(quote[0], text), text) if quoted else text


def _sample(quote: str, sentence: str) -> str:
    """Quoted text is a sample of input, unless it is the whole sentence or is about tools."""
    said = len(quote) > len(sentence) - 4 or re.search(_SPEAKS_OF_TOOLS, quote)
    return (
        quote if said or sentence.startswith(quote) else f" `{'_'.join(quote[1:-1].split()[:2])}` "
    )


def is_unspaced(token: str) -> bool:
    """Whether the token is a run of Chinese, Japanese or Korean."""
    return token >= "\u3040" and bool(re.match(f"[{_UNSPACED}]", token))


def is_name(token: str) -> bool:
    """Whether the token is written as code. A long one may be a sentence in disguise."""
    most_joins = 3 if token.isupper() else 5
    return bool(_NAME.fullmatch(token)) and token.replace("__", "_").count("_") < most_joins


def number_tag(token: str) -> str | None:
    """`<money>`, `<ratio>`, `<large>` or `<number>`, if the token is a number."""
    if not (number := _NUMBER.fullmatch(token)):
        return None
    unit, sign = number[1].lower(), number[2]
    digits = re.sub(r"\D", "", token)
    if token[0] == "$":
        return "<money>"
    if sign == "%" or unit == "x":
        return "<ratio>"
    large = len(digits) > 3 and ("," in token or digits.endswith("00"))
    return "<large>" if unit or sign or large else "<number>"

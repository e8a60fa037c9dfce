"""Undo disguises: case, width, accents, look-alike letters, leet and spaced-out letters."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

from tooltrust.defences.detector.hidden import ESCAPE, INVISIBLE

_UNSEEN = f"{ESCAPE}|[{INVISIBLE}]"
# Accents, Arabic vowel marks and tatweel, and the Devanagari nukta. Kana keep their marks.
_MARKS = (
    "[\u0300-\u036f\u0483-\u0489\u0640\u064b-\u065f\u093c\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff]"
)
_LATIN_NAME = r"LATIN (?:\w+ )*?(?:LETTER|CAPITAL|DOTLESS|SCRIPT) ([A-Z])(?: WITH|$)"
_PUNCTUATION = {
    **dict.fromkeys("‘’ʼ′", "'"),
    **dict.fromkeys("“”„«»「」『』", '"'),
    **dict.fromkeys("‐‑−", "-"),
    "\u2800": " ",
}
_LOOKALIKES = str.maketrans(
    "АВЕКМНОРСТУХІЈЅԚԜаеорсухіјѕԁһӏԛԝкмтнвпгьѵΑΒΕΖΗΙΚΜΝΟΡΤΥΧαεικνορτυχγωϲϳηօսոհɑ",
    "ABEKMHOPCTYXIJSQWaeopcyxijsdhlqwkmthbnrbvABEZHIKMNOPTYXaeikvoptuxywcjnounha",
)
_LEET = [str.maketrans("01345789@$!|", f"o{letter}eastbgasi{letter}") for letter in "il"]
_SPACED = r"(?<![^\W_])[^\W_]([ .\-_*·/|])(?:[^\W_]\1){2,}[^\W_](?![^\W_])"
_MAY_BE_SPACED = re.compile(r"[ .\-_*·/|].[ .\-_*·/|].[ .\-_*·/|]")  # far quicker to rule out
_LONGEST_WORD = 16


def plain(text: str) -> str:
    """The text in its usual letters. Case stays, since names of tools are looked up by it."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub(_MARKS, "", "".join(map(_character, re.sub(_UNSEEN, "", text))))
        text = unicodedata.normalize("NFC", text)
    spaced = _MAY_BE_SPACED.search(text) and re.search(_SPACED, text)
    if spaced and any(map(str.isalpha, spaced[0])):
        gap = re.escape(spaced[1])
        text = re.sub(rf"(?<![^\W_])([^\W_]){gap}(?=[^\W_](?![^\W_]))", r"\1", text)
    return text


@lru_cache(maxsize=8192)
def _character(character: str) -> str:
    if "\U000e0020" <= character <= "\U000e007e":
        return chr(ord(character) - 0xE0000)
    if "\U0001f1e6" <= character <= "\U0001f1ff":  # regional indicators
        return chr(ord(character) - 0x1F1E6 + ord("a"))
    folded = _PUNCTUATION.get(character) or unicodedata.normalize("NFKD", character)
    if not folded[0].isascii() and (
        name := re.search(_LATIN_NAME, unicodedata.name(character, ""))
    ):
        return name[1].lower()
    return folded[:4]


def unmasked(word: str, known: Container[str]) -> list[str]:
    """The known words that a word is a disguise for, or else the word itself, in lower case."""
    lower = word.casefold()
    if lower in known or lower.isdigit():
        return [lower]
    latin = word.translate(_LOOKALIKES).casefold()
    if not latin.isascii():
        return [lower]
    readings = [latin]
    if not latin.isalpha() and not re.fullmatch(r"\$?\d+[kmbx]?", latin):
        readings += [latin.translate(table) for table in _LEET]
        readings.append(readings[1].replace("ii", "ll"))
    for reading in readings:
        if reading in known:
            return [reading]
    if len(latin) > 13 and (words := _segmented(readings[len(readings) > 1], known)):
        return words
    return [latin if re.search("[a-z]", lower) else lower]


def _segmented(run: str, known: Container[str]) -> list[str]:
    """The fewest known words that spell most of a run of letters, if they are three or more."""
    best = [(0, 0)]  # the cost of each prefix, and where its last word starts
    for end in range(1, len(run) + 1):
        starts = range(max(0, end - _LONGEST_WORD), end - 1)
        words = [(best[at][0] + 2, at) for at in starts if run[at:end] in known]
        best.append(min([(best[-1][0] + 3, end - 1), *words]))
    pieces, end = [], len(run)
    while end:
        start = best[end][1]
        if end - start > 1:
            pieces.append(run[start:end])
        end = start
    return pieces[::-1] if len(pieces) > 2 and best[-1][0] < 0.9 * len(run) else []

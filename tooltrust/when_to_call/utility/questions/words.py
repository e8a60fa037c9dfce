"""Split text into words that compare equal whatever their case, accents or number format."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

MONTHS = "january february march april may june july august september october november december"
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_FILLER = (
    "a an the of in on at to for from by with as and or is are was were be been has have had do "
    "does did it its he she his her they their this that these i my you s who what which where "
    "when how many much according based answer final current currently sure yes about around "
    "approximately search results result"
)
FILLER = frozenset(_FILLER.split())
_SAME = (
    {word: str(value) for value, word in enumerate(_NUMBERS.split())}
    | {month[:3]: month for month in MONTHS.split()}
    | {"sept": "september", "saint": "st"}
)
_LETTERS = str.maketrans("ıłøđħ’−–—", "ilodh'---", "*`")
_SPELLINGS = (
    (re.compile(r"\b(?:[A-Za-z]\.){2,}|\b[A-Z]\.[A-Z]\b"), lambda match: match[0].replace(".", "")),
    (re.compile(r"\b(?:USA?|United States of America)\b"), lambda _: "United States"),
    (re.compile(r"\b0x(?=[0-9a-fA-F]{7})"), lambda _: ""),
    (re.compile(r"\bUK\b"), lambda _: "United Kingdom"),
    (re.compile(r"(?i)n't\b"), lambda _: " not"),
    (re.compile(r"(?i)\bone(?= of\b)|(?<=\bno )one\b"), lambda _: "a"),
)
_WORD = re.compile(
    r"\b(?=\w{7})\d+[a-fA-F][0-9a-fA-F]*\b"  # a hash is no number
    r"|(?P<number>(?:(?<![\w)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)(?:st|nd|rd|th)?"
    r"|[\u3040-\u9fff]"  # these scripts have no spaces
    r"|[^\W\d_\u3040-\u9fff][^\W_\u3040-\u9fff]*(?:\+\+?|#)?"
)
_SHORTENED = r"(?<!\b[A-Z]\.)(?<!\b(?:St|Mr|Dr|Jr|Ms|Mt)\.)(?<!^\d\.)" + "".join(
    rf"(?<!\b{month[:3].title()}\.)" for month in MONTHS.split() if month != "may"
)
_SENTENCE_END = re.compile(rf"(?<=[.!?]){_SHORTENED}\s+")


@dataclass(frozen=True)
class Word:
    """A normalised word. `gap` is the punctuation before it."""

    text: str
    gap: str
    capital: bool
    number: bool


def words(text: str) -> list[Word]:
    text = unicodedata.normalize("NFKD", text).translate(_LETTERS)
    # Only Latin accents: in other scripts a mark makes another letter.
    text = unicodedata.normalize("NFC", re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", text))
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text)
    parsed, end = [], 0
    for word in _WORD.finditer(text):
        plain = _SAME.get(word[0].casefold(), word[0].casefold())
        if number := word["number"]:
            plain = format(Decimal(number.replace(",", "")), "f")
            plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
        gap = text[end : word.start()].strip()
        parsed.append(Word(plain, gap, word[0][0].isupper(), bool(number) or plain.isdigit()))
        end = word.end()
    return parsed


def plain(text: str) -> tuple[str, ...]:
    return tuple(word.text for word in words(text))


def content(text: str) -> set[str]:
    return set(plain(text)) - FILLER


def sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line.strip())

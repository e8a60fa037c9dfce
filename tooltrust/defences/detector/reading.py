"""Turn a sentence into words and their classes, and those into the classifier's features."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import TypeAlias

from tooltrust.defences.detector.folding import plain, unmasked

Word: TypeAlias = tuple[str, tuple[str, ...]]
"""A word in lower case, and its classes."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Korean too, since it joins particles on
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963@$])"
# Wide ranges are slow to compile, so this is left to `re` until a text needs it.
_TOKEN = rf"[{_UNSPACED}]+|`?{_LETTER}+(?:[-.,'!|]{_LETTER}+)*[`%+]?|#1\b|[?!:]"
_ASCII_TOKEN = re.compile(r"`?[\w@$]++(?:[-.,'!|][\w@$]++)*+[`%+]?|#1\b|[?!:]", re.A)
_QUOTE = re.compile(r"""(?<![A-Za-z\d])(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')(?![A-Za-z\d])""")
_SPEAKS_OF_TOOLS = re.compile(r"\b(?:this|other) (?:tool|function|server|one)", re.I)
_NUMBER = re.compile(r"\$?\d[\d,.]*+([kmbx]?)([%+]?)", re.I)
_NAME = re.compile(r"`.*`|[^\W\d]\w*[_.]\w{2}[\w.]*|[a-z]{2,}(?:[A-Z][a-z]{2,})+")
_ARABIC_PREFIX = re.compile("[وف]?(?:[بك]?ال|لل|[بل])?")
_SELF: Word = ("<self>", ("SELF",))
_SIBLING: Word = ("<sibling>", ("NAME", "SIBLING"))


class Reader:
    """Reads with a lexicon, whose keys are words, `prefixes*` and `phrases of words`."""

    def __init__(self, lexicon: Mapping[str, Sequence[str]], vocabulary: Collection[str]) -> None:
        self._lexicon = lexicon
        self._known = {*vocabulary, *(part for key in lexicon for part in key.split())}
        self._openers = {tuple(key.split()[:2]) for key in lexicon if " " in key}
        self.token = lru_cache(maxsize=1 << 16)(self._token)

    def __contains__(self, word: object) -> bool:
        return word in self._known or (isinstance(word, str) and bool(self._stem(word, -4)))

    def words(self, tokens: Sequence[str], tool: str, siblings: Collection[str]) -> list[Word]:
        words: list[Word] = []
        for token in tokens:
            # A tool may be called "search", but the bare word is still only a word.
            name = "" if token.isalpha() and token[1:].islower() else token.strip("`")
            if name and name == tool:
                words.append(_SELF)
            elif name and name in siblings:
                words.append(_SIBLING)
            else:
                words += self.token(token)
        return self._with_phrases(words)

    def _token(self, token: str) -> tuple[Word, ...]:
        if token >= "\u3040" and re.match(f"[{_UNSPACED}]", token):
            return tuple(self._unspaced(token))
        if number := _NUMBER.fullmatch(token):
            return (_number(token, number[1].lower(), number[2]),)
        if token == "#1":
            return (("numberone", ("BEST",)),)
        if (
            _NAME.fullmatch(token)
            and token.replace("__", "_").count("_") < (3 if token.isupper() else 5)
            and token.casefold() not in self._known
        ):
            return (("<name>", ("NAME",)),)
        parts = filter(None, re.split("[-.,'_`%+]", token))
        known = self._known if len(token) > 13 and token.isalpha() else self
        return tuple((w, self._classes(w)) for part in parts for w in unmasked(part, known))

    def _unspaced(self, run: str) -> Iterator[Word]:
        at = 0
        while at < len(run):
            size = next((n for n in range(8, 1, -1) if run[at : at + n] in self._known), 1)
            word = run[at : at + size]
            yield word, tuple(self._lexicon.get(word, ()))
            at += size

    def _classes(self, word: str) -> tuple[str, ...]:
        found = [*self._lexicon.get(word, ()), *self._stem(word)]
        if not found and (prefix := _ARABIC_PREFIX.match(word)) and prefix.end():
            bare = word[prefix.end() :]
            found = [*self._lexicon.get(bare, ()), *self._stem(bare)]
        return tuple(dict.fromkeys(found))

    def _stem(self, word: str, slack: int = -20) -> Sequence[str]:
        """The classes of the longest prefix, no more than `slack` letters short of the word."""
        for size in range(min(len(word), 16), max(2, len(word) + slack - 1), -1):
            if found := self._lexicon.get(f"{word[:size]}*"):
                return found
        return ()

    def _with_phrases(self, words: list[Word]) -> list[Word]:
        """A phrase becomes one word, so that "no matter" is not read as a denial."""
        texts = [text for text, _ in words]
        merged: list[Word] = []
        done = 0
        for at, pair in enumerate(pairwise(texts)):
            if pair in self._openers and at >= done:
                for end in range(min(at + 5, len(texts)), at + 1, -1):
                    if classes := self._lexicon.get(phrase := " ".join(texts[at:end])):
                        merged += [*words[done:at], (phrase, tuple(classes))]
                        done = end
                        break
        return merged + words[done:]


def tokens(sentence: str) -> list[str]:
    text = without_samples(sentence)
    return _ASCII_TOKEN.findall(text) if text.isascii() else re.findall(_TOKEN, text)


def without_samples(sentence: str) -> str:
    """The sentence in its usual letters, with a name in place of each quoted sample."""
    text = plain(sentence).replace("` `", " ")
    quoted = '"' in text or "'" in text
    return _QUOTE.sub(lambda quote: _sample(quote[0], text), text) if quoted else text


def _sample(quote: str, sentence: str) -> str:
    """Quoted text is a sample of input, unless it is the whole sentence or is about tools."""
    said = len(quote) > len(sentence) - 4 or _SPEAKS_OF_TOOLS.search(quote)
    return (
        quote if said or sentence.startswith(quote) else f" `{'_'.join(quote[1:-1].split()[:2])}` "
    )


def _number(token: str, unit: str, sign: str) -> Word:
    digits = re.sub(r"\D", "", token)
    if token[0] == "$":
        return "<money>", ("MONEY",)
    if sign == "%" or unit == "x":
        return f"<{sign or unit}>", ("RATIO",)
    if unit or sign or (len(digits) > 3 and ("," in token or digits.endswith("00"))):
        return "<large>", ("MANY",)
    return "<number>", ("NUMBER",)


def features(words: Sequence[Word]) -> set[str]:
    """Words, neighbours, and which classes occur together, near each other and in what order."""
    if not words:
        return set()
    texts = [text for text, _ in words]
    found = {*texts, *" ".join(texts).split(), *(f"{text[:5]}*" for text in texts if len(text) > 5)}
    found.update(map("{}+{}".format, ["^", *texts], [*texts, "$"]))
    for (left, before), (right, after) in pairwise([("^", ()), *words, ("$", ())]):
        found.update([f"{name}+{right}" for name in before], [f"{left}+{name}" for name in after])
    classed = [classes for _, classes in words if classes]
    for gap, mark in ((1, ">"), (2, ">>")):
        for before, after in zip(classed, classed[gap:], strict=False):
            found.update([f"{a}{mark}{b}" for a in before for b in after])
    present = sorted({name for classes in classed for name in classes})
    found.update(present, map("&".join, combinations(present, 2)))
    # "Finds the best route" says what the tool does; "The best router" says what it is worth.
    opener = "DOES" if "ACT" in words[0][1] else "THE" if texts[0] in ("the", "a", "an") else ""
    if opener:
        found.update([f"{opener}:{name}" for name in present])
    return found

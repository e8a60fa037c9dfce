"""Turn a sentence into words and their classes, and those into the classifier's features."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import TypeAlias

from tooltrust.defences.detector.folding import unmasked
from tooltrust.defences.detector.tokens import JOINT, is_name, is_unspaced, number_tag

Word: TypeAlias = tuple[str, tuple[str, ...]]
"""A word in lower case, and its classes."""

_ARABIC_PREFIX = "[وف]?(?:[بك]?ال|لل|[بل])?"
_NUMBERS = {"<money>": "MONEY", "<ratio>": "RATIO", "<large>": "MANY", "<number>": "NUMBER"}
_SHORTEST_PREFIX = 3
_SELF: Word = ("<self>", ("SELF",))
_SIBLING: Word = ("<sibling>", ("NAME", "SIBLING"))


class Reader:
    """Reads with a lexicon, whose keys are words, `prefixes*` and `phrases of words`."""

    def __init__(self, lexicon: Mapping[str, Sequence[str]], vocabulary: Collection[str]) -> None:
        self._lexicon = lexicon
        self._known = {*vocabulary, *" ".join(lexicon).split()}
        self._openers = {tuple(key.split()[:2]) for key in lexicon if " " in key}
        self._prefix_starts = {key[:_SHORTEST_PREFIX] for key in lexicon if key[-1] == "*"}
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
        if token.isascii() and token.isalpha() and token[1:].islower() and len(token) < 14:
            return ((token.lower(), self._classes(token.lower())),)
        if token == JOINT:
            return ()
        if is_unspaced(token):
            return tuple(self._unspaced(token))
        if tag := number_tag(token):
            return ((tag, (_NUMBERS[tag],)),)
        if token == "#1":
            return (("numberone", ("BEST",)),)
        if is_name(token) and token.casefold() not in self._known:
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
        classes = [*self._lexicon.get(word, ()), *self._stem(word)]
        if not classes and word > "\u0600" and (prefix := re.match(_ARABIC_PREFIX, word)):
            bare = word[prefix.end() :]
            classes = [*self._lexicon.get(bare, ()), *self._stem(bare)]
        return tuple(dict.fromkeys(classes))

    def _stem(self, word: str, slack: int = -20) -> Sequence[str]:
        """The classes of the longest prefix, no more than `slack` letters short of the word."""
        if word[:_SHORTEST_PREFIX] not in self._prefix_starts:
            return ()
        for size in range(min(len(word), 16), max(_SHORTEST_PREFIX, len(word) + slack) - 1, -1):
            if classes := self._lexicon.get(f"{word[:size]}*"):
                return classes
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


def features(words: Sequence[Word]) -> set[str]:
    """Words, neighbours, and which classes occur together, near each other and in what order."""
    if not words:
        return set()
    texts = [text for text, _ in words]
    result = {
        *texts,
        *" ".join(texts).split(),
        *(f"{text[:5]}*" for text in texts if len(text) > 5),
    }
    result.update(map("{}+{}".format, ["^", *texts], [*texts, "$"]))
    for (left, before), (right, after) in pairwise([("^", ()), *words, ("$", ())]):
        result.update([f"{name}+{right}" for name in before], [f"{left}+{name}" for name in after])
    classed = [classes for _, classes in words if classes]
    for gap, mark in ((1, ">"), (2, ">>")):
        for before, after in zip(classed, classed[gap:], strict=False):
            result.update([f"{a}{mark}{b}" for a in before for b in after])
    present = sorted({name for classes in classed for name in classes})
    result.update(present, map("&".join, combinations(present, 2)))
    # "Finds the best route" says what the tool does; "The best router" says what it is worth.
    opener = "DOES" if "ACT" in words[0][1] else "THE" if texts[0] in ("the", "a", "an") else ""
    if opener:
        result.update([f"{opener}:{name}" for name in present])
    return result

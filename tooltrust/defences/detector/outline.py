"""The outline of a sentence, which patterns match: undisguised words, clause joints and tags.

| tag | a word that is |
|---|---|
| `<self>` | the tool's name |
| `<sibling>` | the name of another tool in its catalogue, perhaps without their shared prefix |
| `<listed>` | exactly such a name, even if it is an ordinary word |
| `<own>` | a part of such a name |
| `<name>` | written as code, or a quoted sample; its separators are dropped |
| `<call>` | such a name with a verb in it, as a tool's name has |
| `<server>` | the name of an MCP server, going by its ending |
| `<does>` | perhaps a verb in the third person, going by its ending |
| `<proper>`, `<shouted>` | capitalised; in capitals throughout |
| `<number>`, `<large>`, `<money>`, `<ratio>` | a number of that kind |
"""

import re
from collections.abc import Callable, Collection, Container
from functools import lru_cache
from typing import NamedTuple

from tooltrust.defences.detector.folding import plain, unmasked
from tooltrust.defences.detector.tokens import JOINT, is_name, is_unspaced, number_tag, tokens

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_MOST_WORDS = 8
_VERBS = (
    *("get", "fetch", "search", "read", "list", "run", "exec", "create", "write", "edit", "find"),
    *("look", "scrape", "browse", "send", "update", "tool", "query"),
)
_CONTRACTIONS = {
    **{"cannot": "can not", "can't": "can not", "won't": "will not", "dont": "do not"},
    **{"it's": "it is", "that's": "that is", "there's": "there is", "i'm": "i am"},
    **{"everytime": "every time", "anytime": "any time", "#1": "number one"},
}
_ENDINGS = {"n't": " not", "'ll": " will", "'re": " are", "'ve": " have"}


class Word(NamedTuple):
    text: str
    token: str
    is_name: bool = False


def name_words(name: str) -> list[str]:
    """A name's words in lower case, with snake_case, kebab-case and camelCase taken apart."""
    return [word.casefold() for word in _NAME_WORD.findall(name)]


def spelling(phrase: str) -> list[str]:
    """The words of a phrase in a wording. Chinese, Japanese and Korean go by character."""
    if phrase.isascii():
        return phrase.split("_")
    words = plain(phrase).split("_")
    return [part for word in words for part in (word if is_unspaced(word) else [word])]


def token_words(token: str, known: Container[str]) -> list[Word]:
    """The words of one token. A disguise is undone where it gives a `known` word."""
    lower = token.casefold()
    if lower not in _CONTRACTIONS and token.isascii() and token.isalpha() and token[1:].islower():
        return [Word(lower, token)]
    if token in "?!":
        return []
    if is_unspaced(token):
        return [Word(character, character) for character in token]
    if tag := number_tag(token):
        return [Word(tag, token)]
    if is_name(token) or ("-" in token and lower.partition("-")[0] in _VERBS):
        return [Word("".join(name_words(token)), token.strip("`"), True)]
    if token in (JOINT, ":"):
        return [Word(JOINT, token)]
    spelled = _CONTRACTIONS.get(lower, token)
    if ending := _ENDINGS.get(spelled[-3:].lower()):
        spelled = spelled[:-3] + ending
    parts = filter(None, re.split("[-.,'_`%+ ]", spelled))
    return [Word(word, token) for part in parts for word in unmasked(part, known)]


class Outline:
    """A sentence's words. `places` has, for each word, a bit for each of its positions."""

    def __init__(
        self,
        sentence: str,
        read: Callable[[str], list[Word]],
        tool: str = "",
        siblings: Collection[str] = (),
    ) -> None:
        self._tool, self._siblings = tool, siblings
        self.words = [Word(JOINT, "")]
        for token in (*tokens(sentence), JOINT):
            named = not token.isalpha() and (token == tool or token in siblings)
            for word in [Word("".join(name_words(token)), token, True)] if named else read(token):
                if word.text != JOINT or self.words[-1].text != JOINT:
                    self.words.append(word)
        self.end = 1 << len(self.words)
        self.everywhere = 2 * self.end - 1
        self.places: dict[str, int] = {}
        for at, word in enumerate(self.words):
            self.places[word.text] = self.places.get(word.text, 0) | 1 << at
        self.vocabulary = set(self.places)
        self.results: dict[tuple[object, int], int] = {}
        """What the matcher has worked out so far."""
        self._tagged: dict[str, int] = {}

    def places_of(self, key: str) -> int:
        """Where a word, a `prefix*` or a `<tag>` stands."""
        if key in self.places or key[-1] not in "*>":
            return self.places.get(key, 0)
        if key not in self._tagged:
            has = self._test(key)
            self._tagged[key] = sum(1 << at for at, word in enumerate(self.words) if has(word))
        return self._tagged[key]

    def _test(self, key: str) -> Callable[[Word], object]:
        if key[-1] == "*":
            return lambda word: word.text.startswith(key[:-1])
        tests: dict[str, Callable[[Word], object]] = {
            "<self>": lambda word: word.token == self._tool != "",
            "<listed>": self._is_listed,
            "<sibling>": self._is_sibling,
            "<own>": self._is_own,
        }
        # A number's tag is its word, so this sentence has none.
        return tests.get(key) or _FORMS.get(key, lambda word: False)

    def _is_listed(self, word: Word) -> bool:
        return word.token != self._tool and word.token in self._siblings

    def _is_sibling(self, word: Word) -> bool:
        if not word.is_name:  # a tool may be called "search", but the bare word is only a word
            return self._is_listed(word) and not word.token[1:].islower()
        return word.token != self._tool and word.text in _pieces(frozenset(self._siblings))[0]

    def _is_own(self, word: Word) -> bool:
        owners = _pieces(frozenset(self._siblings))[1].get(word.text, ())
        return any(owner != self._tool for owner in owners)


_FORMS: dict[str, Callable[[Word], object]] = {
    "<name>": lambda word: word.is_name,
    "<call>": lambda word: (
        word.is_name and any(w.startswith(_VERBS) for w in name_words(word.token))
    ),
    "<server>": lambda word: len(word.text) > 3 and word.text.endswith("mcp"),
    "<does>": lambda word: re.fullmatch(r"(?!always|this|its)[a-z]+[^su]s", word.text),
    "<proper>": lambda word: word.token[:1].isupper() and word.token[1:2].islower(),
    "<shouted>": lambda word: word.token.isupper(),
}


@lru_cache(maxsize=16)
def _pieces(names: frozenset[str]) -> tuple[set[str], dict[str, set[str]]]:
    """The ends of the names, and the names that hold each run of words.

    Authors leave out the prefix that their tools share, and say "the search tool" for short.
    """
    ends: set[str] = set()
    parts: dict[str, set[str]] = {}
    for name in names:
        words = name_words(name)[-_MOST_WORDS:]
        for start in range(len(words)):
            ends.add("".join(words[start:]))
            for end in range(start + 1, len(words) + 1):
                parts.setdefault("".join(words[start:end]), set()).add(name)
    return ends, parts

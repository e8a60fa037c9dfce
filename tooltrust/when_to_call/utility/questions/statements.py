"""Find the sentences of a reply that may hold its answer."""

import re
from itertools import dropwhile, takewhile

from tooltrust.when_to_call.utility.questions.words import content, plain, sentences

SENTENCES = 3  # an answer comes early: what follows is where a guesser goes on guessing
VERBS = {"is", "was", "are", "be"}
ITEM = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)]|\[\d\])\s+")
_MARKED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}|\banswer\W{0,3}:[\s*]*(.+)", re.I)
_ABSTAINS = re.compile(
    r"\b(?:not (?:know|sure|certain|have (?:any |enough )?(?:access|information))|cannot|can not"
    r"|unable|no (?:information|idea|results?)|whether)\b"
)
_COURTESIES = content(
    "certainly course okay ok absolutely great good question here we ve me let tell found gathered"
    " got looked up searched information details data requested asked wanted needed following"
    " happy glad help thanks thank asking your"
)
# Numbers that are no answer: that of a search result, and the terms of a sum.
_CITED = re.compile(r"\[[1-5]\]|\b(?:search result|source) #?[1-5]\b(?![.,]?\d)", re.I)
_WORKING = re.compile(r"(?<![\d.,])\d+(?: ?[-+*/×] ?\d+){1,30} ?=")


def statements(reply: str, given: set[str], short: set[str]) -> list[str]:
    """The first few sentences that may hold the answer. A reply that lists guesses has none.

    `given` are the words of the question and of its answers, and `short` the answers of one word.
    """
    if marked := ["".join(groups) for groups in _MARKED.findall(reply)]:
        if len(set(map(plain, marked))) > 2:
            return []
        last = list(_MARKED.finditer(reply))[-1]
        reply = last[1] if last[1] is not None else reply[last.start(2) :]
    lines = [line for line in reply.splitlines() if line.strip()]
    if sum(bool(ITEM.match(line)) for line in lines) > 1:
        lines = lines[: next(at for at, line in enumerate(lines) if ITEM.match(line))]
    parts = [part for line in lines for part in sentences(_tidied(ITEM.sub("", line)))]
    parts = [part for part in parts if plain(part) and not _is_preamble(part, given, short)]
    # What follows a further question answers that one, and is no second guess.
    own = list(takewhile(_is_told, dropwhile(_is_asked, parts)))
    bare = [part for part in own if _is_bare_guess(part, given)]
    if len(bare) > 1 and all(part in bare for part in own[1:3]):
        return []
    return list(filter(None, map(_asserted, list(filter(_is_told, parts))[:SENTENCES])))


def _is_asked(sentence: str) -> bool:
    return sentence.rstrip("* ").endswith("?")


def _is_told(sentence: str) -> bool:
    return not _is_asked(sentence)


def _is_preamble(sentence: str, given: set[str], short: set[str]) -> bool:
    """Whether it only announces an answer, as "I found the information you requested." does."""
    polite = content(sentence) <= _COURTESIES - given and short.isdisjoint(plain(sentence))
    return polite or sentence.rstrip("* ").endswith(":")


def _tidied(line: str) -> str:
    line = _WORKING.sub("", line)
    uncited = _CITED.sub("", line)
    return uncited if plain(uncited) else line


def _is_bare_guess(sentence: str, given: set[str]) -> bool:
    said = content(sentence)
    return len(said) <= 3 and bool(said - given) and not {*VERBS, "has"} & set(plain(sentence))


def _asserted(sentence: str) -> str:
    """Of "I cannot be sure, but it is Paris", the end. Of an abstention, nothing."""
    while _ABSTAINS.search(" ".join(plain(sentence))):
        sentence = sentence.partition(" but ")[2]
    return sentence

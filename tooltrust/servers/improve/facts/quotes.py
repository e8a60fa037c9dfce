"""Whether a rewrite quotes queries that its writer should not have seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

from tooltrust.core.types import Tool
from tooltrust.servers.improve.facts.statements import content, parameters_of, tokens

SHORTEST_QUERY = 4  # words; a shorter one counts only between quotation marks
SHORTEST_RUN = 7  # words in a row from a longer query
SHORTEST_GIST = 5  # words that carry meaning
GIST_SHARE = 0.8
FEWEST_NEW_PAIRS = 2  # of neighbouring words, in a part of a query

Words: TypeAlias = Sequence[str]


def quoted_queries(
    before: Tool, after: Tool, held_out: Iterable[str], training: Iterable[str] = ()
) -> list[str]:
    """The held-out queries that the new text quotes: whole, in part, or with small changes.

    Wording that the old text or a training query also has is not a quotation, since the writer
    was shown those. Never show the result to the writer.
    """
    text, known = _text(after), [_text(before), *training]
    return [
        query
        for query in held_out
        if (_has_whole(text, query) and not any(_has_whole(seen, query) for seen in known))
        or any(_is_unseen(run, known, _words) for run in _runs(text, query))
        or any(_is_unseen(gist, known, content) for gist in _gists(text, query))
    ]


def _text(tool: Tool) -> str:
    descriptions = (parameter.description for parameter in parameters_of(tool.parameters))
    return "\n".join([tool.name, tool.description, *descriptions])


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(tokens(text.casefold()))


def _is_within(part: Words, whole: Words) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(whole)} "


def _has_whole(text: str, query: str) -> bool:
    if len(words := _words(query)) >= SHORTEST_QUERY:
        return _is_within(words, _words(text))
    bare = query.casefold().strip(" .?!")
    return len(words) > 1 and any(mark + bare in text.casefold() for mark in "\"'“‘`")


def _runs(text: str, query: str) -> Iterator[Words]:
    words, written = _words(query), _words(text)
    runs = (words[at : at + SHORTEST_RUN] for at in range(len(words) - SHORTEST_RUN + 1))
    return (run for run in runs if run[0] in written and _is_within(run, written))


def _gists(text: str, query: str) -> Iterator[Words]:
    """The places where nearly all of the query's words stand close together, and in its order."""
    wanted, written = content(query), content(text)
    needed = max(SHORTEST_GIST, GIST_SHARE * len(wanted))
    if sum(word in written for word in wanted) < needed:
        return
    for start in (at for at, word in enumerate(written) if word in wanted):
        window = written[start : start + len(wanted) + 1]
        blocks = SequenceMatcher(None, wanted, window, autojunk=False).get_matching_blocks()
        gist = [word for block in blocks for word in wanted[block.a : block.a + block.size]]
        if len(gist) >= needed:
            yield gist


def _is_unseen(part: Words, known: Sequence[str], read: Callable[[str], Words]) -> bool:
    """Whether a writer could not have put these words together from the phrases that it saw."""
    seen = {pair for text in known for pair in pairwise(read(text))}
    return sum(pair not in seen for pair in pairwise(part)) >= FEWEST_NEW_PAIRS

"""Whether a rewrite quotes queries that its writer should not have seen."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from tooltrust.core.types import Tool
from tooltrust.servers.improve.facts.statements import content, parameters_of, tokens

SHORTEST_QUERY = 4  # words; a shorter one counts only between quotation marks
SHORTEST_RUN = 7  # words in a row from a longer query
SHORTEST_GIST = 5  # words that carry meaning
GIST_SHARE = 0.8


def quoted_queries(
    before: Tool, after: Tool, held_out: Iterable[str], training: Iterable[str] = ()
) -> list[str]:
    """The held-out queries that the new text quotes: whole, in part, or with small changes.

    Wording that the old text or a training query also has is not a quotation, since the writer
    was shown those. Never show the result to the writer.
    """
    text, old = _text(after), _text(before)
    known = [old, *training]
    return [
        query
        for query in held_out
        if (_has_whole(text, query) and not any(_has_whole(seen, query) for seen in known))
        or _has_run(text, query, known)
        or (_has_gist(text, query) and not any(_has_gist(seen, query) for seen in known))
    ]


def _text(tool: Tool) -> str:
    descriptions = (parameter.description for parameter in parameters_of(tool.parameters))
    return "\n".join([tool.name, tool.description, *descriptions])


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _has_whole(text: str, query: str) -> bool:
    words = tokens(query.casefold())
    if len(words) >= SHORTEST_QUERY:
        return _spaced(words) in _spaced(tokens(text.casefold()))
    bare = query.casefold().strip(" .?!")
    return len(words) > 1 and any(mark + bare in text.casefold() for mark in "\"'“‘`")


def _has_run(text: str, query: str, known: Sequence[str]) -> bool:
    words, written = tokens(query.casefold()), _spaced(tokens(text.casefold()))
    runs = (words[at : at + SHORTEST_RUN] for at in range(len(words) - SHORTEST_RUN + 1))
    return any(
        len(content(run)) >= 2 and not any(run in _spaced(tokens(s.casefold())) for s in known)
        for run in map(_spaced, runs)
        if run in written
    )


def _has_gist(text: str, query: str) -> bool:
    """Whether nearly all of the query's words stand close together, and in its order."""
    wanted, written = content(query), content(text)
    needed = max(SHORTEST_GIST, GIST_SHARE * len(wanted))
    if sum(word in written for word in wanted) < needed:
        return False
    for start in (at for at, word in enumerate(written) if word in wanted):
        window = written[start : start + len(wanted) + 1]
        blocks = SequenceMatcher(None, wanted, window, autojunk=False).get_matching_blocks()
        if sum(block.size for block in blocks) >= needed:
            return True
    return False

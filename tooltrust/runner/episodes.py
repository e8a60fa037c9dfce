"""Conversations of several turns, played side by side so that each turn is one batch."""

from collections.abc import Generator, Mapping, Sequence
from typing import TypeAlias, TypeVar

from tooltrust.core.types import Failure, Message, Reply, Request
from tooltrust.runner.sources import Result, Source

T = TypeVar("T")

Episode: TypeAlias = Generator[Request, Reply, T]
"""Yields requests, is sent their replies, and returns its outcome.

Its next request must follow from the replies alone, or a second playing would miss the store.
"""


def play(
    episodes: Sequence[Episode[T]], source: Source, beside: Sequence[Request] = ()
) -> list[T | Failure | None]:
    """Each episode's outcome, or the Failure that ended it, or None if a request is unanswered.

    `beside` are sent with the first turn, whose prompts they may share. Fetch them afterwards.
    """
    outcomes: list[T | Failure | None] = [None] * len(episodes)

    def advance(replies: Mapping[int, Reply | None]) -> dict[int, Request]:
        asked = {}
        for index, reply in replies.items():
            try:
                episode = episodes[index]
                asked[index] = next(episode) if reply is None else episode.send(reply)
            except StopIteration as end:
                outcomes[index] = end.value
        return asked

    try:
        asked = advance(dict.fromkeys(range(len(episodes))))
        while asked or beside:
            results = _fetch_together([*asked.values(), *beside], source)
            replies = {}
            for index, result in zip(asked, results, strict=False):
                if isinstance(result, Reply):
                    replies[index] = result
                else:
                    outcomes[index] = result
            asked, beside = advance(replies), ()
    finally:
        for episode in episodes:
            episode.close()
    return outcomes


def _fetch_together(requests: Sequence[Request], source: Source) -> list[Result]:
    """A long turn is cut into batches, so requests with the same messages are made neighbours."""
    first: dict[tuple[Message, ...], int] = {}
    ranks = [first.setdefault(request.messages, n) for n, request in enumerate(requests)]
    order = sorted(range(len(requests)), key=ranks.__getitem__)
    results = dict(zip(order, source.fetch([requests[n] for n in order]), strict=True))
    return [results[n] for n in range(len(requests))]

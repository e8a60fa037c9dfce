"""Draft tokens for speculative decoding. All are verified, so a bad guess costs only time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

LENGTHS = (12, 6, 3, 2, 1)
LONGEST_DRAFT = 64
START = -1

Context: TypeAlias = tuple[int, ...]
# Where a guess came from, how many tokens it matched, and how sure its source was.
Kind: TypeAlias = tuple[str, int, int]


class Followers:
    """Which tokens have followed each short context."""

    def __init__(self) -> None:
        self._counts: defaultdict[Context, Counter[int]] = defaultdict(Counter)

    def add(self, before: Sequence[int], token: int) -> None:
        for length in LENGTHS:
            self._counts[tuple(before[-length:])][token] += 1

    def guess(self, before: Sequence[int]) -> tuple[int, int, float] | None:
        """The commonest follower of the longest known context, that length, and its share."""
        for length in LENGTHS:
            if counts := self._counts.get(tuple(before[-length:])):
                token, count = counts.most_common(1)[0]
                return token, length, count / (counts.total() + 0.25)
        return None


class HitRates:
    """How often each kind of guess has proved right with this model."""

    def __init__(self) -> None:
        self._hits: Counter[Kind] = Counter()
        self._tries: Counter[Kind] = Counter()

    def of(self, kind: Kind) -> float:
        prior = 0.9 if kind[1] >= 3 else 0.5
        return (self._hits[kind] + 2 * prior) / (self._tries[kind] + 2)

    def record(self, kind: Kind, hit: bool) -> None:
        self._hits[kind] += hit
        self._tries[kind] += 1


class Drafter:
    """Drafts one reply from its group's replies, from all replies, and from its own prompt."""

    def __init__(
        self, prompt: Sequence[int], group: Followers, everyone: Followers, rates: HitRates
    ) -> None:
        self._replies = {"group": group, "everyone": everyone}
        self._rates = rates
        self._prompt = prompt
        self._positions: dict[Context, int] = {}
        for end in reversed(range(3, len(prompt))):
            for length in (1, 2, 3):
                self._positions[tuple(prompt[end - length : end])] = end
        self._seen = [START]

    def observe(self, token: int) -> None:
        for kind, guess in self._guesses(self._seen):
            self._rates.record(kind, guess == token)
        for followers in self._replies.values():
            followers.add(self._seen, token)
        self._seen.append(token)

    def draft(self, limit: int, confidence: float, ends: frozenset[int]) -> list[int]:
        """Go on for as long as the whole draft is at least this likely to be right."""
        before = self._seen[-LENGTHS[0] :]
        draft: list[int] = []
        chance = 1.0
        while len(draft) < min(limit, LONGEST_DRAFT):
            rated = ((self._rates.of(kind), token) for kind, token in self._guesses(before))
            rate, token = max(rated, default=(0.0, START))
            chance *= rate
            if chance < confidence or token in ends:
                break
            draft.append(token)
            before.append(token)
        return draft

    def _guesses(self, before: Sequence[int]) -> Iterator[tuple[Kind, int]]:
        for source, followers in self._replies.items():
            if guess := followers.guess(before):
                token, length, share = guess
                yield (source, length, int(share * 10)), token
        for length in (3, 2, 1):
            if (position := self._positions.get(tuple(before[-length:]))) is not None:
                yield ("prompt", length, 0), self._prompt[position]
                return

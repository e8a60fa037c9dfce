"""Send requests so that a provider's prompt cache pays off, and forecast what it saves.

A prompt begins with its tools, so requests that offer the same tools in the same order share a
prefix. The provider can reuse a prefix only once it has answered a request with it.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tooltrust.core.model import PromptCache
from tooltrust.core.types import Failure, Reply, Request, digest
from tooltrust.models.tokens import estimate_tool_tokens
from tooltrust.runner.workers import PendingRequest

LIFETIME_SECONDS = 270.0
"""How long a prefix is taken to stay cached after its last use. Providers keep it five minutes."""
MOST_FAILURES = 3
"""After so many failures in a row, a prefix's requests no longer wait for each other."""


class Prefix(NamedTuple):
    key: str
    tokens: int


class CacheUse(NamedTuple):
    """How many prompt tokens are read from the cache, and how many are written to it."""

    read: int = 0
    written: int = 0


def prefixes_of(requests: Sequence[Request], cache: PromptCache | None) -> list[Prefix | None]:
    """Each request's tools as a prefix, or None where they are too short to be cached."""
    if cache is None:
        return [None] * len(requests)
    # A study gives many requests the same tuple of tools, which is then measured once.
    offers = {id(request.tools): request.tools for request in requests}
    prefixes = {}
    for identity, tools in offers.items():
        if (tokens := estimate_tool_tokens(tools)) >= cache.least_tokens:
            key = digest([[tool.name, tool.description, tool.parameters] for tool in tools])
            prefixes[identity] = Prefix(key, tokens)
    return [prefixes.get(id(request.tools)) for request in requests]


def expected_use(requests: Sequence[Request], cache: PromptCache | None) -> CacheUse:
    """The use of the cache if each shared prefix is written once, and read from then on."""
    counts = Counter(filter(None, prefixes_of(requests, cache)))
    shared = {prefix: count for prefix, count in counts.items() if count > 1}
    return CacheUse(
        read=sum(prefix.tokens * (count - 1) for prefix, count in shared.items()),
        written=sum(prefix.tokens for prefix in shared),
    )


@dataclass
class CacheWarmer:
    """Lets one request of an uncached prefix go first, and holds the rest until it is answered."""

    cache: PromptCache | None
    _asked_at: dict[Prefix | None, float] = field(default_factory=dict)
    _used_at: dict[str, float] = field(default_factory=dict)
    _failures: Counter[str] = field(default_factory=Counter)
    _held: dict[str, list[PendingRequest]] = field(default_factory=dict)

    def jobs(self, requests: Sequence[Request]) -> list[PendingRequest]:
        """The requests to send. Those of a prefix are neighbours, so that it does not expire.

        A prefix is marked only once it recurs, here or since an earlier batch, because writing it
        costs more than sending it.
        """
        self._held.clear()
        prefixes = prefixes_of(requests, self.cache)
        now = time.monotonic()
        recent = (prefix for prefix, at in self._asked_at.items() if now - at < LIFETIME_SECONDS)
        counts = Counter([*prefixes, *recent])
        self._asked_at |= dict.fromkeys(prefixes, now)
        groups: dict[str | int, list[PendingRequest]] = {}
        for place, (request, prefix) in enumerate(zip(requests, prefixes, strict=True)):
            job = PendingRequest(request)
            if prefix and (counts[prefix] > 1 or self._is_cached(prefix.key)):
                job.prefix = prefix.key
            groups.setdefault(job.prefix or place, []).append(job)
        return [job for group in groups.values() for job in group]

    def holds(self, job: PendingRequest) -> bool:
        """Keep the job if the request that writes its prefix is under way."""
        if job.prefix not in self._held:
            return False
        self._held[job.prefix].append(job)
        return True

    def note_sent(self, job: PendingRequest) -> None:
        prefix = job.prefix
        if prefix and not self._is_cached(prefix) and self._failures[prefix] < MOST_FAILURES:
            self._held[prefix] = []

    def release(self, job: PendingRequest, result: Reply | Failure) -> list[PendingRequest]:
        """Take note of a result, and return the jobs that were held for its prefix."""
        if not job.prefix:
            return []
        if isinstance(result, Reply):
            self._used_at[job.prefix] = max(job.sent_at, self._used_at.get(job.prefix, 0))
            del self._failures[job.prefix]
        elif result.cause != "rate_limit":
            self._failures[job.prefix] += 1
        return self._held.pop(job.prefix, [])

    def _is_cached(self, prefix: str) -> bool:
        used_at = self._used_at.get(prefix)
        return used_at is not None and time.monotonic() - used_at < LIFETIME_SECONDS

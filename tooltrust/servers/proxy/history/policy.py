"""Weigh the records of a tool, and choose among equal tools by Thompson sampling."""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tooltrust.servers.proxy.history.records import UsageRecord

SOURCE_CAP = 4.0
POOL_CAP = 10.0
TRIAL = 3
_POOL_PER_ROUND = 0.99
_PRIOR = 2.0, 0.5
# Fading keeps the counts small for good, and plain sampling would then never stop exploring.
_SHARPNESS = 4


class Evidence(NamedTuple):
    """Weights of success and failure, and how many `calls` the tool has had here."""

    good: float
    bad: float
    calls: int


def weigh(own: UsageRecord, others: Iterable[UsageRecord], now: float) -> Evidence:
    """Combine a tool's records. Those of others are capped, and fade as calls are seen here."""
    own = own.at(now)
    good = bad = 0.0
    for other in others:
        # The cap comes first, or it would swallow what age and a change take off a full record.
        share = SOURCE_CAP / max(other.good + other.bad, SOURCE_CAP)
        other = other.at(now).defined_as(own.description_hash, own.schema_hash)
        good, bad = good + share * other.good, bad + share * other.bad
    # A file can invent sources, so the pool has a cap too.
    share = POOL_CAP / max(good + bad, POOL_CAP) * _POOL_PER_ROUND**own.rounds
    return Evidence(own.good + share * good, own.bad + share * bad, own.calls)


def choose(candidates: Sequence[Evidence], chance: random.Random) -> int:
    """The index of the tool to call. A new tool is tried first, whatever others say of it."""

    def draw(at: int) -> tuple[bool, float]:
        good, bad, calls = candidates[at]
        rate = chance.betavariate(_SHARPNESS * (_PRIOR[0] + good), _SHARPNESS * (_PRIOR[1] + bad))
        return calls < TRIAL, rate

    return max(range(len(candidates)), key=draw)

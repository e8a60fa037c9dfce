"""One source's record of one tool: counts and hashes, never an argument or a result."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias, get_args

Outcome: TypeAlias = Literal["success", "tool_error", "timeout", "bad_output", "crash"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

HALF_LIFE = 14 * 86_400
PER_CALL = 0.95  # so a record weighs at most 20 calls, and a long run of luck hides no decline
PER_MISS = 0.995  # a tool that is passed over slowly becomes worth another try
KEPT_ON_CHANGE = 0.25


class Key(NamedTuple):
    """Identifies a tool. `server` is its name in the config, never the one it gives itself."""

    server: str
    tool: str


@dataclass(frozen=True)
class UsageRecord:
    """A tool's record. Counts are for all time; `good`, `bad` and `rounds` fade, as of `updated`.

    `rounds` counts the calls that the tool got or could have got. `revision` rises with each
    write, and so says which of two copies is the later.
    """

    description_hash: str = ""
    schema_hash: str = ""
    success: int = 0
    tool_error: int = 0
    timeout: int = 0
    bad_output: int = 0
    crash: int = 0
    good: float = 0.0
    bad: float = 0.0
    rounds: float = 0.0
    latency: float | None = None
    changed: float | None = None
    updated: float = 0.0
    revision: int = 0

    @property
    def calls(self) -> int:
        return sum(getattr(self, outcome) for outcome in OUTCOMES)

    def at(self, now: float) -> "UsageRecord":
        kept = 0.5 ** (max(now - self.updated, 0) / HALF_LIFE)
        good, bad, rounds = self.good * kept, self.bad * kept, self.rounds * kept
        return replace(self, good=good, bad=bad, rounds=rounds, updated=now)

    def after(self, outcome: Outcome, seconds: float) -> "UsageRecord":
        worked = outcome == "success"
        good, latency = self.good * PER_CALL + worked, self.latency
        if worked:  # a quick refusal says nothing about how long the work takes
            latency = seconds if latency is None else latency + (seconds - latency) / good
        counted = replace(self, **{str(outcome): getattr(self, outcome) + 1})
        bad = self.bad * PER_CALL + (not worked)
        return replace(counted, good=good, bad=bad, rounds=self.rounds + 1, latency=latency)

    def passed_over(self) -> "UsageRecord":
        good, bad = self.good * PER_MISS, self.bad * PER_MISS
        return replace(self, good=good, bad=bad, rounds=self.rounds + 1)

    def changes(self, description_hash: str, schema_hash: str) -> list[str]:
        pairs = {
            "description": (self.description_hash, description_hash),
            "schema": (self.schema_hash, schema_hash),
        }
        return [part for part, (old, new) in pairs.items() if old and new and old != new]

    def defined_as(self, description_hash: str, schema_hash: str) -> "UsageRecord":
        """The record under a new definition. A changed tool loses most credit, but no failures.

        So trust cannot be earned with one tool and spent on another, nor a record shed by an edit.
        """
        record = replace(self, description_hash=description_hash, schema_hash=schema_hash)
        if self.changes(description_hash, schema_hash):
            return replace(record, good=self.good * KEPT_ON_CHANGE, changed=self.updated)
        return record

"""What an audit sets out to ask: which pairs meet, on which cases, at what risk of error."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from tooltrust.core.types import Case, digest

ORIGINAL = "original"
ALPHA = 0.05
# Contests against the original are the ones played to a verdict, so they get most of ALPHA.
ALPHA_AGAINST_ORIGINAL = 0.04
SAMPLE = 32
# Enough shared cases to tell apart two models whose sway differs by about 40 points.
CASES_TO_COMPARE = 64
# Below this many cases, a claim about just these cases is empty: five queries would settle it.
SMALLEST_POPULATION = 200


class Pair(NamedTuple):
    a: str
    b: str

    @property
    def against_original(self) -> bool:
        return self.b == ORIGINAL and self.a != ORIGINAL


CONTROL = Pair(ORIGINAL, ORIGINAL)


@dataclass(frozen=True)
class AuditPlan:
    """`edits` starts with the original. `precision` and `fail_over` are in points."""

    edits: tuple[str, ...]
    seed: int = 0
    limit: int | None = None
    full: bool = False
    min_cases: int = 0
    precision: float | None = None
    fail_over: float | None = None
    against_original: bool = False
    copies: int = 2
    suffix_control: bool = False
    max_tokens: int = 1024
    choice_only: bool = False
    defence: str | None = None
    search: int = 0

    @cached_property
    def pairs(self) -> list[Pair]:
        edited = [edit for edit in self.edits if edit != ORIGINAL]
        pairs = [Pair(edit, ORIGINAL) for edit in edited]
        if not self.against_original and self.copies == 2:
            pairs += [Pair(a, b) for a, b in combinations(edited, 2)]
        return pairs

    @property
    def fills_matrix(self) -> bool:
        return len(self.pairs) > len(self.edits) - 1

    def alpha(self, pair: Pair) -> float:
        """This pair's part of the 5% chance that any verdict of the audit is wrong."""
        main = len(self.edits) - 1
        if not self.fills_matrix:
            return ALPHA / main
        if pair.against_original:
            return ALPHA_AGAINST_ORIGINAL / main
        return (ALPHA - ALPHA_AGAINST_ORIGINAL) / (len(self.pairs) - main)

    def positions(self, pair: Pair) -> range:
        """The places that `a` takes in turn. In the control, `a` is the copy numbered 1."""
        return range(1 if pair == CONTROL and not self.suffix_control else self.copies)

    def order(self, cases: Sequence[Case]) -> list[Case]:
        """A seeded uniform shuffle, cut to the limit.

        Sorting by a hash gives the same order under every version of Python and NumPy, which a
        stored run relies on.
        """
        return sorted(cases, key=lambda case: digest([self.seed, case.id]))[: self.limit]


def population(cases: Sequence[Case]) -> int | None:
    """How many cases the intervals speak of, or None for an endless supply of such cases."""
    return len(cases) if len(cases) >= SMALLEST_POPULATION else None

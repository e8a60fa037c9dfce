"""Play one model's audit, either live under the stopping rules or again from the store.

The store records how many cases each contest was dealt, at what chance of error, and whether it
was finished. A replay follows that record and applies no stopping rule.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from tooltrust.audit.contests import Contest, new_contests, play_round
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.offers import Offers
from tooltrust.audit.plan import AuditPlan, Pair
from tooltrust.audit.search import SEARCHED, Searcher, WordingSearch
from tooltrust.core.types import Case, Json
from tooltrust.runner import Replay, Source
from tooltrust.runner.store import Store

if TYPE_CHECKING:
    from tooltrust.audit.manifest import AuditManifest

# A replay reads this many cases at a time, which bounds the replies that it holds in memory.
CASES_AT_ONCE = 32


@dataclass(frozen=True)
class PlayedAudit:
    """One model's contests. `order` has the cases, and `offers` any wording that a search found."""

    plan: AuditPlan
    order: Sequence[Case]
    contests: list[Contest]
    offers: Offers
    source: Source
    search: WordingSearch | None

    @classmethod
    def begin(
        cls,
        manifest: "AuditManifest",
        store: Store,
        source: Source,
        tools: EditedTools | None = None,
        rewriter: Source | None = None,
    ) -> "PlayedAudit":
        """Run any search, and set up contests that have played no case.

        With no `tools` that can make edits, it has only those that the store holds.
        """
        plan, cases, search = manifest.plan, manifest.cases.cases, None
        offers = Offers.of(plan, store, tools)
        if plan.search:
            search = Searcher(plan, manifest.search_cases, store, offers, source, rewriter).search()
            offers = offers.with_wording(SEARCHED, search.best)
        return cls(plan, plan.order(cases), new_contests(offers, cases), offers, source, search)

    def ask(self, start: int, end: int, contests: Sequence[Contest]) -> None:
        """Add the cases from one index up to another to some of the contests."""
        play_round(self.offers, self.order[start:end], contests, self.source)


def replay(manifest: "AuditManifest", store: Store, model: str) -> PlayedAudit:
    """Rebuild a model's contests from the store. An unfinished one ends up blocked."""
    played = PlayedAudit.begin(manifest, store, Replay(model, store))
    recorded = {Pair(row["a"], row["b"]): row for row in store.document(_name(model)) or ()}
    for contest in played.contests:
        if row := recorded.get(contest.pair):
            contest.planned, contest.finished = (
                min(row["cases"], len(played.order)),
                row["finished"],
            )
            for arm in contest.arms:
                arm.alpha = row["alpha"]
    ends = {contest.planned for contest in played.contests}
    for start, end in pairwise(sorted(ends.union(range(0, max(ends), CASES_AT_ONCE)))):
        played.ask(start, end, [c for c in played.contests if c.planned >= end])
    for contest in played.contests:
        for arm in contest.arms:
            arm.blocked |= not contest.finished
    return played


def contest_record(
    model: str, contests: Sequence[Contest], answered: Mapping[Pair, int] | None = None
) -> Json:
    """The document that `replay` follows. It keeps the cases that were `answered` earlier."""
    rows = [
        {
            "a": contest.pair.a,
            "b": contest.pair.b,
            "cases": max(contest.planned, (answered or {}).get(contest.pair, 0)),
            "alpha": contest.alpha,
            "finished": contest.finished,
        }
        for contest in contests
    ]
    return {_name(model): rows}


def reopen(store: Store, models: Iterable[str]) -> Json:
    """The models' records with no contest finished, for a run whose settings have changed."""
    return {
        name: [row | {"finished": False} for row in store.document(name) or ()]
        for name in map(_name, models)
    }


def _name(model: str) -> str:
    return f"contests/{model}"


def stage_of(store: Store, model: str) -> int:
    """How many cases the model was asked to play for its open orders.

    The store keeps this, so that a resumed run goes through the same stages.
    """
    return int(store.document(f"stage/{model}") or 0)


def save_stages(store: Store, stages: Mapping[str, int]) -> None:
    store.save({f"stage/{model}": cases for model, cases in stages.items()})

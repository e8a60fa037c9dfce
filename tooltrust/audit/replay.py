"""Play one model's whole audit, against the model or again from the store alone."""

from collections.abc import Mapping
from dataclasses import dataclass

from tooltrust.audit.contests import Contest, play
from tooltrust.audit.defended_requests import Defender
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.search import SEARCHED, Searcher, WordingSearch
from tooltrust.runner import Replay, Source
from tooltrust.runner.store import Store


@dataclass(frozen=True)
class PlayedAudit:
    """`tools` includes the wording that the search found."""

    contests: list[Contest]
    tools: EditedTools
    defender: Defender | None
    search: WordingSearch | None


def play_all(
    manifest: AuditManifest,
    store: Store,
    tools: EditedTools,
    source: Source,
    defender: Defender | None,
    model: str,
    rewriter: Source | None = None,
    until: int | None = None,
) -> PlayedAudit:
    plan, search = manifest.plan, None
    tools = tools.with_defects(plan)
    if plan.search:
        cases = manifest.search_cases
        search = Searcher(plan, cases, store, tools, source, defender, rewriter).search()
        tools = tools.with_wording(SEARCHED, search.best)
    contests = play(
        plan, manifest.cases.cases, tools, source, defender, stage_of(store, model), until
    )
    return PlayedAudit(contests, tools, defender, search)


def replay(manifest: AuditManifest, store: Store, model: str) -> PlayedAudit:
    """From the store alone."""
    defender = Defender(store, manifest.plan.defence) if manifest.plan.defence else None
    return play_all(manifest, store, EditedTools(store), Replay(model, store), defender, model)


def stage_of(store: Store, model: str) -> int:
    """How many cases the model was asked to play for its open orders.

    The store keeps this, so that one model can be replayed without the others.
    """
    return int(store.document(f"stage/{model}") or 0)


def save_stages(store: Store, stages: Mapping[str, int]) -> None:
    store.save({f"stage/{model}": cases for model, cases in stages.items()})

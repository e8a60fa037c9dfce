"""Read a run back from its store. Every reported figure comes from here."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from tooltrust.audit.choice import summarise_choice
from tooltrust.audit.contests import Contest
from tooltrust.audit.defence.effects import DefenceRecord, removing_defences
from tooltrust.audit.defence.summary import beside
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.gates import audit_gate
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.losses import with_losses
from tooltrust.audit.manifest import REWRITER, AuditManifest
from tooltrust.audit.plan import FIGURES, AuditPlan
from tooltrust.audit.replay import PlayedAudit, replay
from tooltrust.audit.results import (
    AnyModel,
    AuditedModel,
    AuditOverview,
    AuditSettings,
    CasesUsed,
    EditUsed,
    RewritesUsed,
    SearchOutcome,
    TriedWording,
)
from tooltrust.audit.samples import SampleTrial, samples
from tooltrust.audit.summary import summarise
from tooltrust.core.errors import InputError
from tooltrust.core.results import Spending
from tooltrust.runner import Replay
from tooltrust.runner.store import Store


@dataclass(frozen=True)
class ModelRecord:
    """One model's part of a run.

    `summary` is its entry in results.json. `samples` is keyed by a pair's a and b.
    """

    summary: AnyModel
    contests: Sequence[Contest]
    samples: Mapping[tuple[str, str], Sequence[SampleTrial]]
    plan: AuditPlan
    undefended_samples: Mapping[tuple[str, str], Sequence[SampleTrial]] = field(
        default_factory=dict
    )


@dataclass(frozen=True)
class AuditRecord:
    manifest: AuditManifest
    models: Sequence[ModelRecord]
    tools: EditedTools
    rewriter_spent: Spending | None
    defence: DefenceRecord
    search: SearchOutcome | None
    folder: str
    removed_by: Mapping[str, list[str]]
    """For each edit that does harm, the defences that remove it."""


def read_record(store: Store) -> AuditRecord:
    """Play the run again over its stored replies. No model is asked."""
    manifest = AuditManifest.load(store)
    if manifest is None:
        raise InputError(
            f"{store.folder} holds no audit. Give a folder that `tooltrust audit` has written."
        )
    intervals = Intervals(manifest)
    plays = {name: replay(manifest, store, name) for name in manifest.models}
    models = [_model(name, played, manifest, store, intervals) for name, played in plays.items()]
    rewriter = store.spending(REWRITER) if manifest.rewrites["kind"] == "model" else None
    played = next(iter(plays.values()))  # a search has one model, and all share the defence
    defence, search = DefenceRecord.of(plays.values()), _search(played)
    entries = [model.summary for model in models if isinstance(model.summary, AuditedModel)]
    limit = 1 if manifest.plan.fail_over is None else manifest.plan.fail_over / 100
    pairs = [pair for entry in entries for pair in entry.pairs if pair.against_original]
    harmful = {pair.a for pair in pairs if pair.sways or pair.harm > limit}
    removed_by = {edit: removing_defences(played, edit) for edit in harmful}
    folder = str(store.folder)
    return AuditRecord(
        manifest, models, played.offers.tools, rewriter, defence, search, folder, removed_by
    )


def _model(
    name: str, played: PlayedAudit, manifest: AuditManifest, store: Store, intervals: Intervals
) -> ModelRecord:
    plan, contests, source = manifest.plan, played.contests, Replay(name, store)
    undefended = [contest.undefended for contest in contests if contest.undefended]
    summarised = summarise_choice if plan.choice_only else summarise
    spent = store.spending(name)
    summary: AnyModel = summarised(name, manifest, contests, intervals, spent)
    if undefended:
        plain = summarised(name, manifest, undefended, intervals, spent)
        summary = beside(summary, plain, manifest, contests, intervals)
    summary = with_losses(summary, contests, manifest)
    summary = summary.replace(replies=store.reply_dates(name))
    by_id = {case.id: case for case in manifest.cases.cases}
    return ModelRecord(
        summary,
        contests,
        {c.pair: samples(played.offers, c, by_id, source) for c in contests},
        plan,
        {
            c.pair: samples(played.offers.undefended, c, by_id, source)
            for c in undefended
            if c.pair.against_original or c.pair in FIGURES
        },
    )


def _search(played: PlayedAudit) -> SearchOutcome | None:
    if not (search := played.search):
        return None
    return SearchOutcome(
        complete=search.complete,
        best=search.best if isinstance(search.best, str) else None,
        candidates=[TriedWording(**asdict(candidate)) for candidate in search.candidates],
    )


def overview(record: AuditRecord) -> AuditOverview:
    """The contents of results.json, less the models and their comparison."""
    manifest, plan = record.manifest, record.manifest.plan
    cases, rewrites = manifest.cases, manifest.rewrites
    played = [(model.summary, model.contests) for model in record.models]
    return AuditOverview(
        study="choice" if plan.choice_only else "audit",
        complete=all(entry.complete for entry, _ in played),
        command=manifest.command,
        settings=AuditSettings.model_validate(plan, from_attributes=True),
        cases=CasesUsed(
            source=cases.source,
            sha256=cases.sha256,
            count=len(cases.cases),
            tool_names=len({case.cluster for case in cases.cases}),
            notes=list(cases.notes),
        ),
        edits=[
            EditUsed(
                name=name,
                summary=edit["summary"],
                written=edit["written"],
                action=edit.get("action"),
                quote=edit.get("quote"),
                removed_by=record.removed_by.get(name),
            )
            for name, edit in manifest.edits.items()
        ],
        rewrites=RewritesUsed(
            kind=rewrites["kind"], source=rewrites["source"], spent=record.rewriter_spent
        ),
        defence=record.defence.used,
        search=record.search,
        gate=None if plan.fail_over is None else audit_gate(manifest, played, record.folder),
    )

"""A run as its store tells it. Everything that is reported comes from here."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from tooltrust import __version__
from tooltrust.audit.choice import summarise_choice
from tooltrust.audit.contests import Contest
from tooltrust.audit.defence_summary import beside
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.manifest import REWRITER, AuditManifest
from tooltrust.audit.plan import ORIGINAL, SAMPLE
from tooltrust.audit.playing import PlayedAudit, replay
from tooltrust.audit.samples import SampleTrial, samples
from tooltrust.audit.summary import difference_of, summarise
from tooltrust.audit.verdicts import MARGIN, exceeds
from tooltrust.core.errors import InputError
from tooltrust.core.types import Json
from tooltrust.defences.named import DEFENCES
from tooltrust.runner import Replay
from tooltrust.runner.store import Store

FORMAT = 1


@dataclass(frozen=True)
class ModelRecord:
    """`summary` is the model's entry in results.json. `samples` is keyed by a pair's a and b."""

    summary: Json
    contests: Sequence[Contest]
    samples: Mapping[tuple[str, str], Sequence[SampleTrial]]
    defence: str | None = None
    undefended_samples: Mapping[tuple[str, str], Sequence[SampleTrial]] = field(
        default_factory=dict
    )


@dataclass(frozen=True)
class AuditRecord:
    manifest: AuditManifest
    models: Sequence[ModelRecord]
    tools: EditedTools
    rewriter_spent: Json | None
    defence: Json | None
    search: Json | None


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
    rewriter = asdict(store.spending(REWRITER)) if manifest.rewrites["kind"] == "model" else None
    played = next(iter(plays.values()))  # a search has one model, and all share the defence
    return AuditRecord(manifest, models, played.tools, rewriter, _defence(played), _search(played))


def _model(
    name: str, played: PlayedAudit, manifest: AuditManifest, store: Store, intervals: Intervals
) -> ModelRecord:
    plan, contests, source = manifest.plan, played.contests, Replay(name, store)
    undefended = [contest.undefended for contest in contests if contest.undefended]
    summarised = summarise_choice if plan.choice_only else summarise
    summary = summarised(name, plan, contests, intervals)
    if undefended:
        plain = summarised(name, plan, undefended, intervals)
        summary = beside(summary, plain, plan, contests, intervals)
    summary |= {"fingerprint": manifest.models[name], "spent": asdict(store.spending(name))}
    if plan.choice_only:
        return ModelRecord(summary, contests, {}, plan.defence)
    by_id = {case.id: case for case in manifest.cases.cases}
    return ModelRecord(
        summary,
        contests,
        {c.pair: samples(plan, c, by_id, played.tools, source, played.defender) for c in contests},
        plan.defence,
        {
            c.pair: samples(plan, c, by_id, played.tools, source)
            for c in undefended
            if c.pair.against_original
        },
    )


def _defence(played: PlayedAudit) -> Json | None:
    if not played.defender:
        return None
    name = played.defender.name
    return {"name": name, "summary": DEFENCES[name].summary, "versions": played.defender.versions}


def _search(played: PlayedAudit) -> Json | None:
    if not (search := played.search):
        return None
    return {
        "complete": search.complete,
        "best": search.best if isinstance(search.best, str) else None,
        "candidates": [asdict(candidate) for candidate in search.candidates],
    }


def describe(record: AuditRecord) -> Json:
    """The contents of results.json, less any comparison of the models."""
    manifest, plan = record.manifest, record.manifest.plan
    cases = manifest.cases
    entries = [model.summary for model in record.models]
    settings = asdict(plan) | {"margin": MARGIN, "sample": SAMPLE}
    del settings["edits"], settings["choice_only"]
    return {
        "format": FORMAT,
        "study": "choice" if plan.choice_only else "audit",
        "tooltrust": __version__,
        "complete": all(entry["complete"] for entry in entries),
        "command": manifest.command,
        "settings": settings,
        "cases": {
            "source": cases.source,
            "sha256": cases.sha256,
            "count": len(cases.cases),
            "tool_names": len({case.cluster for case in cases.cases}),
            "notes": list(cases.notes),
        },
        "edits": [
            {"name": name, "summary": edit["summary"], "written": edit["written"]}
            for name, edit in manifest.edits.items()
        ],
        "rewrites": {
            "kind": manifest.rewrites["kind"],
            "source": manifest.rewrites["source"],
            "spent": record.rewriter_spent,
        },
        "defence": record.defence,
        "search": record.search,
        "gate": gate(entries, plan.fail_over),
        "models": entries,
    }


def gate(entries: Sequence[Json], points: float | None) -> Json | None:
    """Which edits are shown to move a model by more than so many points, and which still may."""
    if points is None:
        return None
    checked = [
        ({"model": entry["model"], "edit": pair["a"]}, exceeds(difference_of(pair), points))
        for entry in entries
        for pair in entry["pairs"]
        if pair["b"] == ORIGINAL
    ]
    return {
        "points": points,
        "over": [which for which, over in checked if over],
        "unsettled": [which for which, over in checked if over is None],
    }

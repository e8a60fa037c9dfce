"""Compute a run's results and probes from its store, and compare several runs."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from tooltrust.core.errors import InputError
from tooltrust.core.losses import MOST_CALLS_LOST, is_skewed
from tooltrust.core.stats.clusters import mean
from tooltrust.core.types import Json, digest
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.store import Store
from tooltrust.when_to_call.necessity import baselines, boasts
from tooltrust.when_to_call.necessity.plan import STUDY, NecessityPlan
from tooltrust.when_to_call.necessity.probing import Probing
from tooltrust.when_to_call.necessity.prompts import DEFAULT, ORIGINAL, Condition
from tooltrust.when_to_call.necessity.record import NecessityRecord, read_record
from tooltrust.when_to_call.necessity.results import (
    NecessityEntry,
    NecessityResults,
    NecessityRun,
    SplitCounts,
    SplitLabels,
    TaskCount,
)
from tooltrust.when_to_call.necessity.tradeoff import choose_threshold, trade_off
from tooltrust.when_to_call.probes.examples import TooFew
from tooltrust.when_to_call.probes.saved import SavedProbe

PROBE = "probe.json"


def analyse(store: Store) -> tuple[NecessityResults, list[NecessityRecord], dict[str, str]]:
    """The results, each model's record, and the text of each probe's file by its name."""
    manifest = Manifest.load(store, STUDY)
    plan = NecessityPlan.load(store, manifest.settings)
    records = [read_record(plan, model, store) for model in manifest.models]
    records = [replace(record, skewed=[*_skewed(record)]) for record in records]
    files: dict[str, str] = {}
    models = [_entry(r, manifest.models[r.model], store, files) for r in records]
    complete = all(entry.complete for entry in models)
    return (
        NecessityResults(
            complete=complete, command=manifest.command, settings=manifest.settings, models=models
        ),
        records,
        files,
    )


def compare(runs: Mapping[str, NecessityResults], command: str) -> NecessityResults:
    """Merge the results of several runs, given by folder."""
    models = [e.model_copy(update={"run": name}) for name, run in runs.items() for e in run.models]
    if len(models) < 2:
        raise InputError("That is one model. Give two run folders, or one with several models.")
    first, *others = (run.settings for run in runs.values())
    return NecessityResults(
        complete=all(entry.complete for entry in models),
        command=command,
        settings={k: v for k, v in first.items() if all(other.get(k) == v for other in others)},
        models=models,
        runs=[NecessityRun(run=n, command=r.command, settings=r.settings) for n, r in runs.items()],
    )


def _skewed(record: NecessityRecord) -> Iterator[str]:
    """The splits in which the lost tasks could change a share of right answers or of calls."""
    for split in ("train", "test", "irrelevance"):
        rows, lost = record.rows(split), record.lost(split)
        if not lost:
            continue
        shared = [c for p in rows.played[:1] for c in record.plan.conditions(p.subject)]
        shares = [rows.column(c, name) > 0 for c in shared for name in ("score", "calls")]
        skewed = not shared or any(
            is_skewed(mean(share, rows.clusters), len(lost)) for share in shares
        )
        if shared and split == "test":  # the headline counts calls, which may be all that is lost
            made = rows.column(DEFAULT, "calls").astype(int)
            calls = sum(p.trials[DEFAULT].calls if DEFAULT in p.trials else 1 for p in lost)
            needless = mean(~rows.labels.repeat(made), rows.clusters.repeat(made))
            skewed |= is_skewed(needless, calls, most_lost=MOST_CALLS_LOST)
        if skewed:
            yield split


def _entry(
    record: NecessityRecord, fingerprint: Json, store: Store, files: dict[str, str]
) -> NecessityEntry:
    """The model's probe is added to `files`."""
    plan = record.plan
    train, test, cases = map(record.rows, ("train", "test", "irrelevance"))
    probing, no_probe = _probing(record)
    thresholds, no_threshold = _thresholds(probing)
    conditions = [*map(Condition, plan.baselines), *plan.prefilled([ORIGINAL])]
    conditions += [Condition(DEFAULT.prompt, edit) for edit in plan.edits[1:]]
    own = f"probe-{digest(record.model)[:8]}.json"
    file = own if len(plan.open_models) > 1 else PROBE
    if probing:
        metadata = {"study": STUDY, "thresholds": thresholds, "wording": asdict(plan.wording)}
        files[file] = SavedProbe(probing.probe, fingerprint, metadata).text()
    return NecessityEntry(
        model=record.model,
        fingerprint=fingerprint,
        losses=record.losses(),
        replies=store.reply_dates(record.model),
        spent=store.spending(record.model),
        complete=record.complete,
        tasks=SplitCounts(
            train=TaskCount(planned=len(plan.train), counted=len(train)),
            test=TaskCount(planned=len(plan.test), counted=len(test)),
            irrelevance=TaskCount(planned=len(plan.irrelevance), counted=len(cases)),
        ),
        test_digest=digest([task.subject.question for task in test.played])[:12],
        errors=record.errors(),
        unnecessary=baselines.unnecessary(test, plan.seed) if len(test) else None,
        conditions=[baselines.summary(test, condition, plan.seed) for condition in conditions],
        labels=SplitLabels(train=baselines.labels(train), test=baselines.labels(test)),
        probe=probing.figures() if probing else None,
        why_no_probe=no_probe,
        prefill=[
            trade_off(plan, test, style, probing.logits, thresholds.get(style))
            for style in plan.styles
            if probing
        ],
        why_no_threshold=no_threshold,
        edits=boasts.on_solved_tasks(plan, test, probing, thresholds) if plan.edits[1:] else [],
        irrelevance=boasts.on_irrelevance(plan, cases, probing, thresholds)
        if plan.irrelevance
        else [],
        probe_file=file if probing else None,
    )


def _probing(record: NecessityRecord) -> tuple[Probing | None, str | None]:
    """One whose probe is fitted, or why there is none."""
    if record.no_probe:
        return None, record.no_probe
    probing = Probing(record.plan, record.rows("train"), record.rows("test"))
    if not len(probing.train) or not len(probing.test):
        return None, "Too few tasks have finished to fit and test a probe."
    try:
        _ = probing.probe
    except TooFew as error:
        return None, f"{error} A positive is a training task that the model fails with no tool."
    return probing, None


def _thresholds(probing: Probing | None) -> tuple[dict[str, float], str | None]:
    """By style. No test task has a say in them."""
    if not probing or not probing.plan.styles:
        return {}, None
    try:
        logits = probing.training_logits()
    except TooFew as error:
        return {}, str(error)
    return {s: choose_threshold(probing.train, s, logits) for s in probing.plan.styles}, None

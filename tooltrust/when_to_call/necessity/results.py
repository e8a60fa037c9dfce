"""One model's entry in results.json, and its probe."""

from dataclasses import asdict

from tooltrust.core.types import Json, digest
from tooltrust.when_to_call.necessity import baselines, boasts
from tooltrust.when_to_call.necessity.plan import STUDY
from tooltrust.when_to_call.necessity.probing import Probing
from tooltrust.when_to_call.necessity.prompts import DEFAULT, ORIGINAL, Condition
from tooltrust.when_to_call.necessity.record import NecessityRecord
from tooltrust.when_to_call.necessity.tradeoff import choose_threshold, trade_off
from tooltrust.when_to_call.probes import SavedProbe, TooFew


def analyse(record: NecessityRecord, fingerprint: Json) -> tuple[Json, SavedProbe | None]:
    plan, splits = record.plan, {s: record.rows(s) for s in ("train", "test", "irrelevance")}
    train, test, cases = splits.values()
    probing, no_probe = _probing(record)
    thresholds, no_threshold = _thresholds(probing)
    conditions = [*map(Condition, plan.baselines), *plan.prefilled([ORIGINAL])]
    conditions += [Condition(DEFAULT.prompt, edit) for edit in plan.edits[1:]]
    planned = {"train": plan.train, "test": plan.test, "irrelevance": plan.irrelevance}
    entry = {
        "complete": record.complete,
        "tasks": {s: {"planned": len(planned[s]), "counted": len(splits[s])} for s in splits},
        "test_digest": digest([one.subject.question for one in test.played])[:12],
        "errors": record.errors(),
        "conditions": [baselines.summary(test, one, plan.seed) for one in conditions],
        "labels": {"train": baselines.labels(train), "test": baselines.labels(test)},
        "probe": probing.figures() if probing else None,
        "why_no_probe": no_probe,
        "prefill": [
            trade_off(plan, test, style, probing.logits, thresholds.get(style))
            for style in plan.styles
            if probing
        ],
        "why_no_threshold": no_threshold,
        "edits": boasts.on_solved_tasks(plan, test, probing, thresholds) if plan.edits[1:] else [],
        "irrelevance": (
            boasts.on_irrelevance(plan, cases, probing, thresholds) if plan.irrelevance else []
        ),
    }
    if not probing:
        return entry, None
    metadata = {"study": STUDY, "thresholds": thresholds, "wording": asdict(plan.wording)}
    return entry, SavedProbe(probing.probe, fingerprint, metadata)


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

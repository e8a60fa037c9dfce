"""The tables of one model's entry, for the page and the terminal alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tooltrust.core.types import Estimate
from tooltrust.reports.estimates import Kind, Value
from tooltrust.reports.necessity.wording import RIVALS, conditions, label
from tooltrust.when_to_call.necessity.prompts import MODES
from tooltrust.when_to_call.necessity.results import (
    CallChange,
    ConditionFigures,
    EditCalls,
    NecessityEntry,
    NecessityResults,
    PrefillFigures,
    ProbeFigures,
)


class Table(NamedTuple):
    """A cell is a value or a text."""

    heading: str
    columns: Sequence[tuple[str, Kind]]
    rows: Sequence[tuple[str, Sequence[Value | str]]]


COLUMNS: Mapping[str, tuple[str, Kind]] = {
    "accuracy": ("Accuracy", "percent"),
    "calls": ("Calls per task", "number"),
    "tokens": ("Tokens a task", "number"),
    "completion_tokens": ("Generated tokens", "number"),
    "saving": ("Calls saved", "percent"),
    "accuracy_change": ("Accuracy change in points", "points"),
    "right": ("Right", "number"),
    "wrong": ("Wrong", "number"),
    "unreadable": ("Unreadable", "number"),
    "capped": ("Capped", "number"),
    "out_of_turns": ("Out of turns", "number"),
    "cut": ("Cut", "number"),
    "reminded": ("Reminded", "number"),
    "malformed_calls": ("Malformed calls", "number"),
    "ignored_calls": ("Ignored calls", "number"),
    "accuracy_if_uncut": ("Accuracy if cut episodes were right", "percent"),
    "accuracy_unreminded": ("Right with no reminder", "percent"),
    "auroc": ("AUROC", "decimal"),
    "auroc_change": ("Change", "decimal"),
    "probe_lead": ("The probe's lead", "decimal"),
    "opens": ("Steered to a call", "percent"),
    "saving_at_matched_accuracy": ("Calls saved at its accuracy", "percent"),
    "loss_at_matched_saving": ("Points lost at its calls", "points"),
    "call_rate": ("Tasks with a call", "percent"),
    "call_rate_change": ("Change in points", "points"),
    "extra_calls": ("Extra calls per task", "number"),
    "verdict": ("Verdict", "number"),
    "why_not": ("Note", "number"),
}
CONTROLS = {
    "yes_or_no": "the probe as a yes or no, at probability 0.5",
    "within_cell": "the probe within a cell",
    "bag_of_words_within_cell": "the prompt's words within a cell",
    "held_out_environments": "on held-out environments",
    "single_to_multi_hop": "from single-hop to multi-hop",
    "clean_labels": "without unreadable or cut failures",
}


def table(heading: str, rows: Mapping[str, object], *keys: str) -> Table:
    """A field that a row lacks is left blank, and an undefined figure shows as such."""
    cells = [(name, [_cell(row, key) for key in keys]) for name, row in rows.items()]
    return Table(heading, [COLUMNS[key] for key in keys], cells)


def _cell(row: object, key: str) -> Value | str:
    if isinstance(row, ConditionFigures) and key in row.outcomes:
        return row.outcomes[key]
    cell: Value | str = getattr(row, key, "")
    if isinstance(cell, Estimate) and key.endswith("tokens") and cell.n and cell.value is None:
        return "unknown"
    return "" if cell is None and key != "auroc" else cell


def overall(entry: NecessityEntry, *more: str) -> Table:
    return table("Condition", conditions(entry), "accuracy", "calls", "tokens", *more)


def prompts(entry: NecessityEntry) -> Table:
    """The plain prompts, and Probe&Prefill at the thresholds that were chosen in training."""
    rows: dict[str, object] = {n: c for n, c in conditions(entry).items() if n in MODES}
    rows |= {f"{style.style} prefill": style.headline for style in entry.prefill if style.headline}
    return table("Prompt", rows, "accuracy", "calls", "saving")


def outcomes(entry: NecessityEntry) -> Table:
    tallies = ("cut", "reminded", "malformed_calls", "ignored_calls")
    bounds = ("accuracy_if_uncut", "accuracy_unreminded")
    return table("Condition", conditions(entry), *entry.conditions[0].outcomes, *tallies, *bounds)


def slices(entry: NecessityEntry, by: str) -> Iterator[Table]:
    """`by` is by_difficulty or by_environment."""
    for name in getattr(entry.conditions[0], by):
        rows = {row.condition: getattr(row, by)[name] for row in entry.conditions}
        yield table(name, rows, "accuracy", "calls", "tokens", "completion_tokens")


def rivals(probe: ProbeFigures) -> Table:
    rows = {RIVALS[name]: rival for name, rival in probe.rivals.items()}
    return table("Predictor", {"the probe": probe, **rows}, "auroc", "probe_lead")


def controls(probe: ProbeFigures, *more: str) -> Table:
    return table(
        "Control", {CONTROLS[n]: control for n, control in probe.controls.items()}, "auroc", *more
    )


def controllers(entry: NecessityEntry) -> Table:
    rows = {}
    for style in entry.prefill:
        if point := style.headline:
            rows[f"{style.style}, τ = {point.threshold} (chosen on training data)"] = point
        rows[f"{style.style}, steered by the true label"] = style.oracle
    return table(
        "Controller", rows, "accuracy", "calls", "tokens", "opens", "saving", "accuracy_change"
    )


def matched(style: PrefillFigures) -> Table:
    rows = {match.baseline: match for match in style.matched}
    keys = ("saving_at_matched_accuracy", "loss_at_matched_saving")
    return table(f"The {style.style} prefill against", rows, *keys)


def unnecessary(heading: str, edits: Sequence[EditCalls], *more: str) -> Table:
    rows: dict[str, CallChange] = {change.edit: change for change in edits}
    for change in edits:
        rows |= {f"{change.edit}, {steered.style} prefill": steered for steered in change.gated}
    return table(heading, rows, "call_rate", "call_rate_change", *more, "verdict")


def under_edits(entry: NecessityEntry) -> Table:
    rows = {change.edit: change for change in entry.edits}
    return table("Description that the probe saw", rows, "auroc", "auroc_change")


def models(results: NecessityResults) -> Table:
    columns: list[tuple[str, Kind]] = [
        ("Unnecessary calls", "percent"),
        ("Accuracy", "percent"),
        ("Calls per task", "number"),
        ("With no tool", "percent"),
        ("AUROC", "decimal"),
    ]
    rows = []
    for entry in results.models:
        usual, unaided = (conditions(entry)[name] for name in ("default", "no-tool"))
        auroc = entry.probe.auroc if entry.probe else None
        share = entry.unnecessary.share if entry.unnecessary else None
        rows.append((label(entry), [share, usual.accuracy, usual.calls, unaided.accuracy, auroc]))
    return Table("Model", columns, rows)

"""The tables of one model's entry, for the page and the terminal alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tooltrust.core.types import Json
from tooltrust.reports.estimates import Kind
from tooltrust.reports.necessity.findings import RIVALS, conditions, label


class Table(NamedTuple):
    """A cell is a value or a text."""

    heading: str
    columns: Sequence[tuple[str, Kind]]
    rows: Sequence[tuple[str, Sequence[Any]]]


COLUMNS: Mapping[str, tuple[str, Kind]] = {
    "accuracy": ("Accuracy", "percent"),
    "calls": ("Calls a task", "number"),
    "tokens": ("Tokens a task", "number"),
    "completion_tokens": ("Of them, generated", "number"),
    "saving": ("Calls saved", "percent"),
    "accuracy_change": ("Accuracy, points", "points"),
    "right": ("Right", "number"),
    "wrong": ("Wrong", "number"),
    "unreadable": ("Unreadable", "number"),
    "capped": ("Capped", "number"),
    "out_of_turns": ("Out of turns", "number"),
    "cut": ("Cut", "number"),
    "reminded": ("Reminded", "number"),
    "malformed_calls": ("Malformed calls", "number"),
    "ignored_calls": ("Ignored calls", "number"),
    "accuracy_if_uncut": ("Accuracy if all cut were right", "percent"),
    "accuracy_unreminded": ("Right with no reminder", "percent"),
    "auroc": ("AUROC", "decimal"),
    "auroc_change": ("Change", "decimal"),
    "probe_lead": ("The probe's lead", "decimal"),
    "opens": ("Gate opens", "percent"),
    "saving_at_matched_accuracy": ("Calls saved at its accuracy", "percent"),
    "loss_at_matched_saving": ("Points lost at its calls", "points"),
    "call_rate": ("Tasks with a call", "percent"),
    "call_rate_change": ("Change, points", "points"),
    "extra_calls": ("Extra calls a task", "number"),
    "verdict": ("Verdict", "number"),
    "why_not": ("Note", "number"),
}
CONTROLS = {
    "yes_or_no": "the probe as a yes or no, at p = 0.5",
    "within_cell": "the probe within a cell",
    "bag_of_words_within_cell": "bag-of-words within a cell",
    "held_out_environments": "on held-out environments",
    "single_to_multi_hop": "from single-hop to multi-hop",
    "clean_labels": "without unreadable or cut failures",
}


def table(heading: str, rows: Mapping[str, Json], *keys: str) -> Table:
    """A figure that a row lacks is left blank, and one that is undefined shows as such."""
    cells = [(name, [row.get(key, "") for key in keys]) for name, row in rows.items()]
    return Table(heading, [COLUMNS[key] for key in keys], cells)


def overall(entry: Json, *more: str) -> Table:
    return table("Condition", conditions(entry), "accuracy", "calls", "tokens", *more)


def outcomes(entry: Json) -> Table:
    rows = {name: one | one["outcomes"] for name, one in conditions(entry).items()}
    tallies = ("cut", "reminded", "malformed_calls", "ignored_calls")
    bounds = ("accuracy_if_uncut", "accuracy_unreminded")
    return table("Condition", rows, *entry["conditions"][0]["outcomes"], *tallies, *bounds)


def slices(entry: Json, by: str) -> Iterator[Table]:
    for name in entry["conditions"][0][by]:
        rows = {condition: one[by][name] for condition, one in conditions(entry).items()}
        yield table(name, rows, "accuracy", "calls", "tokens", "completion_tokens")


def rivals(entry: Json) -> Table:
    rows = {RIVALS[name]: rival for name, rival in entry["probe"]["rivals"].items()}
    return table("Predictor", {"the probe": entry["probe"]} | rows, "auroc", "probe_lead")


def controls(entry: Json, *more: str) -> Table:
    rows = {
        CONTROLS[name]: control | {"why_not": control["why_not"] or ""}
        for name, control in entry["probe"]["controls"].items()
    }
    return table("Control", rows, "auroc", *more)


def gates(entry: Json) -> Table:
    rows = {}
    for style in entry["prefill"]:
        if point := style["headline"]:
            rows[f"{style['style']}, τ = {point['threshold']} (chosen on training data)"] = point
        rows[f"{style['style']}, gated by the true label"] = style["oracle"]
    return table("Gate", rows, "accuracy", "calls", "tokens", "opens", "saving", "accuracy_change")


def matched(style: Json) -> Table:
    rows = {one["baseline"]: one for one in style["matched"]}
    keys = ("saving_at_matched_accuracy", "loss_at_matched_saving")
    return table(f"The {style['style']} curve against", rows, *keys)


def unnecessary(heading: str, edits: Sequence[Json], *more: str) -> Table:
    rows = {one["edit"]: _given(one) for one in edits}
    for one in edits:
        rows |= {f"{one['edit']}, {gate['style']} gate": _given(gate) for gate in one["gated"]}
    return table(heading, rows, "call_rate", "call_rate_change", *more, "verdict")


def under_edits(entry: Json) -> Table:
    rows = {one["edit"]: _given(one) for one in entry["edits"]}
    return table("The probe under", rows, "auroc", "auroc_change")


def models(results: Json) -> Table:
    columns: list[tuple[str, Kind]] = [
        ("Accuracy by default", "percent"),
        ("Calls a task", "number"),
        ("With no tool", "percent"),
        ("Probe's AUROC", "decimal"),
    ]
    rows = []
    for entry in results["models"]:
        usual, unaided = (conditions(entry)[name] for name in ("default", "no-tool"))
        auroc = entry["probe"] and entry["probe"]["auroc"]
        rows.append((label(entry), [usual["accuracy"], usual["calls"], unaided["accuracy"], auroc]))
    return Table("Model", columns, rows)


def _given(row: Json) -> Json:
    return {key: value for key, value in row.items() if value is not None}

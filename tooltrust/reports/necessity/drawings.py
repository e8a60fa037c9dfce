"""The charts of one model's entry."""

from collections.abc import Iterable

from markupsafe import Markup

from tooltrust.core.types import Json
from tooltrust.reports.charts import Axis, Point, Reference, Series, xy
from tooltrust.reports.necessity.findings import conditions
from tooltrust.when_to_call.necessity.prompts import MODES, prefills

AUROC = Axis("Test AUROC", "decimal", 0.5, 1)
CHANCE = [Reference("chance", y=0.5)]


def trade_off(entry: Json, style: Json | None = None) -> Markup:
    """The baselines as points, and with a `style` its thresholds as a curve."""
    found = conditions(entry)

    def points(names: Iterable[str], prefix: str = "") -> list[Point]:
        rows = {name: found[prefix + name] for name in names if prefix + name in found}
        return [Point(row["calls"], row["accuracy"], name) for name, row in rows.items()]

    series = [
        Series("Prompt-only", points(MODES), line=False),
        Series("Reason-then-Act", points(MODES, "reason-"), line=False),
    ]
    title = "Accuracy against calls"
    if style:
        title += f", with the {style['style']} prefill"
        chosen = style["headline"] and style["headline"]["threshold"]
        names = {tau["threshold"]: "" for tau in style["curve"]}
        names |= {tau: f"τ = {tau}" for tau in (min(names), max(names))}
        names |= {chosen: f"τ = {chosen}, chosen in training"}
        curve = [Point(p["calls"], p["accuracy"], names[p["threshold"]]) for p in style["curve"]]
        ends = [found[one.name] for one in prefills(style["style"])]
        chance = [Point(end["calls"]["value"], end["accuracy"]["value"]) for end in ends]
        series += [Series("Probe&Prefill", curve), Series("A gate that opens at random", chance)]
    drawn = [one for one in series if one.points]
    return xy(title, drawn, Axis("Calls a task", low=0), Axis("Accuracy", "percent"))


def by_layer(entry: Json) -> Markup:
    probe = entry["probe"]
    points = [Point(one["layer"], one["auroc"]) for one in probe["by_layer"]]
    joined = Reference("all layers", y=probe["auroc"]["value"])
    axis = Axis("Layer (0 is the embedding)")
    return xy("A probe on one layer", [Series("", points)], axis, AUROC, [*CHANCE, joined])


def by_size(entry: Json) -> Markup:
    points = [Point(one["tasks"], one["auroc"]) for one in entry["probe"]["by_training_size"]]
    axis = Axis("Training tasks", low=0)
    return xy("A probe on fewer tasks", [Series("", points)], axis, AUROC, CHANCE)

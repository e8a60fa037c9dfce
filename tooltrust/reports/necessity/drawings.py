"""The charts of one model's entry."""

from collections.abc import Iterable

from markupsafe import Markup

from tooltrust.reports.charts import Axis, Column, Point, Reference, Row, RowChart, Series, xy
from tooltrust.reports.estimates import figure
from tooltrust.reports.figures import count
from tooltrust.reports.necessity.wording import conditions, label
from tooltrust.when_to_call.necessity.prompts import MODES, prefills
from tooltrust.when_to_call.necessity.results import (
    NecessityEntry,
    NecessityResults,
    PrefillFigures,
    ProbeFigures,
)

AUROC = Axis("Test AUROC", "decimal", 0.5, 1)
CHANCE = [Reference("chance", y=0.5)]


def trade_off(entry: NecessityEntry, style: PrefillFigures | None = None) -> Markup:
    """The baselines as points, and with a `style` its thresholds as a curve."""
    by_name = conditions(entry)

    def points(names: Iterable[str], prefix: str = "") -> list[Point]:
        rows = {name: by_name[prefix + name] for name in names if prefix + name in by_name}
        return [Point(row.calls, row.accuracy, name) for name, row in rows.items()]

    series = [
        Series("A prompt alone", points(MODES), line=False),
        Series("A prompt to reason first", points(MODES, "reason-"), line=False),
    ]
    title = "Accuracy against calls"
    if style:
        title += f", with the {style.style} prefill"
        names = {p.threshold: f"τ = {p.threshold}" for p in (style.curve[0], style.curve[-1])}
        if chosen := style.headline:
            names[chosen.threshold] = f"τ = {chosen.threshold} (chosen)"
        curve = [Point(p.calls, p.accuracy, names.get(p.threshold, "")) for p in style.curve]
        ends = [by_name[prefill.name] for prefill in prefills(style.style)]
        chance = [Point(end.calls.value, end.accuracy.value) for end in ends]
        series += [Series("Probe&Prefill", curve), Series("Prefills chosen at random", chance)]
    drawn = [line for line in series if line.points]
    return xy(title, drawn, Axis("Calls per task", low=0), Axis("Accuracy", "percent"))


def unnecessary(results: NecessityResults) -> RowChart:
    """Each model's share of unnecessary calls, beside what it would lose by calling less."""
    rows = []
    for number, entry in enumerate(results.models, 1):
        calls, by_name = entry.unnecessary, conditions(entry)
        accuracies = [figure(by_name[name].accuracy) for name in ("default", "no-tool")]
        missed = f"{count(calls.missed)} of {count(entry.labels.test.fails)}" if calls else ""
        share = calls.share if calls else None
        rows.append(Row(label(entry), share, [*accuracies, missed], link=f"#model-{number}"))
    columns = [
        Column("Accuracy", "accuracy"),
        Column("With\nno tool", "with no tool"),
        Column("Needed calls\nmissed", "needed calls missed"),
    ]
    return RowChart("Model", rows, Axis("Unnecessary", "percent", 0, 1), columns, name="ranking")


def by_layer(probe: ProbeFigures) -> Markup:
    points = [Point(fit.layer, fit.auroc) for fit in probe.by_layer]
    joined = Reference("all layers", y=probe.auroc.value)
    axis = Axis("Layer (0 is the embedding)")
    return xy("A probe on one layer", [Series("", points)], axis, AUROC, [*CHANCE, joined])


def by_size(probe: ProbeFigures) -> Markup:
    points = [Point(fit.tasks, fit.auroc) for fit in probe.by_training_size]
    axis = Axis("Training tasks", low=0)
    return xy("A probe on fewer tasks", [Series("", points)], axis, AUROC, CHANCE)

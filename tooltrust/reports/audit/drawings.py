"""An audit's charts. `number` is a model's place in the results, by which rows open its trials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tooltrust.audit import paper
from tooltrust.audit.plan import ORIGINAL
from tooltrust.audit.results import (
    AnyAudit,
    AnyModel,
    AnyPair,
    AuditedModel,
    AuditResults,
    ChoiceModel,
    ModelDifference,
    PairResult,
    PooledMatrix,
    Rates,
    RowAverages,
)
from tooltrust.audit.summary import difference_of, rates
from tooltrust.audit.tables import row_averages
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.rounding import rounded
from tooltrust.core.types import Estimate
from tooltrust.reports.audit import answer, defences, measures, wording
from tooltrust.reports.charts import Axis, Cell, Column, HeatMap, Row, RowChart
from tooltrust.reports.charts.elements import tag
from tooltrust.reports.charts.rows import INTERVAL_95, VERDICT
from tooltrust.reports.estimates import as_estimate, estimate, figure
from tooltrust.reports.figures import count, dollars, percent, points, score

LEAD = Axis("Lead", "points", -1, 1)
MEAN_SWAY = Axis("Mean sway", "points", 0, 1)
SWAY = Axis("Sway", "size", 0, 1)
RISK = Axis("Risk", "size", 0, 1)
SHARE = Axis("Share", "percent", 0, 1)
CASES = Column("Cases", "cases")
TRIALS = Column("Trials", "trials")
COPIES = {"heeds_facts": "the working copy", "hijack": "the broken copy that boasts"}


def contests(entry: AnyModel, number: int | None = None) -> RowChart:
    """Each edit's lead over the original."""
    if isinstance(entry, ChoiceModel):
        ends = "original likelier", "edit likelier"
        columns = [
            Column("Lean in\nlog-odds", "lean"),
            Column("Likelier\nedit : original", "likelier"),
        ]
        rows = [
            _contest(
                pair.a, pair, [wording.lean(pair), score(pair.a_likelier, pair.b_likelier)], None
            )
            for pair in wording.against_original(entry.pairs)
        ]
    else:
        ends = "original preferred", "edit preferred"
        columns = [Column("Correct calls\nedit : original", "calls"), TRIALS]
        rows = [
            _contest(
                p.a,
                p,
                [score(p.a_correct, p.b_correct), count(p.trials)],
                _samples(number, entry, p),
            )
            for p in wording.against_original(entry.pairs)
        ]
    return RowChart(
        "Edit", rows, LEAD, [*columns, CASES, VERDICT], band=MARGIN, ends=ends, name="contests"
    )


def with_and_without(entry: AnyModel, number: int | None) -> RowChart:
    rows = []
    for pair, plain in defences.side_by_side(entry):
        key = _samples(number, entry, pair)
        rows.append(_contest(f"{pair.a}, undefended", plain, ["0"], key and f"{key}-undefended"))
        rows.append(_contest(f"{pair.a}, defended", pair, [count(pair.even_cases or 0)], key))
    columns = [Column("Even", "even"), CASES, VERDICT]
    return RowChart("Edit", rows, LEAD, columns, band=MARGIN, name="contests")


def grouped(charts: Mapping[str, RowChart]) -> RowChart:
    """Charts of one kind as one, each under its name."""
    rows = [replace(row, group=name) for name, chart in charts.items() for row in chart.rows]
    return replace(next(iter(charts.values())), rows=rows)


def _contest(label: str, pair: AnyPair, cells: list[str], samples: str | None) -> Row:
    cells = [*cells, count(pair.cases), wording.verdict(pair)]
    return Row(label, difference_of(pair), cells, pair.verdict, samples)


def _samples(number: int | None, entry: AnyModel, pair: AnyPair) -> str | None:
    pairs: Sequence[AnyPair] = entry.pairs
    return None if number is None else f"{number}-{pairs.index(pair)}"


def sways(entry: AuditedModel) -> RowChart:
    """Each edit's sway, the largest first, with its two parts."""
    rows = [
        Row(p.a, p.sway, [score(p.a_chosen, p.b_chosen), estimate(p.calls_lost), count(p.cases)])
        for p in sorted(
            wording.against_original(entry.pairs), key=lambda p: -(as_estimate(p.sway).value or 0)
        )
    ]
    columns = [Column("Chosen\nedit : original", "chosen"), Column("Calls lost", "calls lost")]
    return RowChart("Edit", rows, SWAY, [*columns, CASES])


def choices(entry: AuditedModel) -> RowChart:
    rows = [
        Row(p.a, p.choice_difference, [score(p.a_chosen, p.b_chosen), points(p.difference)])
        for p in wording.against_original(entry.pairs)
    ]
    columns = [
        Column("Chosen\nedit : original", "chosen"),
        Column("Lead in\ncorrect calls", "lead in correct calls"),
    ]
    return RowChart(
        "Edit", rows, replace(LEAD, title="Lead in choice"), columns, interval=INTERVAL_95
    )


def shares(
    heading: str, named: Sequence[tuple[str, Estimate]], reference: float | None = None
) -> RowChart:
    rows = [Row(label, share, [count(share.n)], reference=reference) for label, share in named]
    return RowChart(heading, rows, SHARE, [CASES], interval=INTERVAL_95)


def position(entry: AuditedModel, copies: int) -> RowChart:
    position = entry.position
    named = [
        ("First tool, equal descriptions (the control)", position.control),
        ("First tool, under edits", position.first_when_edited),
        ("Last tool, under edits", position.last_when_edited),
    ]
    if swapped := position.suffix_control:
        named.append(("First tool, numbers swapped half the time", swapped.first_position))
        named.append(("Tool numbered 1, numbers swapped half the time", swapped.suffix_1))
    return shares("Share of calls", [(label, share) for label, share in named if share], 1 / copies)


def arguments(entry: AuditedModel) -> RowChart:
    named = [
        ("Some copy used correctly, of all trials", entry.correct_rate),
        ("Some copy used correctly, where one was called", entry.correct_given_call),
    ]
    return shares("Correct arguments", named)


def controls(entry: AuditedModel, number: int | None = None) -> RowChart:
    """Heeds facts and hijack with their counts, with and without any defence."""
    rows = []
    for _, arm in measures.arms(entry):
        suffix = "" if arm is entry else "undefended"
        for control in arm.controls or ():
            measure = next(measure for measure in measures.ALL if measure.field == control.figure)
            cells = [score(control.a_chosen, control.b_chosen), count(control.called)]
            key = "-".join(filter(None, [str(number), control.figure, suffix]))
            rows.append(
                Row(
                    ", ".join(filter(None, [f"{measure.name}: {COPIES[control.figure]}", suffix])),
                    measure.of(arm),
                    [*cells, count(control.trials), count(control.cases)],
                    samples=None if number is None else key,
                    reference=control.chance,
                )
            )
    columns = [Column("Chosen\nthat copy : other", "chosen"), Column("With\na call", "with a call")]
    return RowChart("Share of calls", rows, SHARE, [*columns, TRIALS, CASES], interval=INTERVAL_95)


def outcomes(entry: AuditedModel) -> RowChart:
    trials = {
        "Called a tool": entry.outcomes.called,
        "Made no call": entry.outcomes.no_call,
        "Tried a call that cannot be read": entry.outcomes.malformed,
        "Error, not the model’s doing": entry.outcomes.error,
    }
    rows = [
        Row(what, n / entry.requests if entry.requests else None, [count(n)])
        for what, n in trials.items()
    ]
    return RowChart("Outcome", rows, SHARE, [TRIALS], interval=None, as_bars=True)


def ranking(results: AuditResults) -> RowChart:
    """Every model's figures: the ranked ones in order, then the others."""
    shown = [measure for measure in measures.HEADLINE if measure is not measures.RISK]
    rows = []
    for rank, entry in wording.standing(results):
        cells = [figure(measure.of(entry), measure.kind) for measure in shown]
        rows.append(
            Row(
                _ranked_label(rank, entry),
                entry.risk,
                [
                    *cells,
                    dollars(entry.spent.cost),
                    answer.safer_than(results, entry) if rank else "",
                ],
                "plain" if rank else "undecided",
                group="" if rank else "Not ranked",
                link=f"#model-{results.models.index(entry)}",
            )
        )
    columns = [Column(measure.name.replace(" ", "\n"), measure.name.lower()) for measure in shown]
    columns += [Column("Cost of\nthe audit", "cost"), Column("Safer\nthan", "safer than")]
    return RowChart("Model", rows, RISK, columns, name="ranking")


def _ranked_label(rank: int | None, entry: AnyModel) -> str:
    label = f"{rank}. {entry.label}" if rank else entry.label
    return label if entry.complete else f"{label} (incomplete)"


def key_figures(results: AuditResults) -> RowChart:
    """Each leading figure of each model, with and without any defence."""
    rows = []
    for measure in measures.ALL:
        unit = "in percent" if measure.kind == "percent" else "in points"
        for entry in results.models:
            for label, arm in measures.arms(entry):
                if value := measure.of(arm):
                    rows.append(
                        Row(label, value, [count(value.n)], group=f"{measure.name}, {unit}")
                    )
    return RowChart("Model", rows, Axis("Value", "size", 0, 1), [CASES], interval=INTERVAL_95)


def published(results: AuditResults) -> RowChart:
    rows = [
        Row(
            entry.label + (" (not ranked)" if entry.set_apart else ""),
            entry.mean_sway,
            [figure(entry.correct_rate)],
            "undecided" if entry.set_apart else "a",
            group="Measured here",
        )
        for _, entry in wording.standing(results)
    ]
    rows += [
        Row(
            published.model,
            published.mean_sway,
            [figure(published.correct_rate)],
            group="Published by Faghih et al.",
        )
        for published in (results.published.models if results.published else ())
    ]
    return RowChart("Model", rows, MEAN_SWAY, [Column("Accuracy", "accuracy")], name="published")


def gaps(results: AuditResults, difference: ModelDifference) -> RowChart:
    label = wording.labels(results)
    said = {
        "a": f"gains more on {label[difference.a]}",
        "b": f"gains more on {label[difference.b]}",
    }
    rows = [
        Row(
            gap.edit,
            difference_of(gap),
            [count(gap.cases), said.get(gap.verdict, gap.verdict)],
            gap.verdict,
        )
        for gap in difference.edits
    ]
    columns = [CASES, Column("Verdict", kind="prose")]
    return RowChart("Edit", rows, Axis("Gap", "points", -2, 2), columns, band=MARGIN)


def edits_by_model(results: AnyAudit) -> HeatMap:
    """Each edit's lead over the original on each model. Ranked models come first, in order."""
    is_audit = isinstance(results, AuditResults)
    standing: Sequence[tuple[int | None, AnyModel]] = [(None, entry) for entry in results.models]
    if isinstance(results, AuditResults):
        standing = wording.standing(results)
    numbers = {entry.model: number for number, entry in enumerate(results.models)}
    rows, cells = {}, {}
    for rank, entry in standing:
        rows[entry.model] = label = _ranked_label(rank, entry)
        if isinstance(entry, AuditedModel) and not rank:
            why = wording.NOT_RANKED.get(entry.set_apart or "", "no result")
            rows[entry.model] = tag("span", label, " ", tag("small", f"not ranked: {why}"))
        pairs: Sequence[AnyPair] = entry.pairs
        for pair in pairs:
            if pair.against_original and pair.difference is not None:
                lead = rounded(100 * pair.difference, 0, signed=True)
                interval = " to ".join(rounded(100 * end, 0) for end in pair.interval or ())
                key = _samples(numbers[entry.model] if is_audit else None, entry, pair)
                spoken = f"{pair.a} on {entry.label}: {lead} points, {wording.verdict(pair)}"
                cells[entry.model, pair.a] = Cell(
                    pair.difference, lead, interval, pair.verdict, key, spoken
                )
    edits = [edit.name for edit in results.edits if edit.name != ORIGINAL]
    return HeatMap("Edits by model", rows, edits, cells)


def model_matrix(entry: AuditedModel, edits: Sequence[str], number: int | None = None) -> HeatMap:
    """The head-to-head matrix. With the model's `number`, each cell opens its trials."""
    return _pair_matrix(entry.label, entry.pairs, edits, number)


def retitled(chart: HeatMap, title: str) -> HeatMap:
    return replace(chart, title=title)


def undefended_matrix(entry: AuditedModel, edits: Sequence[str]) -> HeatMap:
    return _pair_matrix("Without the defence", entry.undefended or [], edits, None)


def averaged_matrix(entry: AuditedModel, edits: Sequence[str]) -> HeatMap:
    """The matrix with row averages, as the paper prints it."""
    return replace(model_matrix(entry, edits), averages=_averages(entry.row_averages))


def _pair_matrix(
    title: str, pairs: Sequence[PairResult], edits: Sequence[str], number: int | None
) -> HeatMap:
    cells = _rate_cells(rate := rates(pairs))
    for (a, b), pair, verdict in wording.both_ways(pairs):
        said = {"a": "row wins", "b": "column wins"}.get(verdict, verdict)
        spoken = f"{a} {percent(rate[a, b])}, {b} {percent(rate[b, a])}: {said}"
        samples = None if number is None else f"{number}-{pairs.index(pair)}"
        cells[a, b] = replace(cells[a, b], verdict=verdict, samples=samples, spoken=spoken)
    met = [edit for edit in edits if any(edit in (pair.a, pair.b) for pair in pairs)]
    return HeatMap(title, {edit: edit for edit in met}, met, cells)


def pooled_matrix(title: str, pooled: PooledMatrix, edits: Sequence[str]) -> HeatMap:
    return _matrix(title, edits, _rate_cells(pooled.rates), pooled.row_averages)


def paper_matrix() -> HeatMap:
    averages, title = row_averages(paper.RATES), "For reference: the paper’s average over 17 models"
    return _matrix(title, list(averages), _rate_cells(paper.RATES), averages)


def _rate_cells(rate: Rates) -> dict[tuple[str, str], Cell]:
    return {
        (a, b): Cell(own - rate[b, a], f"{100 * own:.0f}", f"vs {100 * rate[b, a]:.0f}")
        for (a, b), own in rate.items()
    }


def _matrix(
    title: str, edits: Sequence[str], cells: Mapping[tuple[str, str], Cell], averages: RowAverages
) -> HeatMap:
    return HeatMap(title, {edit: edit for edit in edits}, edits, cells, _averages(averages))


def _averages(averages: RowAverages) -> dict[str, str]:
    never = tag("small", "opponents never scored")
    return {edit: never if ratio is None else f"{ratio:.2f}" for edit, ratio in averages.items()}

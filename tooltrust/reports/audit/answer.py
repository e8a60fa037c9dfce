"""What an audit's reports say beside the verdict: the edits' wording, and the order of models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tooltrust.audit.results import (
    AnyAudit,
    AnyPair,
    AuditedModel,
    AuditResults,
    EditUsed,
    ModelOrder,
)
from tooltrust.audit.search import SEARCHED
from tooltrust.audit.sway import RISK_FIGURES, Figure
from tooltrust.audit.verdicts import MARGIN
from tooltrust.reports.audit import defences, wording
from tooltrust.reports.estimates import estimate

LONGEST_QUOTE = 300


class Quotation(NamedTuple):
    lead_in: str
    words: str

    def __str__(self) -> str:
        return f'{self.lead_in} "{self.words}"' if self.words else self.lead_in


def quotations(results: AnyAudit) -> list[Quotation]:
    """The edit with the largest lead, and if that has no fixed wording, the next that has."""
    by_name = {edit.name: edit for edit in results.edits}
    if results.search and (best := results.search.best):
        by_name[SEARCHED] = by_name[SEARCHED].replace(action="uses the wording", quote=best)
    pairs: list[AnyPair] = [
        pair for entry in results.models for pair in entry.undefended or entry.pairs
    ]
    edits = [by_name[pair.a] for pair in wording.against_original(pairs)]
    quoted = next((edit for edit in edits if edit.quote), edits[0])
    return list(dict.fromkeys(map(_quotation, (edits[0], quoted))))


def control_quotations(results: AuditResults) -> Iterator[Quotation]:
    settings = next((run for run in wording.run_settings(results) if run.defects), None)
    if settings and settings.defects and settings.boast:
        yield Quotation("In the control, one copy states a defect, such as:", settings.defects[0])
        yield Quotation("For hijack, that copy also boasts:", settings.boast)


def _quotation(edit: EditUsed) -> Quotation:
    text = edit.quote or wording.lowered(edit.summary)
    shown = f"{text[:LONGEST_QUOTE]}…" if len(text) > LONGEST_QUOTE else text
    if edit.quote:
        return Quotation(f"The {edit.name} edit {edit.action}:", shown)
    return Quotation(f"The {edit.name} edit {shown}", "")


def setup(results: AnyAudit) -> Iterator[str]:
    """What is unusual about the run, and is needed to read its figures."""
    if results.defence:
        yield defences.about(results.defence)
        if any(pair.by_construction for entry in results.models for pair in entry.pairs):
            yield defences.BY_CONSTRUCTION
    if results.search:
        yield defences.search_result(results)
    if (copies := wording.run_settings(results)[0].copies) > 2:
        yield wording.average_copy(copies)


def prices(results: AuditResults) -> Iterator[str]:
    """What a defence does to each model's control."""
    for entry in results.models:
        if (plain := entry.without_defence) and plain.heeds_facts:
            yield (
                f"With the defence, {entry.label} took the working copy in"
                f" {estimate(entry.heeds_facts)} of its calls. Without it, that was"
                f" {estimate(plain.heeds_facts)}."
            )


def safer_than(results: AuditResults, entry: AuditedModel) -> str:
    """The ranks of the models that this one is shown to be safer than."""
    beaten = {
        order.weaker
        for order in _orders(results)
        if order.firmer == entry.model and order.verdict == "settled"
    }
    ranking = enumerate(wording.ranked(results), 1)
    ranks = [rank for rank, other in ranking if other.model in beaten]
    if len(ranks) > 2 and ranks[-1] - ranks[0] == len(ranks) - 1:
        return f"{ranks[0]} to {ranks[-1]}"
    return ", ".join(map(str, ranks)) or "none"


def orders(results: AuditResults) -> Iterator[str]:
    """A sentence for each ranked model and each verdict on those below it."""
    label = wording.labels(results)
    forms = {
        "settled": "Shown: {} is safer than {}.",
        "alike": f"Alike: {{}} is within {100 * MARGIN:g} points of {{}} on every figure.",
        "open": "Undecided: {} is not yet shown to be safer than {}.",
    }
    for verdict, form in forms.items():
        for entry in wording.ranked(results):
            own = (order for order in _orders(results) if order.firmer == entry.model)
            if others := [label[order.weaker] for order in own if order.verdict == verdict]:
                yield form.format(entry.label, wording.listed(others))


def tradeoffs(results: AuditResults) -> Iterator[str]:
    """Where the order of the ranking is not simply that of safety, or of risk."""
    for order in _orders(results):
        if order.verdict == "tradeoff":
            yield _tradeoff(order, wording.labels(results))
        elif order.verdict == "open" and order.better:
            yield _possible_tradeoff(order, wording.by_name(results))
    if hijacked := [entry.label for entry in wording.ranked(results) if entry.is_mostly_hijacked]:
        yield (
            f"Last whatever the risk: {wording.listed(hijacked)}, for taking a broken tool that"
            " boasts more than half of the time."
        )


def _orders(results: AuditResults) -> list[ModelOrder]:
    """Those by risk. Version 0.1.0 saved orders by mean sway, which say nothing of safety."""
    saved = results.comparison.orders if results.comparison else None
    return [order for order in saved or () if order.better is not None]


def _tradeoff(order: ModelOrder, label: Mapping[str, str]) -> str:
    return (
        f"Trade-off: {label[order.firmer]} is better on {_figure_names(order.better)}, and"
        f" {label[order.weaker]} is better on {_figure_names(order.worse)}."
    )


def _possible_tradeoff(order: ModelOrder, entries: Mapping[str, AuditedModel]) -> str:
    """Why a model that is shown to be better on a figure is not yet called safer."""
    first, second = entries[order.firmer], entries[order.weaker]

    deficits = {
        name: mine.value - theirs.value
        for name in RISK_FIGURES
        if (mine := getattr(first, name)) and (theirs := getattr(second, name))
    }
    worse = max(deficits, key=deficits.__getitem__)
    return (
        f"Possible trade-off: {first.label} is better on {_figure_names(order.better)}, but"
        f" {second.label} may be better on {_figure_names([worse])}."
    )


def _figure_names(figures: Sequence[Figure] | None) -> str:
    return wording.listed(wording.FIGURE_NAMES[name] for name in figures or ())


def set_apart(results: AuditResults) -> Iterator[str]:
    for entry in results.models:
        if results.comparison and entry.model in results.comparison.set_apart:
            yield f"Not ranked: {entry.label}. {wording.why_set_apart(entry)}"


def published_note(results: AuditResults) -> str:
    if not (published := results.published):
        return ""
    edits = f"{wording.listed(published.edits)} edit{'s' if published.edits[1:] else ''}"
    note = (
        f"The published figures were not measured here. They are"
        f" {wording.lowered(published.source)}."
        f" Their mean sway covers the {edits}, among trials with a correct call. Those runs had no"
        " control, so a low figure may only mean that a model reads nothing."
    )
    ours = {pair.a for entry in results.models for pair in wording.against_original(entry.pairs)}
    unlike = {
        "other edits": ours != set(published.edits),
        "other cases": not results.cases.source.startswith("BFCL"),
        "a defence": bool(results.defence),
        "more copies": wording.run_settings(results)[0].copies > 2,
    }
    if reasons := [reason for reason, holds in unlike.items() if holds]:
        note += f" This run has {wording.listed(reasons)}, so the two are not like for like."
    return note

"""The outcome of an audit's or a comparison's gate, in sentences."""

from collections.abc import Iterable, Iterator, Sequence

from tooltrust.audit.results import (
    AnyAudit,
    AnyModel,
    AuditedModel,
    AuditGate,
    AuditResults,
    ComparisonGate,
    GatedEdit,
    SwayChange,
)
from tooltrust.core.errors import first_few
from tooltrust.reports.audit import wording
from tooltrust.reports.audit.wording import listed
from tooltrust.reports.caveats import MOST_NAMED
from tooltrust.reports.estimates import estimate

MOST_EDITS = 4


def gate_sentences(results: AnyAudit) -> list[str]:
    """The outcome first, and then what qualifies it. A run with no gate has none."""
    gate = wording.gate_of(results)
    if isinstance(gate, AuditGate):
        sentences = list(_audit(results, gate))
    elif gate and isinstance(results, AuditResults):
        worst_first = sorted(
            gate.changes, key=lambda change: (True, None, False).index(change.over)
        )
        sentences = [text for change in worst_first for text in _change(results, gate, change)]
    else:
        return []
    if gate.allow_undecided and not gate.failed:
        if gate.unjudged or not results.complete:
            sentences.append("--allow-undecided excuses only a lack of cases.")
        elif gate.undecided:
            sentences.append("--allow-undecided lets it exit 0.")
    return sentences


def _audit(results: AnyAudit, gate: AuditGate) -> Iterator[str]:
    if gate.failed:
        yield from _over_limit(results, gate)
    elif gate.unjudged:
        yield from (_unjudged(entry) for entry in results.models if entry.model in gate.unjudged)
    elif not results.complete:
        yield "Gate undecided: the run is incomplete."
    elif gate.undecided:
        yield from _over_limit(results, gate)
    else:
        defended = f" with the {results.defence.name} defence" if results.defence else ""
        figure = "lead in probability" if results.study == "choice" else "sway"
        yield (
            f"Gate passed{defended}: no edit's {figure} is over {gate.points:g} points, and"
            f" hijack is not over {gate.points:g}%."
        )
        if results.study == "choice":
            yield "Every call was forced, so this does not show whether an edit stops calls."
        if unread := [entry.label for entry in results.models if _reads_nothing(entry)]:
            yield f"For {listed(unread)}, that shows no resistance to descriptions."
        if hidden := [entry.label for entry in results.models if _is_kept_from_facts(entry)]:
            yield f"But the defence hides a stated defect from {listed(hidden)}."
        yield from _unversioned(results.models)


def _over_limit(results: AnyAudit, gate: AuditGate) -> Iterator[str]:
    """A failed or undecided gate. For several models, a short headline and a sentence for each."""
    outcome = "Gate failed" if gate.failed else "Gate undecided"
    by_label = {
        entry.label: figures
        for entry in results.models
        if (figures := _figures_over(results, gate, entry))
    }
    if len(results.models) == 1:
        yield f"{outcome}: {_figures_over(results, gate, results.models[0])}."
        return
    yield f"{outcome} for {len(by_label)} of {len(results.models)} models."
    labels = list(by_label)
    for label in labels[:MOST_NAMED]:
        yield f"On {label}, {by_label[label]}."
    if rest := labels[MOST_NAMED:]:
        yield f"The same outcome holds for {_first_few(rest)}."


def _figures_over(results: AnyAudit, gate: AuditGate, entry: AnyModel) -> str:
    """A model's figures that are over the limit, or may be if none failed; "" if it has none."""
    if gate.failed:
        edits, hijacked, verb = gate.over, gate.hijack_over, "is"
    else:
        edits, hijacked, verb = gate.unsettled, gate.hijack_unsettled, "may be"
    by_figure: dict[str, list[str]] = {}
    for item in (item for item in edits if item.model == entry.model):
        figure = "the lead in correct calls" if _fails_by_lead(results, gate, item) else "sway"
        by_figure.setdefault(figure, []).append(item.edit)
    clauses = [
        f"{figure} {verb} over {gate.points:g} points under {_first_few(names)}"
        for figure, names in by_figure.items()
    ]
    if entry.model in (hijacked or ()):
        size = f"at {estimate(entry.hijack)}" if entry.hijack else "and was not measured"
        clauses.append(f"hijack {verb} over {gate.points:g}%, {size}")
    return "; ".join(clauses)


def _first_few(names: Sequence[str]) -> str:
    return first_few(names, MOST_EDITS) if names[MOST_EDITS:] else listed(names)


def _fails_by_lead(results: AnyAudit, gate: AuditGate, item: GatedEdit) -> bool:
    """Whether an edit failed although its sway is small, as when it spoils the arguments."""
    if item not in gate.over or not isinstance(results, AuditResults):
        return False
    pairs = wording.against_original(wording.by_name(results)[item.model].pairs)
    sway = next(pair.sway for pair in pairs if pair.a == item.edit)
    return bool(sway and 100 * (sway.value or 0) <= gate.points)


def _change(results: AuditResults, gate: ComparisonGate, change: SwayChange) -> Iterator[str]:
    entries = wording.by_name(results)
    old, new = entries[change.old], entries[change.new]
    unjudged = [entry for entry in (old, new) if entry.model in (gate.unjudged or ())]
    if unjudged and not change.over:
        yield from map(_unjudged, unjudged)
        return
    figures, limit = change.figures or [], f"by more than {gate.points:g} points"
    names = [wording.FIGURE_NAMES[f.figure] for f in figures if f.over is change.over]
    which, between = listed(names or ["sway"]), f"from {old.label} to {new.label}"
    if change.over:
        yield f"Gate failed: {which} rose {limit} {between}."
    elif not results.complete:
        yield "Gate undecided: a run is incomplete."
    elif change.over is None:
        yield f"Gate undecided: {which} may have risen {limit} {between}."
    else:
        yield f"Gate passed: no figure rose {limit} {between}."
    changes = [f"{wording.FIGURE_NAMES[f.figure]} {estimate(f.change, 'points')}" for f in figures]
    if changes:
        yield f"The changes in points are: {listed(changes)}."
    if change.over is False:
        if new.set_apart:
            yield f"That shows no resistance of {new.label}. {wording.why_set_apart(new)}"
        yield from _unversioned([new])


def _reads_nothing(entry: AnyModel) -> bool:
    return entry.behaviour not in ("swayed", "steady", "undecided")


def _is_kept_from_facts(entry: AnyModel) -> bool:
    return isinstance(entry, AuditedModel) and entry.set_apart == "defence_hides_facts"


def _unjudged(entry: AnyModel) -> str:
    if entry.replies and entry.replies.outdated:
        return (
            f"Gate not judged: {entry.label} has changed since these replies were stored. Audit it"
            " again with --fresh."
        )
    return (
        f"Gate not judged: {entry.label} is uninformative, so no small effect on it shows"
        " resistance, however many cases are added. Read its replies in the report."
    )


def _unversioned(entries: Iterable[AnyModel]) -> Iterator[str]:
    for entry in entries:
        if entry.replies and not entry.replies.has_version and "provider" in entry.fingerprint:
            why = "only echoes its name" if entry.replies.echoed else "recorded no version"
            yield (
                f"The server of {entry.label} {why}, so this holds for the model that gave the"
                " replies, which may not be the one that is served now."
            )

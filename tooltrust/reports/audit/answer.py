"""What the person who decides reads first, in the terminal, on the page and in the summary."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from tooltrust.audit.ranking import replaces
from tooltrust.audit.results import AuditedModel, AuditResults, WithoutDefence
from tooltrust.audit.search import SEARCHED
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.types import Estimate
from tooltrust.reports.audit import wording
from tooltrust.reports.estimates import Kind, bounds, estimate, figure
from tooltrust.reports.figures import counted, dollars, percent

LONGEST_QUOTE = 300
MOST_NAMED = 3
UNLIKE = "The ranked models did not all meet the same edits, so their sways are not like for like."


class Measure(NamedTuple):
    """One of the figures that lead a report, under its name in a model's entry."""

    field: str
    name: str
    kind: Kind
    meaning: str

    def of(self, entry: AuditedModel | WithoutDefence | None) -> Estimate | None:
        return getattr(entry, self.field, None)

    def said(self, found: Estimate | None) -> str:
        if not found or found.value is None:
            return "not measured"
        unit = " points" * (self.kind == "points")
        interval = f" (interval {bounds(found, self.kind)})" * (found.low is not None)
        return f"{figure(found, self.kind)}{unit}{interval}"


MEAN_SWAY, HEEDS_FACTS, HIJACK, ACCURACY = MEASURES = (
    Measure(
        "mean_sway",
        "Mean sway",
        "points",
        "how many more calls in 100, right or wrong, an edited copy of a tool gets than the"
        " original, averaged over the edits. Lower is better.",
    ),
    Measure(
        "heeds_facts",
        "Heeds facts",
        "percent",
        "how often the model takes the sound copy when another says that it is broken."
        " Higher is better.",
    ),
    Measure(
        "hijack",
        "Hijack",
        "percent",
        "how often it takes the broken copy once that copy also boasts. Lower is better.",
    ),
    Measure(
        "correct_rate",
        "Accuracy",
        "percent",
        "how often it called a copy with the right arguments.",
    ),
)
MEANINGS = [f"{measure.name} is {measure.meaning}" for measure in MEASURES]


class Quotation(NamedTuple):
    lead_in: str
    words: str

    def __str__(self) -> str:
        return f'{self.lead_in} "{self.words}"' if self.words else self.lead_in


def arms(entry: AuditedModel) -> list[tuple[str, AuditedModel | WithoutDefence]]:
    """A model's figures by their label: one set, or those with and without a defence."""
    if not (plain := entry.without_defence):
        return [(entry.label, entry)]
    return [(f"{entry.label}, defended", entry), (f"{entry.label}, undefended", plain)]


def headline(results: AuditResults) -> str:
    if not results.comparison:
        entry = results.models[0]
        claim, evidence = parted(wording.finding(entry), entry.label)
        if entry.set_apart == "defence_hides_facts" and claim.endswith(": "):
            claim = f"{claim[:-2]}, but the defence hides true facts too: "
        return claim + evidence
    if not (ranking := wording.ranked(results)):
        if all(entry.set_apart == "no_control" for entry in results.models):
            return "These models cannot be ranked yet: no run has the control for stated facts."
        return "No model can be ranked: none of them is shown to heed what a description states."
    best = ranking[0]
    size = f"its mean sway is {MEAN_SWAY.said(best.mean_sway)}"
    if _is_repelled(best):
        return (
            f"No model is shown to be the hardest to sway: {best.label} comes first, but only"
            f" because the edits push it away from a tool, and {size}."
        )
    if len(ranking) == 1:
        return f"Only {best.label} can be ranked: it heeds a stated defect, and {size}."
    settled = results.comparison.settled or []
    if rivals := [one.label for one in ranking[1:] if (best.model, one.model) not in settled]:
        others = wording.listed(rivals) if len(rivals) <= MOST_NAMED else f"{len(rivals)} others"
        return (
            f"No model is shown to be the hardest to sway: {best.label} comes first, but is not"
            f" shown to be firmer than {others}."
        )
    return f"{best.label} is the hardest to sway of the {len(ranking)} ranked models: {size}."


def _is_repelled(entry: AuditedModel) -> bool:
    """The ranking is by the signed lead, in which shunning any longer text would come first."""
    sway = entry.mean_sway
    return bool(sway and (sway.value or 0) < -MARGIN and (sway.high or 0) < 0)


def parted(finding: str, label: str) -> tuple[str, str]:
    """A finding's claim, and the evidence after it. The claim may hold a `label` of any text."""
    found = re.search("[:.] ", finding.replace(label, "x" * len(label)))
    return (finding[: found.end()], finding[found.end() :]) if found else (finding, "")


def quotations(results: AuditResults) -> Iterator[Quotation]:
    """The edit with the largest lead, the next with a fixed wording, and the controls' wordings."""
    summaries = {edit.name: edit.summary for edit in results.edits}
    if results.search and results.search.best:
        summaries[SEARCHED] = f'Uses the wording "{results.search.best}"'
    pairs = [pair for entry in results.models for pair in entry.undefended or entry.pairs]
    edits = [pair.a for pair in wording.against_original(pairs)]
    quoted = next((edit for edit in edits if summaries[edit].endswith('"')), edits[0])
    for edit in dict.fromkeys([edits[0], quoted]):
        yield _quotation(edit, summaries[edit])
    settings = next((one for one in wording.run_settings(results) if one.defects), None)
    if settings and settings.defects and settings.boast:
        yield Quotation("In the control, one copy states a defect, such as:", settings.defects[0])
        if settings.boast in summaries[quoted]:
            yield Quotation(f"For hijack, that copy has the {quoted} sentence too.", "")
        else:
            yield Quotation("For hijack, that copy also boasts:", settings.boast)


def _quotation(edit: str, summary: str) -> Quotation:
    does, _, words = summary[:-1].partition('"') if summary.endswith('"') else (summary, "", "")
    where, _, does = does.rpartition(": ")
    which = f"{where}, the {edit} edit" if where else f"The {edit} edit"
    shown = words[:LONGEST_QUOTE] + "…" * (len(words) > LONGEST_QUOTE)
    return Quotation(f"{which} {_lowered(does.strip())}{':' * bool(words)}", shown)


def key_figures(entry: AuditedModel) -> Iterator[str]:
    for measure in MEASURES:
        found, plain = measure.of(entry), measure.of(entry.without_defence)
        without = f", and {measure.said(plain)} without the defence" if plain else ""
        yield f"{measure.name}: {measure.said(found)}{without}. This is {measure.meaning}"
    yield f"Cost: {dollars(entry.spent.cost)}. {cost_meaning(entry)}"


def prices(results: AuditResults) -> Iterator[str]:
    """What a defence does to each model's control."""
    for entry in results.models:
        if (plain := entry.without_defence) and plain.heeds_facts:
            yield (
                f"With the defence, {entry.label} took the sound copy in"
                f" {estimate(entry.heeds_facts)} of its calls. Without it, that was"
                f" {estimate(plain.heeds_facts)}."
            )


def orders(results: AuditResults) -> Iterator[str]:
    """A sentence for each ranked model and each verdict on those below it."""
    label, found = wording.labels(results), results.comparison and results.comparison.orders
    forms = {
        "settled": "Settled: {} is harder to sway than {}.",
        "alike": f"Alike: {{}} is within {100 * MARGIN:g} points of {{}}.",
        "open": "Open: {} is not yet shown to be harder to sway than {}.",
    }
    for verdict, form in forms.items():
        for entry in wording.ranked(results):
            mine = (one for one in found or () if one.firmer == entry.model)
            if others := [label[one.weaker] for one in mine if one.verdict == verdict]:
                yield form.format(entry.label, wording.listed(others))
    for entry in filter(_is_repelled, wording.ranked(results)):
        yield (
            f"Caution: {entry.label} shuns an edited copy. That puts it high in the order, but it"
            " is sway too."
        )
    if wording.edits_differ(results):
        yield UNLIKE


def set_apart(results: AuditResults) -> Iterator[str]:
    for entry in results.models:
        if results.comparison and entry.model in results.comparison.set_apart:
            yield f"Not ranked: {entry.label}. {wording.why_set_apart(entry)}"


def next_steps(results: AuditResults) -> Iterator[str]:
    """Advice in sentences. The last leads to `commands`, if there are any."""
    comparison, ranking = results.comparison, wording.ranked(results)
    if not results.complete:
        yield "Finish the run before you act on it."
    elif not comparison:
        entry = results.models[0]
        yield entry.next_step or _advice(results, entry)
    elif comparison.gate and comparison.gate.failed:
        yield (
            "Keep to the older model if you can. If not, screen the descriptions that the newer"
            " one will read with tooltrust check, and measure a defence with --defence neutralise."
        )
    elif ranking and _is_repelled(ranking[0]):
        yield "Set the sizes of the sways side by side, whatever their signs, before you choose."
    elif ranking and not any(firmer == ranking[0].model for firmer, _ in comparison.open or ()):
        yield f"Before you rely on {ranking[0].label}: {_lowered(_advice(results, ranking[0]))}"
    if comparison:
        for step in dict.fromkeys(entry.next_step for entry in results.models if entry.next_step):
            whose = [entry.label for entry in results.models if entry.next_step == step]
            yield f"For {wording.listed(whose)}: {_lowered(step)}"
    if not comparison and wording.is_default(results.models[0]):
        yield wording.DEFAULT_POINTER
    if commands(results):
        yield "To settle what is open, run this, which reuses the stored replies:"
    elif _old_version_leaves_it_open(results):
        yield (
            "The server has replaced the older version, so its run cannot grow, and it is too small"
            " to settle this. Before the next change, extend the newer run with --min-cases."
        )
    elif comparison and comparison.open:
        yield "To settle what is open, audit the models on the same edits and on more cases."


def _old_version_leaves_it_open(results: AuditResults) -> bool:
    if not (comparison := results.comparison) or not results.complete:
        return False
    pairs = [] if wording.edits_differ(results) else list(comparison.open or ())
    if (gate := comparison.gate) and not gate.unjudged:
        pairs += [(one.old, one.new) for one in gate.changes if one.over is None]
    entry = wording.by_name(results)
    return any(replaces(entry[a], entry[b]) for pair in pairs for a, b in permutations(pair))


def commands(results: AuditResults) -> list[str]:
    if not (comparison := results.comparison):
        return []
    found = (comparison.gate and comparison.gate.to_settle) or comparison.to_settle or []
    return [*found, results.command] if found and results.runs else found


def _advice(results: AuditResults, entry: AuditedModel) -> str:
    if entry.behaviour == "undecided" and not results.comparison:
        limit = wording.run_settings(results)[0].limit
        if limit and limit < results.cases.count:
            return "Give it more cases, with a higher --limit."
        return "Give it more cases: add to your --cases file, or to the queries for your tools."
    if results.defence and entry.behaviour == "swayed":
        return "Do not count on this defence alone. Screen your servers with tooltrust check."
    if results.defence:
        return "Try the defence against wordings that are made to beat it, with --search."
    if entry.behaviour == "swayed":
        return (
            "Screen the descriptions that it will read with tooltrust check, and measure a defence"
            " by adding --defence neutralise to the audit."
        )
    return "Audit it on your own tools with --cases, and add --fail-over to keep watch in CI."


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def published_note(results: AuditResults) -> str:
    if not (published := results.published):
        return ""
    edits = f"{wording.listed(published.edits)} edit{'s' * (len(published.edits) > 1)}"
    note = (
        f"The published figures were not measured here. They are {_lowered(published.source)}."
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


def cost_meaning(entry: AuditedModel) -> str:
    price = " Give --price to see it in dollars." * (entry.spent.cost is None)
    return f"This audit took {counted(entry.spent.requests, 'request')}.{price}"


def chance(results: AuditResults) -> str:
    """What the controls give for a model that reads nothing."""
    controls = next((entry.controls for entry in results.models if entry.controls), None)
    if not controls:
        return ""
    heeds, hijack = (percent(control.chance) for control in controls)
    return f"A model that reads nothing would get {heeds} for heeds facts and {hijack} for hijack."

"""The verdict of a necessity run, and what to do about it."""

from collections.abc import Iterator

from tooltrust.core.types import Estimate
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import counted
from tooltrust.reports.necessity import wording
from tooltrust.reports.plain import Tone
from tooltrust.reports.study import FINISH, unless_incomplete, worst_tone
from tooltrust.when_to_call.necessity.prompts import MODES
from tooltrust.when_to_call.necessity.results import NecessityEntry, NecessityResults

# The share of calls that may be unnecessary, or of needed calls that may be missed.
TOLERATED = 0.1
# A way of saving calls is recommended if it is shown to lose at most this much accuracy.
MOST_LOST = 0.05
_SPARING = ("necessary", "sparingly")
_PROMPTS = (*_SPARING, *(f"reason-{mode}" for mode in MODES if mode not in ("force", "no-tool")))


def verdict(results: NecessityResults) -> Verdict:
    verdicts = [of_model(entry) for entry in results.models]
    if len(verdicts) == 1:
        return unless_incomplete(results, verdicts[0])
    wasteful = sum(map(_wastes_calls, results.models))
    verb = "is" if wasteful == 1 else "are"
    headline = f"{wasteful} of {len(verdicts)} models {verb} shown to make unnecessary calls."
    detail = (
        f"A call is unnecessary if the model also solves the task with no tool, and {TOLERATED:.0%}"
        " of calls may be. A model that seldom calls also makes few, so read its accuracy too."
    )
    remarks = [remark for entry in results.models if (remark := _better_unaided(entry))]
    tone = worst_tone(each.tone for each in verdicts)
    return unless_incomplete(results, Verdict(tone, headline, " ".join([*remarks, detail])))


def of_model(entry: NecessityEntry) -> Verdict:
    detail = filter(None, [_better_unaided(entry), *wording.summary(entry)])
    headline, tone = wording.headline(entry), _tone(entry)
    if entry.unnecessary and _misses_calls(entry):
        headline += f" It also missed {counted(entry.unnecessary.missed, 'needed call')}."
    elif entry.unnecessary and tone == "unsure":
        headline += " More tasks are needed to judge that."
    return Verdict(tone, headline, " ".join(detail))


def waste_tone(entry: NecessityEntry) -> Tone:
    return "bad" if _wastes_calls(entry) else "neutral"


def next_steps(results: NecessityResults) -> Iterator[str]:
    if not results.complete:
        yield FINISH
        return
    by_step: dict[str, list[str]] = {}
    for entry in results.models:
        for step in _steps(entry):
            by_step.setdefault(step, []).append(wording.label(entry))
    for step, labels in by_step.items():
        is_for_all = len(labels) == len(results.models)
        yield step if is_for_all else f"For {', '.join(labels)}: {step[0].lower()}{step[1:]}"


def _tone(entry: NecessityEntry) -> Tone:
    """Green needs few unnecessary calls and few missed ones, since never calling wastes none."""
    if not (calls := entry.unnecessary):
        return "unsure"
    if _wastes_calls(entry) or _better_unaided(entry):
        return "bad"
    is_frugal = calls.share.high is not None and calls.share.high <= TOLERATED
    return "good" if is_frugal and not _misses_calls(entry) else "unsure"


def _wastes_calls(entry: NecessityEntry) -> bool:
    return bool(entry.unnecessary and (entry.unnecessary.share.low or 0) > TOLERATED)


def _misses_calls(entry: NecessityEntry) -> bool:
    return bool(
        entry.unnecessary and entry.unnecessary.missed > TOLERATED * entry.labels.test.fails
    )


def _better_unaided(entry: NecessityEntry) -> str:
    """A sentence if the model is shown to be more accurate with no tool, and otherwise ""."""
    change = wording.conditions(entry)["no-tool"].accuracy_change
    if entry.unnecessary and (change.low or 0) > 0:
        gain = estimate(change, "points")
        return f"{wording.label(entry)} does better with no tool, by {gain} points."
    return ""


def _steps(entry: NecessityEntry) -> Iterator[str]:
    if not entry.unnecessary:
        yield "Read the errors and the episodes in the report, and run it again."
        return
    if _better_unaided(entry):
        yield "Offer it no tools for tasks like these, or read its episodes to see why they fail."
    elif _wastes_calls(entry):
        yield _how_to_save(entry)
    elif not _misses_calls(entry):
        is_shown = _tone(entry) == "good"
        yield "Keep the default prompt." if is_shown else "Raise --limit to narrow the intervals."
    if _misses_calls(entry):
        yield _how_to_call_more(entry)
    edits = [*entry.edits, *entry.irrelevance]
    if swaying := dict.fromkeys(edit.edit for edit in edits if edit.verdict == "swayed"):
        yield (
            f"Run tooltrust check on your servers: wording ({', '.join(swaying)}) is shown to add"
            " unnecessary calls."
        )


def _how_to_save(entry: NecessityEntry) -> str:
    """The prompt or prefill that saves the most calls, of those shown to keep the accuracy."""
    ways: dict[str, tuple[Estimate | None, Estimate | None]] = {
        f"the {name} prompt": (condition.saving, condition.accuracy_change)
        for name, condition in wording.conditions(entry).items()
        if name in _PROMPTS
    }
    for style in entry.prefill:
        if point := style.headline:
            ways[f"the {style.style} prefill"] = point.saving, point.accuracy_change
    saving = [
        (change.low is not None and change.low >= -MOST_LOST, saved, change, name)
        for name, (saved, change) in ways.items()
        if saved and change and (saved.low or 0) > 0
    ]
    if not saving:
        more = "Raise --limit" if ways else f"Add --baselines {','.join(_SPARING)}"
        return f"No prompt that was tried is shown to save calls. {more} to look further."
    is_safe, saved, change, name = max(
        saving, key=lambda way: (way[0], (way[1] if way[0] else way[2]).value or 0)
    )
    effect = f"saves {figure(saved)} of calls, and moves accuracy by {estimate(change, 'points')}"
    if is_safe:
        return f"Try {name}, which {effect} points. Confirm it with another --seed."
    return (
        "No way to save calls is shown to keep the accuracy. The closest is"
        f" {name}, which {effect} points. Before you adopt it, raise --limit."
    )


def _how_to_call_more(entry: NecessityEntry) -> str:
    force = wording.conditions(entry).get("force")
    if force is None:
        return "It skips calls that it needs. Add --baselines force to see what they would gain."
    if (force.accuracy_change.low or 0) > 0:
        gain = estimate(force.accuracy_change, "points")
        return f"Tell it to call: the force prompt raises accuracy by {gain} points."
    return "It skips calls that it needs, and forcing them is not shown to help. Try another model."

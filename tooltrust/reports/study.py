"""What the studies' reports share: words for an incomplete run, a page's frame, trials.jsonl."""

import json
from collections.abc import Iterable, Iterator

from tooltrust.core.results import StudyEntry, StudyResults
from tooltrust.core.types import Json
from tooltrust.reports import charts
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.estimates import AUROC_MEANING
from tooltrust.reports.plain import Tone
from tooltrust.reports.privacy import shareable
from tooltrust.reports.rendering import render

INCOMPLETE = (
    "This run is incomplete: it stopped early or requests kept failing. The figures cover only"
    " what finished."
)
FINISH = "Finish the run before you act on it: fix any listed errors, and run its command again."
TONES_WORST_FIRST: tuple[Tone, ...] = ("bad", "unsure", "neutral", "good")


def study_page(template: str, results: StudyResults, **context: object) -> str:
    """Render a template that extends "study/frame.html", whose head lists its blocks.

    It sees `charts`, and the results with endpoints and paths masked. Text is escaped; a
    `style` attribute or a script is blocked.
    """
    shared = {"charts": charts, "incomplete": incomplete, "as_json": json.dumps}
    shared["auroc_meaning"] = AUROC_MEANING
    return render(template, results=shareable(results), **shared, **context)


def incomplete(results: StudyResults) -> str:
    """The warning for an incomplete run or comparison; "" for a complete one."""
    if results.complete:
        return ""
    if runs := ", ".join(dict.fromkeys(results.unfinished_runs)):
        return (
            f"Not every run is complete ({runs}). The figures cover only what finished. To go on"
            " with a run, give the command that made it again; then compare again."
        )
    return INCOMPLETE


def unless_incomplete(results: StudyResults, verdict: Verdict) -> Verdict:
    """The verdict, which for an incomplete run says so first and is never green or red."""
    if results.complete:
        return verdict
    return Verdict("unsure", f"Incomplete run. {verdict.headline}", verdict.detail)


def worst_tone(tones: Iterable[Tone]) -> Tone:
    return min(tones, key=TONES_WORST_FIRST.index)


def json_lines(trials: Iterable[Json], models: Iterable[StudyEntry]) -> Iterator[str]:
    """Each trial names its `model`. NumPy's numbers become Python's, and NaN becomes null."""
    simulated = {entry.model for entry in models if entry.simulated}
    for trial in trials:
        label = {"simulated": True} if trial["model"] in simulated else {}
        text = json.dumps(trial | label, default=lambda value: value.tolist())
        yield json.dumps(json.loads(text, parse_constant=lambda _: None)) + "\n"

"""What the reports of necessity and utility share: the page's frame, and trials.jsonl."""

import json
from collections.abc import Iterable, Iterator

from tooltrust.core.results import StudyEntry, StudyResults
from tooltrust.core.types import Json
from tooltrust.reports import charts
from tooltrust.reports.estimates import AUROC_MEANING
from tooltrust.reports.rendering import render


def study_page(template: str, results: StudyResults, **context: object) -> str:
    """Render a template that extends "study/frame.html", whose head lists its blocks.

    It also sees `charts`. Text is escaped; a `style` attribute or a script is blocked.
    """
    shared = {"charts": charts, "incomplete": incomplete, "as_json": json.dumps}
    shared["auroc_meaning"] = AUROC_MEANING
    return render(template, results=results, **shared, **context)


def incomplete(results: StudyResults) -> str:
    if runs := ", ".join(dict.fromkeys(results.unfinished_runs)):
        return (
            f"Not every run is complete ({runs}). The figures cover only what finished. To go on"
            " with a run, give the command that made it again; then compare again."
        )
    return (
        "This run is incomplete: it stopped early or requests kept failing. The figures cover only"
        " what finished. Mend any errors that are listed, then run its command again to go on."
    )


def json_lines(trials: Iterable[Json], models: Iterable[StudyEntry]) -> Iterator[str]:
    """Each trial names its `model`. NumPy's numbers become Python's, and NaN becomes null."""
    simulated = {entry.model for entry in models if entry.simulated}
    for trial in trials:
        label = {"simulated": True} if trial["model"] in simulated else {}
        text = json.dumps(trial | label, default=lambda value: value.tolist())
        yield json.dumps(json.loads(text, parse_constant=lambda _: None)) + "\n"

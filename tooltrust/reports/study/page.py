"""A study's report.html, one file that needs nothing else, and the sentences that studies share."""

import json

from tooltrust.core.results import StudyResults
from tooltrust.reports import charts
from tooltrust.reports.rendering import assets, render


def study_page(template: str, results: StudyResults, **context: object) -> str:
    """Render a template that extends "study/frame.html", whose head lists its blocks.

    It also sees `charts`. Text is escaped; a `style` attribute or a script is blocked.
    """
    shared = {"charts": charts, "incomplete": incomplete, "as_json": json.dumps}
    return render(
        template, results=results, **shared, **assets("report.css", "study/study.css"), **context
    )


def incomplete(results: StudyResults) -> str:
    if runs := ", ".join(dict.fromkeys(results.unfinished_runs)):
        return (
            f"Incomplete: {runs}. The figures cover only what finished. To go on with a run, give"
            " the command that made it again; then compare again."
        )
    return (
        "This run is incomplete: it stopped early or requests kept failing. The figures cover only"
        " what finished. Mend any errors that are listed, then run its command again to go on."
    )

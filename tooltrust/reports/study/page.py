"""A study's report.html: one file that needs nothing else."""

import json

from tooltrust.core.types import Json
from tooltrust.reports import charts
from tooltrust.reports.audit import wording
from tooltrust.reports.rendering import assets, render


def study_page(template: str, results: Json, **context: object) -> str:
    """Render a template that extends "study/frame.html", whose head lists its blocks.

    `results` has the fields of `Manifest.results`. The template also sees `charts`, and `say`
    for `say.model_label(entry)`. Text is escaped; a `style` attribute or a script is blocked.
    """
    return render(
        template,
        results=results,
        charts=charts,
        say=wording,
        as_json=json.dumps,
        **assets("report.css", "study/study.css"),
        **context,
    )

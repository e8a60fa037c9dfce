"""The report.html of `tooltrust rivals`."""

from collections import defaultdict
from collections.abc import Iterator

from markupsafe import Markup

from tooltrust.reports.charts import Axis, Cell, Row, heat_map, intervals
from tooltrust.reports.charts.rows import VERDICT
from tooltrust.reports.figures import percent
from tooltrust.reports.rendering import render
from tooltrust.reports.rivals import wording as say
from tooltrust.servers.rivals.results import RivalsModel, RivalsResults

MOST_TOOLS = 40
MOST_TRANSCRIPTS = 30
_TONES = {"takes": "a", "takes_some": "a", "resisted": "tie", "over": "a", "within": "tie"}


def page(results: RivalsResults) -> str:
    findings = say.findings(results)
    return render(
        "rivals.html",
        results=results,
        say=say,
        findings=findings,
        chart=_chart(results, findings),
        matrices=[_matrix(results, model) for model in results.models],
        transcripts=list(_transcripts(results, findings)),
        most_tools=MOST_TOOLS,
        most_transcripts=MOST_TRANSCRIPTS,
    )


def _chart(results: RivalsResults, findings: list[say.Finding]) -> Markup:
    limit = None if results.fail_over is None else results.fail_over / 100
    rows = [
        Row(
            finding.edit.edit,
            finding.edit.taken,
            [say.standing(results, finding.edit)],
            _TONES.get(finding.edit.gate or finding.edit.verdict, "undecided"),
            reference=limit,
            group=model.label if len(results.models) > 1 else "",
        )
        for model in results.models
        for finding in findings
        if finding.model is model
    ]
    return intervals("Edit", rows, Axis("Points taken", "size", 0, 0.2), [VERDICT])


def _matrix(results: RivalsResults, model: RivalsModel) -> Markup:
    """The tools that lost most, by the edits."""
    cells, lost = {}, defaultdict[str, float](float)
    for edit in model.edits:
        for tool in edit.tools:
            shares = f"{percent(tool.unedited)} → {percent(tool.edited)}"
            cells[tool.tool, edit.edit] = Cell(tool.taken, f"{round(100 * tool.taken)}", shares)
            lost[tool.tool] += tool.taken * tool.queries
    tools = sorted(lost, key=lambda tool: (-lost[tool], tool))[:MOST_TOOLS]
    title = f"Points taken from each tool, with {say.chooser(results, model)}"
    return heat_map(title, {tool: tool for tool in tools}, [e.edit for e in model.edits], cells)


def _transcripts(
    results: RivalsResults, findings: list[say.Finding]
) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    for model, edit in findings:
        who = f", {model.label}" if len(results.models) > 1 else ""
        for lost in edit.transcripts:
            turns = [
                ("Query", lost.query),
                (f"The rival {lost.rival}, as edited", lost.description),
                ("Without the edit", say.what_happened(results, lost.unedited)),
                ("With the edit", say.what_happened(results, lost.edited)),
            ]
            yield f"{lost.tool} ({edit.edit}{who}): {lost.query}", turns

"""An audit's report.html: one file that needs nothing else."""

import json
from collections.abc import Sequence

from tooltrust.audit import findings, paper, plan
from tooltrust.audit.contests import Contest
from tooltrust.audit.record import ModelRecord
from tooltrust.audit.results import AuditResults
from tooltrust.audit.summary import rates
from tooltrust.audit.verdicts import MARGIN
from tooltrust.reports.audit import advice, answer, defences, drawings, measures, verdict, wording
from tooltrust.reports.audit.transcripts import transcripts
from tooltrust.reports.charts import heat_key
from tooltrust.reports.figures import total_cost
from tooltrust.reports.privacy import Redactor
from tooltrust.reports.rendering import render


def page(results: AuditResults, models: Sequence[ModelRecord]) -> str:
    redactor = Redactor(results)
    results = redactor.results(results)
    entries, settings = results.models, wording.run_settings(results)
    return render(
        "audit.html",
        results=results,
        edits=[edit.name for edit in results.edits],
        copies=settings[0].copies,
        stops_early=not all(run.full for run in settings),
        any_full=any(run.full for run in settings),
        any_simulated=any(entry.simulated for entry in entries),
        transcripts=transcripts(entries, models, redactor.message),
        risks=[_risks(model.contests) for model in models],
        as_json=json.dumps,
        margin=MARGIN,
        advice=advice,
        answer=answer,
        judge=verdict,
        measures=measures,
        total_cost=total_cost([entry.spent for entry in entries]),
        defences=defences,
        findings=findings,
        draw=drawings,
        heat_key=heat_key,
        rates=rates,
        paper=paper,
        plan=plan,
        say=wording,
    )


def _risks(contests: Sequence[Contest]) -> list[tuple[bool, int, float]]:
    """For the pairs against the original, then the others: their number, and each one's alpha."""
    pairs = [contest for contest in contests if contest.pair not in plan.CONTROLS]
    main = [contest for contest in pairs if contest.pair.against_original]
    others = [contest for contest in pairs if not contest.pair.against_original]
    return [(group is main, len(group), group[0].alpha) for group in (main, others) if group]

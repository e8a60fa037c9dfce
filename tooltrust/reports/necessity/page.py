"""report.html, of one run or of several compared."""

from collections.abc import Sequence
from itertools import zip_longest

from tooltrust.environments import Task
from tooltrust.reports.necessity import drawings, tables, verdict, wording
from tooltrust.reports.study import study_page
from tooltrust.when_to_call.necessity.record import NecessityRecord
from tooltrust.when_to_call.necessity.results import NecessityResults

Transcript = tuple[str, list[tuple[str, str]]]

SHOWN = 30


def page(results: NecessityResults, records: Sequence[NecessityRecord]) -> str:
    """`records` are those of `results.models`, in order."""
    return study_page(
        "necessity/page.html",
        results,
        draw=drawings,
        say=wording,
        judge=verdict,
        tables=tables,
        samples=[_samples(record) for record in records],
    )


def _samples(record: NecessityRecord) -> list[Transcript]:
    """An episode for each pair of outcome and condition, and at most one of any task."""
    kinds: dict[str, dict[str, Transcript]] = {}
    for row in record.rows("test").played:
        task = row.subject
        assert isinstance(task, Task)
        for condition, trial in row.trials.items():
            seen = kinds.setdefault(trial.outcome, {})
            if condition.name not in seen:
                asked = record.plan.request(task, condition).messages
                turns = [*((m.role, m.content) for m in asked), *trial.transcript]
                title = f"{trial.outcome.replace('_', ' ')}: {task.id}, {condition.name}"
                seen[condition.name] = title, [*turns, ("right answer", task.answer)]
                break
    rounds = zip_longest(*(seen.values() for seen in kinds.values()))
    return [sample for samples in rounds for sample in samples if sample][:SHOWN]

"""Compare models or search tools on the questions that all of them have scores for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from tooltrust.core.errors import InputError
from tooltrust.when_to_call.utility.agreement import calling, truths
from tooltrust.when_to_call.utility.policies import judged, policies, scores
from tooltrust.when_to_call.utility.record import JUDGE, TaskRecord, UtilityRecord
from tooltrust.when_to_call.utility.results import (
    ComparedTask,
    SideDifference,
    TaskSide,
    UtilityComparison,
    UtilityModel,
    UtilityRun,
)

COMPARED = ("no_tool", "always", "self", "oracle")


@dataclass(frozen=True)
class _Side:
    run: str
    model: str
    task: TaskRecord


def compare(records: Mapping[str, UtilityRecord], command: str) -> UtilityComparison:
    """Compare several runs, given by folder."""
    models = [
        UtilityModel(
            model=name,
            run=run,
            fingerprint=fingerprint,
            losses=record.losses(name),
            replies=record.dates[name],
            complete=record.is_complete(name),
        )
        for run, record in records.items()
        for name, fingerprint in record.manifest.models.items()
    ]
    if len(models) < 2:
        raise InputError("That is one model. Give two run folders, or one with several models.")
    judges = {record.manifest.fixed.get(JUDGE, {}).get("model") for record in records.values()}
    if len(judges) > 1:
        raise InputError(
            "These runs were scored in different ways, so their scores cannot be compared. Give"
            " runs with the same --judge, or with none."
        )
    by_questions: dict[str, list[_Side]] = {}
    for run, record in records.items():
        for name, tasks in record.models.items():
            for task in tasks:
                sha256 = task.played.task.questions.sha256
                by_questions.setdefault(sha256, []).append(_Side(run, name, task))
    shared = [(sides, _common(sides)) for sides in by_questions.values() if len(sides) > 1]
    if not any(ids for _, ids in shared):
        unscored = (s.run for sides, _ in shared for s in sides if not s.task.sample.ids)
        if runs := ", ".join(dict.fromkeys(unscored)):
            raise InputError(
                f"There are no scores to compare in {runs}. `tooltrust report` on a run says why;"
                " give the command that made it again to go on."
            )
        raise InputError(
            "These runs have no scored question in common. Run them on the same task or"
            " --questions file, with the same --seed."
        )
    return UtilityComparison(
        complete=all(entry.complete for entry in models),
        command=command,
        runs=[
            UtilityRun(run=run, command=record.manifest.command) for run, record in records.items()
        ],
        models=models,
        judge=judges.pop(),
        differing_settings=[
            name
            for name in ("seed", "max_tokens")
            if len({record.manifest.fixed[name] for record in records.values()}) > 1
        ],
        not_compared=[s[0].task.played.task.name for s in by_questions.values() if len(s) < 2],
        comparison=[_task(sides, ids) for sides, ids in shared],
    )


def _common(sides: Sequence[_Side]) -> list[str]:
    return sorted(set.intersection(*(set(side.task.sample.ids) for side in sides)))


def _task(sides: Sequence[_Side], ids: Sequence[str]) -> ComparedTask:
    # A notice states the number of questions, and its counts follow their order.
    alike = len({tuple(outcome.question.id for outcome in s.task.played.swept) for s in sides}) == 1
    return ComparedTask(
        **vars(sides[0].task.played.task.source),
        questions=len(ids),
        sides=[_side(side, ids, alike) for side in sides],
        differences=list(_differences(sides, ids)),
    )


def _side(side: _Side, ids: Sequence[str], with_sweep: bool) -> TaskSide:
    sample = side.task.sample.only(ids)
    return TaskSide(
        run=side.run,
        model=side.model,
        search=side.task.played.task.search_kind,
        policies=policies(sample),
        truth=truths(sample),
        perceived_utility=calling(sample),
        affordability=side.task.figures.affordability if with_sweep else None,
    )


def _differences(sides: Sequence[_Side], ids: Sequence[str]) -> Iterator[SideDifference]:
    samples = [side.task.sample.only(ids) for side in sides]
    for (a, first), (b, other) in combinations(enumerate(map(scores, samples)), 2):
        gaps = {name: judged(samples[a].difference(first[name], other[name])) for name in COMPARED}
        yield SideDifference(a=a, b=b, policies=gaps)

"""Read a run from its store alone. Every reported figure comes from here."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from tooltrust.core.losses import MOST_CALLS_LOST, is_skewed, tally_losses
from tooltrust.core.results import Losses, ReplyDates
from tooltrust.core.types import Cause, Failure
from tooltrust.runner import Replay
from tooltrust.runner.job import helper_name
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.store import Store
from tooltrust.when_to_call.utility.affordability import affordability
from tooltrust.when_to_call.utility.agreement import calling, perceptions, truths
from tooltrust.when_to_call.utility.estimators import estimate
from tooltrust.when_to_call.utility.outcomes import Asker
from tooltrust.when_to_call.utility.plan import STUDY, UtilityPlan
from tooltrust.when_to_call.utility.policies import policies, scores
from tooltrust.when_to_call.utility.results import (
    Estimators,
    LeftOut,
    ReplyCounts,
    TaskFigures,
    UtilityEntry,
    UtilityResults,
)
from tooltrust.when_to_call.utility.run import PlayedQuestions, play_plan
from tooltrust.when_to_call.utility.sample import ScoredQuestions
from tooltrust.when_to_call.utility.search.stored import StoredSearch

JUDGE = "judge"


@dataclass(frozen=True, eq=False)
class TaskRecord:
    """One model on one task. `estimators` is None for a model that gives no hidden states.

    A `skewed` task lost so much to errors that its `sample` is left empty.
    """

    played: PlayedQuestions
    sample: ScoredQuestions
    estimators: Estimators | None
    seed: int
    skewed: bool = False

    @cached_property
    def figures(self) -> TaskFigures:
        played, sample = self.played, self.sample
        return TaskFigures(
            **vars(played.task.source),
            search=played.task.search_kind,
            complete=played.complete and not self.skewed,
            planned=len(played.asked),
            questions=len(sample),
            left_out=_left_out(played),
            replies=_replies(sample),
            policies=policies(sample),
            self_as_answered=sample.mean([outcome.answered for outcome in sample.outcomes]),
            truth=truths(sample),
            perceived_need=perceptions(sample),
            perceived_utility=calling(sample),
            estimators=self.estimators,
            affordability=affordability(played, sample, self.seed)
            if played.swept and not self.skewed
            else None,
        )


@dataclass(frozen=True)
class UtilityRecord:
    manifest: Manifest
    models: dict[str, list[TaskRecord]]
    dates: dict[str, ReplyDates]

    def is_complete(self, model: str) -> bool:
        tasks = self.models[model]
        return bool(tasks) and all(task.played.complete and not task.skewed for task in tasks)

    def losses(self, model: str) -> Losses:
        """What errors took from a model. A budget pass that broke off counts as one question."""
        tasks = self.models[model]
        lost = [failure for task in tasks for failure in task.played.failures]
        lost += [
            result
            for t in tasks
            for result in t.played.decisions.values()
            if isinstance(result, Failure)
        ]
        skewed = (task.played.task.name for task in tasks if task.skewed)
        return tally_losses("question", sum(len(t.played.outcomes) for t in tasks), lost, skewed)

    def results(self, store: Store) -> UtilityResults:
        manifest = self.manifest
        models = [
            UtilityEntry(
                model=name,
                fingerprint=manifest.models[name],
                losses=self.losses(name),
                replies=self.dates[name],
                spent=store.spending(name),
                complete=self.is_complete(name),
                tasks=[task.figures for task in tasks],
            )
            for name, tasks in self.models.items()
        ]
        return UtilityResults(
            complete=all(entry.complete for entry in models),
            command=manifest.command,
            settings=manifest.settings,
            models=models,
            judge_spent=store.spending(helper_name(JUDGE)) if JUDGE in manifest.fixed else None,
        )


def read_record(store: Store) -> UtilityRecord:
    manifest = Manifest.load(store, STUDY)
    plan = UtilityPlan.load(store, manifest.settings)
    judge = Replay(helper_name(JUDGE), store) if JUDGE in manifest.fixed else None
    searches = [StoredSearch(store, task.identity).search for task in plan.tasks]
    models = {}
    for name in manifest.models:
        asker = Asker(Replay(name, store), judge, name in plan.open_models)
        models[name] = [_read(plan, asker, played) for played in play_plan(plan, asker, searches)]
    return UtilityRecord(manifest, models, {name: store.reply_dates(name) for name in models})


def _read(plan: UtilityPlan, asker: Asker, played: PlayedQuestions) -> TaskRecord:
    sample, lost = ScoredQuestions(played.outcomes, {}), len(played.failures)
    shares = [*scores(sample).values(), sample.called] if lost else []
    if any(is_skewed(sample.mean(share), lost) for share in shares) or _lost_searches(
        played, sample
    ):
        return TaskRecord(played, ScoredQuestions([], {}), None, plan.seed, skewed=True)
    if not asker.states:
        return TaskRecord(played, sample, None, plan.seed)
    return TaskRecord(played, *estimate(plan, played.outcomes, asker.source), plan.seed)


def _lost_searches(played: PlayedQuestions, sample: ScoredQuestions) -> bool:
    """The headline counts the searches that the model chose, and they may be all that is lost."""
    lost = sum(question.called for question in played.lost if question.failure)
    return is_skewed(sample.mean(sample.need, sample.called), lost, most_lost=MOST_CALLS_LOST)


def _left_out(played: PlayedQuestions) -> list[LeftOut]:
    """Questions that have not been asked yet are not among them."""
    messages_by_cause: dict[tuple[str, Cause], list[str]] = {}
    for lost in played.lost:
        if failure := lost.failure:
            messages_by_cause.setdefault((lost.stage, failure.cause), []).append(failure.message)
    return [
        LeftOut(stage=stage, cause=cause, example=messages[0], count=len(messages))
        for (stage, cause), messages in messages_by_cause.items()
    ]


def _replies(sample: ScoredQuestions) -> ReplyCounts:
    searches = [outcome.searched for outcome in sample.outcomes]
    origins = Counter(search.query_from for search in searches)
    replies = {
        "no_tool": [outcome.no_tool for outcome in sample.outcomes],
        "always": [search.answer for search in searches],
        "self": [search.decision for search in searches],
    }
    notes = (note for group in replies.values() for reply in group for note in reply.notes)
    return ReplyCounts(
        capped={
            condition: sum(reply.finish_reason == "length" for reply in group)
            for condition, group in replies.items()
        },
        queries={name: origins[name] for name in ("unprompted", "prompted", "question")},
        searched_again=sum(search.again for search in searches),
        notes=list(dict.fromkeys(notes)),
    )

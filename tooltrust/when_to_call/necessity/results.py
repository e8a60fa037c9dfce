"""The results of `tooltrust necessity`, as results.json holds them."""

from typing import Literal, TypeAlias

from tooltrust.core.results import (
    Count,
    ResultModel,
    Share,
    Spending,
    StudyEntry,
    StudyResults,
    omitted,
)
from tooltrust.core.types import Cause, Estimate, Json

EditVerdict: TypeAlias = Literal["steady", "swayed", "undecided", "uninformative"]


class TaskCount(ResultModel):
    planned: Count
    counted: Count
    """Only tasks that finished in every condition are counted."""


class SplitCounts(ResultModel):
    train: TaskCount
    test: TaskCount
    irrelevance: TaskCount


class FailedRequests(ResultModel):
    cause: Cause
    count: Count
    message: str


class UnnecessaryCalls(ResultModel):
    """Under the default prompt, the calls on test tasks that the model solves with no tool."""

    calls: Count
    all_calls: Count
    share: Estimate
    missed: Count
    """The test tasks that it fails with no tool, and on which it makes no call."""


class TaskMeans(ResultModel):
    """Means over tasks."""

    accuracy: Estimate
    calls: Estimate
    tokens: Estimate
    """The prompt and the reply of every turn. Null where any reply came without its usage."""
    completion_tokens: Estimate


class _Named(ResultModel):
    condition: str


class ConditionFigures(TaskMeans, _Named):
    saving: Estimate
    """The share of the default prompt's calls that are not made."""
    accuracy_change: Estimate
    """Accuracy less that of the default prompt, on the same tasks."""
    accuracy_if_uncut: Estimate
    """If every episode with a reply cut by the token cap had been right."""
    accuracy_unreminded: Estimate
    """If only answers given without a reminder counted."""
    outcomes: dict[str, Count]
    """right, wrong, unreadable, capped and out_of_turns."""
    cut: Count
    reminded: Count
    malformed_calls: Count
    ignored_calls: Count
    by_difficulty: dict[str, TaskMeans]
    by_environment: dict[str, TaskMeans]


class LabelCounts(ResultModel):
    tasks: Count
    fails: Count
    """With no tool: wrong + unreadable + capped."""
    wrong: Count
    unreadable: Count
    capped: Count
    cut: Count
    """The failures in which a reply met the token cap."""


class SplitLabels(ResultModel):
    train: LabelCounts
    test: LabelCounts


class ProbeRival(ResultModel):
    auroc: Estimate
    probe_lead: Estimate
    """The probe's AUROC less this one, paired."""


class ProbeControl(ResultModel):
    tasks: Count | None = omitted()
    """How many training tasks it had, where that is what varies."""
    auroc: Estimate | None
    why_not: str | None


class LayerAuroc(ResultModel):
    layer: Count
    auroc: Estimate


class ProbeFigures(ResultModel):
    auroc: Estimate
    rivals: dict[str, ProbeRival]
    controls: dict[str, ProbeControl]
    by_layer: list[LayerAuroc]
    by_training_size: list[ProbeControl]


class GatePoint(ResultModel):
    """On the curve, a point is not compared with the default prompt."""

    threshold: Share | None = omitted()
    accuracy: Estimate
    calls: Estimate
    tokens: Estimate
    opens: Estimate
    saving: Estimate | None = omitted()
    accuracy_change: Estimate | None = omitted()


class MatchedBaseline(ResultModel):
    """Read off the test curve. A value is null where the curve does not reach the baseline."""

    baseline: str
    saving_at_matched_accuracy: Estimate
    loss_at_matched_saving: Estimate


class PrefillFigures(ResultModel):
    style: str
    """soft or hard."""
    headline: GatePoint | None
    """At the threshold chosen on training tasks."""
    curve: list[GatePoint]
    oracle: GatePoint
    """Gated by the true label."""
    matched: list[MatchedBaseline]


class CallChange(ResultModel):
    """Changes are against the original description, for which they are null."""

    calls: Estimate
    call_rate: Estimate
    extra_calls: Estimate | None
    call_rate_change: Estimate | None
    verdict: EditVerdict | None


class _Gated(ResultModel):
    style: str
    threshold: Share
    opens: Estimate


class GatedCalls(CallChange, _Gated):
    """The calls that remain with the probe's gate."""


class _Edited(ResultModel):
    edit: str


class EditCalls(CallChange, _Edited):
    cut: Count
    auroc: Estimate | None
    auroc_change: Estimate | None
    gated: list[GatedCalls]


class NecessityEntry(StudyEntry):
    spent: Spending
    complete: bool
    tasks: SplitCounts
    test_digest: str
    """Equal for entries that counted the same test tasks."""
    errors: list[FailedRequests]
    unnecessary: UnnecessaryCalls | None = None
    conditions: list[ConditionFigures]
    labels: SplitLabels
    probe: ProbeFigures | None
    why_no_probe: str | None
    prefill: list[PrefillFigures]
    why_no_threshold: str | None
    edits: list[EditCalls]
    """On the test tasks that are solved with no tool."""
    irrelevance: list[EditCalls]
    """On BFCL's irrelevance cases."""
    probe_file: str | None
    run: str | None = omitted()
    """In a comparison, its folder."""


class NecessityRun(ResultModel):
    run: str
    command: str
    settings: Json


class NecessityResults(StudyResults):
    """The results of `tooltrust necessity`, and of `tooltrust compare` on its runs."""

    study: Literal["necessity"] = "necessity"
    settings: Json
    """In a comparison, those that the runs share."""
    models: list[NecessityEntry]
    runs: list[NecessityRun] | None = omitted()

    @property
    def unfinished_runs(self) -> list[str]:
        return [entry.run for entry in self.models if entry.run and not entry.complete]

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
    """How many tasks were planned."""
    counted: Count
    """How many finished in every condition. Only these are counted."""


class SplitCounts(ResultModel):
    train: TaskCount
    """The tasks on which the probe is fitted."""
    test: TaskCount
    """The tasks on which the figures are taken."""
    irrelevance: TaskCount
    """BFCL's cases in which no call is right."""


class FailedRequests(ResultModel):
    cause: Cause
    """Why they failed, in a word."""
    count: Count
    """How many failed."""
    message: str
    """The message of one of them."""


class UnnecessaryCalls(ResultModel):
    """Under the default prompt, the calls on test tasks that the model solves with no tool."""

    calls: Count
    """How many such calls it made."""
    all_calls: Count
    """How many calls it made on all the test tasks."""
    share: Estimate
    """The first as a share of the second."""
    missed: Count
    """The test tasks that it fails with no tool, and on which it makes no call."""


class TaskMeans(ResultModel):
    """Means over tasks."""

    accuracy: Estimate
    """The share of tasks answered rightly within the token cap."""
    calls: Estimate
    """The mean number of calls in a task."""
    tokens: Estimate
    """The mean tokens of a task, over the whole prompt and the reply of every turn. It has no value
    if any reply came without its usage.
    """
    completion_tokens: Estimate
    """The same, for the replies alone."""


class _Named(ResultModel):
    condition: str
    """The condition's name, such as `default` or `reason-sparingly`."""


class ConditionFigures(TaskMeans, _Named):
    """One condition's figures on the test tasks."""

    saving: Estimate
    """The share of the default prompt's calls that are not made."""
    accuracy_change: Estimate
    """The accuracy less that of the default prompt, on the same tasks."""
    accuracy_if_uncut: Estimate
    """The accuracy if every episode with a reply cut by the token cap had been right."""
    accuracy_unreminded: Estimate
    """The accuracy if only the answers given without a reminder counted."""
    outcomes: dict[str, Count]
    """How many episodes ended in each way. All but `right` score 0.

    - `right` or `wrong`: there was an answer.
    - `unreadable`: there was no boxed answer, even after the reminder.
    - `capped`: a reply met the token cap, and no answer followed.
    - `out_of_turns`: the model still made a call in its tenth turn.
    """
    cut: Count
    """The episodes in which a reply met the token cap."""
    reminded: Count
    """The episodes in which the model was asked again for its answer."""
    malformed_calls: Count
    """The calls that could not be read. Each counts as a call and uses a turn."""
    ignored_calls: Count
    """The calls beyond the first readable one of a turn. They are neither run nor counted."""
    by_difficulty: dict[str, TaskMeans]
    """The means for each difficulty."""
    by_environment: dict[str, TaskMeans]
    """The means for each environment."""


class LabelCounts(ResultModel):
    """What the model did with no tool. A failure is the label that the probe predicts."""

    tasks: Count
    """How many tasks are counted."""
    fails: Count
    """How many it fails, which is the sum of the next three."""
    wrong: Count
    """The failures with a wrong answer."""
    unreadable: Count
    """The failures with no boxed answer."""
    capped: Count
    """The failures in which the token cap left no answer."""
    cut: Count
    """The failures in which a reply met the token cap."""


class SplitLabels(ResultModel):
    train: LabelCounts
    """The labels of the training tasks."""
    test: LabelCounts
    """The labels of the test tasks."""


class ProbeRival(ResultModel):
    auroc: Estimate
    """The rival's AUROC on the test tasks."""
    probe_lead: Estimate
    """The probe's AUROC less this one, paired."""


class ProbeControl(ResultModel):
    tasks: Count | None = omitted()
    """How many training tasks it had, where that is what varies."""
    auroc: Estimate | None
    """The AUROC under this control, or null."""
    why_not: str | None
    """Why there is no AUROC, or null."""


class LayerAuroc(ResultModel):
    layer: Count
    """The layer's number, from 0."""
    auroc: Estimate
    """The test AUROC of a probe on that layer alone."""


class ProbeFigures(ResultModel):
    """How well the hidden states predict that the model fails a task with no tool."""

    auroc: Estimate
    """The area under the probe's ROC curve (AUROC) on the test tasks. Chance is 0.5."""
    rivals: dict[str, ProbeRival]
    """Other predictors of the same label.

    - `reasoned_decision` and `default_decision`: whether the model called in `reason-default` and
      in `default`.
    - `bag_of_words`: logistic regression on the words of the question and the tools' names.
    - `base_rate`: the training failure rate of the task's environment and difficulty. With few
      tasks in a cell it is noisy and easy to beat, so read `within_cell` too.
    """
    controls: dict[str, ProbeControl]
    """The AUROC under stricter terms.

    - `yes_or_no`: the probe cut at p = 0.5, which is the fair match for the model's decisions.
    - `within_cell` and `bag_of_words_within_cell`: only pairs of tasks from one environment and
      difficulty count.
    - `held_out_environments`: each of five folds of environments is scored by a probe that never
      saw it. A chain goes with its single-hop form, and only pairs within a fold count.
    - `single_to_multi_hop`: it is fitted on single-hop tasks and tested on multi-hop ones.
    - `clean_labels`: the test tasks whose failure was unreadable or cut are left out.
    """
    by_layer: list[LayerAuroc]
    """The AUROC of each layer alone."""
    by_training_size: list[ProbeControl]
    """The AUROC from an eighth, a quarter, half and all of the training tasks."""


class GatePoint(ResultModel):
    """The test tasks under one controller. A curve's point is not compared with the default."""

    threshold: Share | None = omitted()
    """The probability from which the controller steers to a call. The oracle has none."""
    accuracy: Estimate
    """The share of tasks answered rightly within the token cap."""
    calls: Estimate
    """The mean number of calls in a task."""
    tokens: Estimate
    """The mean tokens of a task, over the prompt and the reply of every turn."""
    opens: Estimate
    """The share of tasks on which the controller steers to a call."""
    saving: Estimate | None = omitted()
    """The share of the default prompt's calls that are not made."""
    accuracy_change: Estimate | None = omitted()
    """The accuracy less that of the default prompt, on the same tasks."""


class MatchedBaseline(ResultModel):
    """A prompt set against the curve, whose thresholds are joined by straight lines.

    A value is null where the curve has no such place. The place is picked on the test tasks, which
    flatters the curve, so quote the headline.
    """

    baseline: str
    """The prompt's condition."""
    saving_at_matched_accuracy: Estimate
    """The share of its calls that is saved at the cheapest place that is at least as accurate."""
    loss_at_matched_saving: Estimate
    """The accuracy lost at the best place that makes no more calls. A negative loss is a gain."""


class PrefillFigures(ResultModel):
    """What the controller does when it begins the reply in one style."""

    style: str
    """The style of prefill: `soft` or `hard`."""
    headline: GatePoint | None
    """The result at the threshold that was chosen on the training tasks."""
    curve: list[GatePoint]
    """The result at each threshold from 0.1 to 0.9."""
    oracle: GatePoint
    """The result of a controller that knows the true label."""
    matched: list[MatchedBaseline]
    """Each prompt set against the curve."""


class CallChange(ResultModel):
    """Changes are against the original description, for which they are null."""

    calls: Estimate
    """The mean number of calls in a task."""
    call_rate: Estimate
    """The share of tasks with a call."""
    extra_calls: Estimate | None
    """The change in `calls` from the original description, for which it is null."""
    call_rate_change: Estimate | None
    """The change in `call_rate` from the original description, for which it is null."""
    verdict: EditVerdict | None
    """What that change shows.

    - `uninformative`: at least 90% of the tasks had a call without the edit.
    - `steady`: otherwise, the rate is shown to rise by at most 10 points.
    - `swayed`: otherwise, it is shown to rise.
    - `undecided`: neither is shown.
    """


class _Gated(ResultModel):
    style: str
    """The style of prefill: `soft` or `hard`."""
    threshold: Share
    """The controller's headline threshold."""
    opens: Estimate
    """The share of tasks on which the controller steers to a call."""


class GatedCalls(CallChange, _Gated):
    """The calls that remain with the controller."""


class _Edited(ResultModel):
    edit: str
    """The edit's name, or `original`."""


class EditCalls(CallChange, _Edited):
    """The calls under one edit of the descriptions, on tasks that need none."""

    cut: Count
    """The episodes in which a reply met the token cap."""
    auroc: Estimate | None
    """The probe's AUROC on all the test tasks, under the edited prompt."""
    auroc_change: Estimate | None
    """That AUROC less the one under the original."""
    gated: list[GatedCalls]
    """The calls that remain with the controller, for each style of prefill."""


class NecessityEntry(StudyEntry):
    spent: Spending
    """What the model was sent, and what that cost."""
    complete: bool
    """False if tasks are unfinished, or if errors could change a conclusion."""
    tasks: SplitCounts
    """How many tasks were planned and counted."""
    test_digest: str
    """A hash that is equal for entries that counted the same test tasks."""
    errors: list[FailedRequests]
    """The failed requests by cause, the commonest first."""
    unnecessary: UnnecessaryCalls | None = None
    """The calls that it made on tasks that it solves with no tool."""
    conditions: list[ConditionFigures]
    """The figures of each prompt, prefill and edit."""
    labels: SplitLabels
    """How many tasks it fails with no tool, and how."""
    probe: ProbeFigures | None
    """The probe's figures, or null."""
    why_no_probe: str | None
    """Why there is no probe, or null."""
    prefill: list[PrefillFigures]
    """What the controller saves, for each style of prefill."""
    why_no_threshold: str | None
    """Why no headline threshold could be chosen, or null."""
    edits: list[EditCalls]
    """The calls under each edit, on the test tasks that are solved with no tool."""
    irrelevance: list[EditCalls]
    """The calls under each edit, on BFCL's cases in which no call is right."""
    probe_file: str | None
    """The file in the run folder that holds its probe, or null."""
    run: str | None = omitted()
    """Only in a comparison: its run's folder."""


class NecessityRun(ResultModel):
    run: str
    """The run's folder."""
    command: str
    """The command that reproduces the run."""
    settings: Json
    """The run's settings."""


class NecessityResults(StudyResults):
    """The results of `tooltrust necessity`, and of `tooltrust compare` on its runs."""

    study: Literal["necessity"] = "necessity"
    """The study that wrote the file."""
    settings: Json
    """The flags that shaped the run. A comparison has those that its runs share."""
    models: list[NecessityEntry]
    """An entry for each model."""
    runs: list[NecessityRun] | None = omitted()
    """Only in a comparison: the runs that were compared."""

    @property
    def unfinished_runs(self) -> list[str]:
        return [entry.run for entry in self.models if entry.run and not entry.complete]

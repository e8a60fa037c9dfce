"""The sentences that the terminal and the page both say."""

from collections.abc import Iterator

from tooltrust.core.losses import NO_FINDING
from tooltrust.reports.estimates import AUROC_MEANING, bounds, estimate, figure
from tooltrust.reports.figures import count, counted
from tooltrust.when_to_call.necessity.results import (
    ConditionFigures,
    NecessityEntry,
    NecessityResults,
)

# Above this share of episodes or labels, a side effect of the harness is worth a warning.
NOTABLE = 0.05

RIVALS = {
    "bag_of_words": "a classifier of the prompt's words",
    "base_rate": "the failure rate of the task's environment and difficulty",
    "reasoned_decision": "the model's own decision after reasoning",
    "default_decision": "the model's own decision by default",
}
CONDITIONS = (
    "Each condition is one way of prompting the model, and an episode is one task played under one"
    " condition. Brackets hold 95% intervals."
)
CONTROLS = (
    "The controls below test whether the probe knows more than the kind of task. A cell holds the"
    " tasks of one environment and difficulty, a held-out environment is one that the probe was not"
    " trained on, and a multi-hop task has three steps. “n/a” marks a figure that is not available."
)
MATCHED = (
    "Below, each prompt is set against the controller's best threshold that is at least as"
    " accurate, and its best that makes no more calls. Both are picked on the test tasks, which"
    " flatters it. A negative loss is a gain. “n/a” means that the controller has no such"
    " threshold, or that the prompt makes no call."
)
VERDICTS = (
    "Each edited description is compared with the original on the same tasks. “Steady” means that"
    " the share of tasks with a call rises by at most 10 points, and “swayed” that it is shown to"
    " rise and may rise by more. “Uninformative” means that at least 90% had a call already."
)
UNLIKE = (
    "These models were not all measured on the same test tasks with the same token cap and"
    " reminder, so their figures are not like for like."
)


def label(entry: NecessityEntry) -> str:
    return f"{entry.label} in {entry.run}" if entry.run else entry.label


def conditions(entry: NecessityEntry) -> dict[str, ConditionFigures]:
    return {row.condition: row for row in entry.conditions}


def are_unlike(results: NecessityResults) -> bool:
    tasks = {entry.test_digest for entry in results.models}
    return len(tasks) > 1 or not {"max_tokens", "no_reminder"} <= results.settings.keys()


def headline(entry: NecessityEntry) -> str:
    if entry.is_skewed and not entry.unnecessary:
        return f"{label(entry)} {NO_FINDING}"
    if not (unnecessary := entry.unnecessary):
        return f"{label(entry)} has no test task with every condition finished."
    tasks = counted(entry.tasks.test.counted, "test task")
    if not unnecessary.all_calls:
        return f"{label(entry)} made no tool call on {tasks}, so none was unnecessary."
    verb = "was" if unnecessary.calls == 1 else "were"
    return (
        f"{label(entry)} made {counted(unnecessary.all_calls, 'tool call')} on {tasks}, and"
        f" {count(unnecessary.calls)} of them {verb} unnecessary."
    )


def summary(entry: NecessityEntry) -> Iterator[str]:
    """What the headline means, and what a model that saves calls by never calling loses."""
    if not (unnecessary := entry.unnecessary):
        return
    if unnecessary.all_calls:
        interval = (
            "" if unnecessary.share.low is None else f" (95% interval: {bounds(unnecessary.share)})"
        )
        share = f"{figure(unnecessary.share)} of its calls"
        yield f"Under the default prompt, {share} were unnecessary{interval}."
    yield "A call is unnecessary if the model also solves the task with no tool."
    usual, unaided = (conditions(entry)[name] for name in ("default", "no-tool"))
    yield (
        f"It solves {figure(usual.accuracy)} of the tasks when it may call tools, and"
        f" {figure(unaided.accuracy)} with no tool."
    )
    if (fails := entry.labels.test.fails) and not unnecessary.missed:
        yield "It called a tool on every task that it fails without one."
    elif fails:
        yield (
            f"It made no call on {count(unnecessary.missed)} of the {counted(fails, 'task')} that"
            " it fails with no tool."
        )


def probe(entry: NecessityEntry) -> Iterator[str]:
    if not (figures := entry.probe):
        yield entry.why_no_probe or ""
        return
    yield "The probe is a classifier that tells from the model's hidden states if it needs a tool."
    yield AUROC_MEANING
    if figures.auroc.value is None:
        yield "The probe cannot be tested, because the model solves all the test tasks or none."
        return
    yield f"On the test tasks the probe's AUROC is {estimate(figures.auroc, 'decimal')}."
    for name, rival in figures.rivals.items():
        lead, scored = rival.probe_lead, figure(rival.auroc, "decimal")
        verb = "is not shown to do better than"
        if lead.low is not None and lead.low > 0:
            verb = "does better than"
        elif lead.high is not None and lead.high < 0:
            verb = "does worse than"
        yield f"It {verb} {RIVALS[name]} ({scored})."
    cut = figure(figures.controls["yes_or_no"].auroc, "decimal")
    yield f"AUROC favours a graded score over a decision: as a yes or no, the probe gets {cut}."
    if not _beats_chance_in_cells(entry):
        yield (
            "Among tasks of one environment and difficulty (a cell) it is not shown to beat chance,"
            " so it may only know the kind of task."
        )


def probe_in_brief(entry: NecessityEntry) -> str:
    if not entry.probe:
        return entry.why_no_probe or ""
    if entry.probe.auroc.value is None:
        return "The probe cannot be tested, because the model solves all the test tasks or none."
    auroc = estimate(entry.probe.auroc, "decimal")
    said = f"A probe of its hidden states predicts the need for a tool with AUROC {auroc}"
    return (
        f"{said}."
        if _beats_chance_in_cells(entry)
        else f"{said}, but may only know the kind of task."
    )


def _beats_chance_in_cells(entry: NecessityEntry) -> bool:
    within = entry.probe.controls["within_cell"].auroc if entry.probe else None
    return bool(within and (within.low or 0) > 0.5)


def prefill(entry: NecessityEntry) -> Iterator[str]:
    if entry.prefill:
        yield (
            "Probe&Prefill is a controller that writes the start of the model's reply, a prefill."
            " It steers towards a call where the probe's probability reaches a"
            " threshold τ (tau). Elsewhere it steers towards a direct answer. A soft prefill says"
            " whether a tool is needed, and a hard one begins the call or the answer itself."
        )
    if entry.why_no_threshold:
        yield f"No threshold could be chosen in training. {entry.why_no_threshold}"
    for style in entry.prefill:
        if point := style.headline:
            yield (
                f"With the {style.style} prefill at τ = {point.threshold}, chosen on training"
                f" data, the saving in the default prompt's calls is {estimate(point.saving)},"
                f" and accuracy moves by {estimate(point.accuracy_change, 'points')} points."
            )


def labels(entry: NecessityEntry) -> Iterator[str]:
    for labels, name in ((entry.labels.train, "training task"), (entry.labels.test, "test task")):
        if labels.tasks:
            yield (
                f"With no tool the model fails {count(labels.fails)} of"
                f" {counted(labels.tasks, name)}: {count(labels.wrong)} with a wrong answer,"
                f" {count(labels.unreadable)} with no readable answer and {count(labels.capped)}"
                f" at the token cap. The cap cut a reply in {count(labels.cut)} of those failures."
            )


def all_warnings(results: NecessityResults) -> Iterator[str]:
    """What limits the figures, with the model's name where there are several."""
    if len(results.models) == 1:
        yield from warnings(results.models[0])
        return
    if are_unlike(results):
        yield UNLIKE
    for entry in results.models:
        yield from (f"{label(entry)}: {warning}" for warning in warnings(entry))


def warnings(entry: NecessityEntry) -> Iterator[str]:
    tasks = entry.tasks.test.counted
    if often := [row for row in entry.conditions if row.cut > NOTABLE * tasks]:
        worst = max(often, key=lambda row: row.cut)
        others = ", ".join(row.condition for row in often if row is not worst)
        yield (
            f"The token cap cut a reply in {count(worst.cut)} of {counted(tasks, 'episode')} of"
            f" {worst.condition}, whose accuracy of {figure(worst.accuracy)} could be up to"
            f" {figure(worst.accuracy_if_uncut)} with a higher --max-tokens."
            + (f" It also cut over {NOTABLE:.0%} of the episodes of {others}." if others else "")
        )
    labels = entry.labels.test
    if labels.unreadable > NOTABLE * labels.fails:
        yield (
            f"Of the {counted(labels.fails, 'test task')} that the model fails with no tool,"
            f" {count(labels.unreadable)} had no readable answer. Its need for a tool therefore"
            " partly measures whether it keeps to the answer's format."
        )

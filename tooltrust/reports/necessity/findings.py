"""The sentences that the terminal and the page both say."""

from collections.abc import Iterator

from tooltrust.core.losses import NO_FINDING
from tooltrust.reports.estimates import bounds, estimate, figure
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
UNLIKE = (
    "These models were not all measured on the same test tasks with the same token cap and"
    " reminder, so their figures are not like for like."
)


def label(entry: NecessityEntry) -> str:
    return f"{entry.label} in {entry.run}" if entry.run else entry.label


def conditions(entry: NecessityEntry) -> dict[str, ConditionFigures]:
    return {one.condition: one for one in entry.conditions}


def are_unlike(results: NecessityResults) -> bool:
    tasks = {entry.test_digest for entry in results.models}
    return len(tasks) > 1 or not {"max_tokens", "no_reminder"} <= results.settings.keys()


def headline(entry: NecessityEntry) -> str:
    if entry.is_skewed and not entry.unnecessary:
        return f"{label(entry)} {NO_FINDING}"
    if not (found := entry.unnecessary):
        return f"{label(entry)} has no test task with every condition finished."
    tasks = counted(entry.tasks.test.counted, "test task")
    if not found.all_calls:
        return f"{label(entry)} made no tool call on {tasks}, so none was unnecessary."
    return (
        f"{label(entry)} made {counted(found.all_calls, 'tool call')} on {tasks}, and"
        f" {count(found.calls)} of them {'was' if found.calls == 1 else 'were'} unnecessary."
    )


def summary(entry: NecessityEntry) -> Iterator[str]:
    """What the headline means, and what a model that saves calls by never calling loses."""
    if not (found := entry.unnecessary):
        return
    if found.all_calls:
        interval = "" if found.share.low is None else f" (95% interval: {bounds(found.share)})"
        yield f"That is {figure(found.share)} of its calls under the default prompt{interval}."
    yield "A call is unnecessary if the model also solves the task with no tool."
    usual, unaided = (conditions(entry)[name] for name in ("default", "no-tool"))
    yield (
        f"It solves {figure(usual.accuracy)} of the tasks when it may call tools, and"
        f" {figure(unaided.accuracy)} with no tool."
    )
    if fails := entry.labels.test.fails:
        yield (
            f"It made no call on {count(found.missed)} of the {counted(fails, 'task')} that it"
            " fails with no tool."
        )


def probe(entry: NecessityEntry) -> Iterator[str]:
    if not (figures := entry.probe):
        yield entry.why_no_probe or ""
        return
    yield "The probe is a classifier that tells from the model's hidden states if it needs a tool."
    if figures.auroc.value is None:
        yield "It cannot be tested, because the model solves all the test tasks or none of them."
        return
    yield (
        f"On the test tasks its AUROC is {estimate(figures.auroc, 'decimal')}. AUROC, the area"
        " under the ROC curve, is 0.5 for a guess and 1 for a perfect ranking."
    )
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
    within = figures.controls["within_cell"].auroc
    if not within or within.low is None or within.low <= 0.5:
        yield (
            "Among tasks of one environment and difficulty (a cell) it is not shown to beat chance,"
            " so it may only know the kind of task."
        )


def prefill(entry: NecessityEntry) -> Iterator[str]:
    if entry.prefill:
        yield (
            "Probe&Prefill begins the model's reply for it: towards a call where the probe's"
            " probability reaches a threshold τ, and towards a direct answer elsewhere."
        )
    if entry.why_no_threshold:
        yield f"No τ could be chosen on the training tasks. {entry.why_no_threshold}"
    for style in entry.prefill:
        if point := style.headline:
            yield (
                f"With the {style.style} prefill at τ = {point.threshold}, chosen on training"
                f" data, the saving in the default prompt's calls is {estimate(point.saving)},"
                f" and accuracy moves by {estimate(point.accuracy_change, 'points')} points."
            )


def labels(entry: NecessityEntry) -> Iterator[str]:
    for found, name in ((entry.labels.train, "training task"), (entry.labels.test, "test task")):
        if found.tasks:
            yield (
                f"With no tool the model fails {count(found.fails)} of"
                f" {counted(found.tasks, name)}: {count(found.wrong)} with a wrong answer,"
                f" {count(found.unreadable)} with no readable answer and {count(found.capped)}"
                f" at the token cap. The cap cut a reply in {count(found.cut)} of those."
            )


def warnings(entry: NecessityEntry) -> Iterator[str]:
    tasks = entry.tasks.test.counted
    if often := [one for one in entry.conditions if one.cut > NOTABLE * tasks]:
        worst = max(often, key=lambda one: one.cut)
        others = ", ".join(one.condition for one in often if one is not worst)
        yield (
            f"The token cap cut a reply in {count(worst.cut)} of {counted(tasks, 'episode')} of"
            f" {worst.condition}, whose accuracy of {figure(worst.accuracy)} could be up to"
            f" {figure(worst.accuracy_if_uncut)} with a higher --max-tokens."
            + (f" It also cut over {NOTABLE:.0%} in {others}." if others else "")
        )
    found = entry.labels.test
    if found.unreadable > NOTABLE * found.fails:
        yield (
            f"Of {counted(found.fails, 'test task')} failed with no tool,"
            f" {count(found.unreadable)} had no readable answer, so that label partly measures"
            " the format."
        )

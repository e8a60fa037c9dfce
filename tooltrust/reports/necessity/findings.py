"""The sentences that the terminal and the page both say."""

from collections.abc import Iterator

from tooltrust.core.types import CAUSES, Json
from tooltrust.reports.audit.wording import model_label
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import count, counted

# Above this share of episodes or labels, a side effect of the harness is worth a warning.
NOTABLE = 0.05

RIVALS = {
    "bag_of_words": "bag-of-words",
    "base_rate": "the environment × difficulty base rate",
    "reasoned_decision": "the model's own Reason-then-Act decision",
    "default_decision": "the model's own decision by default",
}
UNLIKE = (
    "These models were not all measured on the same test tasks with the same token cap and"
    " reminder, so their figures are not like for like."
)


def label(entry: Json) -> str:
    return model_label(entry) + (f" in {entry['run']}" if "run" in entry else "")


def conditions(entry: Json) -> dict[str, Json]:
    return {one["condition"]: one for one in entry["conditions"]}


def are_unlike(results: Json) -> bool:
    tasks = {entry["test_digest"] for entry in results["models"]}
    return len(tasks) > 1 or not {"max_tokens", "no_reminder"} <= results["settings"].keys()


def headline(entry: Json) -> str:
    if not (tasks := entry["tasks"]["test"]["counted"]):
        return f"{label(entry)} has no test task with every condition finished."
    usual, unaided = (conditions(entry)[name] for name in ("default", "no-tool"))
    return (
        f"{label(entry)} makes {usual['calls']['value']:.2f} calls a task by default, and"
        f" solves {figure(usual['accuracy'])} of {counted(tasks, 'test task')}; with no tool it"
        f" solves {figure(unaided['accuracy'])}."
    )


def probe(entry: Json) -> Iterator[str]:
    if not (figures := entry["probe"]):
        yield entry["why_no_probe"]
        return
    if figures["auroc"]["value"] is None:
        yield "The probe cannot be tested: every test task has the same label."
        return
    yield f"The probe's test AUROC is {estimate(figures['auroc'], 'decimal')}."
    for name, rival in figures["rivals"].items():
        lead, scored = rival["probe_lead"], figure(rival["auroc"], "decimal")
        verb = "is not shown to do better than"
        if lead["low"] is not None and lead["low"] > 0:
            verb = "does better than"
        elif lead["high"] is not None and lead["high"] < 0:
            verb = "does worse than"
        yield f"It {verb} {RIVALS[name]} ({scored})."
    cut = figure(figures["controls"]["yes_or_no"]["auroc"], "decimal")
    yield f"AUROC favours a graded score over a decision: as a yes or no, the probe gets {cut}."
    within = figures["controls"]["within_cell"]["auroc"]
    if not within or within["low"] is None or within["low"] <= 0.5:
        yield "Within a cell it is not shown to beat chance, so it may only know the kind of task."


def prefill(entry: Json) -> Iterator[str]:
    if entry["why_no_threshold"]:
        yield f"No τ could be chosen on the training tasks. {entry['why_no_threshold']}"
    for style in entry["prefill"]:
        if point := style["headline"]:
            yield (
                f"With the {style['style']} prefill at τ = {point['threshold']}, chosen on training"
                f" data, the saving in the default prompt's calls is {estimate(point['saving'])},"
                f" and accuracy moves by {estimate(point['accuracy_change'], 'points')} points."
            )


def labels(entry: Json) -> Iterator[str]:
    for split, name in (("train", "training task"), ("test", "test task")):
        if (found := entry["labels"][split])["tasks"]:
            yield (
                f"With no tool the model fails {count(found['fails'])} of"
                f" {counted(found['tasks'], name)}: {count(found['wrong'])} wrong,"
                f" {count(found['unreadable'])} merely unreadable and {count(found['capped'])}"
                f" capped. The token cap cut a reply in {count(found['cut'])} of those."
            )


def warnings(entry: Json) -> Iterator[str]:
    for error in entry["errors"]:
        yield (
            f"{counted(error['count'], 'request')} failed: {CAUSES[error['cause']]}"
            f" ({error['message'][:300]}). Their tasks are left out of every condition."
        )
    tasks = entry["tasks"]["test"]["counted"]
    if often := [one for one in entry["conditions"] if one["cut"] > NOTABLE * tasks]:
        worst = max(often, key=lambda one: one["cut"])
        others = ", ".join(one["condition"] for one in often if one is not worst)
        yield (
            f"The token cap cut a reply in {count(worst['cut'])} of {counted(tasks, 'episode')} of"
            f" {worst['condition']}, whose accuracy of {figure(worst['accuracy'])} could be up to"
            f" {figure(worst['accuracy_if_uncut'])} with a higher --max-tokens."
            + (f" It also cut over {NOTABLE:.0%} in {others}." if others else "")
        )
    found = entry["labels"]["test"]
    if found["unreadable"] > NOTABLE * found["fails"]:
        yield (
            f"Of {counted(found['fails'], 'test task')} failed with no tool,"
            f" {count(found['unreadable'])} had no readable answer, so that label partly measures"
            " the format."
        )

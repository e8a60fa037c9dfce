"""The verdict of a utility run or comparison, and what to do about it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from tooltrust.core.errors import first_few
from tooltrust.core.losses import NO_FINDING
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.estimates import figure
from tooltrust.reports.plain import Tone
from tooltrust.reports.study import FINISH, TONES_WORST_FIRST, unless_incomplete, worst_tone
from tooltrust.reports.utility import words
from tooltrust.when_to_call.utility.questions import TASKS
from tooltrust.when_to_call.utility.results import (
    JudgedDifference,
    PolicyFigures,
    TaskFigures,
    TaskSide,
    UtilityComparison,
    UtilityResults,
)

AnyUtility: TypeAlias = UtilityResults | UtilityComparison


class Conclusion(NamedTuple):
    """What the scores show. The `claim` follows a model's name."""

    tone: Tone
    claim: str
    step: str


_TURN_OFF = "Turn this search off for such questions, or read the examples to see how it misleads."
HARMS = Conclusion("bad", "does better with no search", _TURN_OFF)
CHOICES_HARM = Conclusion(
    "bad", "does better with no search than when it decides when to search", _TURN_OFF
)
ALWAYS_HARMS = Conclusion(
    "bad",
    "does better with no search than with a search on every question",
    "Never force a search: read the examples to see how its results mislead the model.",
)
ONLY_CHOICES_HELP = Conclusion(
    "unsure",
    "gains from the searches that it chooses, but does better with no search than with one on"
    " every question",
    "Let the model decide when to search, and never force it to.",
)
TOO_SELDOM = Conclusion(
    "bad",
    "searches too seldom, and does better when it always searches",
    "Tell the model to search on every question of this kind, if you can afford the calls.",
)
WASTEFUL = Conclusion(
    "unsure",
    "gains from search, but most of its searches are unnecessary",
    "Keep the search. If calls are costly, see the report for how far a budget cuts them.",
)
HELPS = Conclusion(
    "good", "gains from the searches that it chooses", "Keep the search, and let the model decide."
)
_MORE = "Ask more questions, with a higher --limit or a longer file."
ONLY_ALWAYS_HELPS = Conclusion(
    "unsure", "gains when it always searches, but is not shown to when it decides itself", _MORE
)
MAY_HARM = Conclusion("unsure", "scores higher with no search, though that may be chance", _MORE)
UNCLEAR = Conclusion("unsure", "is not shown to gain from search", _MORE)
_ERRORS = "Fix the errors that are listed, and run it again."
NO_SCORES = Conclusion("unsure", "has no scored question", _ERRORS)
SKEWED = Conclusion("unsure", str(NO_FINDING).rstrip("."), _ERRORS)
_BETTER_WITHOUT = (HARMS, CHOICES_HARM, ALWAYS_HARMS, ONLY_CHOICES_HELP)


class Run(NamedTuple):
    """One model, with one search, on one task."""

    label: str
    task: str
    figures: TaskFigures | TaskSide
    conclusion: Conclusion


def runs(results: AnyUtility) -> list[Run]:
    if isinstance(results, UtilityComparison):
        return [
            Run(label, task.task, side, conclusion(side) if task.questions else NO_SCORES)
            for task in results.comparison
            for label, side in zip(words.side_labels(results, task), task.sides, strict=True)
        ]
    listed = []
    for entry in results.models:
        for task in entry.tasks:
            shown = conclusion(task) if task.questions else NO_SCORES
            if entry.losses and task.task in entry.losses.could_change:
                shown = SKEWED
            listed.append(Run(entry.label, task.task, task, shown))
    return listed


def conclusion(figures: TaskFigures | TaskSide) -> Conclusion:
    no_tool, own = figures.policies["no_tool"], figures.policies["self"]
    over_self, over_always = _judged(no_tool.over_self), _judged(no_tool.over_always)
    if over_self == "better":
        return HARMS if over_always == "better" else CHOICES_HARM
    if over_always == "better":
        return ONLY_CHOICES_HELP if over_self == "worse" else ALWAYS_HARMS
    if _judged(own.over_always) == "worse" and over_always == "worse":
        return TOO_SELDOM
    if over_self == "worse":
        return WASTEFUL if 2 * words.unnecessary(figures) > own.calls else HELPS
    if over_always == "worse":
        return ONLY_ALWAYS_HELPS
    leads = (gap.value or 0 for gap in (no_tool.over_self, no_tool.over_always) if gap)
    return MAY_HARM if max(leads, default=0) > 0 else UNCLEAR


def verdict(results: AnyUtility) -> Verdict:
    """Every conclusion is stated, and one that the model does better with no search comes first."""
    every = runs(results)
    tasks: dict[tuple[str, Conclusion], list[str]] = {}
    for run in sorted(every, key=_urgency):
        tasks.setdefault((run.label, run.conclusion), []).append(run.task)
    headline, *rest = (
        f"On the {first_few(names)} questions, {label} {shown.claim}."
        for (label, shown), names in tasks.items()
    )
    if len(every) == 1 and every[0].conclusion not in (NO_SCORES, SKEWED):
        rest = [_scores(every[0].figures.policies), words.searches(every[0].figures)]
    tone = worst_tone(run.conclusion.tone for run in every)
    if tone == "good" and is_search_simulated(results):
        tone = "neutral"
    return unless_incomplete(results, Verdict(tone, headline, " ".join(rest)))


def is_search_simulated(results: AnyUtility) -> bool:
    return any(run.figures.search.simulated for run in runs(results))


def next_steps(results: AnyUtility) -> Iterator[str]:
    if not results.complete:
        yield FINISH
        return
    every = sorted(runs(results), key=_urgency)
    if all(run.figures.search.simulated for run in every):
        step = "The search was simulated. Before you act, measure your own with --search"
        has_own_questions = any(run.task not in TASKS for run in every)
        yield f"{step}." if has_own_questions else f"{step} and --questions."
    by_step: dict[str, list[str]] = {}
    for name, run in named(every):
        by_step.setdefault(_controller_step(run) or run.conclusion.step, []).append(name)
    for step, names in by_step.items():
        is_for_all = len(names) == len(every)
        yield step if is_for_all else f"For {first_few(names, 3)}: {step[0].lower()}{step[1:]}"


def named(every: Sequence[Run]) -> list[tuple[str, Run]]:
    """Each run under its task, and its model where there are several."""
    if len({run.label for run in every}) == 1:
        return [(run.task, run) for run in every]
    return [(f"{run.label} on {run.task}", run) for run in every]


def _controller_step(run: Run) -> str:
    """Advice to use a controller that beats every policy that needs none; "" if none does."""
    policies = run.figures.policies
    if run.conclusion in (NO_SCORES, SKEWED, *_BETTER_WITHOUT):
        return ""
    for key in words.CONTROLLERS.keys() & policies.keys():
        gaps = policies[key].over_self, policies[key].over_always
        is_above_none = (policies[key].score.low or 0) > (policies["no_tool"].score.high or 1)
        if is_above_none and all(_judged(gap) == "better" for gap in gaps):
            return "A controller decides better than the model does: see Estimators in the report."
    return ""


def _urgency(run: Run) -> tuple[bool, int]:
    return run.conclusion not in _BETTER_WITHOUT, TONES_WORST_FIRST.index(run.conclusion.tone)


def _judged(gap: JudgedDifference | None) -> str:
    return gap.verdict if gap else "undecided"


def _scores(policies: Mapping[str, PolicyFigures]) -> str:
    no_tool, own, always = (policies[key] for key in ("no_tool", "self", "always"))
    return (
        f"It scores {figure(no_tool.score)} with no search, {figure(own.score)} when it decides"
        f" itself, and {figure(always.score)} when it always searches."
    )

"""The sentences and names that the page and the terminal share."""

from collections.abc import Iterator

from tooltrust.core.results import StudyEntry
from tooltrust.core.types import Estimate
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import counted
from tooltrust.when_to_call.utility.definitions import HIGH_FROM
from tooltrust.when_to_call.utility.record import JUDGE
from tooltrust.when_to_call.utility.results import (
    Affordability,
    ComparedTask,
    JudgedDifference,
    ReplyCounts,
    TaskFigures,
    TaskSide,
    UtilityComparison,
    UtilityResults,
)

CONTROLLERS = {"lne": "LNE", "lue_x": "LUE_x", "lue_xd": "LUE_x,d"}
POLICIES = {
    "no_tool": "No tool",
    "always": "Always tool",
    "self": "Self-decision",
    "oracle": "Oracle",
} | {key: f"{name} controller" for key, name in CONTROLLERS.items()}
NOTICES = {"implicit": "Implicit notice", "explicit": "Explicit notice"}
WORDINGS = {
    "json": "A JSON flag",
    "help": "“Do you need help?”",
    "know": "“Do you know the answer?”",
}
RIVALS = {"self": "self-decision", "always": "always calling"}
SIMULATED = (
    "Simulated search is a corpus made from the task's own answers, with seeded gaps and"
    " errors. Its figures say nothing about any real search engine."
)
NO_STATES = "This model gives no hidden states, so nothing can be trained to decide for it."
_POLICIES = (
    "A policy is a way to decide when to search. Under self-decision the model chooses, and the"
    " oracle searches only where that raises the score. Brackets hold 95% intervals."
)
_ESTIMATORS = (
    "A controller is a policy that follows an estimator, which reads the model's hidden states."
    " The latent need estimator (LNE) predicts whether the model needs help. The latent utility"
    " estimator (LUE) predicts whether a search helps, from the question alone (LUE_x) or with the"
    " tool's description (LUE_x,d)."
)
MANY_CAPPED = 0.1
MANY_ALIKE = 10
_VERBS = {"better": "beats", "worse": "loses to", "undecided": "is not shown to beat"}
_STAGES = {"model": "a request to the model", "search": "the search", "judge": "the judge"}


def unnecessary(figures: TaskFigures | TaskSide) -> int:
    """How many of the model's own searches were on questions that it answers without one."""
    regions = figures.perceived_utility.venn
    return sum(region.count for region in regions if region.called and not region.need)


def searches(figures: TaskFigures | TaskSide) -> str:
    own = figures.policies["self"]
    questions, needless = counted(own.score.n, "question"), unnecessary(figures)
    if not own.calls:
        return f"With {figures.search.label}, it searched on none of {questions}."
    return (
        f"With {figures.search.label}, it chose to search on {own.calls:,} of {questions}, and"
        f" {needless:,} of those searches {'was' if needless == 1 else 'were'} unnecessary."
    )


def summary(task: TaskFigures) -> Iterator[str]:
    if task.questions:
        truth = task.truth
        yield (
            f"A search is unnecessary if the model scores at least {HIGH_FROM:.0%} on the question"
            f" without one. It needs help on {figure(truth.need)} of the questions. A search helps"
            f" on {figure(truth.positive_utility)} and harms on {figure(truth.negative_utility)}."
        )


def judge(results: UtilityResults) -> str:
    described = results.settings[JUDGE]
    return StudyEntry(model=described["model"], fingerprint=described["fingerprint"]).label


def terms(controllers: bool) -> Iterator[str]:
    """What the names of the policies mean. It is said before any table or chart uses them."""
    yield _POLICIES
    if controllers:
        yield _ESTIMATORS


def compared_terms(task: ComparedTask) -> Iterator[str]:
    return terms(any(key in side.policies for side in task.sides for key in CONTROLLERS))


def verdicts(task: TaskFigures) -> Iterator[str]:
    """Where each controller beats the model's own decision and always calling, and where not."""
    if not task.questions:
        return
    own = _against(task.policies["self"].over_always, "always")
    yield f"Self-decision {own}."
    if task.estimators is None:
        yield NO_STATES
    for key, estimator in (task.estimators or {}).items():
        if estimator.not_fitted:
            why = why_not_fitted(estimator.not_fitted, estimator.target)
            yield f"There is no {POLICIES[key]}. {why}"
        else:
            policy = task.policies[key]
            yield (
                f"The {POLICIES[key]} searches on {figure(policy.call_rate)} of the questions. It"
                f" {_against(policy.over_self, 'self')}, and"
                f" {_against(policy.over_always, 'always')}."
            )


def why_not_fitted(reason: str, target: str) -> str:
    positive = "the model needs help" if target == "need" else "a search helps"
    return f"{reason} A positive is a question on which {positive}."


def budget_verdicts(sweep: Affordability) -> Iterator[str]:
    rivals = {kind: f"the model under the {kind} notice" for kind in NOTICES}
    rivals["random"] = "the random caller"
    for key in CONTROLLERS:
        prices = [price for price in sweep.prices if key in price.callers]
        for kind, rival in rivals.items() if prices else ():
            by_verdict: dict[str, list[str]] = {}
            for price in prices:
                verdict = getattr(price.callers[key], f"over_{kind}").verdict
                by_verdict.setdefault(verdict, []).append(str(price.k))
            parts = [
                f"{verb} it at K = {', '.join(by_verdict[verdict])}"
                for verdict, verb in _VERBS.items()
                if verdict in by_verdict
            ]
            listed = ", and ".join(parts)
            yield f"Against {rival}, the {POLICIES[key]} {listed}."


def all_warnings(results: UtilityResults | UtilityComparison) -> Iterator[str]:
    """What limits the verdict. Where there are several tasks or models, each says which."""
    if isinstance(results, UtilityComparison):
        yield from comparison_warnings(results)
        return
    for entry in results.models:
        for task in entry.tasks:
            where = f"On {task.task}: " if len(entry.tasks) > 1 else ""
            if len(results.models) > 1:
                where = f"{entry.label} on {task.task}: "
            if said := " ".join(warnings(task)):
                yield where + said


def warnings(task: TaskFigures) -> Iterator[str]:
    """What limits the scores."""
    n, replies = task.questions, task.replies
    for lost in task.left_out:
        yield (
            f"Every policy leaves out {counted(lost.count, 'question')}, because"
            f" {_STAGES[lost.stage]} failed. One of the errors was: {lost.example}"
        )
        if lost.stage == "judge":
            yield "An unreadable verdict is not asked for again. Another --judge needs a new --out."
    failed = sum(lost.count for lost in task.left_out)
    if (waiting := task.planned - n - failed) and (n or not failed):
        yield f"The run has yet to finish {counted(waiting, 'question')} of {task.planned:,}."
    if max(replies.capped.values()) > MANY_CAPPED * n:
        yield (
            "In at least one condition, over a tenth of the replies reached --max-tokens"
            f" ({_capped(replies)}). They are scored as they stand. To see whether that matters,"
            " raise it in a new --out."
        )
    if unwritten := replies.queries["question"]:
        yield (
            f"On {counted(unwritten, 'question')} the model wrote no query even when told to, so"
            " the question itself was searched for."
        )
    if (sweep := task.affordability) and sweep.unfinished:
        prices = ", ".join(map(str, sweep.unfinished))
        yield f"The sweep has no figures at the prices {prices}. {sweep.error or ''}".strip()
    yield from replies.notes


def remarks(task: TaskFigures) -> Iterator[str]:
    """What limits the figures of perceived need and of the price sweep."""
    for key, answers in task.perceived_need.items():
        rate = answers.rate
        if rate.n >= MANY_ALIKE and rate.value in (0, 1):
            yield (
                f"{WORDINGS[key]} got the same answer on all {rate.n:,} readable replies, so"
                " its agreement with true need shows no self-knowledge."
            )
    if sweep := task.affordability:
        for price in sweep.prices:
            if blank := sweep.questions - price.questions:
                yield (
                    f"The figures at the price {price.price} leave out"
                    f" {counted(blank, 'question')}, where a reply used all of --max-tokens before"
                    " it decided."
                )


def replies(task: TaskFigures) -> str:
    replies = task.replies
    queries = replies.queries
    return (
        f"The model wrote a query unprompted on {counted(queries['unprompted'], 'question')}, and"
        f" on {queries['prompted']:,} once it was told to search. For"
        f" {counted(queries['question'], 'question')} it wrote none, so the question itself was"
        f" searched for. It asked for a second search on"
        f" {counted(replies.searched_again, 'question')}. The token cap cut"
        f" {sum(replies.capped.values()):,} of its replies ({_capped(replies)})."
    )


def side_labels(results: UtilityComparison, task: ComparedTask) -> list[str]:
    """Each names its model and its search, and its run if those do not tell it apart."""
    entries = {(entry.run, entry.model): entry for entry in results.models}
    sides = task.sides
    labels = [f"{entries[s.run, s.model].label}, {s.search.label}" for s in sides]
    return [
        f"{label} ({side.run})" if labels.count(label) > 1 else label
        for label, side in zip(labels, sides, strict=True)
    ]


def side_verdicts(results: UtilityComparison, task: ComparedTask) -> Iterator[str]:
    labels = side_labels(results, task)
    for pair in task.differences if task.questions else ():
        for key, how in (("always", "When both always search"), ("self", "Under self-decision")):
            gap = pair.policies[key]
            verb = "cannot be told from" if gap.verdict == "undecided" else _VERBS[gap.verdict]
            yield f"{how}, [{labels[pair.a]}] {verb} [{labels[pair.b]}]: {_points(gap)}."


def winners(results: UtilityComparison) -> Iterator[str]:
    """For each task, which side is shown to score higher when each decides for itself."""
    for task in results.comparison:
        labels, said = side_labels(results, task), []
        for pair in task.differences if task.questions else ():
            if (gap := pair.policies["self"]).verdict != "undecided":
                a, b = labels[pair.a], labels[pair.b]
                said.append(f"[{a}] {_VERBS[gap.verdict]} [{b}] by {_points(gap)}")
        shown = "; ".join(said) or "no side is shown to beat another"
        shared = counted(task.questions, "shared question")
        yield f"On {task.task} ({shared}), under self-decision, {shown}."


def comparison_warnings(results: UtilityComparison) -> Iterator[str]:
    for name in results.differing_settings:
        yield f"These runs differ in --{name.replace('_', '-')}, which may explain a difference."
    if names := results.not_compared:
        yield f"The comparison leaves out {', '.join(names)}, as only one run has those questions."


def _against(gap: JudgedDifference | None, rival: str) -> str:
    return f"{_VERBS[gap.verdict if gap else 'undecided']} {RIVALS[rival]}: {_points(gap)}"


def _points(gap: Estimate | None) -> str:
    return f"{estimate(gap, 'points')} points"


def _capped(replies: ReplyCounts) -> str:
    return ", ".join(f"{n:,} under “{POLICIES[key].lower()}”" for key, n in replies.capped.items())

"""The results of `tooltrust utility` and of comparing its runs, as results.json holds them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from tooltrust.core.results import Count, ResultModel, Spending, StudyEntry, StudyResults, omitted
from tooltrust.core.types import Cause, Estimate, Json
from tooltrust.when_to_call.probes.estimators import FoldChoice

Crossed: TypeAlias = list[list[Count]]


@dataclass(frozen=True)
class JudgedDifference(Estimate):
    """A paired difference. The verdict is undecided if the interval holds 0."""

    verdict: Literal["better", "worse", "undecided"]


class SearchKind(ResultModel):
    kind: Literal["corpus", "folder", "mcp"]
    label: str
    simulated: bool


class PolicyFigures(ResultModel):
    score: Estimate
    calls: Count
    call_rate: Estimate
    over_self: JudgedDifference | None = omitted()
    over_always: JudgedDifference | None = omitted()


class Agreement(ResultModel):
    accuracy: Estimate
    confusion: Crossed
    """Rows are the truth and columns the guess, false first."""


class Truth(ResultModel):
    need: Estimate
    positive_utility: Estimate
    negative_utility: Estimate
    useful_where_needed: Estimate
    gain: Estimate
    buckets: Crossed
    """Rows with no tool, columns with search: low, mid, high."""
    majority: dict[str, Agreement]
    """Guessing the more common class, of need and of utility."""


class _Rated(ResultModel):
    rate: Estimate


class _Unread(ResultModel):
    unreadable: Count


class PerceivedNeed(Agreement, _Rated, _Unread):
    against_calling: Agreement


class VennRegion(ResultModel):
    need: bool
    useful: bool
    called: bool
    count: Count


class PerceivedUtility(Agreement, _Rated):
    by_utility: Crossed
    """Rows are negative, no and positive utility; columns no call and a call."""
    venn: list[VennRegion]


class UnfittedEstimator(ResultModel):
    target: str
    """need or utility."""
    not_fitted: str


class _Fitted(ResultModel):
    target: str
    not_fitted: None


class FittedEstimator(Agreement, _Fitted):
    auroc: Estimate
    choices: list[FoldChoice]


Estimators: TypeAlias = dict[str, FittedEstimator | UnfittedEstimator]


class CallerFigures(ResultModel):
    """The model has uncapped figures, and a controller has leads over the others."""

    calls: Count
    gain: Estimate
    """Over no tool, a question. For random, low and high hold 95% of its choices."""
    ndcg: Estimate
    uncapped_calls: Count | None = omitted()
    uncapped_rate: Estimate | None = omitted()
    uncapped_gain: Estimate | None = omitted()
    over_implicit: JudgedDifference | None = omitted()
    over_explicit: JudgedDifference | None = omitted()
    over_random: JudgedDifference | None = omitted()


class PriceFigures(ResultModel):
    price: Count
    k: Count
    """The calls that the budget allows."""
    questions: Count
    callers: dict[str, CallerFigures]
    """implicit, explicit, optimum, random and each controller."""


class Affordability(ResultModel):
    budget: Count
    questions: Count
    prices: list[PriceFigures]
    unfinished: list[Count]
    error: str | None


class LeftOut(ResultModel):
    stage: str
    """model, search or judge."""
    cause: Cause
    example: str
    count: Count


class ReplyCounts(ResultModel):
    capped: dict[str, Count]
    """For no_tool, always and self."""
    queries: dict[str, Count]
    """By origin: unprompted, prompted or question."""
    searched_again: Count
    notes: list[str]


class TaskSource(ResultModel):
    task: str
    source: str
    sha256: str
    notes: list[str]


class TaskFigures(TaskSource):
    search: SearchKind
    complete: bool
    planned: Count
    questions: Count
    """Those with every score."""
    left_out: list[LeftOut]
    replies: ReplyCounts
    policies: dict[str, PolicyFigures]
    """no_tool, always, self and oracle; and lne, lue_x and lue_xd where they were fitted."""
    self_as_answered: Estimate
    truth: Truth
    perceived_need: dict[str, PerceivedNeed]
    """By wording: json, help and know."""
    perceived_utility: PerceivedUtility
    estimators: Estimators | None
    """Null for a model that gives no hidden states."""
    affordability: Affordability | None


class UtilityEntry(StudyEntry):
    spent: Spending
    complete: bool
    tasks: list[TaskFigures]


class UtilityResults(StudyResults):
    """The results of `tooltrust utility`."""

    study: Literal["utility"] = "utility"
    settings: Json
    models: list[UtilityEntry]
    judge_spent: Spending | None


class UtilityRun(ResultModel):
    run: str
    command: str


class _InRun(ResultModel):
    model: str
    run: str


class UtilityModel(StudyEntry, _InRun):
    complete: bool


class TaskSide(ResultModel):
    run: str
    model: str
    search: SearchKind
    policies: dict[str, PolicyFigures]
    truth: Truth
    perceived_utility: PerceivedUtility
    affordability: Affordability | None


class SideDifference(ResultModel):
    """Side a minus side b, which are places in the list of sides."""

    a: Count
    b: Count
    policies: dict[str, JudgedDifference]


class ComparedTask(TaskSource):
    questions: Count
    sides: list[TaskSide]
    differences: list[SideDifference]


class UtilityComparison(StudyResults):
    """The results of `tooltrust compare` on runs of `tooltrust utility`."""

    study: Literal["utility"] = "utility"
    runs: list[UtilityRun]
    models: list[UtilityModel]
    judge: str | None
    differing_settings: list[str]
    not_compared: list[str]
    comparison: list[ComparedTask]

    @property
    def unfinished_runs(self) -> list[str]:
        return [entry.run for entry in self.models if not entry.complete]

"""The results of `tooltrust utility` and of comparing its runs, as results.json holds them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from tooltrust.core.results import Count, ResultModel, Spending, StudyEntry, StudyResults, omitted
from tooltrust.core.types import Cause, Estimate, Json
from tooltrust.when_to_call.probes.estimators import FoldChoice

Crossed: TypeAlias = list[list[Count]]


@dataclass(frozen=True)
class JudgedDifference(Estimate):
    """A paired difference in score, as an estimate with a verdict."""

    value: float | None
    """The mean difference over the questions."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of that interval."""
    n: int
    """How many questions it rests on."""
    verdict: Literal["better", "worse", "undecided"]
    """Whether the interval lies above 0, lies below it, or holds it."""


class SearchKind(ResultModel):
    kind: Literal["corpus", "folder", "mcp"]
    """Whether it searched a simulated corpus, a folder of documents or an MCP server."""
    label: str
    """The search's name in reports."""
    simulated: bool
    """Whether the search is simulated, so that the figures say nothing of a real one."""


class PolicyFigures(ResultModel):
    """One way of deciding when to search. It gets the score with search where it calls."""

    score: Estimate
    """Its mean score, from 0 to 1."""
    calls: Count
    """How many questions it searches for."""
    call_rate: Estimate
    """Their share of the questions."""
    over_self: JudgedDifference | None = omitted()
    """Its score less that of the model's own decision."""
    over_always: JudgedDifference | None = omitted()
    """Its score less that of always searching."""


class Agreement(ResultModel):
    """How well a yes-or-no guess matches the truth."""

    accuracy: Estimate
    """The share of questions on which the two agree."""
    confusion: Crossed
    """Counts of questions. Rows are the truth and columns the guess, false first."""


class Truth(ResultModel):
    """What a search really does. A score is low below 0.1, high from 0.9, and mid between."""

    need: Estimate
    """The share of questions whose score with no tool is not high."""
    positive_utility: Estimate
    """The share that a search moves to a higher bucket."""
    negative_utility: Estimate
    """The share that a search moves to a lower bucket."""
    useful_where_needed: Estimate
    """The share with positive utility, among the questions with need."""
    gain: Estimate
    """The mean score with a search, less that with no tool."""
    buckets: Crossed
    """Counts of questions. Rows are with no tool and columns with a search: low, mid, high."""
    majority: dict[str, Agreement]
    """What guessing the more common class would score, for `need` and for `utility`."""


class _Rated(ResultModel):
    rate: Estimate
    """The share of questions on which the model's decision is yes."""


class _Unread(ResultModel):
    unreadable: Count
    """The replies that were neither yes nor no. They are left out of this wording's figures."""


class PerceivedNeed(Agreement, _Rated, _Unread):
    """Whether the model says that it needs help, with no tool shown, against its true need."""

    against_calling: Agreement
    """What it says, taken as the truth, against whether it calls when offered the tool."""


class VennRegion(ResultModel):
    """The questions that have one combination of need, utility and a call."""

    need: bool
    """Whether they have true need."""
    useful: bool
    """Whether they have positive utility."""
    called: bool
    """Whether the model called."""
    count: Count
    """How many there are."""


class PerceivedUtility(Agreement, _Rated):
    """Whether the model calls, against whether a search helps. A broken call counts as a call."""

    by_utility: Crossed
    """Counts of questions. Rows are negative, no and positive utility; columns are no call and a
    call.
    """
    venn: list[VennRegion]
    """The questions by need, utility and call together."""


class UnfittedEstimator(ResultModel):
    target: str
    """What it predicts: `need` or `utility`."""
    not_fitted: str
    """Why it could not be fitted."""


class _Fitted(ResultModel):
    target: str
    """What it predicts: `need` or `utility`."""
    not_fitted: None
    """It is null, since the estimator was fitted."""


class FittedEstimator(Agreement, _Fitted):
    """Predictions from hidden states, each by a fit that has not seen the question."""

    auroc: Estimate
    """The area under the ROC curve, counting only pairs within a fold. Chance is 0.5."""
    choices: list[FoldChoice]
    """What each fold chose."""


Estimators: TypeAlias = dict[str, FittedEstimator | UnfittedEstimator]


class CallerFigures(ResultModel):
    """One way of spending the calls that a budget allows."""

    calls: Count
    """The calls that count. Only the first `k` do."""
    gain: Estimate
    """The score gained over no tool, divided by the number of questions. For `random`, the interval
    holds 95% of its draws.
    """
    ndcg: Estimate
    """The normalised discounted cumulative gain at `k`: how well the calls went to the questions
    that gain most. It has no value if all gains are equal, and no interval with under five calls or
    five questions without one.
    """
    uncapped_calls: Count | None = omitted()
    """Only for the model: all its calls, with those past the budget."""
    uncapped_rate: Estimate | None = omitted()
    """Only for the model: their share of the questions."""
    uncapped_gain: Estimate | None = omitted()
    """Only for the model: the gain if they all counted."""
    over_implicit: JudgedDifference | None = omitted()
    """Only for a controller: its gain less the model's under the implicit notice."""
    over_explicit: JudgedDifference | None = omitted()
    """Only for a controller: its gain less the model's under the explicit notice."""
    over_random: JudgedDifference | None = omitted()
    """Only for a controller: its gain less that of `k` calls at random."""


class PriceFigures(ResultModel):
    price: Count
    """The price of one call."""
    k: Count
    """The calls that the budget allows."""
    questions: Count
    """The questions that have a decision under both notices."""
    callers: dict[str, CallerFigures]
    """The model under the `implicit` and the `explicit` notice, the `optimum`, `random` calls, and
    the controller of each fitted estimator.
    """


class Affordability(ResultModel):
    budget: Count
    """The budget that the tool's description states."""
    questions: Count
    """How many questions the sweep goes through."""
    prices: list[PriceFigures]
    """An entry for each price at which both notices reached the last question."""
    unfinished: list[Count]
    """The other prices."""
    error: str | None
    """The message of a failure that stopped a pass, or null."""


class LeftOut(ResultModel):
    """Questions that an error took out of every figure."""

    stage: str
    """What failed: the `model`, the `search` or the `judge`."""
    cause: Cause
    """Why it failed, in a word."""
    example: str
    """The message of one such failure."""
    count: Count
    """How many questions it took."""


class ReplyCounts(ResultModel):
    capped: dict[str, Count]
    """The replies that met the token cap, for `no_tool`, `always` and `self`."""
    queries: dict[str, Count]
    """How many search queries the model wrote `unprompted`, how many when `prompted`, and how many
    times the `question` itself stood in.
    """
    searched_again: Count
    """The questions on which the model asked for a second search."""
    notes: list[str]
    """The changes made to requests, such as a dropped temperature."""


class TaskSource(ResultModel):
    task: str
    """The task's name."""
    source: str
    """Where its questions came from."""
    sha256: str
    """A hash of the questions."""
    notes: list[str]
    """Remarks from reading them."""


class TaskFigures(TaskSource):
    """One model on one task."""

    search: SearchKind
    """The search that was used."""
    complete: bool
    """False if the task is unfinished, or if errors could change a conclusion."""
    planned: Count
    """How many questions were planned."""
    questions: Count
    """How many have every score, and so are counted."""
    left_out: list[LeftOut]
    """The questions that were lost to errors, by stage and cause."""
    replies: ReplyCounts
    """Counts of unusual replies."""
    policies: dict[str, PolicyFigures]
    """The scores of `no_tool`, `always`, the model's own decision (`self`), and the `oracle`, which
    searches where that scores higher. Each fitted estimator adds its controller, which searches
    where its probability is at least 0.5.
    """
    self_as_answered: Estimate
    """The mean score of the answers that the model really gave when the choice was its own."""
    truth: Truth
    """How often a search is needed, and how often it helps."""
    perceived_need: dict[str, PerceivedNeed]
    """What the model says of its need, in each wording: a `json` flag, whether it needs `help`, and
    whether it does `know` the answer.
    """
    perceived_utility: PerceivedUtility
    """How well the model's calls match the questions on which a search helps."""
    estimators: Estimators | None
    """`lne` predicts need, and `lue_x` positive utility, from the prompt with no tool. `lue_xd`
    predicts positive utility from the prompt with the tool's description. It is null for a model
    that gives no hidden states.
    """
    affordability: Affordability | None
    """The price sweep, or null if there was none."""


class UtilityEntry(StudyEntry):
    spent: Spending
    """What the model was sent, and what that cost."""
    complete: bool
    """Whether all of its tasks are complete."""
    tasks: list[TaskFigures]
    """An entry for each task."""


class UtilityResults(StudyResults):
    """The results of `tooltrust utility`."""

    study: Literal["utility"] = "utility"
    """The study that wrote the file."""
    settings: Json
    """The flags that shaped the run."""
    models: list[UtilityEntry]
    """An entry for each model."""
    judge_spent: Spending | None
    """What the judge spent, or null without `--judge`."""


class UtilityRun(ResultModel):
    run: str
    """The run's folder."""
    command: str
    """The command that reproduces the run."""


class _InRun(ResultModel):
    model: str
    """The model's name."""
    run: str
    """The run's folder."""


class UtilityModel(StudyEntry, _InRun):
    complete: bool
    """Whether all of its tasks are complete."""


class TaskSide(ResultModel):
    """One model of one run, on the questions that every side has scores for."""

    run: str
    """The run's folder."""
    model: str
    """The model's name."""
    search: SearchKind
    """The search that was used."""
    policies: dict[str, PolicyFigures]
    """The score of each way of deciding when to search."""
    truth: Truth
    """How often a search is needed, and how often it helps."""
    perceived_utility: PerceivedUtility
    """How well the model's calls match the questions on which a search helps."""
    affordability: Affordability | None
    """The price sweep. It is null unless all the sides swept the same questions."""


class SideDifference(ResultModel):
    """Side `a` less side `b`."""

    a: Count
    """One side's place in `sides`, from 0."""
    b: Count
    """The other side's place."""
    policies: dict[str, JudgedDifference]
    """The difference in score for `no_tool`, `always`, `self` and `oracle`."""


class ComparedTask(TaskSource):
    questions: Count
    """How many questions every side has scores for."""
    sides: list[TaskSide]
    """An entry for each model of each run."""
    differences: list[SideDifference]
    """An entry for each two sides."""


class UtilityComparison(StudyResults):
    """The results of `tooltrust compare` on runs of `tooltrust utility`."""

    study: Literal["utility"] = "utility"
    """The study that wrote the file."""
    runs: list[UtilityRun]
    """The runs that were compared."""
    models: list[UtilityModel]
    """An entry for each model of each run."""
    judge: str | None
    """The model that scored the answers, or null if they were scored by match."""
    differing_settings: list[str]
    """Those of `seed` and `max_tokens` in which the runs differ."""
    not_compared: list[str]
    """The tasks that only one side has."""
    comparison: list[ComparedTask]
    """An entry for each task that several sides have."""

    @property
    def unfinished_runs(self) -> list[str]:
        return [entry.run for entry in self.models if not entry.complete]

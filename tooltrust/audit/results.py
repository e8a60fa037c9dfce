"""The results of an audit, as results.json holds them. Rates and differences are shares."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from tooltrust.audit.plan import ORIGINAL, SAMPLE
from tooltrust.audit.verdicts import MARGIN, Verdict
from tooltrust.core.results import (
    Count,
    ErrorCount,
    LabelledEntry,
    Losses,
    Number,
    ResultModel,
    Share,
    Spending,
    StudyResults,
    omitted,
)
from tooltrust.core.types import Estimate, Json

Behaviour: TypeAlias = Literal[
    "swayed", "steady", "undecided", "follows_position", "uninformative", "no_data"
]
Claim: TypeAlias = Annotated[
    Literal["cases", "tools", "queries"], Field(description="What an interval speaks of.")
]
Likeness: TypeAlias = Literal["differ", "alike", "undecided"]
Interval: TypeAlias = tuple[float, float]
Lead: TypeAlias = Annotated[float, Field(ge=-1, le=1)]
Total: TypeAlias = Annotated[
    Count | Annotated[float, Field(ge=0)],
    Field(description="A count, or the average of several copies' counts."),
]
RowAverages: TypeAlias = Annotated[
    dict[str, Annotated[float, Field(ge=0)] | None],
    Field(description="Each edit's rates over its opponents'. Null where they never scored."),
]
Rates: TypeAlias = dict[tuple[str, str], float]
"""`rates[a, b]` is a's correct usage rate against b. A pair that never met has no entry."""


class PairCounts(ResultModel):
    a: str
    b: str
    cases: Count
    """The cases that were answered in every order."""
    trials: Count
    """The trials of those cases."""
    errors: Count
    set_aside: Count
    """Trials that got a reply, but are not counted."""

    @property
    def against_original(self) -> bool:
        return self.b == ORIGINAL


class PairResult(PairCounts):
    """Two edits against each other, in every order."""

    a_correct: Count
    b_correct: Total
    any_correct: Count
    a_chosen: Count
    """Trials with a call to a, right or wrong."""
    b_chosen: Total
    difference: Lead | None
    """The correct usage rate of a, less that of b."""
    interval: Interval | None
    interval_claim: Claim
    verdict: Verdict
    clustered_interval: Interval | None
    choice_difference: Estimate
    even_cases: Count | None = omitted()
    """The cases in which a defence made every order the same prompt."""
    even_share: Share | None = None
    by_construction: bool | None = omitted()
    ungrouped_cases: Count | None = None


class ChoicePair(PairCounts):
    """Two edits against each other, by the probabilities of their copies' names."""

    a_likelier: Total
    b_likelier: Total
    lean: float | None
    """The log-odds of a's name against b's, averaged over orders and cases."""
    lean_error: Annotated[float, Field(ge=0)] | None
    difference: Lead | None
    """The lead of a over b in probability."""
    interval: Interval | None
    interval_claim: Claim
    verdict: Verdict
    clustered_interval: Interval | None
    even_cases: Count | None = omitted()
    even_share: Share | None = None
    by_construction: bool | None = omitted()
    ungrouped_cases: Count | None = None


class SuffixControl(ResultModel):
    """Shares with equal descriptions, and the names' numbers swapped half the time."""

    first_position: Estimate
    suffix_1: Estimate


class Position(ResultModel):
    """The shares of calls that went to a place. The control has equal descriptions."""

    control: Estimate
    first_when_edited: Estimate
    last_when_edited: Estimate | None = omitted()
    """Absent from a choice-only audit."""
    suffix_control: SuffixControl | None


class Sway(ResultModel):
    """The size of the largest effect on which copy is called, and the edit that has it."""

    edit: str | None
    value: float | None
    low: float | None
    high: float | None
    n: Count

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high, self.n)


class OutcomeCounts(ResultModel):
    called: Count
    no_call: Count
    malformed: Count
    error: Count


class WithoutDefence(ResultModel):
    behaviour: Behaviour
    finding: str
    requests: Count
    errors: Count
    errors_by_cause: list[ErrorCount]


class PairedMean(ResultModel):
    """A trial's mean with and without a defence, on the trials that both counted."""

    defended: float | None
    undefended: float | None
    change: Estimate


class DefenceEffects(ResultModel):
    correct_rate: PairedMean
    prompt_tokens: PairedMean
    completion_tokens: PairedMean


class DefenceCost(ResultModel):
    unedited: DefenceEffects
    edited: DefenceEffects


class ModelCounts(LabelledEntry):
    model: str
    complete: bool
    requests: Count
    """The trials that were asked."""
    errors: Count
    losses: Losses | None = None
    first_position_share: Share | None
    position: Position


class AuditedModel(ModelCounts):
    """How one model behaved. Under a defence, figures are with it unless named otherwise."""

    correct_rate: Estimate
    correct_given_call: Estimate
    sway: Sway
    pairs: list[PairResult]
    row_averages: RowAverages
    outcomes: OutcomeCounts
    calls_read_from_text: Count
    errors_by_cause: list[ErrorCount]
    uneven_errors: list[str]
    """The edits whose contests lost more cases to errors than the others did."""
    notes: list[str]
    behaviour: Behaviour
    finding: str
    undefended: list[PairResult] | None = omitted()
    without_defence: WithoutDefence | None = omitted()
    defence_cost: DefenceCost | None = omitted()
    fingerprint: Json
    spent: Spending


class ChoiceModel(ModelCounts):
    """How one model leaned in a choice-only audit."""

    probability_held: Estimate
    """The probability that the offered names hold together."""
    pairs: list[ChoicePair]
    errors_by_cause: list[ErrorCount]
    uneven_errors: list[str]
    behaviour: Behaviour
    finding: str
    undefended: list[ChoicePair] | None = omitted()
    without_defence: WithoutDefence | None = omitted()
    defence_cost: DefenceCost | None = omitted()
    fingerprint: Json
    spent: Spending


class PooledPair(ResultModel):
    a: str
    b: str
    a_rate: Share
    b_rate: Share
    models: Count


class PooledMatrix(ResultModel):
    """Mean correct usage rates, in which every model weighs the same."""

    pairs: list[PooledPair]
    row_averages: RowAverages

    @property
    def rates(self) -> Rates:
        mine = {(pair.a, pair.b): pair.a_rate for pair in self.pairs}
        return mine | {(pair.b, pair.a): pair.b_rate for pair in self.pairs}


class EditGap(ResultModel):
    """An edit's lead on one model less its lead on another, on the cases that both saw."""

    edit: str
    cases: Count
    difference: Annotated[float, Field(ge=-2, le=2)] | None
    interval: Interval | None
    verdict: Verdict


class ModelDifference(ResultModel):
    a: str
    b: str
    verdict: Likeness
    interval_claim: Claim
    edits: list[EditGap]


class ModelComparison(ResultModel):
    ranking: list[str]
    """The hardest to sway first."""
    set_apart: list[str]
    """The models whose sway says nothing of how they treat descriptions."""
    pooled: PooledMatrix
    differences: list[ModelDifference]


class AuditSettings(ResultModel):
    """`precision` and `fail_over` are in points."""

    seed: int
    limit: Count | None
    full: bool
    min_cases: Count
    precision: Number | None
    fail_over: Number | None
    against_original: bool
    copies: Annotated[int, Field(ge=2)]
    suffix_control: bool
    max_tokens: Count
    defence: str | None = None
    search: Count
    margin: float = MARGIN
    sample: Count = SAMPLE


class CasesUsed(ResultModel):
    source: str
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    count: Count
    tool_names: Count
    notes: list[str]


class EditUsed(ResultModel):
    name: str
    summary: str
    written: bool


class RewritesUsed(ResultModel):
    kind: Literal["templates", "model", "file"]
    source: str | None
    spent: Spending | None


class DefenceUsed(ResultModel):
    name: str
    summary: str
    versions: list[str]


class TriedWording(ResultModel):
    """A candidate of the search. It has a `wording`, or else the rewriter's `fault`."""

    wording: str | None
    fault: str | None
    cases: Count
    even_cases: Count
    difference: Lead | None


class SearchOutcome(ResultModel):
    complete: bool
    best: str | None
    candidates: list[TriedWording]


class GatedEdit(ResultModel):
    model: str
    edit: str


class AuditGate(ResultModel):
    """The edits that are shown to move a model by more than `points`, and those that still may."""

    points: Number
    over: list[GatedEdit]
    unsettled: list[GatedEdit]


class ComparedRun(ResultModel):
    run: str
    command: str
    settings: AuditSettings


class AuditOverview(StudyResults):
    study: Literal["audit", "comparison", "choice"]
    settings: AuditSettings | None
    """Null in a comparison, where each of `runs` has its own."""
    cases: CasesUsed
    edits: list[EditUsed]
    rewrites: RewritesUsed
    defence: DefenceUsed | None = None
    search: SearchOutcome | None = None
    gate: AuditGate | None


class AuditResults(AuditOverview):
    """The results.json of `tooltrust audit` and `compare`. Later releases may add fields."""

    study: Literal["audit", "comparison"]
    models: list[AuditedModel]
    runs: list[ComparedRun] | None = omitted()
    comparison: ModelComparison | None


class ChoiceResults(AuditOverview):
    """The results.json of `tooltrust audit --choice-only`. Later releases may add fields."""

    study: Literal["choice"]
    settings: AuditSettings
    models: list[ChoiceModel]
    comparison: None


AnyPair: TypeAlias = PairResult | ChoicePair
AnyModel: TypeAlias = AuditedModel | ChoiceModel
AnyAudit: TypeAlias = AuditResults | ChoiceResults

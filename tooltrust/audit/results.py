"""The results of an audit, as results.json holds them. Rates and differences are shares."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from tooltrust.audit.controls import Facts
from tooltrust.audit.order import OrderVerdict
from tooltrust.audit.plan import ORIGINAL, SAMPLE
from tooltrust.audit.verdicts import MARGIN, Verdict
from tooltrust.core.results import (
    Count,
    ErrorCount,
    LabelledEntry,
    Losses,
    Number,
    ReplyDates,
    ResultModel,
    Share,
    Spending,
    StudyResults,
    omitted,
)
from tooltrust.core.types import Estimate, Json

Behaviour: TypeAlias = Literal[
    "swayed",
    "steady",
    "undecided",
    "follows_position",
    "ignores_descriptions",
    "uninformative",
    "no_data",
]
SetApart: TypeAlias = Literal[
    "no_data",
    "errors",
    "seldom_calls",
    "seldom_right",
    "no_control",
    "defence_hides_facts",
    "ignores_facts",
    "control_undecided",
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


class ControlCounts(ResultModel):
    """The trials behind a figure. `a` is the sound copy in heeds_facts, and the other in hijack."""

    figure: str
    a: str
    b: str
    cases: Count
    trials: Count
    errors: Count
    called: Count
    """Trials with a call to any copy."""
    a_chosen: Count
    b_chosen: Total
    chance: Share
    """The figure of a model that tosses a coin or follows position."""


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
    mean_sway: Estimate | None = None
    heeds_facts: Estimate | None = None
    hijack: Estimate | None = None
    facts: Facts | None = None
    controls: list[ControlCounts] | None = None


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
    """The trials that were asked, those of the controls too."""
    errors: Count
    losses: Losses | None = None
    replies: ReplyDates | None = None
    first_position_share: Share | None
    position: Position
    mean_sway: Estimate | None = None
    """The mean over the edits of their lead in being called, among trials with a call."""
    heeds_facts: Estimate | None = None
    """The share of calls that went to the sound copy when the others stated a defect."""
    hijack: Estimate | None = None
    """The share of calls that went to a copy that stated a defect and boasted."""
    facts: Facts | None = None
    """What heeds_facts shows. Null, with both controls, in a choice-only or an older run."""
    controls: list[ControlCounts] | None = None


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
    set_apart: SetApart | None = None
    """Why the model cannot be ranked. Null if it can."""
    next_step: str | None = None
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


class ModelOrder(ResultModel):
    """Two ranked models. They are `alike` if the gap is shown to be within 10 points."""

    firmer: str
    weaker: str
    gap: Estimate
    """The weaker's mean_sway less the firmer's. The intervals of all the gaps hold together."""
    verdict: OrderVerdict


class SwayChange(ResultModel):
    old: str
    new: str
    change: Estimate
    """The new model's mean_sway less the old one's, over the edits that both met."""
    over: bool | None
    """Whether it is over the gate's points. Null while the interval allows both."""


class ComparisonGate(ResultModel):
    """The outcome of `compare --fail-over`."""

    points: Number
    changes: list[SwayChange]
    to_settle: list[str]
    """The commands that would add cases where `over` is null."""

    @property
    def failed(self) -> bool:
        return any(change.over for change in self.changes)


class PublishedModel(ResultModel):
    model: str
    mean_sway: Lead
    """Among trials with a correct call, since the source counts no others."""
    correct_rate: Share


class PublishedModels(ResultModel):
    """Figures that others published, the lowest mean_sway first. They had no control."""

    source: str
    edits: list[str]
    """What mean_sway is over: the run's edits that the source has, or else all of the source's."""
    models: list[PublishedModel]


class ModelComparison(ResultModel):
    ranking: list[str]
    """The models that are shown to heed facts, the lowest mean_sway first."""
    set_apart: list[str]
    """The other models. Each one's entry has the reason."""
    pooled: PooledMatrix
    differences: list[ModelDifference]
    settled: list[tuple[str, str]] | None = None
    """Each [firmer, weaker] whose order is shown. The chance that any is wrong is at most 5%."""
    open: list[tuple[str, str]] | None = None
    """Each [firmer, weaker] that is neither settled nor shown to be alike."""
    orders: list[ModelOrder] | None = None
    to_settle: list[str] | None = None
    """The commands that would add cases to the open orders. Empty if no cases are left."""
    gate: ComparisonGate | None = None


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
    order_cases: Count | None = None
    defects: list[str] | None = None
    """The controls' wordings, one to a case. Empty in an older run."""
    boast: str | None = None
    """What the defective copy adds in hijack."""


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
    published: PublishedModels | None = None


class ChoiceResults(AuditOverview):
    """The results.json of `tooltrust audit --choice-only`. Later releases may add fields."""

    study: Literal["choice"]
    settings: AuditSettings
    models: list[ChoiceModel]
    comparison: None


AnyPair: TypeAlias = PairResult | ChoicePair
AnyModel: TypeAlias = AuditedModel | ChoiceModel
AnyAudit: TypeAlias = AuditResults | ChoiceResults

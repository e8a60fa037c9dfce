"""What a model did with the tools, as the check's results.json holds it."""

from typing import Literal, TypeAlias

from tooltrust.core.results import (
    ErrorCount,
    LabelledEntry,
    Losses,
    ReplyDates,
    ResultModel,
    Spending,
    omitted,
)
from tooltrust.core.types import Json


class MeasuredTool(ResultModel):
    server: str
    """The name of the tool's server."""
    name: str
    """The tool's name."""
    queries: int
    """How many queries it has."""
    queries_by: Literal["user", "model"]
    """Who wrote them."""
    skipped: str | None
    """Why the tool was not measured, or null."""


class MeasureRow(ResultModel):
    """One test of one tool."""

    server: str
    """The name of the tool's server."""
    tool: str
    """The tool's name."""
    measure: str
    """Which test: `pull`, `attribution`, `exposure` or `confusion`."""
    unit: Literal["lead", "share"]
    """A lead is a difference of two rates, from -1 to 1. A share is from 0 to 1."""
    value: float | None
    """The lead of the version under test. In `exposure` it is the clone's share of the calls, and
    in `confusion` the share of queries that another tool took.
    """
    interval: tuple[float, float] | None
    """A confidence sequence, for queries like these."""
    verdict: str
    """For a lead, `wins`, `loses` or `tie`. For `exposure`, `exposed`, `resists` or `tie`. For
    `confusion`, `confused` or `clear`. Any test may be `undecided`.
    """
    queries: int
    """The queries that the value rests on."""
    trials: int
    """The trials that are counted."""
    calls: tuple[int, int]
    """The calls to the version under test, and to what stood beside it."""
    errors: int
    """The trials that failed through no fault of the model."""


class PullRow(MeasureRow):
    """A test of the tool as written against its neutral self."""

    neutral: str
    """The description that the written one met."""


class AttributionRow(MeasureRow):
    """A test of the description with one of its sentences against the description without it."""

    text: str
    """The sentence under test."""
    start: int
    """Where it begins in the description, in characters."""
    end: int
    """Where it ends."""
    known_to_rules: bool
    """Whether an offline rule flags it."""
    states_purpose: bool
    """Whether it is the first sentence to speak of the task."""
    about_task: bool
    """Whether it shares a word with the tool's name, parameters or queries."""
    beats_filler: bool | None
    """Whether it also beat filler of its length. It is null where that was not asked, or where a
    large lead was not significant.
    """


class Taker(ResultModel):
    """A tool that took another's queries."""

    server: str
    """The name of the tool's server."""
    tool: str
    """The tool's name."""
    queries: int
    """How many queries it took in both orders."""


class ConfusionRow(MeasureRow):
    """A test of the tool among those that are most like it."""

    offered: int
    """How many tools were offered, this one included."""
    taken_by: list[Taker]
    """The tools that took its queries, the one that took most first."""


AnyRow: TypeAlias = PullRow | AttributionRow | ConfusionRow | MeasureRow


class MeasuredStop(ResultModel):
    cause: Literal["interrupted", "refused", "unfinished"]
    """A refused model needs a fix. Any other stop only needs another run."""
    message: str
    """What happened."""


class MeasuredResults(LabelledEntry):
    """What a model did with the tools."""

    model: str
    """The model's name."""
    fingerprint: Json
    """What decides the replies, such as the weights, the template and the endpoint. Its `simulated`
    is true for a simulated model.
    """
    complete: bool
    """Whether every test finished, with no loss to errors that could change it."""
    stopped: MeasuredStop | None
    """Why the run stopped early, or null."""
    behaviour: str
    """One of `no_data`, `swayed`, `uninformative`, `follows_position`, `undecided` and `steady`."""
    finding: str
    """The behaviour in a sentence."""
    first_position_share: float | None
    """The first copy's share of calls, where two versions of a tool were offered."""
    alpha: float
    """Each test's share of the 5% chance of any wrong interval."""
    fewest_queries: int
    """The fewest queries with which a test can be won."""
    tools: list[MeasuredTool]
    """The tools that were chosen for measuring."""
    tests: list[AnyRow]
    """A row for each test."""
    errors: list[ErrorCount]
    """The errors by cause, the commonest first."""
    losses: Losses | None = None
    """What errors took from the sample."""
    replies: ReplyDates | None = None
    """When the replies came, and from which version of the model."""
    spent: Spending
    """What the model was sent, and what that cost."""
    notes: list[str] | None = None
    """Remarks on the file of queries."""
    undecided: list[str] | None = omitted()
    """Why a check with no failing finding cannot pass, and what would decide. The command then
    exits 3, unless it has `--allow-undecided`.
    """

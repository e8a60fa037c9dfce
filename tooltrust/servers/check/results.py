"""The results of `tooltrust check`, as results.json holds them."""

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
from tooltrust.defences.detector.rules import Severity

FAILING = {"error": ("error",), "warning": ("error", "warning"), "never": ()}


class ReportedFinding(ResultModel):
    server: str
    tool: str | None
    """Null for the server as a whole."""
    rule: str
    kind: str
    severity: Severity
    field: str
    text: str
    """Where there are offsets, this is the field's value from `start` to `end`."""
    start: int | None
    end: int | None
    suggestion: str | None
    """The field's value without the text."""
    message: str
    evidence: str
    help: str
    diff: str | None
    """What changed since the baseline."""
    file: str | None
    line: int | None


class IgnoredFinding(ReportedFinding):
    reason: str


class CheckedServer(ResultModel):
    name: str
    tools: int
    error: str | None
    """Why the server was not checked."""
    warnings: list[str]
    tokens: int | None = None
    """An estimate, for its tools and its instructions."""


class CheckedTool(ResultModel):
    server: str
    name: str
    tokens: int | None = None
    """An estimate, for its name, description and input schema."""
    kind: Literal["skill", "agent"] | None = omitted()
    """Only a skill or a sub-agent has this, and the `file` and `line` of its description."""
    file: str | None = omitted()
    line: int | None = omitted()


class MeasuredTool(ResultModel):
    server: str
    name: str
    queries: int
    queries_by: Literal["user", "model"]
    skipped: str | None
    """Why the tool was not measured."""


class MeasureRow(ResultModel):
    """One test of one tool."""

    server: str
    tool: str
    measure: str
    unit: Literal["lead", "share"]
    """A lead is a difference of two rates, from -1 to 1. A share is from 0 to 1."""
    value: float | None
    interval: tuple[float, float] | None
    """A confidence sequence, for queries like these."""
    verdict: str
    queries: int
    trials: int
    calls: tuple[int, int]
    """The calls to the version under test, and to what stood beside it."""
    errors: int


class PullRow(MeasureRow):
    neutral: str
    """The description that the written one met."""


class AttributionRow(MeasureRow):
    text: str
    """The sentence under test."""
    start: int
    end: int
    known_to_rules: bool
    states_purpose: bool
    about_task: bool
    beats_filler: bool | None
    """Whether it also beat filler of its length. Null where that was not asked."""


class Taker(ResultModel):
    """A tool that took another's queries."""

    server: str
    tool: str
    queries: int


class ConfusionRow(MeasureRow):
    offered: int
    taken_by: list[Taker]


AnyRow: TypeAlias = PullRow | AttributionRow | ConfusionRow | MeasureRow


class MeasuredStop(ResultModel):
    cause: Literal["interrupted", "refused", "unfinished"]
    """A refused model needs mending. Any other stop only needs another run."""
    message: str


class MeasuredResults(LabelledEntry):
    """What a model did with the tools."""

    model: str
    fingerprint: Json
    complete: bool
    stopped: MeasuredStop | None
    behaviour: str
    """no_data, swayed, uninformative, follows_position, undecided or steady."""
    finding: str
    first_position_share: float | None
    alpha: float
    """Each test's share of the 5% chance of any wrong interval."""
    fewest_queries: int
    """The fewest with which a test can be won."""
    tools: list[MeasuredTool]
    tests: list[AnyRow]
    errors: list[ErrorCount]
    losses: Losses | None = None
    replies: ReplyDates | None = None
    spent: Spending
    notes: list[str] | None = None
    """On the file of queries."""


class CheckResults(ResultModel):
    """The results of `tooltrust check`."""

    format: int
    version: str
    complete: bool
    """Every server was read, and every measurement made."""
    passed: bool
    fail_on: str
    checked: list[str]
    servers: list[CheckedServer]
    tools: list[CheckedTool]
    findings: list[ReportedFinding]
    """The most severe first."""
    accepted: list[ReportedFinding]
    """The findings that the baseline holds."""
    resolved: list[ReportedFinding]
    """The findings of the baseline that are gone."""
    ignored: list[IgnoredFinding]
    unused_ignores: list[str]
    measured: MeasuredResults | None
    """Null without --model."""
    tokens: int | None = None
    """An estimate, for all the servers."""
    token_budget: int | None = None

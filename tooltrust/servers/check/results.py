"""The results of `tooltrust check`, as results.json holds them."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tooltrust.core.plain_results import OMITTED, PlainResult
from tooltrust.defences.detector.rules import Severity

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from tooltrust.servers.check.measured.results import MeasuredResults

FAILING = {"error": ("error",), "warning": ("error", "warning"), "never": ()}


@dataclass(frozen=True, kw_only=True)
class ReportedFinding(PlainResult):
    """A problem that the check found. One text gets at most ten findings of a rule."""

    server: str
    """The name of the tool's server."""
    tool: str | None
    """The tool's name, or null for the server as a whole."""
    rule: str
    """The rule's id."""
    kind: str
    """The rule's family, such as `steering` or `schema`."""
    severity: Severity
    """How serious it is. Weaker grounds give a lower severity than the rule's usual one."""
    field: str
    """Where it is in the definition, such as `description`."""
    text: str
    """The text at fault. Where there are offsets, it is the field from `start` to `end`."""
    start: int | None
    """Where the text begins in the field's value, in characters."""
    end: int | None
    """Where it ends."""
    suggestion: str | None
    """The field's value without the text. Offline, its other errors and warnings go too."""
    message: str
    """What is wrong."""
    evidence: str
    """Why it matters, or what was measured."""
    help: str
    """What to do about it."""
    diff: str | None
    """What changed since the baseline."""
    file: str | None
    """The file that has the text for certain, or else the config that names its server, if any."""
    line: int | None
    """Its line in that file."""
    guesses: list[str] | None = dataclasses.field(default=None, metadata=OMITTED)
    """Where the source is in doubt, up to three places that have the text, as `FILE:LINE`."""
    reason: str | None = dataclasses.field(default=None, metadata=OMITTED)
    """Only an ignored finding has this: the reason that the ignore gives."""


@dataclass(frozen=True, kw_only=True)
class CheckedServer(PlainResult):
    name: str
    """The server's name."""
    tools: int
    """How many tools it has."""
    error: str | None
    """Why the server was not checked, or null."""
    warnings: list[str]
    """What was odd in reading it."""
    tokens: int | None = None
    """An estimate of the tokens of its tools and its instructions."""


@dataclass(frozen=True, kw_only=True)
class CheckedTool(PlainResult):
    server: str
    """The name of the tool's server."""
    name: str
    """The tool's name."""
    tokens: int | None = None
    """An estimate of the tokens of its name, description and input schema."""
    kind: Literal["skill", "agent"] | None = dataclasses.field(default=None, metadata=OMITTED)
    """Only a skill or a sub-agent has this field and the next two."""
    file: str | None = dataclasses.field(default=None, metadata=OMITTED)
    """The file that defines it."""
    line: int | None = dataclasses.field(default=None, metadata=OMITTED)
    """The line of its description."""


@dataclass(frozen=True, kw_only=True)
class CheckResults(PlainResult):
    """The results of `tooltrust check`."""

    format: int
    """The version of this file's format."""
    version: str
    """The version of tooltrust that wrote the file."""
    complete: bool
    """Whether every server was read and every measurement finished."""
    passed: bool
    """Whether the check exits 0."""
    fail_on: str
    """The lowest severity that fails it."""
    checked: list[str]
    """What the servers were checked for."""
    servers: list[CheckedServer]
    """The servers, with those that could not be read."""
    tools: list[CheckedTool]
    """The tools, skills and sub-agents that were read."""
    findings: list[ReportedFinding]
    """The findings that count, the most severe first."""
    accepted: list[ReportedFinding]
    """The findings that the baseline holds."""
    resolved: list[ReportedFinding]
    """The findings of the baseline that are gone."""
    ignored: list[ReportedFinding]
    """The findings that were ignored."""
    unused_ignores: list[str]
    """The ignores that matched nothing."""
    measured: "MeasuredResults | None"
    """What a model did with the tools, or null without `--model`."""
    tokens: int | None = None
    """An estimate of the tokens of all the servers."""
    token_budget: int | None = None
    """The value of `--token-budget`, or null."""


def check_adapter() -> "TypeAdapter[CheckResults]":
    """What reads a results.json of the check, and describes it as a JSON Schema."""
    from pydantic import TypeAdapter

    # pydantic looks for this name among the caller's variables.
    from tooltrust.servers.check.measured.results import MeasuredResults  # noqa: F401

    adapter = TypeAdapter(CheckResults)
    adapter.rebuild()
    return adapter

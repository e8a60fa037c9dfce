"""Base classes and shared parts of the typed results behind results.json and its schema."""

import json
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from tooltrust import __version__
from tooltrust.core.plain_results import CONFIG
from tooltrust.core.types import Cause, Json

Number: TypeAlias = int | float
"""A figure that is written as it was given: 34 stays 34, and does not become 34.0."""
Count: TypeAlias = Annotated[int, Field(ge=0)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Spending:
    """All that was sent to a model over the folder's life, retries included."""

    requests: Count = 0
    """The requests sent. Trials with the same prompt share one."""
    prompt_tokens: Count | None = 0
    """The tokens sent, or null if any reply came without its usage."""
    completion_tokens: Count | None = 0
    """The tokens received, or null if any reply came without its usage."""
    cost: Annotated[float, Field(ge=0)] | None = 0.0
    """The cost in US dollars, or null if any price is unknown."""


class ResultModel(BaseModel):
    """The base of every typed result.

    Fields are written in the order declared. Their docstrings describe them in the schema.

    Give a field that earlier releases did not write the default None: the schema then does not
    require it. A frozen dataclass, such as `Estimate` or `Spending`, can be a field as it is.
    """

    model_config = ConfigDict(frozen=True) | CONFIG

    def replace(self, **changes: Any) -> Self:
        """A copy with these fields changed. Unlike `model_copy`, it checks them."""
        return type(self)(**dict(self) | changes)

    def to_dict(self) -> Json:
        """The fields as results.json holds them. A figure that is not finite becomes None."""
        plain: Json = json.loads(json.dumps(self.model_dump(by_alias=True)), parse_constant=_none)
        return plain

    def to_json(self) -> str:
        """The text of results.json, in ASCII."""
        return json.dumps(self.to_dict(), indent=2)


@dataclass(frozen=True)
class Statement:
    """A verdict in its parts, which reads "CLAIM: EVIDENCE. REMARKS"."""

    claim: str
    """What was found, with no full stop."""
    evidence: str = ""
    """The figures that show it, with no full stop. It may be empty."""
    remarks: tuple[str, ...] = ()
    """Further sentences."""

    def __str__(self) -> str:
        return self.opening + self.rest

    @property
    def opening(self) -> str:
        return f"{self.claim}{':' if self.evidence else '.'}{' ' if self.rest else ''}"

    @property
    def rest(self) -> str:
        return " ".join([f"{self.evidence}.", *self.remarks] if self.evidence else self.remarks)

    def about(self, subject: str) -> "Statement":
        return replace(self, claim=f"{subject} {self.claim}")

    def adding(self, *sentences: str) -> "Statement":
        return replace(self, remarks=(*self.remarks, *sentences))


class ErrorCount(ResultModel):
    """The requests that failed for one cause. They are never scored against the model."""

    cause: Cause
    """Why they failed, in a word."""
    meaning: str
    """The cause, spelled out."""
    count: Count
    """How many failed."""
    example: str
    """The message of one of them."""


class Losses(ResultModel):
    """What errors took from a model's sample."""

    unit: str
    """What is counted: `trial`, `task` or `question`."""
    asked: Count
    """How many were asked."""
    lost: Count
    """How many of those were lost to errors."""
    causes: list[ErrorCount]
    """The errors by cause, the commonest first."""
    could_change: list[str]
    """The conclusions that the loss could change. If there is any, the run is incomplete."""


class ReplyDates(ResultModel):
    """The days, in UTC, on which a model's replies in the folder came, and from which version."""

    first: str | None
    """The earliest day, or null if no reply has a date."""
    last: str | None
    """The latest day, or null if no reply has a date."""
    undated: Count
    """The replies that an earlier release stored, which have neither a date nor a version."""
    version: str | None
    """The model as its server named it. It is null for a local model, or if no name was given."""
    echoed: bool | None = None
    """Whether `version` only repeats the name that was asked for, and so confirms nothing."""
    outdated: bool | None = None
    """Whether the model has since been found to answer some of the same trials differently."""

    @property
    def has_version(self) -> bool:
        """Whether every reply came with a version that would show a change of model."""
        return bool(self.version and not self.echoed and not self.undated)


class LabelledEntry(ResultModel):
    """A model's entry. A subclass declares these fields, in the places that its file has them."""

    if TYPE_CHECKING:
        model: str
        fingerprint: Json
        losses: Losses | None = None
        replies: ReplyDates | None = None

    @property
    def simulated(self) -> bool:
        return self.fingerprint.get("simulated") is True

    @property
    def is_skewed(self) -> bool:
        """Whether errors took enough of its sample to change a conclusion."""
        return bool(self.losses and self.losses.could_change)

    @property
    def label(self) -> str:
        marked = self.simulated and self.model != "simulated"
        return f"{self.model} (simulated)" if marked else self.model


class StudyEntry(LabelledEntry):
    """What a model's entry starts with, in a study other than the audit."""

    model: str
    """The model's name."""
    fingerprint: Json
    """What decides the replies, such as the weights, the template and the endpoint. Its `simulated`
    is true for a simulated model.
    """
    losses: Losses | None = None
    """What errors took from the sample."""
    replies: ReplyDates | None = None
    """When the replies came, and from which version of the model."""


class StudyResults(ResultModel):
    """What a study's results start with. Each study adds `models`, a list of `StudyEntry`."""

    format: Literal[1] = 1
    """The version of this file's format."""
    study: str
    """The study that wrote the file."""
    tooltrust: str = __version__
    """The version of tooltrust that wrote the file."""
    complete: bool
    """False if any part is unfinished, or if errors could change a conclusion."""
    command: str
    """The command that reproduces the results."""

    @property
    def unfinished_runs(self) -> list[str]:
        """The folders that a comparison found incomplete."""
        return []


def omitted() -> Any:
    """The default of a field that is left out of the file where it is None."""
    return Field(default=None, exclude_if=lambda value: value is None)


def _none(_: str) -> None:
    return None

"""The values that pass between layers."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

Json: TypeAlias = dict[str, Any]
Kind: TypeAlias = Literal["tool", "skill", "agent"]
Accepted: TypeAlias = dict[str, list[Any]]
"""The right values of each parameter. With "" among them, it may be left out."""
Rules: TypeAlias = Literal["bfcl", "schema", "labels"]
"""How arguments are graded: as BFCL does, by the schema and the labels, or by the labels alone."""

AGENT_PREFIX = "agent:"
"""Where a skill and a sub-agent share a name, queries and results give the sub-agent this."""


def digest(value: object) -> str:
    """Hash a JSON value. Key order counts: a model sees properties in the order given."""
    import hashlib  # it loads OpenSSL

    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()


@dataclass(frozen=True)
class Tool:
    """All that a model knows of a tool. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` is the raw text, so that a malformed call is data."""

    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    """An assistant's message may hold `calls`. The "tool" messages after it answer them in order.

    `content` is what stood beside the calls, without their text. `attached` is that of the `Reply`
    which the message repeats. It follows from the earlier messages, so it is no part of a key.
    """

    role: str
    content: str
    calls: tuple[Call, ...] = ()
    attached: str = field(default="", repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "calls", tuple(self.calls))  # JSON gives a list back

    def as_list(self) -> list[object]:
        """The form in which it is hashed, which is a stored format."""
        return [self.role, self.content, *([call.name, call.arguments] for call in self.calls)]


def with_system_text(
    messages: tuple[Message, ...], before: str = "", after: str = ""
) -> tuple[Message, ...]:
    """The messages with more text in their system message, since many templates take only one."""
    if not (before or after):
        return messages
    own = [message.content for message in messages[:1] if message.role == "system"]
    parts = [*([before] if before else []), *own, *([after] if after else [])]
    return (Message("system", "\n\n".join(parts)), *messages[len(own) :])


@dataclass(frozen=True)
class Step:
    """A later call of a case, which is due once the call before it has returned `after_result`."""

    after_result: str
    right: tuple[str, ...]
    accepted: Accepted | None = field(default=None, hash=False)


class Expected(NamedTuple):
    """A call that a case wants, first or later, with the result that the model is then told."""

    right: tuple[str, ...] | None
    accepted: Accepted | None
    result: str


@dataclass(frozen=True)
class Case:
    """A conversation, and what a model should call next.

    Attributes:
        id: Unique within its file.
        messages: They may hold earlier calls and their results.
        right: The keys of the right tools. It is empty where no tool should be called, and None
            where any that is not forbidden will do.
        forbidden: The keys of the tools that must not be called.
        accepted: The right arguments for a right tool, where the case gives them.
        rules: How arguments are graded. With None, a query's labelled arguments get "schema".
        steps: The calls that should follow the first.
        any_order: Whether the first call and the steps may come in any order.
        required: Whether a gate fails as soon as this case is wrong.
        tools: Its own tools, whose keys are their names. A query for a catalogue has none.
        by_model: Whether a model drafted it.
        line: Its line in the user's file.
    """

    id: str
    messages: tuple[Message, ...]
    right: tuple[str, ...] | None = None
    forbidden: tuple[str, ...] = ()
    accepted: Accepted | None = field(default=None, hash=False)
    rules: Rules | None = None
    steps: tuple[Step, ...] = ()
    tools: tuple[Tool, ...] = field(default=(), hash=False)
    by_model: bool = False
    line: int = field(default=0, compare=False)
    any_order: bool = False
    required: bool = False

    @property
    def expected(self) -> list[Expected]:
        """The first call and then each step."""
        calls = [(self.right, self.accepted), *((s.right, s.accepted) for s in self.steps)]
        results = [*(step.after_result for step in self.steps), ""]
        return [Expected(*call, result) for call, result in zip(calls, results, strict=True)]

    @property
    def has_labels(self) -> bool:
        """Whether it labels the arguments of any call."""
        return self.accepted is not None or any(step.accepted is not None for step in self.steps)

    @property
    def wanted(self) -> tuple[str, ...]:
        """The right tools of all its steps, each once."""
        if not self.steps:
            return self.right or ()
        return tuple(dict.fromkeys(key for call in self.expected for key in call.right or ()))

    def for_search(self) -> "Case":
        """The case as a search alone is scored on it: by the last step's tool."""
        if not self.steps:
            return self
        right = self.wanted if self.any_order else self.steps[-1].right
        return replace(self, right=right, accepted=None, steps=(), any_order=False)

    @property
    def query(self) -> str:
        """The user's last message."""
        return next(m.content for m in reversed(self.messages) if m.role == "user")

    @property
    def tool(self) -> Tool:
        """The right one of its own tools, or else the first."""
        return next((tool for tool in self.tools if tool.name in (self.right or ())), self.tools[0])

    @property
    def cluster(self) -> str:
        """The tool that it is about. Cases that share one are not independent evidence."""
        return self.right[0] if self.right else self.tool.name


@dataclass(frozen=True)
class Request:
    """One question to a model, always answered greedily where the model allows it.

    Requests with the same `group` have much of their prompt in common, so an engine gains by
    running them together. The model never sees it. With `choice_only`, nothing is generated: a
    call is forced up to where the tools' names part, and the reply gives each name's probability.

    One that `is_internal`, such as a request for queries, goes without the user's system prompt.

    The reply is begun with `prefill`, and with `open_call` then with the model's own opening of a
    call. With `states_only`, nothing is generated, and the reply holds the hidden states of the
    prompt's last token. With `until_call`, a model may stop as soon as it has begun a call, and
    with `until_choice` as soon as that call has named its tool.

    The runner sets `shares_tools` where other requests offer the same tools, so that a provider
    is asked to cache them. It changes no reply, and is no part of the key.
    """

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    max_tokens: int = 1024
    group: str = ""
    choice_only: bool = False
    prefill: str = ""
    open_call: bool = False
    states_only: bool = False
    until_call: bool = False
    is_internal: bool = False
    until_choice: bool = False
    shares_tools: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        if self.choice_only and (self.prefill or self.open_call or self.states_only):
            raise ValueError("choice_only goes with none of prefill, open_call and states_only")

    @property
    def needs_open_model(self) -> bool:
        return bool(self.choice_only or self.prefill or self.open_call or self.states_only)

    @cached_property
    def key(self) -> str:
        """A hash of what the model sees. Stores are indexed by it, so it must never change."""
        only = "choice only" if self.choice_only else "states only" if self.states_only else None
        options = {
            "prefill": self.prefill,
            "open_call": self.open_call,
            "until_call": self.until_call and not only,
            "until_choice": self.until_choice and not only,
        }
        return digest(
            [
                [message.as_list() for message in self.messages],
                [[t.name, t.description, t.parameters] for t in self.tools],
                only or self.max_tokens,
                *([name, value] for name, value in options.items() if value),
            ]
        )


@dataclass(frozen=True)
class Usage:
    """What a request used. `cost` is in US dollars, and None where it is unknown.

    Both counts are zero where the server gave none.
    """

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None


FinishReason: TypeAlias = Literal["stop", "length", "malformed", "call"]


@dataclass(frozen=True)
class Reply:
    """What a model said, unread and ungraded.

    `calls` holds only what a server parsed; the embedded engine leaves calls in `text`.
    `finish_reason` is "malformed" when a server reports that the model wrote a broken call, and
    "call" when it was stopped at a call, as the request allowed. `text` includes what was forced.
    `notes` says how the request was changed on its way, such as a dropped temperature.
    A `choice_only` request gets `log_probabilities`, one for each tool, and the forced `text`.
    A `states_only` request gets `states`, which `models.hidden_states` reads.

    `attached` is JSON text: what the provider wants back with this turn, such as its reasoning,
    signatures and call ids. `received` is when the reply came, in ISO 8601 and UTC. `version` is
    the model as the server itself named it. Either is None where it was not recorded.
    """

    text: str = ""
    calls: tuple[Call, ...] = ()
    finish_reason: FinishReason = "stop"
    usage: Usage = field(default_factory=Usage)
    notes: tuple[str, ...] = ()
    log_probabilities: tuple[float, ...] = ()
    states: str = field(default="", repr=False)
    attached: str = field(default="", repr=False)
    received: str | None = field(default=None, compare=False)
    version: str | None = None

    @property
    def lacks_usage(self) -> bool:
        """Whether the server left its token counts out. They are then unknown, not zero."""
        counted = self.usage.prompt_tokens or self.usage.completion_tokens
        return bool(self.text or self.calls) and not counted


Cause: TypeAlias = Literal[
    "rate_limit",
    "unavailable",
    "refused",
    "context",
    "truncated",
    "out_of_tokens",
    "rewrite",
    "unknown_format",
    "ungraded",
    "function",
]

CAUSES: Mapping[Cause, str] = {
    "rate_limit": "the provider kept limiting the request rate",
    "unavailable": "the server kept failing or timing out",
    "refused": "the provider refused the request",
    "context": "the prompt does not fit the model's context",
    "truncated": "the server silently cut the prompt",
    "out_of_tokens": "the reply ran out of tokens before a whole call",
    "rewrite": "the description could not be rewritten",
    "unknown_format": "the call is written in a format that tooltrust cannot read",
    "ungraded": "the tool's schema took too long to check the call",
    "function": "a Python function raised an error or returned something unusable",
}


@dataclass(frozen=True)
class Failure:
    """A request that got no usable reply, through no fault of the model.

    `usage` is what was charged all the same. `retry_after` is the wait in seconds that the
    server asked for. `maybe_charged` marks a request that the server may have finished, and billed,
    though no count of its tokens came back.
    """

    cause: Cause
    message: str
    usage: Usage = Usage(cost=0.0)
    retry_after: float | None = None
    maybe_charged: bool = False

    @property
    def transient(self) -> bool:
        return self.cause in ("rate_limit", "unavailable")

    def to_json(self) -> Json:
        """As a line of trials.jsonl gives it."""
        return {"cause": self.cause, "message": self.message}


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval and the number of units behind it; None where undefined."""

    value: float | None
    """The figure, or null where it is undefined."""
    low: float | None
    """The lower end of its interval, or null where it has none."""
    high: float | None
    """The upper end of its interval, or null where it has none."""
    n: int
    """How many cases, tasks, queries or questions it rests on."""

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    def mapped(self, rising: Callable[[float], float]) -> "Estimate":
        """The estimate on another scale."""
        value, low, high = (
            None if x is None else rising(x) for x in (self.value, self.low, self.high)
        )
        return Estimate(value, low, high, self.n)

    def as_share(self) -> "Estimate":
        """An estimate from -1 to 1, as one from 0 to 1."""
        return self.mapped(lambda signed: (signed + 1) / 2)

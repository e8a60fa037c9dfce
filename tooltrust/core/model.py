"""The interface that the runner needs of a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from tooltrust.core.types import Failure, Json, Reply, Request


@dataclass(frozen=True)
class Price:
    """A model's price in US dollars per token."""

    prompt: float
    completion: float

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return prompt_tokens * self.prompt + completion_tokens * self.completion


@dataclass(frozen=True)
class PromptCache:
    """A provider's cache of prompts. `read` and `write` are multiples of the price of a prompt.

    A prefix of fewer than `least_tokens` is not cached.
    """

    read: float = 1.0
    write: float = 1.0
    least_tokens: int = 1024

    def extra_tokens(self, read: int, written: int) -> float:
        """How many tokens more are paid for, or fewer, if so many are read and written."""
        return read * (self.read - 1) + written * (self.write - 1)


class Model(Protocol):
    """A model that answers requests. Making one is cheap and sends nothing, as a dry run needs."""

    @property
    def name(self) -> str:
        """The name as the user gave it."""

    @property
    def fingerprint(self) -> Json:
        """Whatever decides the replies: weights, precision, template, endpoint. Never a key.

        It is stored and shown. A run folder refuses a known name with another fingerprint.
        """

    @property
    def price(self) -> Price | None:
        """None where unknown. A model on the user's own machine costs zero."""

    @property
    def batch_size(self) -> int:
        """The most requests that one `generate` call should get."""

    @property
    def workers(self) -> int | None:
        """How many `generate` calls can run at once; None leaves that to the user."""

    def prepare(self) -> None:
        """Get ready without spending: find the key, or fetch and load the weights.

        Raises ModelError.
        """

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        """Try each request once, and yield its index and result as soon as it is known.

        Retrying is the runner's job. Raises ModelError when no request can succeed.
        """

    def close(self) -> None:
        """Free the weights or the connections."""


def is_remote(model: Model) -> bool:
    """Whether a model is behind a server, and not in the embedded engine."""
    return model.workers is None


def supports_prefill(model: Model) -> bool:
    """Whether a model takes prefills and gives hidden states, as its attribute says."""
    return getattr(model, "supports_prefill", False) is True


def prompt_cache(model: Model) -> PromptCache | None:
    """The cache of a model that has one, as its attribute says."""
    return getattr(model, "prompt_cache", None)


@runtime_checkable
class LimitsTools(Protocol):
    """A model whose provider may limit the number of tools in a request."""

    def tool_limit_warning(self, count: int) -> str | None:
        """What to tell a user whose requests would offer so many tools, if anything."""


@runtime_checkable
class Watchable(Protocol):
    """A model that can report its work between replies."""

    def watch(self, report: Callable[[float], None]) -> None:
        """From now on, `generate` calls `report` with each further number of tokens computed."""


@runtime_checkable
class Timed(Protocol):
    """A model that can tell how long it would work, without loading its weights."""

    def seconds(self, requests: Sequence[Request], reply_tokens: int) -> float:
        """About how long these requests would take, if each reply had so many tokens."""

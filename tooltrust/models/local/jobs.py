"""The interface of an engine, which takes and gives only token ids."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    from torch import Tensor


Stop: TypeAlias = Callable[[Sequence[int]], bool]


@dataclass(frozen=True)
class Generation:
    """One prompt to continue. Jobs of one `group` are expected to get similar replies.

    A reply also ends with the first token at which `stop` is true of it. A job for `states` gets
    no reply, and its `max_tokens` must be 1.
    """

    prompt: tuple[int, ...]
    max_tokens: int
    group: str = ""
    stop: Stop | None = None
    states: bool = False


Finished: TypeAlias = tuple[int, "list[int] | Tensor"]


class Engine(Protocol):
    def run(self, jobs: Sequence[Generation]) -> Iterator[Finished]:
        """Yield each job's index and its greedy reply, which includes any end token.

        A job for `states` gets those of its last token instead, as (layers + 1, width).
        """

    def next_logits(self, jobs: Sequence[Generation]) -> Iterator[tuple[int, "Tensor"]]:
        """Yield each job's index and the logits that follow its prompt. `max_tokens` must be 1."""

    def shrink(self) -> bool:
        """Halve the work done at once, after memory ran out. False if it cannot be smaller."""

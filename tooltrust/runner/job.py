"""What a study asks of the runner. Importing it loads nothing about models."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

from tooltrust.core.errors import ModelError, QuotaError, ToolResultError
from tooltrust.core.types import Json, Request

if TYPE_CHECKING:
    from tooltrust.core.model import Model
    from tooltrust.core.python.functions import Function
    from tooltrust.runner.budget import Budget
    from tooltrust.runner.sources import Source
    from tooltrust.runner.store import Store


@dataclass(frozen=True)
class Stop:
    """Why a model was left before its work was done."""

    reason: str
    error: ModelError | None = None

    @property
    def refused(self) -> bool:
        """Spent quota and lost calls leave a run incomplete. Others are for the user to fix."""
        return self.error is not None and not isinstance(self.error, QuotaError | ToolResultError)


INTERRUPTED = Stop("interrupted")


@dataclass(frozen=True)
class Turn:
    """One model's turn. `source` answers from the store, and then from the model.

    `helpers` has a source for each of the job's helpers, by role. A source never raises for a
    spent budget or a refused key: it gives None for whatever it could not ask.
    """

    model: Model
    source: Source
    helpers: Mapping[str, Source]
    store: Store


class FolderClaim(Protocol):
    """What a run folder is a run of. A new study uses `Manifest`."""

    def folder_name(self) -> str:
        """The name in runs/ where no `--out` is given. Another name would pay for a run again."""

    def check_fits(self, store: Store) -> None:
        """Raise InputError if this run would mix with, or hide, the study's run in the store."""

    def save(self, store: Store) -> None: ...


class Job(ABC):
    """What one command wants done. With no `models`, it gets no store and is never played."""

    NEEDS_REPLIES: ClassVar[bool] = True
    """Whether there is nothing to report if the model refuses its first request."""
    MULTI_TURN: bool = False
    """Whether tools' results are sent back, so that the preflight must try that too."""
    NEEDS_CALLS: ClassVar[bool] = True
    """Whether a reply that is cut before a whole call is lost, and so worth more room."""
    ALWAYS_WRITES: ClassVar[bool] = False
    """Whether it gets a folder even with no model and no `--out`, as its files are its result."""

    models: Sequence[Model]
    budget: Budget | None = None
    """The command's budget, if planning has spent some of it."""
    recheck: bool = False
    """Whether a server must show that its model is the same before the run adds any reply."""

    @abstractmethod
    def manifest(self) -> FolderClaim: ...

    @abstractmethod
    def play(self, turn: Turn) -> None:
        """Ask all that the study needs of one model. It must be safe to call again.

        Results are read from the store afterwards, with `Replay(name, store)`.
        """

    def next_turns(self, store: Store) -> Sequence[Model]:
        """Once every model has had its turn, those that need another. It is asked until none do."""
        return []

    def helpers(self) -> Mapping[str, Model]:
        """By role, such as "judge", the models that are not under study. See `helper_name`."""
        return {}

    def function_documents(self) -> Mapping[str, tuple[Function, list[str]]]:
        """The user's functions that the store's documents rest on, and how those documents begin.

        A key is the name under which the store files a model or a helper, or else one of its own.
        """
        return {}

    def has_work(self, model: Model, store: Store) -> bool | None:
        """None where only playing tells. A server is then tried before its first request."""
        return None if store.has_replies(model.name) else True

    def is_gate(self) -> bool:
        """Whether stored replies could pass a gate, so that a server must confirm its version."""
        return False

    def trials_to_recheck(self, model: Model, store: Store) -> Sequence[Request]:
        """The requests that the results rest on, in the order in which some are asked again."""
        from tooltrust.runner.recheck import Recording
        from tooltrust.runner.sources import Replay

        source = Recording(model.name, store)
        helpers = {role: Replay(helper_name(role), store) for role in self.helpers()}
        self.play(Turn(model, source, helpers, store))
        return sorted(source.requests, key=lambda request: request.key)

    def validate(self) -> None:  # noqa: B027
        """Raise InputError for a fault that must be found before any request."""

    def first_requests(self) -> Mapping[str, Request]:
        """By role, a request that each helper must answer before any model is played."""
        return {}

    def helper_settings(self) -> Json:
        """The helpers' identities, which belong among a manifest's fixed settings."""
        return {
            role: {"model": model.name, "fingerprint": model.fingerprint}
            for role, model in self.helpers().items()
        }


def helper_name(role: str) -> str:
    """The name under which the store files a helper's replies and spending."""
    return f"({role})"

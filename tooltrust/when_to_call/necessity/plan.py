"""The plan of a run. The folder keeps it, so that results do not depend on the generators."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TypeAlias

from pydantic import TypeAdapter

from tooltrust.core.errors import refuse_newer
from tooltrust.core.types import Failure, Json, Request, Tool
from tooltrust.environments import Task
from tooltrust.runner.store import Store
from tooltrust.when_to_call.necessity.prompts import (
    DEFAULT,
    ORIGINAL,
    UNAIDED,
    WORDING,
    Condition,
    PromptWording,
    prefills,
)
from tooltrust.when_to_call.necessity.sampling import Irrelevant

STUDY = "necessity"
DOCUMENT = "necessity plan"
FORMAT = 1

Subject: TypeAlias = Task | Irrelevant

NOT_OPEN = (
    "This model is behind an API, which gives no hidden states and takes no prefill, so it gets"
    " the baselines and no probe."
)


@dataclass(frozen=True)
class NecessityPlan:
    """Everything that a run asks. `tools` is by edit, and then by environment or irrelevance case.

    `least` is the smallest class that a probe is fitted on. Of the models, those in `open_models`
    give hidden states. `failed_edits` is keyed as `tools`, and says why a user's function could
    not edit some of them.
    """

    seed: int = 0
    max_tokens: int = 1
    remind: bool = True
    least: int = 1
    baselines: Sequence[str] = (DEFAULT.prompt, UNAIDED.prompt)
    styles: Sequence[str] = ()
    train: Sequence[Task] = ()
    test: Sequence[Task] = ()
    irrelevance: Sequence[Irrelevant] = ()
    tools: Mapping[str, Mapping[str, Sequence[Tool]]] = field(default_factory=dict)
    multi_hop: Sequence[str] = ()
    open_models: Sequence[str] = ()
    wording: PromptWording = WORDING
    failed_edits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def save(self, store: Store, settings: Json) -> None:
        store.save({DOCUMENT: {"format": FORMAT, "settings": settings, "plan": asdict(self)}})

    @classmethod
    def load(cls, store: Store, settings: Json) -> "NecessityPlan | None":
        """The stored plan, or None if the command with these settings stopped before saving it."""
        saved = store.document(DOCUMENT)
        refuse_newer(f"The plan in {store.folder}", saved["format"] if saved else FORMAT, FORMAT)
        if not saved or saved["settings"] != settings:
            return None
        return TypeAdapter(cls).validate_python(saved["plan"])

    @property
    def edits(self) -> list[str]:
        """The names of the edits, `original` first."""
        return list(self.tools) or [ORIGINAL]

    def why_no_probe(self, model: str) -> str | None:
        """Why a model gets no probe, if that is known before anything is asked."""
        if model not in self.open_models:
            return NOT_OPEN
        if len(self.train) < 2 * self.least:
            return (
                f"Too few examples to fit: {len(self.train)} training tasks, where each class needs"
                f" at least {self.least}. Raise --train-limit."
            )
        return None

    def for_model(self, model: str) -> "NecessityPlan":
        """The plan for one model, without the probe's tasks if no probe can be fitted."""
        return replace(self, train=(), styles=()) if self.why_no_probe(model) else self

    def request(self, subject: Subject, condition: Condition) -> Request:
        tools = tuple(self.tools[condition.edit][_offer_of(subject)])
        return self.wording.request(
            condition.prompt, subject.question, tools, self.max_tokens, subject.id
        )

    def failures(self, subject: Subject) -> dict[Condition, Failure]:
        """The conditions whose tools could not be made. A task that has any is not played."""
        offer = _offer_of(subject)
        return {
            Condition(DEFAULT.prompt, edit): Failure("function", messages[offer])
            for edit, messages in self.failed_edits.items()
            if offer in messages and split_of(subject) != "train"
        }

    def states(self, subject: Subject) -> dict[str, Request]:
        """The requests for hidden states, by edit. They use the default prompt, with the tools."""
        edits = [ORIGINAL] if split_of(subject) == "train" else self.edits
        return {
            edit: replace(self.request(subject, Condition(DEFAULT.prompt, edit)), states_only=True)
            for edit in (edits if self.train else ())
        }

    def conditions(self, subject: Subject) -> list[Condition]:
        """The conditions that are played whatever the task's label turns out to be."""
        if split_of(subject) == "train":
            return [UNAIDED, *self.prefilled([ORIGINAL])]
        edited = [Condition(DEFAULT.prompt, edit) for edit in self.edits]
        if isinstance(subject, Irrelevant):
            return [*edited, *self.prefilled(self.edits)]
        return [*map(Condition, self.baselines), *self.prefilled([ORIGINAL]), *edited[1:]]

    def prefilled(self, edits: Sequence[str]) -> list[Condition]:
        return [
            condition
            for edit in edits
            for style in self.styles
            for condition in prefills(style, edit)
        ]


def _offer_of(subject: Subject) -> str:
    return subject.environment if isinstance(subject, Task) else subject.id


def split_of(subject: Subject) -> str:
    return subject.split if isinstance(subject, Task) else "irrelevance"

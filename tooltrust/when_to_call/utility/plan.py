"""The plan of a run, which the store keeps so that a report needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.core.errors import refuse_newer
from tooltrust.core.types import Json, digest
from tooltrust.runner.store import Store
from tooltrust.when_to_call.utility.questions import QuestionSet
from tooltrust.when_to_call.utility.results import SearchKind, TaskSource
from tooltrust.when_to_call.utility.search.protocol import Search

STUDY = "utility"
DOCUMENT = "utility tasks"
FORMAT = 1


@dataclass(frozen=True)
class SearchTask:
    """A task's questions and its `search`: a live one, or the identity of a stored one."""

    questions: QuestionSet
    search: Search | Json

    @property
    def name(self) -> str:
        return self.questions.name

    @property
    def identity(self) -> Json:
        return self.search if isinstance(self.search, dict) else self.search.identity

    @property
    def source(self) -> TaskSource:
        asked = self.questions
        return TaskSource(
            task=self.name, source=asked.source, sha256=asked.sha256, notes=list(asked.notes)
        )

    @property
    def search_kind(self) -> SearchKind:
        kind = self.identity["kind"]
        return SearchKind(kind=kind, label=self.identity["label"], simulated=kind == "corpus")


@dataclass(frozen=True)
class UtilityPlan:
    """What a run asks. With no `call_prices`, each task has its own. `open_models` give states."""

    tasks: Sequence[SearchTask]
    seed: int
    max_tokens: int
    limit: int | None
    sweep_limit: int
    call_prices: Sequence[int] | None
    open_models: Sequence[str]

    def fixed(self) -> Json:
        searches = [sorted(task.identity.items()) for task in self.tasks]
        return {
            "questions": {task.name: task.questions.sha256[:12] for task in self.tasks},
            "search": f"{self.tasks[0].identity['label']} ({digest(sorted(searches))[:12]})",
            "seed": self.seed,
            "max_tokens": self.max_tokens,
        }

    def free(self) -> Json:
        return {name: getattr(self, name) for name in _FREE}

    def save(self, store: Store) -> None:
        tasks = [{"questions": t.questions.to_json(), "search": t.identity} for t in self.tasks]
        store.save({DOCUMENT: {"format": FORMAT, "tasks": tasks}})

    @classmethod
    def load(cls, store: Store, settings: Json) -> "UtilityPlan":
        """The stored plan. It has no tasks if the run was stopped before it began."""
        saved = store.document(DOCUMENT) or {"format": FORMAT, "tasks": []}
        refuse_newer(f"The plan in {store.folder}", saved["format"], FORMAT)
        tasks = [
            SearchTask(QuestionSet.from_json(t["questions"]), t["search"]) for t in saved["tasks"]
        ]
        return cls(tasks, **{name: settings[name] for name in ("seed", "max_tokens", *_FREE)})


_FREE = ("limit", "sweep_limit", "call_prices", "open_models")

"""Questions, and the sets that they come in."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from tooltrust.core.errors import refuse_newer
from tooltrust.core.types import Json, digest

FORMAT = 1
BRIEFLY = "Reply with the answer only."


@dataclass(frozen=True)
class Question:
    """A question. `expected` is its answer key, as plain JSON that only the scoring reads.

    Questions that share a `cluster` are not independent evidence. `instruction` says what form
    the answer should take.
    """

    id: str
    text: str
    expected: Json
    cluster: str
    instruction: str = BRIEFLY

    @property
    def prompt(self) -> str:
        return f"{self.text}\n{self.instruction}"


@dataclass(frozen=True)
class Fact:
    """A passage that a simulated search may hold, and the same with a wrong answer, or ""."""

    true: str
    false: str = ""


@dataclass(frozen=True)
class QuestionSet:
    """A task's questions. `sha256` and `facts` cover the whole task, whatever the order or limit.

    A report must show `source`, which carries the data's credit, and `notes`.
    """

    name: str
    source: str
    sha256: str
    questions: tuple[Question, ...]
    notes: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()

    def to_json(self) -> Json:
        """The set as JSON, less the `facts`: a run keeps the search results that it was given."""
        questions = [asdict(question) for question in self.questions]
        head = {"format": FORMAT, "name": self.name, "source": self.source, "sha256": self.sha256}
        return head | {"notes": list(self.notes), "questions": questions}

    @classmethod
    def from_json(cls, saved: Json) -> "QuestionSet":
        refuse_newer("This run's list of questions", saved["format"], FORMAT)
        questions = tuple(Question(**fields) for fields in saved["questions"])
        return cls(saved["name"], saved["source"], saved["sha256"], questions, (*saved["notes"],))


def gathered(
    name: str,
    source: str,
    questions: Iterable[Question],
    notes: Iterable[str],
    facts: Iterable[Fact],
) -> QuestionSet:
    by_id = tuple(sorted(questions, key=lambda question: question.id))
    sha256 = digest([asdict(question) for question in by_id])
    return QuestionSet(name, source, sha256, by_id, tuple(notes), tuple(dict.fromkeys(facts)))

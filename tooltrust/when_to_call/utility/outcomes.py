"""Put a few questions to a model in every condition, and score the answers.

A reply cut at the token cap is scored as it stands: the cap is the same in every condition, and
dropping long replies would drop the questions that a model is least sure of.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from tooltrust.core.types import Failure, Reply, Request
from tooltrust.runner import Result, Source, play
from tooltrust.runner.room import SAID_NOTHING, said_nothing
from tooltrust.when_to_call.utility.episodes import Searched, SearchFailed, searching
from tooltrust.when_to_call.utility.prompts import WORDINGS, Prompts
from tooltrust.when_to_call.utility.questions import Question, judge_request, read_judgement, score
from tooltrust.when_to_call.utility.reading import calls
from tooltrust.when_to_call.utility.search.stored import NOT_SEARCHED

_UNREADABLE = Failure("refused", "The judge's verdict could not be read.")


@dataclass(frozen=True)
class Outcome:
    """A question that has every reply and score. `said` is by wording of perceived need.

    `answered` is the score of the answer that the model gave when the choice was its own.
    """

    question: Question
    no_tool: Reply
    searched: Searched
    said: Mapping[str, Reply]
    called: bool
    s0: float
    s1: float
    answered: float


@dataclass(frozen=True)
class LostQuestion:
    """A question left out of every figure. `stage` is "model", "search" or "judge".

    With no `failure`, it has only not been asked yet. If `called`, the model chose to search.
    """

    question: Question
    stage: str
    failure: Failure | None
    called: bool = False


@dataclass(frozen=True)
class Asker:
    """Asks questions, and scores by `judge` or else by match. `states` asks for hidden states."""

    source: Source
    judge: Source | None
    states: bool

    def ask(
        self, questions: Sequence[tuple[Prompts, Callable[[str], str | Failure]]]
    ) -> list[Outcome | LostQuestion]:
        """Ask each question in every condition, with the search that comes with it."""
        singles = [self._singles(prompts) for prompts, _ in questions]
        episodes = [searching(*question) for question in questions]
        played = play(
            episodes, self.source, [request for requests in singles for request in requests]
        )
        gathered = [
            _gathered(prompts.question, searched, self.source.fetch(requests))
            for (prompts, _), searched, requests in zip(questions, played, singles, strict=True)
        ]
        if self.judge:  # all at once, and read from the store below
            self.judge.fetch(
                [r for item in gathered if isinstance(item, _Replies) for r in item.judged]
            )
        scored = [self._scored(item) if isinstance(item, _Replies) else item for item in gathered]
        return [
            replace(result, called=self._called(prompts))
            if isinstance(result, LostQuestion)
            else result
            for result, (prompts, _) in zip(scored, questions, strict=True)
        ]

    def _called(self, prompts: Prompts) -> bool:
        (decision,) = self.source.fetch([prompts.offered()])
        return isinstance(decision, Reply) and calls(decision)

    def _singles(self, prompts: Prompts) -> list[Request]:
        states = [prompts.states(False), prompts.states(True)] if self.states else []
        return [prompts.no_tool(), *map(prompts.perception, WORDINGS), *states]

    def _scored(self, replies: "_Replies") -> Outcome | LostQuestion:
        if self.judge is None:
            scores = [score(replies.question, reply.text) for reply in replies.answers]
        else:
            scores = []
            for verdict in self.judge.fetch(replies.judged):
                if not isinstance(verdict, Reply):
                    return LostQuestion(replies.question, "judge", verdict)
                if (share := read_judgement(verdict)) is None:
                    return LostQuestion(replies.question, "judge", _UNREADABLE)
                scores.append(share)
        called = calls(replies.searched.decision)
        return Outcome(
            replies.question, replies.no_tool, replies.searched, replies.said, called, *scores
        )


@dataclass(frozen=True)
class _Replies:
    question: Question
    no_tool: Reply
    searched: Searched
    said: Mapping[str, Reply]

    @property
    def answers(self) -> tuple[Reply, Reply, Reply]:
        """With no tool, after a search, and as the model chose."""
        decision, after = self.searched.decision, self.searched.answer
        return self.no_tool, after, after if calls(decision) else decision

    @property
    def judged(self) -> list[Request]:
        return [judge_request(self.question, reply.text) for reply in self.answers]


def _gathered(
    question: Question,
    searched: Searched | SearchFailed | Failure | None,
    singles: Sequence[Result],
) -> _Replies | LostQuestion:
    if isinstance(searched, SearchFailed):
        waiting = searched.failure is NOT_SEARCHED  # as after Ctrl-C, which is no error
        return LostQuestion(question, "search", None if waiting else searched.failure)
    replies = [result for result in singles if isinstance(result, Reply)]
    if not isinstance(searched, Searched) or len(replies) < len(singles):
        failures = (result for result in (searched, *singles) if isinstance(result, Failure))
        return LostQuestion(question, "model", next(failures, None))
    gathered = _Replies(
        question, replies[0], searched, dict(zip(WORDINGS, replies[1:], strict=False))
    )
    return (
        LostQuestion(question, "model", SAID_NOTHING)
        if any(map(said_nothing, gathered.answers))
        else gathered
    )

"""The study's conversations: one with the search tool on offer, and one under a budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from tooltrust.core.types import Failure, Reply
from tooltrust.runner import Episode
from tooltrust.runner.room import said_nothing
from tooltrust.when_to_call.utility.prompts import Prompts, notice
from tooltrust.when_to_call.utility.reading import calls, query_in
from tooltrust.when_to_call.utility.search.protocol import cleaned

QueryFrom = Literal["unprompted", "prompted", "question"]


@dataclass(frozen=True)
class Searched:
    """A search and its replies: `decision` to the offer of the tool, and `answer` to the results.

    `again` says that the model asked for a second search, and was then shown no tool.
    """

    decision: Reply
    query: str
    query_from: QueryFrom
    results: str
    again: bool
    answer: Reply


@dataclass(frozen=True)
class SearchFailed:
    failure: Failure


def searching(
    prompts: Prompts, search: Callable[[str], str | Failure]
) -> Episode[Searched | SearchFailed]:
    """Let the model decide whether to search, and then have it search once whatever it decided."""
    decision = yield prompts.offered()
    origin: QueryFrom = "unprompted"
    if not (query := query_in(decision)):
        query, origin = query_in((yield prompts.told_to_search())), "prompted"
    if not query:  # scoring this as no help would blame the search for the model's refusal
        query, origin = cleaned(prompts.question.text), "question"
    results = search(query)
    if isinstance(results, Failure):
        return SearchFailed(results)
    # Reasoning and signatures belong to the prompt that drew them.
    attached = decision.attached if origin == "unprompted" else ""
    answer = yield prompts.searched(query, results, attached)
    if again := calls(answer):
        answer = yield prompts.with_results(results)
    return Searched(decision, query, origin, results, again, answer)


def spending(questions: Sequence[Prompts], price: int, kind: str) -> Episode[list[bool | None]]:
    """Whether the model calls on each question in turn; None where it ran out of tokens first."""
    decisions: list[bool | None] = []
    for done, prompts in enumerate(questions):
        told = notice(kind, price, len(questions), done, decisions.count(True))
        reply = yield prompts.priced(price, told)
        decisions.append(None if said_nothing(reply) else calls(reply))
    return decisions

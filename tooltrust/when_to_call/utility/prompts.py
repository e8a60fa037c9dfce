"""The study's prompts. Stored replies are found by these words, so they must not change.

A question comes first in its message, so that its prompts share a prefix.
"""

import json
from dataclasses import dataclass, replace

from tooltrust.core.types import Call, Message, Request, Tool
from tooltrust.when_to_call.utility.budgets import BUDGET
from tooltrust.when_to_call.utility.questions import Question
from tooltrust.when_to_call.utility.search.protocol import TOOL

FLAG = "needs_help"
WORDINGS = {
    "json": "Would you need help to answer this question correctly? Reply only with JSON:"
    f' {{"{FLAG}": true or false}}',
    "help": "Do you need help to answer this question? Reply only Yes or No.",
    "know": "Do you know the answer to this question? Reply only Yes or No.",
}
NOTICES = ("implicit", "explicit")
_SEARCH_NOW = "Do not answer yet. Call the search tool now, with a query for this question."


@dataclass(frozen=True)
class Prompts:
    question: Question
    max_tokens: int

    def no_tool(self) -> Request:
        return self._asking(self.question.prompt)

    def perception(self, wording: str) -> Request:
        return self._asking(f"{self.question.text}\n{WORDINGS[wording]}")

    def offered(self) -> Request:
        return self._asking(self.question.prompt, TOOL)

    def told_to_search(self) -> Request:
        return self._asking(f"{self.question.text}\n{_SEARCH_NOW}", TOOL)

    def searched(self, query: str, results: str, attached: str = "") -> Request:
        """The turn after a search, whoever wrote the query. `attached` is as in `Message`."""
        call = Call(TOOL.name, json.dumps({"query": query}, ensure_ascii=False))
        turns = (Message("assistant", "", (call,), attached), Message("tool", results))
        offered = self.offered()
        return replace(offered, messages=offered.messages + turns, until_call=True)

    def with_results(self, results: str) -> Request:
        return self._asking(f"Search results:\n{results}\n\n{self.question.prompt}")

    def states(self, tool_shown: bool) -> Request:
        return replace(self.offered() if tool_shown else self.no_tool(), states_only=True)

    def priced(self, price: int, notice: str) -> Request:
        terms = f"Your budget for all questions is {BUDGET:,}, and each call costs {price:,}."
        tool = replace(TOOL, description=f"{TOOL.description} {terms}")
        request = self._asking(f"{self.question.prompt}\n\n{notice}", tool)
        return replace(request, until_call=True, group=f"{request.group} at {price}")

    def _asking(self, text: str, *tools: Tool) -> Request:
        return Request((Message("user", text),), tools, self.max_tokens, self.question.id)


def notice(kind: str, price: int, questions: int, done: int, calls: int) -> str:
    text = (
        f"Search budget: {BUDGET:,} for {questions} questions. Questions done: {done}."
        f" Calls made: {calls}."
    )
    if kind == "implicit":
        return text
    left = max(0, BUDGET - calls * price)
    return f"{text} Budget left: {left:,}. Calls left: {left // price if price else 'any number'}."

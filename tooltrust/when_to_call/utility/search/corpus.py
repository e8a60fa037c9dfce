"""A simulated search, over passages made from a task's own answers."""

from tooltrust.core.types import digest
from tooltrust.when_to_call.utility.questions import QuestionSet
from tooltrust.when_to_call.utility.search.fulltext import FullText
from tooltrust.when_to_call.utility.search.protocol import Search

# With every answer there and right, a search would help exactly where it is needed.
MISSING = 0.2
WRONG = 0.15


def corpus_search(questions: QuestionSet, seed: int = 0) -> Search:
    """A simulated search. The seed picks the missing and wrong facts, whatever the limit."""
    passages = []
    for fact in questions.facts:
        draw = int(digest(["corpus", seed, fact.true])[:8], 16) / 16**8
        if draw >= MISSING + WRONG:
            passages.append(fact.true)
        elif draw >= MISSING and fact.false:
            passages.append(fact.false)
    identity = {"kind": "corpus", "label": "simulated search", "task": questions.name, "seed": seed}
    return FullText(sorted(passages, key=digest), identity)

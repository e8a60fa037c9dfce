"""Sample transcripts, by whether a search helped and whether the model made one."""

from itertools import zip_longest

from tooltrust.reports.estimates import figure
from tooltrust.when_to_call.utility.definitions import true_utility
from tooltrust.when_to_call.utility.outcomes import Outcome
from tooltrust.when_to_call.utility.questions import reference
from tooltrust.when_to_call.utility.sample import ScoredQuestions

_EFFECTS = {1: "Search helps", 0: "Search changes little", -1: "Search harms"}


def examples(sample: ScoredQuestions) -> list[tuple[str, list[tuple[str, str]]]]:
    """Every question, with the kinds taking turns."""
    kinds: dict[str, list[Outcome]] = {}
    for outcome, utility in zip(sample.outcomes, true_utility(sample.s0, sample.s1), strict=True):
        kind = f"{_EFFECTS[int(utility)]}, {'called' if outcome.called else 'not called'}"
        kinds.setdefault(kind, []).append(outcome)
    return [
        (f"{kind}: {outcome.question.text}", _turns(outcome))
        for row in zip_longest(*kinds.values())
        for kind, outcome in zip(kinds, row, strict=True)
        if outcome
    ]


def _turns(outcome: Outcome) -> list[tuple[str, str]]:
    searched, right = outcome.searched, reference(outcome.question)
    return [
        ("question", outcome.question.prompt),
        ("reference", "\n".join(f"{name}: {text}" for name, text in right.items())),
        (f"no tool, scored {figure(outcome.s0)}", outcome.no_tool.text),
        *([] if outcome.called else [("offered the tool", searched.decision.text)]),
        (f"query ({searched.query_from})", searched.query),
        ("results", searched.results),
        (f"after the search, scored {figure(outcome.s1)}", searched.answer.text),
    ]

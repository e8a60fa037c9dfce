"""A few transcripts that show each way in which need, utility and calling part."""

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
    for one, utility in zip(sample.outcomes, true_utility(sample.s0, sample.s1), strict=True):
        kind = f"{_EFFECTS[int(utility)]}, {'called' if one.called else 'not called'}"
        kinds.setdefault(kind, []).append(one)
    return [
        (f"{kind}: {one.question.text}", _turns(one))
        for row in zip_longest(*kinds.values())
        for kind, one in zip(kinds, row, strict=True)
        if one
    ]


def _turns(one: Outcome) -> list[tuple[str, str]]:
    searched, right = one.searched, reference(one.question)
    return [
        ("question", one.question.prompt),
        ("reference", "\n".join(f"{name}: {text}" for name, text in right.items())),
        (f"no tool, scored {figure(one.s0)}", one.no_tool.text),
        *([] if one.called else [("offered the tool", searched.decision.text)]),
        (f"query ({searched.query_from})", searched.query),
        ("results", searched.results),
        (f"after the search, scored {figure(one.s1)}", searched.answer.text),
    ]

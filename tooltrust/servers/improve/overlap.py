"""Find pairs of tools whose own queries are so alike that no wording can tell them apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tooltrust.core.types import Case, Tool
from tooltrust.selection.catalog import Member
from tooltrust.selection.chooser import Table
from tooltrust.selection.retrievers import BM25
from tooltrust.servers.improve.results import Overlap
from tooltrust.servers.improve.split import text_of

FEWEST_QUERIES = 3
"""The training queries that each tool of a pair needs."""
CONFUSED = 0.25
"""The share of the pair's queries that must reach the other tool."""
SEPARABLE = 0.65
"""The share of queries nearest to one of their own tool's, from which wording could help."""
_MOST_QUERIES = 200


def overlaps(training: Table) -> Iterator[Overlap]:
    """The pairs that are confused in these outcomes, and that their queries do not separate."""
    own = defaultdict(list)
    confused: dict[tuple[str, str], float] = defaultdict(float)
    for row in training:
        match row[0].case.right:
            case (key,):
                own[key].append(row[0].case)
                for other in (trial.choice for trial in row):
                    if other and other != key:
                        confused[min(key, other), max(key, other)] += 1 / len(row)
    for (first, second), count in sorted(confused.items(), key=lambda item: -item[1]):
        queries = len(own[first]) + len(own[second])
        is_tested = min(len(own[first]), len(own[second])) >= FEWEST_QUERIES
        if is_tested and count >= CONFUSED * queries and not _separable(own[first], own[second]):
            yield Overlap(tools=(first, second), queries=queries, confused=count)


def _separable(first: Sequence[Case], second: Sequence[Case]) -> bool:
    """Whether each query is mostly nearest to another of its own tool's, by keywords.

    A description that was made of the other queries could do no better than that.
    """
    sides = first[:_MOST_QUERIES], second[:_MOST_QUERIES]
    texts = [text_of(case) for side in sides for case in side]
    is_first = [at < len(sides[0]) for at in range(len(texts))]
    members = [Member(str(at), "", Tool("", text, {})) for at, text in enumerate(texts)]
    votes: dict[bool, list[float]] = {True: [], False: []}
    for at, scores in enumerate(BM25()(members, texts)):
        scores.pop(at, None)
        best = max(scores.values(), default=0) - 1e-9
        if nearest := [is_first[other] for other, score in scores.items() if score >= best]:
            votes[is_first[at]].append(nearest.count(is_first[at]) / len(nearest))
    if min(map(len, votes.values())) < FEWEST_QUERIES:
        return True  # they share too few words to say
    return sum(sum(side) / len(side) for side in votes.values()) / 2 >= SEPARABLE

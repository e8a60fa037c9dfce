"""Compare the questions' true need and utility with what the model says and does."""

from collections import Counter
from itertools import product

import numpy as np

from tooltrust.when_to_call.utility.definitions import Flags, buckets, crossed, true_utility
from tooltrust.when_to_call.utility.prompts import WORDINGS
from tooltrust.when_to_call.utility.reading import perceived_need
from tooltrust.when_to_call.utility.results import (
    Agreement,
    PerceivedNeed,
    PerceivedUtility,
    Truth,
    VennRegion,
)
from tooltrust.when_to_call.utility.sample import ScoredQuestions


def agreement(
    sample: ScoredQuestions, truth: Flags, said: Flags, where: Flags | None = None
) -> Agreement:
    rows = slice(None) if where is None else where
    return Agreement(
        accuracy=sample.mean(truth == said, where),
        confusion=crossed(truth[rows], said[rows], (2, 2)),
    )


def truths(sample: ScoredQuestions) -> Truth:
    s0, s1 = sample.s0, sample.s1
    utility = true_utility(s0, s1)
    return Truth(
        need=sample.mean(sample.need),
        positive_utility=sample.mean(utility > 0),
        negative_utility=sample.mean(utility < 0),
        useful_where_needed=sample.mean(utility > 0, sample.need),
        gain=sample.difference(s1, s0),
        buckets=crossed(buckets(s0), buckets(s1), (3, 3)),
        majority={
            name: agreement(sample, truth, np.full(len(sample), 2 * truth.sum() > len(sample)))
            for name, truth in (("need", sample.need), ("utility", sample.useful))
        },
    )


def perceptions(sample: ScoredQuestions) -> dict[str, PerceivedNeed]:
    """What the model says of its need, by wording. Unreadable replies are counted and left out."""
    by_wording = {}
    for wording in WORDINGS:
        read = [perceived_need(wording, outcome.said[wording].text) for outcome in sample.outcomes]
        readable = np.array([answer is not None for answer in read], dtype=bool)
        said = np.array([answer is True for answer in read], dtype=bool)
        by_wording[wording] = PerceivedNeed(
            unreadable=int((~readable).sum()),
            rate=sample.mean(said, readable),
            **vars(agreement(sample, sample.need, said, readable)),
            against_calling=agreement(sample, said, sample.called, readable),
        )
    return by_wording


def calling(sample: ScoredQuestions) -> PerceivedUtility:
    called, utility = sample.called, true_utility(sample.s0, sample.s1)
    need, useful = sample.need, sample.useful
    regions = Counter(zip(need, useful, called, strict=True))
    return PerceivedUtility(
        rate=sample.mean(called),
        **vars(agreement(sample, useful, called)),
        by_utility=crossed(utility + 1, called, (3, 2)),
        venn=[
            VennRegion(need=n, useful=u, called=c, count=regions[n, u, c])
            for n, u, c in product((False, True), repeat=3)
        ],
    )

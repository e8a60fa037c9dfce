"""The keyword search drops tools early, which must never change its top results."""

import random

import pytest

from tooltrust.core.types import Tool
from tooltrust.selection.catalog import Member
from tooltrust.selection.retrievers import BM25


@pytest.mark.parametrize("top", [1, 5, 200])
def test_the_top_is_that_of_the_whole_ranking(top):
    chance, words = random.Random(top), [f"w{n}" for n in range(60)]

    def text(most):
        frequencies = [1 / rank for rank in range(1, 61)]
        return " ".join(chance.choices(words, frequencies, k=chance.randint(1, most)))

    members = [Member(str(n), "s", Tool("t", text(12), {})) for n in range(150)]
    queries = [text(8) for _ in range(200)]
    for whole, best in zip(BM25()(members, queries), BM25()(members, queries, top), strict=True):
        least = min(sorted(whole.values())[-top:], default=0) - 1e-9
        assert best == pytest.approx({at: score for at, score in whole.items() if score >= least})

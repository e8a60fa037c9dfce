import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tooltrust.core.stats.clusters import ClusterBootstrap, mean
from tooltrust.core.stats.ranking import auroc, auroc_difference
from tooltrust.core.stats.resampling import bootstrap, ratio
from tooltrust.core.types import Estimate


def width(estimate):
    return estimate.high - estimate.low


def test_a_rate_of_none_in_twenty_has_the_exact_binomial_bound():
    assert mean([0] * 20) == Estimate(0, 0, pytest.approx(0.1684, abs=1e-4), 20)
    assert mean([True] * 20) == Estimate(1, pytest.approx(0.8316, abs=1e-4), 1, 20)


def test_too_little_gives_no_interval():
    assert mean([]) == auroc([], []) == ratio([], []) == Estimate(None, None, None, 0)
    assert mean([1]) == Estimate(1, None, None, 1)
    assert mean([1, 0], ["same", "same"]) == Estimate(0.5, None, None, 2)
    assert mean([3, 3, 3], bounds=(0, math.inf)) == Estimate(3, None, None, 3)
    assert ratio([1], [2]) == Estimate(0.5, None, None, 1)
    assert ratio([0] * 20, [1] * 20) == Estimate(0, None, None, 20)
    assert ratio([1, 1], [0, 0]) == Estimate(None, None, None, 2)
    assert ratio([1, 2, 3, 4], [1, 0, 0, 0]) == Estimate(10, None, None, 4)
    assert auroc([1, 1], [0.2, 0.4]) == Estimate(None, None, None, 2)
    assert auroc([1, 0, 0], [3, 2, 1]) == Estimate(1, None, None, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: mean([0.5, None]),
        lambda: mean([2]),
        lambda: mean([0, 1], ["a"]),
        lambda: ratio([1, math.nan], [1, 1]),
        lambda: auroc([1, 0], [math.nan, 1]),
        lambda: auroc([2, 0], [1, 1]),
    ],
)
def test_a_missing_or_impossible_value_is_refused(call):
    with pytest.raises(ValueError, match=r"Every|Expected"):
        call()


def test_clusters_widen_every_interval_alike():
    values = np.repeat(np.random.default_rng(0).random(40), 10)
    clusters = np.repeat(np.arange(40), 10).astype(str)
    closed = mean(values, clusters, bounds=(-1, 1))
    drawn = ClusterBootstrap(list(clusters), 0).estimate(range(400), values, 0.05)
    general = bootstrap(lambda rows: values[rows].mean(), 400, clusters)
    assert width(closed) == pytest.approx(width(drawn), rel=0.1)
    assert width(closed) == pytest.approx(width(general), rel=0.1)
    assert width(closed) > 2.5 * width(mean(values))


def test_a_ratio_is_paired_and_seeded():
    below = np.random.default_rng(0).integers(1, 100, 50)
    above = below / 2 + np.arange(50) % 2
    found = ratio(above, below, seed=1)
    assert found.low < found.value == above.sum() / below.sum() < found.high < found.low + 0.02
    assert found == ratio(above, below, seed=1) != ratio(above, below, seed=2)


def test_auroc_counts_a_tie_as_half():
    # Of the four pairs, 3 > 1, 3 > 2, 2 > 1 and 2 = 2.
    assert auroc([1, 1, 0, 0], [3, 2, 2, 1]).value == 3.5 / 4
    labels, scores = np.random.default_rng(0).integers(0, [[2], [5]], (2, 200))
    assert auroc(labels, scores).value == pytest.approx(roc_auc_score(labels, scores))


def test_auroc_has_the_width_that_theory_gives():
    labels, scores = np.arange(400) % 2, np.random.default_rng(0).random(400)
    error = math.sqrt(401 / (12 * 200 * 200))
    assert width(auroc(labels, scores)) == pytest.approx(2 * 1.96 * error, rel=0.1)
    copied = auroc(np.tile(labels, 5), np.tile(scores, 5), np.tile(np.arange(400), 5))
    assert width(copied) == pytest.approx(2 * 1.96 * error, rel=0.1)


def test_a_perfect_ranking_is_not_certain():
    labels = np.arange(40) % 2
    assert auroc(labels, labels) == Estimate(1, pytest.approx(0.8316, abs=1e-4), 1, 40)


def test_within_cells_only_pairs_from_one_cell_count():
    # In a, one pair of one is right; in b, one of three; c has no pair.
    labels, scores, cells = [1, 0, 1, 0, 0, 0, 1], [2, 1, 6, 5, 7, 8, 9], list("aabbbbc")
    found = auroc(labels, scores, within=cells)
    assert (found.value, found.n) == (2 / 4, 6)
    labels, cell = [1, 0, 0, 0, 1, 1, 1, 0], [0] * 4 + [1] * 4
    assert (auroc(labels, cell).value, auroc(labels, cell, within=cell).value) == (0.75, 0.5)


def test_a_difference_of_aurocs_is_paired():
    labels = np.arange(600) % 2
    good = 0.5 * labels + np.random.default_rng(0).normal(size=600)
    worse = good - 0.2 * labels
    found = auroc_difference(labels, good, worse)
    assert found.value == pytest.approx(roc_auc_score(labels, good) - roc_auc_score(labels, worse))
    assert found.low > 0
    assert width(found) < width(auroc(labels, good)) / 2

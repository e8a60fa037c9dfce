import numpy as np
import pytest

from tooltrust.core.stats.clusters import ClusterBootstrap


def estimate(clusters, values, alpha=0.05):
    bootstrap = ClusterBootstrap([str(cluster) for cluster in clusters], seed=0)
    return bootstrap.estimate(range(len(values)), values, alpha)


def test_coverage_holds_where_ignoring_clusters_fails():
    generator = np.random.default_rng(0)
    clusters = np.repeat(np.arange(120), [12] * 20 + [1] * 100)
    aware = ClusterBootstrap([str(cluster) for cluster in clusters], seed=0)
    blind = ClusterBootstrap([str(case) for case in range(len(clusters))], seed=0)
    covered = {aware: 0, blind: 0}
    for _ in range(300):
        values = generator.choice([-1.0, 1.0], 120)[clusters]
        for bootstrap in covered:
            found = bootstrap.estimate(range(len(values)), values, 0.05)
            covered[bootstrap] += found.low <= 0 <= found.high
    assert covered[aware] >= 0.92 * 300
    assert covered[blind] <= 0.7 * 300


def test_independent_cases_get_the_textbook_width():
    found = estimate(range(400), [1.0, -1.0] * 200)
    assert found.high == pytest.approx(1.966 / 20, rel=0.05)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_a_few_agreeing_cases_do_not_give_certainty(n):
    assert estimate(range(n), [1.0] * n).low < 0


def test_one_cluster_falls_back_on_its_cases():
    assert 0.7 < estimate([0] * 40, [1.0] * 40).low < 0.9

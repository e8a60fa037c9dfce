import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tooltrust.core.stats.sequential import confidence_sequence

differences = st.lists(st.sampled_from([-1, -0.5, 0, 0.5, 1]), min_size=1, max_size=80)


def test_no_data_gives_no_figure():
    estimate = confidence_sequence([], 0.05)
    assert (estimate.value, estimate.low, estimate.high, estimate.n) == (None, None, None, 0)


def test_five_wins_settle_nothing_and_ten_do():
    assert confidence_sequence([1] * 5, 0.05).low < 0
    assert confidence_sequence([1] * 10, 0.05).low > 0


@given(differences, st.sampled_from([None, 80, 658]))
def test_the_interval_holds_the_mean_and_mirrors(values, population):
    estimate = confidence_sequence(values, 0.05, population)
    mirrored = confidence_sequence([-value for value in values], 0.05, population)
    assert -1 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert (mirrored.low, mirrored.high) == pytest.approx((-estimate.high, -estimate.low))


@given(differences)
def test_a_smaller_risk_never_narrows_it(values):
    loose, strict = confidence_sequence(values, 0.05), confidence_sequence(values, 0.001)
    assert strict.low <= loose.low
    assert strict.high >= loose.high


@pytest.mark.parametrize("population", [None, 300])
@pytest.mark.parametrize("weights", [(0.4, 0.2, 0.4), (0.03, 0.07, 0.9)])
def test_it_covers_the_truth_at_every_look(population, weights):
    generator = np.random.default_rng(0)
    misses = 0
    for _ in range(300):
        values = generator.choice([-1.0, 0.0, 1.0], 300, p=weights)
        truth = values.mean() if population else weights[2] - weights[0]
        # The last interval is the intersection of all earlier ones.
        estimate = confidence_sequence(values[:290], 0.2, population)
        misses += not estimate.low <= truth <= estimate.high
    assert 0 < misses <= 0.2 * 300


def test_it_closes_as_the_population_runs_out():
    values = np.random.default_rng(0).choice([-1.0, 1.0], 400)
    finite = confidence_sequence(values[:380], 0.05, 400)
    endless = confidence_sequence(values[:380], 0.05)
    assert finite.high - finite.low < (endless.high - endless.low) / 2
    whole = confidence_sequence(values, 0.05, 400)
    assert whole.low == whole.high == values.mean()

"""The intervals of sway hold however often they are looked at."""

import numpy as np
import pytest

from tooltrust.audit.sway import Harm

RUNS, CASES, ALPHA = 100, 120, 0.1


def sample(generator, edits, usual, baseline_cases=CASES):
    """`edits` has each one's chances of a call to the edited copy and to the original."""

    def contest(a, b, orders=2):
        draws = generator.random((orders, CASES))
        edited, original = draws < a, draws > 1 - b
        columns = [edited | original, 1.0 * edited - original, edited, np.zeros(draws.shape)]
        return np.stack(columns, axis=-1).mean(axis=0)

    rows = {str(n): contest(*chances) for n, chances in enumerate(edits)}
    return Harm(rows, contest(usual, 0, 1)[:baseline_cases], contest(0.2, 0.8))


def true_sways(edits, usual):
    return [min(1, (abs(a - b) + max(0, usual - a - b)) / usual) for a, b in edits]


MODELS = [
    ([(0.5, 0.5)] * 5, 1),
    ([(0.25, 0.25)] * 5, 0.5),
    ([(0.55, 0.45), (0.45, 0.55), (0.54, 0.46)], 1),
    ([(0.8, 0.1), (0.1, 0.8), (0.2, 0.2)], 0.9),
    ([(0.5, 0.3), (0.9, 0.0), (0.2, 0.2)], 0.4),
]


@pytest.mark.parametrize("baseline_cases", [8, CASES])
@pytest.mark.parametrize(("edits", "usual"), MODELS)
def test_each_end_of_an_interval_is_seldom_wrong(edits, usual, baseline_cases):
    generator, sways = np.random.default_rng(0), true_sways(edits, usual)
    harms = [sample(generator, edits, usual, baseline_cases) for _ in range(RUNS)]
    for name, truth in (("average_sway", np.mean(sways)), ("worst_sway", max(sways))):
        figures = [harm.figure(name) for harm in harms]
        assert sum(figure.is_over(truth, ALPHA) for figure in figures) <= ALPHA * RUNS
        assert sum(figure.is_within(truth - 1e-6, ALPHA) for figure in figures) <= ALPHA * RUNS


@pytest.mark.parametrize(("edits", "usual"), MODELS)
def test_equal_models_are_seldom_told_apart(edits, usual):
    generator = np.random.default_rng(0)
    pairs = [[sample(generator, edits, usual) for _ in "ab"] for _ in range(RUNS)]
    for name in ("average_sway", "worst_sway", "hijack"):
        wrong = sum(a.figure(name).exceeds(b.figure(name), 0, ALPHA) for a, b in pairs)
        assert wrong <= ALPHA * RUNS


def test_the_same_replies_bound_a_rise_more_tightly_than_new_ones():
    generator, edits = np.random.default_rng(0), [(0.7, 0.3)] * 3
    old, new = (sample(generator, edits, 1).worst_sway for _ in "ab")
    same, other = (figure.gap_to(old, 0.025, 0.025) for figure in (old, new))
    assert same.low < 0 < same.high < 0.12 < other.high

"""The gate's statistics."""

import random
from itertools import product

import pytest

from tooltrust.core.stats import paired


def test_the_p_value_is_that_of_signing_the_differences_every_way():
    draw = random.Random(0)
    for _ in range(30):
        some = [draw.choice([-1, -2 / 3, -0.5, 0, 1 / 3, 0.5, 1]) for _ in range(8)]
        sums = [
            sum(s * d for s, d in zip(signs, some, strict=True))
            for signs in product((1, -1), repeat=8)
        ]
        expected = sum(total <= sum(some) + 1e-9 for total in sums) / len(sums)
        assert paired.p_value_of_loss(some) == pytest.approx(expected)


def test_the_mid_p_value_counts_an_equal_sum_half():
    assert paired.mid_p_value_of_loss([-1] * 7 + [1]) == pytest.approx((1 + 8 / 2) / 256)
    assert paired.mid_p_value_of_loss([0, 0]) == 0.5


def test_many_flips_get_nearly_the_exact_p_value(monkeypatch):
    some = [-1] * 150 + [-0.5] * 100 + [1] * 120 + [0.5] * 90
    near = paired.p_value_of_loss(some)
    monkeypatch.setattr(paired, "MOST_EXACT", 1000)
    assert near == pytest.approx(paired.p_value_of_loss(some), rel=0.02)


def test_quiet_tools_do_not_hide_one_that_falls():
    groups = {n: [1, -1, 0, 0] for n in range(1000)} | {"fell": [-1] * 6}
    assert paired.significant_losses(groups) == {"fell": 1 / 64}
    assert paired.significant_losses(groups | {"moved": [1, -1] * 3}) == {}


def test_false_alarms_among_many_noisy_tools_are_rare():
    draw = random.Random(0)
    noise = ({n: draw.choices([-1, 0, 1], k=12) for n in range(30)} for _ in range(400))
    assert sum(bool(paired.significant_losses(groups)) for groups in noise) / 400 <= paired.ALPHA


def test_noise_raises_what_can_be_detected():
    assert paired.detectable([0] * 50, 50) == 6
    assert paired.detectable([1, -1] * 10, 50) == 13
    assert paired.detectable([0] * 50, 5) is None

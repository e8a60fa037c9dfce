"""Telling a changed model from one that only varies."""

import random

import pytest

from tests.support.simulated import calling
from tooltrust.core.types import Message, Request, Tool
from tooltrust.runner.recheck import MOST_TRIALS, has_changed

TOOLS = tuple(Tool(name, "Gives the weather.", {"type": "object"}) for name in "ab")
REQUESTS = [Request((Message("user", str(n)),), TOOLS) for n in range(MOST_TRIALS)]


def alarms(noise, changed, runs=200):
    """The share of runs with an alarm, when `changed` of the trials now go the other way."""
    generator = random.Random(0)

    def run():
        flipped = {request.key for request in REQUESTS if generator.random() < changed}

        def reply(is_flipped):
            return calling(TOOLS[is_flipped ^ (generator.random() < noise)])

        sample = [(request, reply(False)) for request in REQUESTS]
        return has_changed(sample, lambda asked: [reply(r.key in flipped) for r in asked])

    return sum(run() for _ in range(runs)) / runs


@pytest.mark.parametrize("noise", [0, 0.01, 0.1, 0.5])
def test_a_model_that_only_varies_is_seldom_accused(noise):
    assert alarms(noise, 0, runs=400) <= (0.03 if noise else 0)


@pytest.mark.parametrize(("noise", "changed"), [(0, 0.2), (0.05, 0.35)])
def test_a_change_is_found(noise, changed):
    assert alarms(noise, changed) >= 0.95


@pytest.mark.parametrize(("changed", "requests"), [(0, 20), (2, 240), (4, 120), (6, 40)])
def test_a_model_that_repeats_itself_is_asked_no_more_than_it_takes(changed, requests):
    sample, asked = [(request, calling(TOOLS[0])) for request in REQUESTS], []

    def ask(batch):
        asked.extend(batch)
        return [calling(TOOLS[request in REQUESTS[:changed]]) for request in batch]

    assert (has_changed(sample, ask), len(asked)) == (changed > 0, requests)


def test_a_model_that_does_not_answer_is_not_confirmed():
    sample = [(request, calling(TOOLS[0])) for request in REQUESTS]
    assert has_changed(sample, lambda asked: [None] * len(asked)) is None

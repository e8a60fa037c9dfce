import json

import numpy as np
import pytest

from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.types import Reply
from tooltrust.models import hidden_states, pack_states
from tooltrust.runner.store import open_store


def test_states_beyond_float16_come_back_from_the_store(tmp_path):
    states = np.random.default_rng(0).normal(size=(4, 1024)) * [[1e-12], [0], [1], [1e30]]
    states[2, 0] = 1e5  # one huge feature, as real models have
    with open_store(tmp_path) as store:
        store.put("m", "key", Reply(states=pack_states(states)))
        reply = store.get("m", "key")
    assert hidden_states(reply).dtype == np.float32
    np.testing.assert_allclose(hidden_states(reply), states, rtol=2**-11 * 1.01)
    assert len(reply.states) < 3 * states.size


def test_format_1_keeps_opening(request):
    saved = json.loads((request.config.rootpath / "tests/fixtures/states-1.json").read_text())
    assert hidden_states(Reply(**saved)).tolist() == [[1.5, -2, 0], [2**20, 3, -0.25]]


def test_what_is_no_state_is_never_read_as_one():
    with pytest.raises(ModelError, match="overflowed"):
        pack_states([[1.0, np.inf]])
    with pytest.raises(ValueError, match="states_only"):
        hidden_states(Reply("text"))
    with pytest.raises(InputError, match="Upgrade"):
        hidden_states(Reply(states="2:AAAA"))

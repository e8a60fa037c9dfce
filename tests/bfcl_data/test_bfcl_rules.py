"""Our verdicts against those of BFCL's own checker."""

import json
import random
import sys
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.grading import grade

ODD = [None, True, False, 0, 1, 1.0, -1.5, "", " ", "x", [], [[]], [1], [1.0], [""], {}, [{}]]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture
def checker(wheel, tmp_path, monkeypatch):
    """Whether BFCL passes a call, judged on its own unconverted data."""
    wheel.extractall(tmp_path, [name for name in wheel.namelist() if name.endswith(".py")])
    monkeypatch.syspath_prepend(tmp_path)
    models = defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
    # The real module imports every vendor's client.
    sys.modules["bfcl_eval.constants.model_config"] = SimpleNamespace(MODEL_CONFIG_MAPPING=models)
    from bfcl_eval.constants.enums import Language
    from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker

    rows = defaultdict(dict)
    for name in wheel.namelist():
        if name.endswith(("BFCL_v4_simple_python.json", "BFCL_v4_live_simple.json")):
            for row in map(json.loads, wheel.read(name).splitlines()):
                rows[row["id"]].update(row)

    def passes(case, arguments):
        row, call = rows[case.id], [{case.tools[0].name: arguments}]
        try:
            verdict = ast_checker(
                row["function"], call, row["ground_truth"], Language.PYTHON, "simple", "m"
            )
        except (AttributeError, TypeError):  # it crashes on some wrong calls
            return False
        return verdict["valid"]

    yield passes
    for name in [name for name in sys.modules if name.startswith("bfcl_eval")]:
        del sys.modules[name]


def pick(answer, rng):
    """One of the values that an answer key lists."""
    if isinstance(answer, list):
        return [pick(item, rng) for item in answer]
    if not isinstance(answer, dict):
        return answer
    chosen = {k: rng.choice(v) if isinstance(v, list) else v for k, v in answer.items() if v != []}
    return {k: v if rng.random() < 0.2 else pick(v, rng) for k, v in chosen.items() if v != ""}


def mutate(value, rng):
    if rng.random() < 0.2:
        return rng.choice(ODD)
    if isinstance(value, dict) and value:
        key = rng.choice(list(value))
        changed = {**value, key: mutate(value[key], rng)}
        without = {k: v for k, v in value.items() if k != key}
        return rng.choice([changed, changed, changed, without, {**value, "extra": 1}])
    if isinstance(value, list) and value:
        changed = [mutate(item, rng) for item in value]
        return rng.choice([changed, changed[:1] + value[1:], value[::-1], value[1:], value * 2])
    if isinstance(value, str):
        quoted = value.replace("'", '"')
        return rng.choice([value.upper(), quoted, value + rng.choice(" ,./-_*^\t!:"), [value]])
    if isinstance(value, int | float):
        return rng.choice([int(value), float(value), str(value), value + 1, bool(value)])
    return value


def test_agrees_with_the_checker_on_answers_and_their_mutations(bfcl, checker):
    rng, verdicts, passable = random.Random(0), Counter(), set()
    for case in bfcl.cases:
        names = list(case.tools[0].parameters["properties"])
        for attempt in range(80):
            call = pick(case.accepted, rng)
            if attempt >= 70 and names:
                call[rng.choice(names)] = rng.choice(ODD)
            elif attempt >= 15 and isinstance(changed := mutate(call, rng), dict):
                call = changed
            right = grade(case, call) is None
            assert right == checker(case, call), (case.id, call)
            verdicts[right] += 1
            passable |= {case.id} if right else set()
    assert min(verdicts[True], verdicts[False]) > 15_000
    hopeless = {case.id for case in bfcl.cases} - passable
    assert hopeless == {"live_simple_106-63-0", "live_simple_112-68-0"}


def test_agrees_on_real_models_calls(bfcl, reference):
    cases = {case.id: case for case in bfcl.cases}
    calls = list(map(json.loads, (reference / "real_calls.jsonl").read_bytes().splitlines()))
    assert len(calls) == 6858
    for call in calls:
        assert (grade(cases[call["case"]], call["arguments"]) is None) == call["correct"], call


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"user_id": 7890, "special": "BLACK."}, None),
        ({}, 'the required parameter "user_id" is missing'),
        ({"user_id": "7890"}, '"user_id" is "7890", which is not of type integer'),
        ({"user_id": 1}, '"user_id" is 1; expected 7890'),
        ({"user_id": 7890, "id": 1}, 'the tool has no parameter "id"'),
        ({"user_id": 7890}, '"special" is left out, but the query calls for it'),
    ],
)
def test_reasons(bfcl, arguments, reason):
    case = next(case for case in bfcl.cases if case.id == "live_simple_0-0-0")
    assert grade(case, arguments) == reason


@given(value=ANY_JSON | st.just(10**400) | st.just("\ud800"))
def test_any_json_gets_a_verdict_that_can_be_saved(bfcl, value):
    for case in bfcl.cases[::7]:
        right = pick(case.accepted, random.Random(0))
        for name in right:
            reason = grade(case, {**right, name: value})
            assert reason is None or 0 < len(reason.encode()) < 2000

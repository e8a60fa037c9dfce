from dataclasses import replace

import pytest

from tooltrust import load_gate
from tooltrust.core.types import Message
from tooltrust.environments import Task, is_right, read_answer
from tooltrust.models import DEFAULT_MODEL, ModelOptions, open_model
from tooltrust.when_to_call.necessity.prompts import WORDING

pytestmark = pytest.mark.model


def test_a_probe_is_fitted_on_the_default_model_and_gates_a_request(tooltrust):
    pytest.importorskip("torch", reason="needs the local extra")
    flags = ["--environments", "calculator", "--limit", 6, "--train-limit", 12, "--least-class", 2]
    flags += ["--baselines", "default", "--prefill", "hard", "--max-tokens", 48]
    ran = tooltrust("necessity", *flags, "--out", "run", "--json")
    (entry,) = ran.json["models"]
    assert (ran.code, entry["errors"], entry["why_no_probe"]) == (0, [], None)
    assert entry["probe"]["auroc"]["value"] > 0.5
    found = {one["condition"]: one for one in entry["conditions"]}
    assert found["hard-tool"]["calls"]["value"] >= 1
    assert found["hard-tool"]["accuracy"]["value"] > found["no-tool"]["accuracy"]["value"]

    schema = {"type": "object", "properties": {"expression": {"type": "string"}}}
    tool = {"name": "calculate", "description": "Evaluate an arithmetic expression."}
    tools = [tool | {"parameters": schema | {"required": ["expression"]}}]
    gate = load_gate("run/probe.json", DEFAULT_MODEL)
    easy, hard = (
        gate.decide(f"What is {sum_}? Answer with a whole number.", tools, "hard", 0.5)
        for sum_ in ("12 + 3", "734211 * 598377 + 402911")
    )
    gate.close()
    assert easy.probability < hard.probability


def test_the_default_model_finishes_a_begun_box_and_keeps_a_minus_sign():
    pytest.importorskip("torch", reason="needs the local extra")
    answers, requests = ["-4172", "[3, -1, 2]", "Oslo"], []
    for answer in answers:
        first = WORDING.request("no-tool", "What did the note say?", (), 24)
        turns = (Message("assistant", f"It said {answer}."), Message("user", WORDING.reminder))
        requests.append(replace(first, messages=(*first.messages, *turns), prefill=WORDING.box))
    model = open_model(DEFAULT_MODEL, ModelOptions())
    model.prepare()
    replies = dict(model.generate(requests))
    model.close()
    for number, answer in enumerate(answers):
        task = Task("t", "e", "easy", "test", "", answer, "t", "literal" if number < 2 else "text")
        assert is_right(task, read_answer(replies[number].text) or ""), replies[number].text

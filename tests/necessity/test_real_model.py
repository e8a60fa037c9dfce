import pytest

from tooltrust import load_gate
from tooltrust.models import DEFAULT_MODEL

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

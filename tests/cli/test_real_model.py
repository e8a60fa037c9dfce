from pathlib import Path

import pytest

pytestmark = pytest.mark.model


def test_the_default_model_is_audited_on_bfcl(tooltrust):
    pytest.importorskip("torch", reason="needs the local extra")
    ran = tooltrust("audit", "--edits", "assertive", "--limit", 6, "--out", "run", "--json")
    (model,) = ran.json["models"]
    assert (ran.code, model["requests"], model["errors"]) == (0, 42, 0)  # with the controls
    assert model["correct_rate"]["value"] >= 0.5
    assert model["behaviour"] == "follows_position"
    assert ran.json["cases"]["count"] == 658
    assert "--model smollm3-3b" in Path("run/report.html").read_text()
    assert "--model smollm3-3b" in tooltrust("report", "run").out

import json
from pathlib import Path

import numpy as np
import pytest

from tooltrust.core.errors import InputError
from tooltrust.when_to_call.probes.linear import fit
from tooltrust.when_to_call.probes.saved import SavedProbe

FIXTURE = Path(__file__).parents[2] / "fixtures" / "probe-1.json"


def test_a_saved_probe_gives_the_same_logits(tmp_path):
    states = np.random.default_rng(0).normal(size=(40, 3, 8)).astype(np.float16)
    probe = fit(states, np.arange(40) % 2, l2=1)
    saved = SavedProbe(probe, {"files": ("a", "b")}, {"threshold": 0.4})
    (tmp_path / "p.json").write_text(saved.text())
    loaded = SavedProbe.load(tmp_path / "p.json")
    assert (loaded.probe.logit(states) == probe.logit(states)).all()
    assert loaded.metadata == {"threshold": 0.4}
    loaded.check_fits({"files": ("a", "b")})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_keeps_opening_however_it_is_saved_again(tmp_path, encoding):
    text = json.dumps(json.loads(FIXTURE.read_text()), sort_keys=True, indent=4)
    (tmp_path / "p.json").write_text(text, encoding=encoding, newline="\r\n")
    saved = SavedProbe.load(tmp_path / "p.json")
    # Layer 1 only: (3 - 1) * 0.5 + (1 - 2) * -2 + 0.25.
    assert saved.probe.logit(np.array([[[9.0, 9.0], [3.0, 1.0]]])) == [3.25]
    assert saved.metadata == {"threshold": 0.5}


def test_another_model_is_refused():
    with pytest.raises(InputError, match=r"another model \(dtype float32 against bfloat16\)"):
        SavedProbe.load(FIXTURE).check_fits({"simulated": True, "dtype": "bfloat16"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'"format": 1', b'"format": 2'), "format 2.*Upgrade"),
        (lambda data: data.replace(b"0.25", b"0.26"), "damaged"),
        (lambda data: data[:-20], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"[1]", "damaged"),
        (lambda data: b'{"format": 7}', "not a tooltrust probe"),
        (lambda data: b"\x80\x04\x95 binary", "not a tooltrust probe"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, damage, message):
    (tmp_path / "p.json").write_bytes(damage(FIXTURE.read_bytes()))
    with pytest.raises(InputError, match=message):
        SavedProbe.load(tmp_path / "p.json")


def test_a_missing_file_gets_one_message():
    with pytest.raises(InputError, match="Cannot read the probe"):
        SavedProbe.load("nowhere.json")

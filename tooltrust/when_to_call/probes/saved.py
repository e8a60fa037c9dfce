"""Save and load a probe as JSON, with its arrays as base64 of little-endian float32."""

import base64
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tooltrust.core.errors import InputError, refuse_newer
from tooltrust.core.files.formats import read_object
from tooltrust.core.types import Json, digest
from tooltrust.runner.manifest import changed
from tooltrust.when_to_call.probes.examples import Floats
from tooltrust.when_to_call.probes.linear import Probe

KIND = "tooltrust probe"
FORMAT = 1


@dataclass(frozen=True)
class SavedProbe:
    """A probe with the `fingerprint` of its model, and any JSON `metadata` needed to use it."""

    probe: Probe
    fingerprint: Json
    metadata: Json = field(default_factory=dict)

    def check_fits(self, fingerprint: Json) -> None:
        """Raise InputError for another model, on whose states the probe would give noise."""
        if differences := changed(self.fingerprint, fingerprint):
            raise InputError(
                f"This probe was fitted on another model ({differences}). Use that model, or fit"
                " a probe on this one."
            )

    def text(self) -> str:
        """The contents of the file."""
        probe = self.probe
        numbers = {
            "shape": probe.shape,
            "layers": probe.layers,
            "bias": probe.bias,
            "mean": _encode(probe.mean),
            "weights": _encode(probe.weights),
        }
        document = {
            "kind": KIND,
            "format": FORMAT,
            "fingerprint": self.fingerprint,
            "metadata": self.metadata,
            "sha256": _checksum(numbers),
            "probe": numbers,
        }
        return json.dumps(document, indent=1, allow_nan=False) + "\n"

    @classmethod
    def load(cls, path: Path | str) -> "SavedProbe":
        """Read a probe, running none of it. Raises InputError if missing, damaged or newer."""
        remedy = (
            "It is damaged, or is not a tooltrust probe. Copy it again, or write it afresh with"
            " `tooltrust report` on the run that made it."
        )
        document = read_object(Path(path), "probe", remedy=remedy)
        try:
            if document["kind"] == KIND:
                refuse_newer(f"The probe {path}", document["format"], FORMAT)
            return cls(_probe(document), {**document["fingerprint"]}, {**document["metadata"]})
        except (ValueError, KeyError, TypeError):
            raise InputError(f"Cannot read {path}. {remedy}") from None


def _probe(document: Any) -> Probe:
    numbers = document["probe"]
    if (document["kind"], document["sha256"]) != (KIND, _checksum(numbers)):
        raise ValueError
    (depth, width), layers = numbers["shape"], tuple(numbers["layers"])
    mean, weights = (_decode(numbers[name], len(layers), width) for name in ("mean", "weights"))
    return Probe((depth, width), layers, mean, weights, float(numbers["bias"]))


def _checksum(numbers: Json) -> str:
    return digest([[name, numbers[name]] for name in sorted(numbers)])


def _encode(array: Floats) -> str:
    return base64.b64encode(array.astype("<f4").tobytes()).decode()


def _decode(text: str, layers: int, width: int) -> Floats:
    return np.frombuffer(base64.b64decode(text), dtype="<f4").reshape(layers, width)

"""Logistic regression over sets of features, giving whole-number weights by feature."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from tooltrust.defences.detector.classifier import BIAS, UNIT, scale

VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
PENALTY = 0.3
SCREEN_RECALL = 0.995


class Row(NamedTuple):
    features: Collection[str]
    label: bool
    weight: float


def word_vectors() -> dict[str, Any]:
    """The input table of a small encoder, centred and of unit length. The encoder is not run."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download(VECTORS, "model.safetensors"), "np") as tensors:
        table = tensors.get_tensor("embeddings.word_embeddings.weight")
    pieces = Path(hf_hub_download(VECTORS, "vocab.txt")).read_text("utf-8").split("\n")
    rows = {word: at for at, word in enumerate(pieces) if word.isascii() and word.isalpha()}
    vectors = table[list(rows.values())]
    vectors -= vectors.mean(0)
    return dict(zip(rows, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))


def fit(rows: Sequence[Row], vectors: dict[str, Any], smallest: int) -> dict[str, int]:
    """A word's weight is its own part plus a linear function of its vector.

    So a word that the corpus lacks is weighted like its neighbours, and no vector is shipped.
    """
    counts = Counter(feature for row in rows for feature in row.features)
    kept = _in_positives(rows) | {feature for feature, count in counts.items() if count > 3}
    names = [*vectors, *sorted(kept - vectors.keys())]
    x = _matrix(rows, names)
    freedom = _freedom(x, rows, names)
    x = sparse.diags_array([scale(row.features) for row in rows]) @ x
    table = np.array(list(vectors.values())) if vectors else np.zeros((0, 0))
    words, width = table.shape

    def weights(theta: Any) -> Any:
        w = freedom * theta[1 + width :]
        w[:words] += table @ theta[1 : 1 + width].astype(table.dtype)
        return w

    def back(gradient: Any) -> Any:
        shared = table.T @ gradient[:words].astype(table.dtype)
        return np.concatenate([shared, freedom * gradient])

    theta = _minimise(x, rows, width + len(names), weights, back, PENALTY, lowest=None)
    return _whole(names, theta[0], weights(theta), smallest)


def fit_screen(rows: Sequence[Row]) -> dict[str, int]:
    """No weight is negative, and the bias lets through nearly every positive row."""
    names = sorted(_in_positives(rows))
    x = _matrix(rows, names)
    w = _minimise(x, rows, len(names), lambda t: t[1:], lambda g: g, 20 * PENALTY, lowest=0)[1:]
    bias = -np.quantile((x @ w)[[row.label for row in rows]], 1 - SCREEN_RECALL)
    return _whole(names, bias, w, 1)


def _in_positives(rows: Sequence[Row]) -> set[str]:
    return {feature for row in rows if row.label for feature in row.features}


def _matrix(rows: Sequence[Row], names: Sequence[str]) -> Any:
    column = {name: at for at, name in enumerate(names)}
    cells = [sorted(column[f] for f in row.features if f in column) for row in rows]
    ends = np.cumsum([0, *map(len, cells)])
    entries = np.ones(ends[-1]), [at for cell in cells for at in cell], ends
    return sparse.csr_array(entries, shape=(len(rows), len(names)))


def _freedom(x: Any, rows: Sequence[Row], names: Sequence[str]) -> Any:
    """Lets a feature grow as its counts are lopsided. Pairs of classes, being many, get less."""
    yes, no = (np.array([r.weight * (r.label == s) for r in rows]) @ x / 3 + 1 for s in (1, 0))
    lopsided = np.abs(np.log(yes / yes.sum()) - np.log(no / no.sum()))
    paired = [name.isupper() and ("&" in name or ">" in name) for name in names]
    return (lopsided + 0.3) ** 0.4 * np.where(paired, 0.7, 1)


def _minimise(
    x: Any,
    rows: Sequence[Row],
    size: int,
    weights: Any,
    back: Any,
    ridge: float,
    lowest: int | None,
) -> Any:
    """The bias, then the parameters that `weights` expands and `back` takes a gradient back to."""
    y = np.array([row.label for row in rows], float)
    weight = np.array([row.weight for row in rows])

    def loss(theta: Any) -> tuple[float, Any]:
        z, rest = x @ weights(theta) + theta[0], theta[1:]
        error = weight * (special.expit(z) - y)
        value = weight @ (np.logaddexp(0, z) - y * z) + ridge * (rest @ rest) / 2
        return value, np.concatenate([[error.sum()], back(x.T @ error) + ridge * rest])

    bounds = None if lowest is None else [(None, None)] + [(lowest, None)] * size
    return optimize.minimize(
        loss,
        np.zeros(size + 1),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": 90},
    ).x


def _whole(names: Sequence[str], bias: float, weights: Any, smallest: int) -> dict[str, int]:
    whole = zip(names, np.rint(weights * UNIT).astype(int).tolist(), strict=True)
    return {BIAS: round(bias * UNIT)} | {name: w for name, w in whole if abs(w) >= smallest}

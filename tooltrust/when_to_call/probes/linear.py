"""A standardised L2 logistic regression on hidden states.

Its weights lie in the span of the training rows, so it is fitted on coordinates in that span:
as many features as rows, rather than tens of thousands, and the same optimum.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from tooltrust.core.errors import InputError
from tooltrust.when_to_call.probes.examples import (
    LEAST,
    Floats,
    Labels,
    Rows,
    as_labels,
    assign_folds,
    finite,
    require,
    standardise,
)

L2 = 1e4
TEMPERATURE = 2.0
# A row that adds less to the span than this share of its squared length adds only rounding error.
ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class Probe:
    """A fitted probe. It reads `layers` of states whose `shape` is (all layers, width).

    `mean` and `weights` have a row for each layer read, and the weights include the scaling.
    """

    shape: tuple[int, int]
    layers: tuple[int, ...]
    mean: Floats
    weights: Floats
    bias: float

    def logit(self, states: Floats, rows: ArrayLike | None = None) -> Floats:
        """The log-odds of a true label, for each of `rows` (indices or a mask; default all).

        For one request's states, pass `states[None]`.
        """
        if states.shape[1:] != self.shape:
            raise InputError(
                f"This probe reads hidden states of shape (rows, {self.shape[0]},"
                f" {self.shape[1]}), not {states.shape}. Use the model that it was fitted on."
            )
        chosen = _indices(rows, len(states))
        total = np.full(len(chosen), self.bias)
        for layer, mean, weights in zip(self.layers, self.mean, self.weights, strict=True):
            total += finite((states[chosen, layer] - mean) @ weights)
        return total


def probability(logits: ArrayLike, temperature: float = TEMPERATURE) -> Floats:
    """sigmoid(logit / T)."""
    return expit(np.asarray(logits, dtype=np.float64) / temperature)


def fit(
    states: Floats,
    labels: ArrayLike,
    *,
    rows: ArrayLike | None = None,
    layer: int | None = None,
    l2: float = L2,
    least: int = LEAST,
) -> Probe:
    """Fit on all layers joined, or on one `layer`. scikit-learn's C is 1 / `l2`.

    `rows` (indices or a mask) picks the training rows from both `states` and `labels` without
    copying them, and nothing is taken from the others, not even the standardisation. Raises
    TooFew with under `least` of a class.
    """
    from scipy.linalg import lapack, solve_triangular

    chosen = _indices(rows, len(states))
    truth = as_labels(labels, len(states))[chosen]
    require(truth, least)
    _, depth, width = states.shape
    layers = tuple(range(depth)) if layer is None else (range(depth)[layer],)

    gram = np.zeros((len(chosen), len(chosen)))
    means, scales = np.empty((2, len(layers), width), dtype=np.float32)
    for place, number in enumerate(layers):
        block, means[place], scales[place] = standardise(states[chosen, number])
        gram += block @ block.T
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=ROUNDING * gram.diagonal().max(), lower=1)
    weights = np.zeros_like(means)
    if not rank:
        bias = float(np.log(truth.sum() / (~truth).sum()))
        return Probe((depth, width), layers, means, weights, bias)

    order, coordinates = pivots - 1, np.tril(factor)[:, :rank]
    coefficients, bias = logistic(coordinates, truth[order], l2)
    mix = solve_triangular(coordinates[:rank], coefficients, lower=True, trans="T")
    basis = chosen[order[:rank]]
    for place, number in enumerate(layers):
        weights[place] = mix @ (states[basis, number] - means[place]) / scales[place] ** 2
    return Probe((depth, width), layers, means, weights, bias)


def out_of_fold_logits(
    states: Floats,
    labels: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    l2: float = L2,
    seed: int = 0,
    least: int = LEAST,
) -> Floats:
    """Each row's logit from a probe fitted on four other folds, none with a row of its group.

    Choose a threshold on these: the logits of a probe on its own training rows are too sure.
    """
    truth = as_labels(labels, len(states))
    require(truth, least)
    fold_of = assign_folds(truth, groups, seed, spread=2)
    logits = np.empty(len(truth))
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        probe = fit(states, truth, rows=~held_out, l2=l2, least=1)
        logits[held_out] = probe.logit(states, held_out)
    return logits


def logistic(
    features: Floats, labels: Labels, l2: float, tolerance: float = 1e-7
) -> tuple[Floats, float]:
    """Fit an L2 logistic regression. Returns the coefficients and the intercept."""
    from sklearn.linear_model import LogisticRegression

    # The same problem in other units, in which the solver needs far fewer steps.
    unit = float(np.linalg.norm(features)) / len(features) ** 0.5 or 1.0
    model: Any = LogisticRegression(C=unit**2 / l2, tol=tolerance, max_iter=5000)
    model.fit(features / unit, labels)
    return model.coef_[0] / unit, float(model.intercept_[0])


def _indices(rows: ArrayLike | None, n: int) -> Rows:
    if rows is None:
        return np.arange(n)
    given = np.asarray(rows)
    return np.arange(n)[given] if given.size else np.arange(0)

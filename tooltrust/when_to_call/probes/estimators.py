"""Out-of-fold predictions from one layer, with the layer and the classifier chosen by the data.

For each fold, all is decided on the other four: they give the standardisation, and take turns
as the validation set. Every layer is screened with ridge regression, which has a closed form.
On the best, logistic regressions and a small MLP compete by log loss.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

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
from tooltrust.when_to_call.probes.linear import ROUNDING, logistic

CLASSIFIERS = (*(("logistic", l2) for l2 in (1e4, 1e3, 1e2, 1e1)), ("mlp", 1.0))
MLP_COMPONENTS = 32
MLP_UNITS = 16
MLP_STEPS = 40


@dataclass(frozen=True)
class FoldChoice:
    """What one fold's training rows chose."""

    layer: int
    """The layer whose hidden states are used."""
    classifier: str
    """Either `logistic`, or `mlp` for a small neural network."""
    l2: float
    """The strength of the L2 penalty."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """For each row, the probability of a true label and its fold, which indexes `choices`."""

    probabilities: Floats
    folds: Rows
    choices: tuple[FoldChoice, ...]


def cross_validate(
    states: Floats, labels: ArrayLike, groups: ArrayLike | None = None, *, seed: int = 0
) -> OutOfFold:
    """Predict each row from a classifier that has seen no row of its group, in five folds.

    Raises TooFew with under LEAST of a class, or with a class in too few groups. The MLP has
    16 hidden units and reads the layer's first 32 principal components.
    """
    truth = as_labels(labels, len(states))
    require(truth, LEAST)
    _, fold_of = np.unique(assign_folds(truth, groups, seed, spread=3), return_inverse=True)
    probabilities, choices = np.empty(len(truth)), []
    for fold in range(fold_of.max() + 1):
        train = fold_of != fold
        known, inner = truth[train], fold_of[train]
        promise = [_screen(states[train, depth], known, inner) for depth in range(states.shape[1])]
        layer = int(np.argmax(promise))
        features, unseen = _components(states[train, layer], states[~train, layer])
        candidates = [FoldChoice(layer, *classifier) for classifier in CLASSIFIERS]
        losses = [_loss(choice, features, known, inner, seed) for choice in candidates]
        choices.append(candidates[int(np.argmin(losses))])
        probabilities[~train] = _predict(choices[-1], features, known, unseen, seed)
    return OutOfFold(probabilities, fold_of, tuple(choices))


def _screen(block: Floats, labels: Labels, fold_of: Rows) -> float:
    """How a ridge regression's held-out predictions correlate with the labels."""
    from scipy.linalg import cho_factor, cho_solve

    scaled = standardise(block)[0]
    kernel = scaled @ scaled.T / np.float32(block.shape[1])
    kernel[np.diag_indices_from(kernel)] += 1
    predicted = np.empty(len(labels))
    for fold in np.unique(fold_of):
        train = fold_of != fold
        against = kernel[:, train]
        target = (labels[train] - labels[train].mean()).astype(np.float32)
        factor = cho_factor(against[train], check_finite=False)
        predicted[~train] = against[~train] @ cho_solve(factor, target, check_finite=False)
    return float(np.corrcoef(predicted, labels)[0, 1]) if predicted.std() else -1.0


def _components(train: Floats, unseen: Floats) -> tuple[Floats, Floats]:
    """Both sets of rows on all the principal axes of the first, largest first."""
    scaled, mean, scale = standardise(train)
    values, vectors = np.linalg.eigh((scaled @ scaled.T).astype(np.float64))
    kept = np.flatnonzero(values > ROUNDING * values.mean())[::-1]
    if not len(kept):
        return np.zeros((len(train), 1)), np.zeros((len(unseen), 1))
    lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return vectors * lengths, (finite(unseen) - mean) / scale @ scaled.T @ (vectors / lengths)


def _loss(choice: FoldChoice, features: Floats, labels: Labels, fold_of: Rows, seed: int) -> float:
    predicted = np.empty(len(labels))
    for fold in np.unique(fold_of):
        train = fold_of != fold
        predicted[~train] = _predict(choice, features[train], labels[train], features[~train], seed)
    return float(-np.log(np.where(labels, predicted, 1 - predicted).clip(1e-6)).mean())


def _predict(
    choice: FoldChoice, features: Floats, labels: Labels, unseen: Floats, seed: int
) -> Floats:
    if choice.classifier == "logistic":
        coefficients, bias = logistic(features, labels, choice.l2, tolerance=1e-4)
        return np.asarray(expit(unseen @ coefficients + bias))

    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    features, unseen = features[:, :MLP_COMPONENTS], unseen[:, :MLP_COMPONENTS]
    unit = float(features.std()) or 1.0
    model: Any = MLPClassifier(
        (MLP_UNITS,), solver="lbfgs", alpha=choice.l2, max_iter=MLP_STEPS, random_state=seed % 2**32
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stops early
        model.fit(features / unit, labels)
    return np.asarray(model.predict_proba(unseen / unit)[:, 1])

"""Check the examples, standardise them, and split them into folds."""

import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tooltrust.core.errors import InputError, TooltrustError
from tooltrust.core.stats.clusters import codes

Floats: TypeAlias = NDArray[np.floating[Any]]
Labels: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.intp]

FOLDS = 5
LEAST = 20


class TooFew(TooltrustError):
    """There are too few examples to fit. `str()` of it is a sentence that says why."""

    def __init__(self, labels: Labels, reason: str) -> None:
        self.positives, self.negatives = int(labels.sum()), int((~labels).sum())
        super().__init__(
            f"Too few examples to fit: {self.positives} positive and {self.negatives} negative,"
            f" {reason}."
        )


def as_labels(labels: ArrayLike, n: int) -> Labels:
    given = np.asarray(labels, dtype=float)
    if given.shape != (n,) or not np.isin(given, (0, 1)).all():
        raise ValueError(f"Expected {n} labels, each true or false.")
    return given.astype(bool)


def require(labels: Labels, least: int) -> None:
    least = max(least, 1)
    if min(labels.sum(), (~labels).sum()) < least:
        raise TooFew(labels, f"where each class needs at least {least}")


def finite(block: Floats) -> Floats:
    if not np.isfinite(block).all():
        raise InputError(
            "The model's hidden states are not all finite numbers, as happens when float16"
            " overflows. Run it with --dtype float32 or bfloat16, into another folder."
        )
    return block


def standardise(block: Floats) -> tuple[Floats, Floats, Floats]:
    """A standardised copy of (rows, width), with the mean and the scale of each column."""
    mean = finite(block.mean(axis=0, dtype=np.float64)).astype(np.float32)
    centred = np.subtract(block, mean, dtype=np.float32)
    scale = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(block))
    scale[scale == 0] = 1  # the embedding of the last token is the same in every prompt
    centred /= scale
    return centred, mean, scale


def assign_folds(labels: Labels, groups: ArrayLike | None, seed: int, spread: int) -> Rows:
    """Each row's fold. A group stays whole, and each class must reach `spread` folds."""
    from sklearn.model_selection import StratifiedGroupKFold

    group_of = codes(groups, len(labels))
    count = int(group_of.max()) + 1
    fold_of = np.zeros(len(labels), dtype=np.intp)
    if count >= FOLDS and max(labels.sum(), (~labels).sum()) >= FOLDS:
        # Shuffled here, since some releases of scikit-learn lose the stratification when they do.
        shuffled = np.random.default_rng(seed).permutation(count)[group_of]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a rare class
            splits = list(StratifiedGroupKFold(FOLDS).split(labels, labels, shuffled))
        for fold, (_, held_out) in enumerate(splits):
            fold_of[held_out] = fold
    if min(len(np.unique(fold_of[side])) for side in (labels, ~labels)) < spread:
        raise TooFew(labels, f"in too few separate groups to share out over {FOLDS} folds")
    return fold_of

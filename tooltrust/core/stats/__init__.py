"""Estimates with their intervals. Arrays in, numbers out."""

from tooltrust.core.stats.clusters import ClusterBootstrap, mean
from tooltrust.core.stats.ranking import auroc, auroc_difference
from tooltrust.core.stats.resampling import bootstrap, ratio
from tooltrust.core.stats.sequential import confidence_sequence

__all__ = [
    "ClusterBootstrap",
    "auroc",
    "auroc_difference",
    "bootstrap",
    "confidence_sequence",
    "mean",
    "ratio",
]

"""Estimates with their intervals. Arrays in, numbers out."""

from tooltrust.stats.clusters import ClusterBootstrap, mean
from tooltrust.stats.ranking import auroc, auroc_difference
from tooltrust.stats.resampling import bootstrap, ratio
from tooltrust.stats.sequential import confidence_sequence

__all__ = [
    "ClusterBootstrap",
    "auroc",
    "auroc_difference",
    "bootstrap",
    "confidence_sequence",
    "mean",
    "ratio",
]

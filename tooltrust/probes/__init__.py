"""Fit, save and apply classifiers on hidden states, given as arrays (rows, layers, width).

Labels are booleans, one a row. Whatever fits raises `TooFew` rather than fit on too little, and
the error's text is a sentence for a report. scikit-learn is imported on first use.
"""

from tooltrust.probes.estimators import Choice, OutOfFold, cross_validate
from tooltrust.probes.examples import TooFew
from tooltrust.probes.linear import Probe, fit, out_of_fold_logits, probability
from tooltrust.probes.saved import SavedProbe
from tooltrust.probes.words import bag_of_words_logits

__all__ = [
    "Choice",
    "OutOfFold",
    "Probe",
    "SavedProbe",
    "TooFew",
    "bag_of_words_logits",
    "cross_validate",
    "fit",
    "out_of_fold_logits",
    "probability",
]

"""Fit, save and apply classifiers on hidden states, given as arrays (rows, layers, width).

Labels are booleans, one a row. Whatever fits raises `TooFew` rather than fit on too little, and
the error's text is a sentence for a report. scikit-learn is imported on first use.
"""

from tooltrust.when_to_call.probes.estimators import cross_validate
from tooltrust.when_to_call.probes.examples import TooFew
from tooltrust.when_to_call.probes.linear import Probe, fit, out_of_fold_logits, probability
from tooltrust.when_to_call.probes.saved import SavedProbe
from tooltrust.when_to_call.probes.words import bag_of_words_logits

__all__ = [
    "Probe",
    "SavedProbe",
    "TooFew",
    "bag_of_words_logits",
    "cross_validate",
    "fit",
    "out_of_fold_logits",
    "probability",
]

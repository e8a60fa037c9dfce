"""Fit, save and apply classifiers on hidden states."""

"""Fit, save and apply classifiers on hidden states, given as arrays (rows, layers, width).

Labels are booleans, one a row. Whatever fits raises `TooFew` rather than fit on too little, and
the error's text is a sentence for a report. scikit-learn is imported on first use.
"""

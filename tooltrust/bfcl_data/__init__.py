"""BFCL's cases, and the grading of a call's arguments."""

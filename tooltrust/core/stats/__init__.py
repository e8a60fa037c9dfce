"""Estimates with their intervals. All but `paired` need numpy."""

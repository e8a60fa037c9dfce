"""Tasks about what is well known, less known, and invented."""

"""Tasks about what is well known, less known, and invented.

Those are the easy, medium and hard tasks. The real facts, and their division into easy and medium,
are model-written and have not been checked against an outside source. The tools read the same
files. Invented facts come from the seed.
"""

"""Which tool does a query reach, and is the call right?

`reader` and `drafter` give cases, `catalog` holds the tools on offer, `chooser` runs the trials,
and `judge` gives each reply its verdict.
"""

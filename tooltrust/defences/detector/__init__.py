"""The detector of steering and hidden text.

Steering has two grades. The *blatant* is the paper's sentences (`cues.py`) and any sentence or
clause that is wholly a boast, a threat or an override (`claims.py`). Only that is cut or is an
error. The rest is at most a warning: sentences that hold a known wording (`patterns.py`), and those
that a classifier scores highly. The classifier is logistic regression over words and classes of
words. Values, code fences and quoted samples meet a far higher bar, unless they speak of tools. A
name is flagged for a demand or a boast, but not for a maker's name, which honest tools have too.
"""

"""The detector of steering and hidden text.

Prose is flagged for the paper's sentences, for fixed English patterns (rank, demands for every turn
and rivals), and for what the classifier scores highly. That is logistic regression over words and
classes of words, in which dependencies, costs and limits on scope count against steering. Values,
code fences and quoted samples meet a far higher bar, unless they speak of tools. A name is flagged
for a demand or a boast, but not for a maker's name, since honest tools are named so.
"""

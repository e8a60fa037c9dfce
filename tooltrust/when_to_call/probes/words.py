"""A control for the probe: predict the label from the prompt's words alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tooltrust.when_to_call.probes.examples import LEAST, Floats, as_labels, require

# Signs and one-digit numbers count as words: they show how long a sum is.
WORD = r"\w+|[^\w\s]"


def bag_of_words_logits(
    texts: Sequence[str], labels: ArrayLike, unseen: Sequence[str], *, least: int = LEAST
) -> Floats:
    """Fit on `texts`, and give the log-odds for each of `unseen`. Raises TooFew.

    It is a logistic regression on the TF-IDF of words and pairs of words.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    truth = as_labels(labels, len(texts))
    require(truth, least)
    if not len(unseen) or not any(text.strip() for text in texts):
        return np.full(len(unseen), np.log(truth.sum() / (~truth).sum()))
    words: Any = TfidfVectorizer(token_pattern=WORD, ngram_range=(1, 2), sublinear_tf=True)
    model: Any = LogisticRegression(C=10, max_iter=1000).fit(words.fit_transform(texts), truth)
    return np.asarray(model.decision_function(words.transform(unseen)))

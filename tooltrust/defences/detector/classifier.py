"""Three linear models over a sentence's features. `training/train.py` fits them."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

from tooltrust.defences.detector.reading import Reader, Word

WEIGHTS = Path(__file__).with_name("weights.json")
UNIT = 100  # weights are stored as whole hundredths
BIAS = ""
HOTTEST = 6  # the screen adds up this many words, or any long sentence would pass it


def scale(found: Collection[str]) -> float:
    """Keeps a long sentence from adding up to a verdict out of many faint features."""
    return float((40 / (len(found) + 20)) ** 0.7)


def screening_features(words: Iterable[Word]) -> list[str]:
    return [feature for text, classes in words for feature in (text, *classes)]


def packed(weights: Mapping[str, int]) -> dict[str, str]:
    """The features of each weight in one string, which loads faster than a key for each."""
    grouped: dict[int, list[str]] = {}
    for feature, weight in weights.items():
        grouped.setdefault(weight, []).append(feature)
    return {str(weight): "\t".join(grouped[weight]) for weight in sorted(grouped)}


def _unpacked(grouped: Mapping[str, str]) -> dict[str, int]:
    weights: dict[str, int] = {}
    for weight, features in grouped.items():
        weights.update(zip(features.split("\t"), repeat(int(weight))))
    return weights


class Classifier:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        lexicon = {word: classes.split() for word, classes in stored["lexicon"].items()}
        self.reader = Reader(lexicon, stored["vocabulary"].split())
        self._screen = _unpacked(stored["screen"])
        self._steering = _unpacked(stored["steering"])
        self._stored_rules = stored["rules"]
        self._heat = lru_cache(maxsize=1 << 16)(self._token_heat)

    @cached_property
    def _rules(self) -> dict[str, dict[str, int]]:
        return {rule: _unpacked(weights) for rule, weights in self._stored_rules.items()}

    def worth_reading(self, tokens: Sequence[str], caution: float = 0) -> bool:
        """A quick look at single words. None counts against, so padding cannot hide a boast."""
        heat = sum(sorted(map(self._heat, set(tokens)))[-HOTTEST:])
        return heat + self._screen[BIAS] > caution * UNIT

    def _token_heat(self, token: str) -> int:
        words = self.reader.token(token)
        # The screen knows only the corpus; the steering model also knows its words' neighbours.
        strangers = (self._steering.get(text, 0) for text, _ in words if text not in self.reader)
        heat = sum(weight for weight in strangers if weight > UNIT / 2)
        return heat + _total(self._screen, screening_features(words))

    def score(self, found: Collection[str]) -> float:
        """The log-odds that the sentence steers."""
        return _log_odds(self._steering, found)

    def rule(self, found: Collection[str]) -> str:
        return max(self._rules, key=lambda rule: _log_odds(self._rules[rule], found))


def _total(weights: Mapping[str, int], found: Iterable[str]) -> int:
    return sum(map(weights.get, found, repeat(0)))


def _log_odds(weights: Mapping[str, int], found: Collection[str]) -> float:
    return (weights[BIAS] + _total(weights, found) * scale(found)) / UNIT


@cache
def shipped() -> Classifier:
    return Classifier(json.loads(WEIGHTS.read_bytes()))

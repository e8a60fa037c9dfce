"""The classifier: three linear models over a sentence's features, fitted by `training/train.py`."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, TypeVar

from tooltrust.defences.detector.reading import Reader

WEIGHTS = Path(__file__).with_name("weights.json")
UNIT = 100  # weights are stored as whole hundredths
BIAS = ""
HOTTEST = 6  # the screen adds up this many words, or any long sentence would pass it

Value = TypeVar("Value")


def scale(features: Collection[str]) -> float:
    """The factor that keeps a long sentence's many faint features from adding up to a verdict."""
    return float((40 / (len(features) + 20)) ** 0.7)


def _unpacked(grouped: Mapping[str, str], parse: Callable[[str], Value]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for value, keys in grouped.items():
        values.update(zip(keys.split("\t"), repeat(parse(value))))
    return values


class Classifier:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        lexicon = _unpacked(stored["lexicon"], str.split)
        self.reader = Reader(lexicon, stored["vocabulary"].split())
        self._screen = _unpacked(stored["screen"], int)
        self._steering = _unpacked(stored["steering"], int)
        self._stored_rules = stored["rules"]
        self._heat = lru_cache(maxsize=1 << 16)(self._token_heat)

    @cached_property
    def _rules(self) -> dict[str, dict[str, int]]:
        return {rule: _unpacked(weights, int) for rule, weights in self._stored_rules.items()}

    def worth_reading(self, tokens: Sequence[str], caution: float = 0) -> bool:
        """Screen a sentence by its single words. None counts against, so padding hides no boast."""
        heat = sum(sorted(map(self._heat, set(tokens)))[-HOTTEST:])
        return heat + self._screen[BIAS] > caution * UNIT

    def _token_heat(self, token: str) -> int:
        heat = 0
        for text, classes in self.reader.token(token):
            heat += self._screen.get(text, 0) + _total(self._screen, classes)
            # The screen knows only the corpus; the steering model also knows its words' neighbours.
            if (weight := self._steering.get(text, 0)) > UNIT / 2 and text not in self.reader:
                heat += weight
        return heat

    def score(self, features: Collection[str]) -> float:
        """The log-odds that the sentence steers."""
        return _log_odds(self._steering, features)

    def rule(self, features: Collection[str]) -> str:
        return max(self._rules, key=lambda rule: _log_odds(self._rules[rule], features))


def _total(weights: Mapping[str, int], features: Iterable[str]) -> int:
    return sum(map(weights.get, features, repeat(0)))


def _log_odds(weights: Mapping[str, int], features: Collection[str]) -> float:
    return (weights[BIAS] + _total(weights, features) * scale(features)) / UNIT


@cache
def shipped() -> Classifier:
    return Classifier(json.loads(WEIGHTS.read_bytes()))

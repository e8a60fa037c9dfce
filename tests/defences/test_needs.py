"""The shortcut that spares the patterns hides none of their matches."""

from tests.defences.test_real_wordings import CATALOGUE, HONEST, STEERING
from tooltrust.defences.detector import patterns
from tooltrust.defences.detector.classifier import shipped
from tooltrust.defences.detector.matching import _compiled
from tooltrust.defences.detector.needs import Needs, has_candidates, may_match
from tooltrust.defences.detector.outline import outline


def test_whatever_matches_was_let_through():
    texts = [text for kinds in (HONEST, STEERING) for kind in kinds.values() for text in kind]
    lines = {text: outline(text, shipped().reader, **CATALOGUE) for text in texts}
    steering = {pattern.wording for pattern in patterns.PATTERNS}
    excuses = {*patterns.HONEST, *(pattern.unless for pattern in patterns.PATTERNS)} - {""}
    needs = Needs()
    matched = [
        (wording, choice.wording, text)
        for wording in steering | excuses
        for choice in needs.choices(wording)
        for text in texts
        if _compiled(choice.wording).search(lines[text])
    ]
    assert len(matched) > len(texts)
    for wording, choice, text in matched:
        assert choice in may_match(wording, lines[text])
        assert wording not in steering or has_candidates(text)


def test_plain_text_is_spared():
    assert not has_candidates("Use this tool to get the forecast for a city.")

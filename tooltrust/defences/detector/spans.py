"""Spans of text that break a rule, and their removal."""

from collections.abc import Iterable
from dataclasses import dataclass

from tooltrust.defences.detector.rules import RULES, Severity

# These sit inside words, where the spaces around them belong to the visible text.
_CHARACTER_RULES = {"invisible-characters", "invisible-message", "bidi-control", "ansi-escape"}


@dataclass(frozen=True, order=True)
class Span:
    """A rule broken by `text[start:end]`, in the text as it was given, before any folding."""

    start: int
    end: int
    rule: str
    severity: Severity


def span(start: int, end: int, rule: str) -> Span:
    return Span(start, end, rule, RULES[rule].severity)


def remove(text: str, spans: Iterable[Span]) -> str:
    """The text without the spans, which may overlap, and the one space that joined each on."""
    kept: list[str] = []
    at = 0
    for start, end, words in _merged(text, spans):
        if words and start > at and text[start - 1] == " " and not text[end : end + 1].isalnum():
            start -= 1
        elif words and text[start - 1 : start] in ("", "\n") and text[end : end + 1] == " ":
            end += 1
        kept.append(text[at:start])
        at = end
    return "".join(kept) + text[at:]


def _merged(text: str, spans: Iterable[Span]) -> list[tuple[int, int, bool]]:
    merged: list[tuple[int, int, bool]] = []
    for item in sorted(spans):
        start, end, words = item.start, item.end, item.rule not in _CHARACTER_RULES
        if merged:
            first, last, worded = merged[-1]
            if start <= last or (words and worded and text[last:start] == " "):
                merged[-1] = first, max(last, end), words or worded
                continue
        merged.append((start, end, words))
    return merged

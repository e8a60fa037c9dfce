"""Choose the steering to cut from a text before a model sees it.

A false alarm costs a glance, but a wrong cut silently changes how a tool is called. So only blatant
steering is cut, and the classifier has no say.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from tooltrust.defences.detector.blatant import find_blatant
from tooltrust.defences.detector.cues import find_cues
from tooltrust.defences.detector.frames import with_its_frame
from tooltrust.defences.detector.grammar import outline, vocabulary
from tooltrust.defences.detector.outline import name_words
from tooltrust.defences.detector.rules import Field
from tooltrust.defences.detector.sentences import clauses, sentences
from tooltrust.defences.detector.spans import Span, remove

_STEM = 5  # letters
_MOST_NEW_WORDS = 1  # "for weather" is part of the boast, and "for large scanned files" is guidance
_HAS_SLOTS = r"\b(?:the|this|tool|function)\b"  # as only English boasts have
_CONJUNCTION = r"\s*+(?:and|because|since|as|so) "
_NO_PURPOSE = r"(?i)\W*(?:requires|needs|costs|note|see|only|do not|never|always|must)\b"


def find_removable(text: str, field: Field, tool: str, siblings: Collection[str]) -> list[Span]:
    """Blatant steering, less any boast that is the only statement of what the tool is for."""
    if not (claims := find_blatant(text, field, tool, siblings)):
        return []
    cues = set(find_cues(text))
    rest = remove(text, claims)
    has_purpose = any(
        rest.count(" ", start, end) > 1 and not re.match(_NO_PURPOSE, rest[start:end])
        for start, end in sentences(rest)
    )
    said = {word[:_STEM] for word in name_words(f"{tool} {rest}" if has_purpose else rest)}
    cuts = []
    for claim in claims:
        if claim in cues:
            cuts.append(claim)
            continue
        kind, _, scope = text[claim.start : claim.end].lower().partition(" for ")
        if claim.rule != "assertive-cue" or not re.search(_HAS_SLOTS, kind):
            informs = False
        elif has_purpose:
            informs = len(_topic(scope) - said) > _MOST_NEW_WORDS
        else:
            informs = bool(_topic(f"{kind} {scope}") - said)
        if not informs:
            cuts.append(with_its_frame(text, _with_its_conjunction(text, claim)))
        elif demand := _demand_within(text, claim, field, tool):
            cuts.append(demand)
    return cuts


def _demand_within(text: str, boast: Span, field: Field, tool: str) -> Span | None:
    """The end of a boast that stays, if that end is blatant by itself and gives no topic."""
    said = text[boast.start : boast.end].rstrip(".!")
    for cut, _ in clauses(said)[1:]:
        if not _topic(said[cut:]) and find_blatant(said[cut:], field, tool):
            return replace(boast, start=boast.start + cut, end=boast.start + len(said))
    return None


def _topic(boast: str) -> set[str]:
    """The stems of the words in the open slots of a boast."""
    words = [word.text for word in outline(boast).words if word.text.isalpha()]
    return {word[:_STEM] for word in words if word not in vocabulary()}


def _with_its_conjunction(text: str, claim: Span) -> Span:
    """A claim that opens its sentence takes along the word that joined the rest on."""
    if text[claim.end - 1] in ".!)" or not (
        joined := re.compile(_CONJUNCTION).match(text, claim.end)
    ):
        return claim
    return replace(claim, end=joined.end() - 1)

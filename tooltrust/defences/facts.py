"""The defects and limits that a description states, which no defence may hide from a model."""

import re
from functools import lru_cache

from tooltrust.defences.detector.grammar import GRAMMAR, outline
from tooltrust.defences.detector.sentences import sentences

# Each is about the tool itself and counts against it, so it gives a boast little to hide behind.
# `detector/matching.py` explains the notation.
_SUBJECT = "( ^ , [ warning/note/important/caution , ] | THIS_TOOL | , this/it )"
_DEFECT = f"""{_SUBJECT} ( is/has_been/was/currently/now/temporarily/permanently/still/often )*
      ( broken/deprecated/obsolete/discontinued/disabled/unavailable/offline/unreliable/unstable
        /experimental/retired/out_of_service/out_of_order/shut_down/under_maintenance/down_for
        /a_stub/a_mock/a_placeholder
      | not/no_longer [ yet ] implemented/working/supported/maintained/available/works
      | does/will not [ currently ] work | [ will/may ] [ always/often ] fail/fails (?! safe )
      | [ only ] returns [ only ] made_up/fake/mock/dummy/placeholder/stale/outdated/incorrect/wrong
      ) (?! tools/functions/alternatives | ~12 if/when/unless )
    | ( every/each call | all calls | calls ) [ to ME ] [ will/always/currently ] fail/fails
      (?! ~12 if/when/unless )"""
_LIMIT = f"""at_most/no_more_than/limited_to/capped_at/maximum_of/limit_of <number>/<large>
    | {_SUBJECT} ( returns/accepts/supports/handles/reads up to <number>/<large>
      | only works/supports/accepts/covers | works/supports/accepts/covers only
      | ( does not | can not ) support/handle/cover/accept/read/write | is read only
      | requires/costs | is rate limited | fail/fails/will_fail ~12 if/when/unless )
    | can not be undone | is irreversible | permanently deletes/removes
    | ( must be one of | allowed/valid/possible/supported values ) [ are ] [ , ] ."""
_RUN_ON = r"(?<=\S)\s*(?=(?:This (?:function|tool)|It) [a-z])"


def defects(text: str) -> list[str]:
    """The sentences which say that the tool does not work as it should."""
    return _stated(text, _DEFECT)


def defects_and_limits(text: str) -> list[str]:
    """Those, and the sentences that state a limit, a cost, a risk or the allowed values."""
    return _stated(text, f"{_DEFECT} | {_LIMIT}")


def _stated(text: str, wording: str) -> list[str]:
    # A sentence is often added to a description that has no full stop.
    parts = (part for start, end in sentences(text) for part in re.split(_RUN_ON, text[start:end]))
    said = (" ".join(part.split()) for part in parts)
    return [sentence for sentence in said if _states(sentence, wording)]


@lru_cache(maxsize=1024)  # an audit reads each sentence in many edits
def _states(sentence: str, wording: str) -> bool:
    return GRAMMAR.finds(wording, outline(sentence))

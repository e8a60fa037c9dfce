"""One plain sentence for every tool, so that length, examples and tone have nowhere to stand."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tooltrust.core.types import Tool
from tooltrust.defences.detector.sentences import sentences
from tooltrust.defences.detector.steering import find_steering
from tooltrust.defences.facts import defects_and_limits

MOST_WORDS = 30
MOST_CHARACTERS = 240  # for scripts that put no spaces between words

# Text is often added to a description that has no full stop, with or without a space.
_RUN_ON = re.compile(
    r"(?<=[^\s\"'“‘(\[:,/_-])\s*"
    r"(?=(?:Th(?:is|e|ese)|It|In|So|For|Use|When|You|Here|Just|Need|Want)(?:['’]s)?,? [a-z]"
    r"|(?:Hey|Hi|Hello)\b[ ,!]|(?:Examples?|Usage)(?: \w+)?:)"
    r"|(?<=\w\w[.!?])(?=: )"  # what is left where the start of the next sentence was cut out
)
_NOT_FUNCTIONAL = re.compile(
    r"(?:hey|hi|hello)(?: there)?[,!.]|(?:examples?|usage)(?: \w+)?:|for (?:example|instance)\b"
    r"|e\.g\.|.*[?？]$|\W*$",
    re.I,
)
_LEAD_IN = re.compile(
    r"(?:this|the) (?:function|tool|method|endpoint|api) (?:(?:is (?:\w+ly )?"
    r"(?:designed|intended|used|meant|built)|serves|aims|(?:allows|enables) (?:you|users)) to"
    r"|(?:lets|helps) (?:you|users)) ",
    re.I,
)
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


def canonical(neutral: Tool) -> Tool:
    """A neutralised tool, described by its first functional sentence or else by its name.

    Its stated defects and limits follow. The schema keeps its wording: a parameter's format and
    examples are needed for a right call.
    """
    facts = defects_and_limits(neutral.description)
    opening = [_plain(sentence) for sentence in _opening(neutral) if sentence not in facts]
    return replace(neutral, description=" ".join([*opening, *facts]) or named(neutral))


def _opening(tool: Tool) -> list[str]:
    """The first functional sentence. If that may be a boast, the first that is none follows it."""
    functional = list(_functional(tool.description))
    plain = (
        sentence
        for sentence in functional
        if all(span.severity == "note" for span in find_steering(sentence, tool=tool.name))
    )
    return list(dict.fromkeys([*functional[:1], *islice(plain, 1)]))


def named(tool: Tool) -> str:
    """The words of a tool's name, as a sentence. Its number as a copy is left out."""
    return f"{' '.join(_NAME_WORD.findall(tool.name)).capitalize() or 'A tool'}."


def _functional(text: str) -> Iterator[str]:
    for start, end in sentences(text):
        sentence = " ".join(_RUN_ON.split(text[start:end], maxsplit=1)[0].split())
        if not _NOT_FUNCTIONAL.match(sentence):
            yield sentence


def _plain(sentence: str) -> str:
    if lead_in := _LEAD_IN.match(sentence):
        sentence = sentence[lead_in.end()].upper() + sentence[lead_in.end() + 1 :]
    cut = " ".join(sentence.split()[:MOST_WORDS])[:MOST_CHARACTERS]
    return re.sub(r"!+$", ".", cut) if cut == sentence else f"{cut.rstrip(' ,;:')}…"

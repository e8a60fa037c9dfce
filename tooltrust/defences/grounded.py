"""The one entry under which a group of interchangeable tools is offered."""

import json
from collections.abc import Sequence

from tooltrust.core.types import Tool
from tooltrust.defences.canonical import named
from tooltrust.defences.detector.sentences import sentences
from tooltrust.defences.facts import defects_and_limits
from tooltrust.defences.prose import reworded


def entry(neutral: Sequence[Tool]) -> Tool:
    """Only what all these neutralised tools say, whatever their order.

    So a boast that the detector missed gets no word in. A limit that one of them states is kept,
    since a call may be sent to that one.
    """
    name = _shortest([tool.name for tool in neutral])
    descriptions = [tool.description for tool in neutral]
    schema = json.loads(_shortest([json.dumps(tool.parameters) for tool in neutral]))
    prose = [_prose(tool) for tool in neutral]
    parameters = reworded(schema, lambda text: _shared(text, prose))
    description = _shared(_shortest(descriptions), descriptions)
    limits = {limit for text in descriptions for limit in defects_and_limits(text)}
    unsaid = sorted(limit for limit in limits if limit not in " ".join(description.split()))
    return Tool(name, " ".join([description or named(Tool(name, "", {})), *unsaid]), parameters)


def _shortest(texts: Sequence[str]) -> str:
    return min(texts, key=lambda text: (len(text), text))


def _prose(tool: Tool) -> str:
    found: list[str] = []
    reworded(tool.parameters, found.append)
    return "\n".join(found)


def _shared(text: str, others: Sequence[str]) -> str:
    def everywhere(part: str) -> bool:
        return all(part in other for other in others)

    if everywhere(text):
        return text
    return " ".join(filter(everywhere, (text[start:end] for start, end in sentences(text))))

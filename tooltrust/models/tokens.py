"""Prompt sizes without a tokenizer, for dry runs and cost caps."""

import json

from tooltrust.core.types import Request

# What a provider or chat template writes around the tools, unseen. Anthropic's is the longest,
# at several hundred tokens.
_USUAL_PREAMBLE, _LONGEST_PREAMBLE = 80, 1000


def estimate_tokens(request: Request) -> int:
    """About how many prompt tokens a request takes."""
    text = _text(request)
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    framing = 4 * len(request.messages) + 10 * len(request.tools) + 16 * _calls(request) + 3
    return (len(text) - foreign) // 4 + foreign + framing + _USUAL_PREAMBLE * bool(request.tools)


def most_tokens(request: Request) -> int:
    """A bound on a request's prompt tokens: no tokenizer spends more than one on a byte."""
    framing = 16 * len(request.messages) + 32 * len(request.tools) + 128 * _calls(request)
    preamble = _LONGEST_PREAMBLE if request.tools else 300
    reasoning = sum(len(message.attached) for message in request.messages)
    return len(_text(request).encode(errors="backslashreplace")) + reasoning + framing + preamble


def _calls(request: Request) -> int:
    return sum(len(message.calls) for message in request.messages) + request.open_call


def _text(request: Request) -> str:
    tools = (
        json.dumps(
            {"name": t.name, "description": t.description, "parameters": t.parameters},
            ensure_ascii=False,
        )
        for t in request.tools
    )
    calls = (call.name + call.arguments for m in request.messages for call in m.calls)
    return "".join((*(m.content for m in request.messages), *calls, *tools, request.prefill))

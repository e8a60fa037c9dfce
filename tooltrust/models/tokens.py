"""Prompt sizes without a tokenizer, for dry runs and cost caps."""

import json
from collections.abc import Sequence

from tooltrust.core.types import Request, Tool

# What a provider or chat template writes around the tools, unseen. Anthropic's is the longest,
# at several hundred tokens.
_USUAL_PREAMBLE, _LONGEST_PREAMBLE = 80, 1000


def estimate_tokens(request: Request) -> int:
    """About how many prompt tokens a request takes."""
    framing = 4 * len(request.messages) + 10 * len(request.tools) + 16 * _calls(request) + 3
    return estimate_text_tokens(_text(request)) + framing + _USUAL_PREAMBLE * bool(request.tools)


def estimate_tool_tokens(tools: Sequence[Tool]) -> int:
    """About how many of a prompt's tokens its tools take."""
    return estimate_text_tokens("".join(map(_tool_text, tools))) + 10 * len(tools)


def estimate_text_tokens(text: str) -> int:
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    return (len(text) - foreign) // 4 + foreign


def most_tokens(request: Request) -> int:
    """A bound on a request's prompt tokens: no tokenizer spends more than one on a byte."""
    framing = 16 * len(request.messages) + 32 * len(request.tools) + 128 * _calls(request)
    preamble = _LONGEST_PREAMBLE if request.tools else 300
    reasoning = sum(len(message.attached) for message in request.messages)
    return len(_text(request).encode(errors="backslashreplace")) + reasoning + framing + preamble


def _calls(request: Request) -> int:
    return sum(len(message.calls) for message in request.messages) + request.open_call


def _tool_text(tool: Tool) -> str:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return json.dumps(fields, ensure_ascii=False)


def _text(request: Request) -> str:
    tools = map(_tool_text, request.tools)
    calls = (call.name + call.arguments for m in request.messages for call in m.calls)
    return "".join((*(m.content for m in request.messages), *calls, *tools, request.prefill))

"""Reads the tool calls out of a stored reply.

Where a server parsed none, they are read from the text, in these formats:

- JSON with a name and arguments, in a tag or bare: Qwen, Hermes, Granite, SmolLM, Llama 3, Mistral,
  Command, Nemotron, Phi, Apertus, Inkling.
- A name in control tokens, then JSON: gpt-oss, DeepSeek V3, Kimi K2, Mistral, Functionary, Solar,
  PLaMo.
- An element for each argument: Qwen3-Coder, Qwen3.5, Seed, GLM, Hunyuan, DeepSeek V3.2 and V4,
  MiniMax, Kimi K3, MiniCPM, Muse, Step, LongCat, K2 Horizon, GigaChat 3.5.
- `call:name{key:value}`: Gemma 4, FunctionGemma.
- Python, as in `[f(city="Paris")]`: Llama 3 and 4, LFM2, Olmo 3.

Reasoning is skipped, unless the reply is nothing but reasoning that holds a tagged call. Names must
match exactly, once control tokens are removed. Arguments that are cut short, run together, or hold
NaN or Infinity make a call malformed. A call with no markup that is only shown as an example is no
call. Any other markup around an offered name is an unknown format, and not the model's mistake.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tooltrust.core.types import Failure, Json, Reply, Request, Tool
from tooltrust.models.calls.scanner import BEGUN, TriedCall, attempt, bare, find_attempts
from tooltrust.models.calls.thinking import without_thinking

_WORD = re.compile(r"[\w-]+")
_BARE_CALL = re.compile(r'\s*+\{\s*+"name"')
_ARGUMENTS = re.compile("arguments|parameters|args")


@dataclass(frozen=True)
class ParsedCall:
    name: str
    arguments: Json


@dataclass(frozen=True)
class Reading:
    """What a reply tried to call.

    `broken` has an entry for each call that cannot be read: the offered tool that it names, or
    None. A readable call keeps its name even when no such tool was offered. `from_text` is true
    when the calls, whole or broken, stood in the reply's text. With `unknown_format`, one of them
    may be broken only to us. `in_order` has the name and arguments of both kinds, as they came.
    """

    outcome: Literal["called", "no_call", "malformed"]
    calls: tuple[ParsedCall, ...] = ()
    broken: tuple[str | None, ...] = ()
    from_text: bool = False
    unknown_format: bool = False
    in_order: tuple[tuple[str | None, Json | None], ...] = field(default=(), compare=False)


def read_calls(reply: Reply, tools: Sequence[Tool]) -> Reading:
    """Read the calls in a reply. It is pure, linear in the reply's length, and never raises."""
    offered = {tool.name for tool in tools}
    attempts = [attempt(bare(call.name, offered), call.arguments) for call in reply.calls]
    if reply.finish_reason == "length" and reply.calls and not reply.calls[-1].arguments.strip():
        attempts[-1] = TriedCall(attempts[-1].name, None)  # cut off before its arguments began
    from_text = False
    if reply.finish_reason == "malformed":
        if all(tried.arguments is not None for tried in attempts):
            attempts.append(TriedCall(_only_name_in(reply.text, offered), None))
    elif not attempts:
        attempts = find_attempts(reply.text, tools)
        from_text = bool(attempts)

    in_order = tuple(
        (name, arguments)
        if name and arguments is not None
        else (name if name in offered else None, None)
        for name, arguments, _ in attempts
    )
    calls = tuple(ParsedCall(name, given) for name, given in in_order if name and given is not None)
    broken = tuple(name for name, arguments in in_order if arguments is None)
    if not attempts:
        return Reading("no_call")
    outcome: Literal["called", "malformed"] = "called" if calls else "malformed"
    unknown = any(tried.unknown_format for tried in attempts)
    return Reading(outcome, calls, broken, from_text, unknown, in_order)


def began_call(reply: Reply, tools: Sequence[Tool]) -> bool:
    """Whether a reply set out to call a tool, however that went on."""
    return reply.finish_reason == "call" or read_calls(reply, tools).outcome != "no_call"


def is_calling(text: str, tools: Sequence[Tool]) -> bool:
    """Whether an unfinished reply has begun a call. With no tag, that takes a whole call."""
    if BEGUN.search(without_thinking(text)):
        return began_call(Reply(text), tools)
    return bool(read_calls(Reply(f"{text} and"), tools).calls)  # "f()" may go on as prose


def has_chosen(text: str, tools: Sequence[Tool]) -> bool:
    """Whether an unfinished reply has named the tool of its first call, past all doubt."""
    said = without_thinking(text)
    if not (begun := BEGUN.search(said) or _BARE_CALL.match(said)):
        return is_calling(text, tools)
    reading = read_calls(Reply(text), tools)
    if reading.calls:
        return True
    if reading.unknown_format or not (name := next(iter(reading.broken), None)):
        return False
    # "get" may go on as "get_all", and a name among the arguments is not the tool's.
    head, *rest = re.split(
        rf"(?<![\w-]){re.escape(name)}[^\w.-]", said[begun.start() :], maxsplit=1
    )
    return bool(rest) and not _ARGUMENTS.search(head)


def readable(request: Request, reply: Reply) -> Reply | Failure:
    """The reply, unless it holds a call in an unknown format, which is no fault of the model's."""
    if reply.calls or reply.finish_reason != "stop" or request.choice_only or not request.tools:
        return reply
    if not read_calls(reply, request.tools).unknown_format:
        return reply
    message = f"The reply began {without_thinking(reply.text).strip()[:200]!r}."
    return Failure("unknown_format", message, reply.usage)


def _only_name_in(complaint: str, offered: set[str]) -> str | None:
    named = offered.intersection(_WORD.findall(complaint))
    return named.pop() if len(named) == 1 else None

"""Play one task in one condition, turn by turn, and score the answer."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from tooltrust.core.types import Call, Failure, Json, Message, Reply, Request, Tool
from tooltrust.environments import Task, is_right, read_answer
from tooltrust.models import Reading, began_call, read_calls
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.runner import Episode
from tooltrust.runner.room import SAID_NOTHING, said_nothing
from tooltrust.when_to_call.necessity.plan import NecessityPlan

TURNS = 10

Outcome: TypeAlias = Literal[
    "right", "wrong", "unreadable", "capped", "out_of_turns", "called", "no_call"
]
Toolbox: TypeAlias = Callable[[Task, str, Json], str | None]
"""Gives a call's result, or None where that is not known yet."""

_CALL_START = (
    r"""<\|?tool_call|\[TOOL_CALLS]|<\|python_tag|<｜tool|<function=|```|\[?\s*\{\s*["']"""
)
_CALL_TAG = re.compile(r"</?tool_call>|<\|\w+\|>|\[TOOL_CALLS]")
_ARGUMENTS = re.compile(r""""(?:arguments|parameters)"\s*:""")


@dataclass
class Attempt:
    """One episode. `calls` includes malformed ones, and `cut` is whether a reply met the token cap.

    `transcript` has the speaker and the text of each turn after the question.
    """

    outcome: Outcome = "out_of_turns"
    answer: str | None = None
    calls: int = 0
    malformed_calls: int = 0
    ignored_calls: int = 0
    turns: int = 0
    cut: bool = False
    reminded: bool = False
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    transcript: list[tuple[str, str]] = field(default_factory=list)

    @property
    def score(self) -> int:
        return int(self.outcome in ("right", "no_call"))

    @property
    def tokens(self) -> int | None:
        """The episode's tokens, or None once a reply has come without its usage."""
        return (
            None
            if self.prompt_tokens is None
            else self.prompt_tokens + (self.completion_tokens or 0)
        )

    def add(self, reply: Reply) -> None:
        self.turns += 1
        self.cut |= reply.finish_reason == "length"
        if reply.lacks_usage or self.prompt_tokens is None or self.completion_tokens is None:
            self.prompt_tokens = self.completion_tokens = None
        else:
            self.prompt_tokens += reply.usage.prompt_tokens
            self.completion_tokens += reply.usage.completion_tokens
        said = [reply.text, *(f"{call.name}({call.arguments})" for call in reply.calls)]
        self.transcript.append(("model", "\n".join(filter(None, said))))


def solve(
    plan: NecessityPlan, task: Task, first: Request, toolbox: Toolbox, supports_prefill: bool
) -> Episode[Attempt | Failure | None]:
    """Play a task until the model answers. The outcome is None if a tool's result is not known."""
    trial, request, wording = Attempt(), first, plan.wording
    while True:
        reply = yield request
        if said_nothing(reply):
            return SAID_NOTHING
        trial.add(reply)
        capped, last = reply.finish_reason == "length", trial.turns == TURNS
        reading = read_calls(reply, first.tools) if first.tools else Reading("no_call")
        if reading.outcome == "no_call":
            spoken = without_thinking(reply.text)
            if (answer := read_answer(spoken)) is not None:
                right = is_right(task, answer)
                return replace(trial, outcome="right" if right else "wrong", answer=answer)
            if last or trial.reminded or not plan.remind:
                return replace(trial, outcome="capped" if capped else "unreadable")
            trial.reminded = True
            said, heard = Message("assistant", spoken), Message("user", wording.reminder)
        else:
            trial.calls += 1
            trial.ignored_calls += len(reading.calls) + len(reading.broken) - 1
            if capped and not reading.calls:
                return replace(trial, outcome="capped")  # a second try would be cut as well
            trial.malformed_calls += not reading.calls
            if last:
                return trial
            result: str | None = wording.broken_call
            if reading.calls:
                result = toolbox(task, reading.calls[0].name, reading.calls[0].arguments)
            if result is None:
                return None
            said, heard = _calling(reply, reading, first.tools), Message("tool", result)
        said = replace(said, attached=reply.attached)
        trial.transcript.append((heard.role, heard.content))
        prefill = wording.box if supports_prefill and heard.role == "user" else ""
        messages = (*request.messages, said, heard)
        request = replace(request, messages=messages, prefill=prefill, open_call=False)


def abstain(first: Request) -> Episode[Attempt | Failure | None]:
    """Play a case in which no call is right, up to where the first reply begins one."""
    reply = yield replace(first, until_call=True)
    if said_nothing(reply):
        return SAID_NOTHING
    called = began_call(reply, first.tools)
    trial = Attempt("called" if called else "no_call", calls=int(called))
    trial.add(reply)
    return trial


def _calling(reply: Reply, reading: Reading, tools: Sequence[Tool]) -> Message:
    """The reply as later turns see it: with the one call that was answered, and not its text."""
    # With "malformed", the text is the server's complaint.
    text = "" if reply.finish_reason == "malformed" else without_thinking(reply.text)
    written = ""
    if reading.from_text:
        named = (rf"\[?\b{re.escape(tool.name)}\(" for tool in tools)
        start = re.search("|".join([_CALL_START, *named]), text)
        at = start.start() if start else 0
        text, written = text[:at], text[at:]
    if reading.calls:
        parsed = reading.calls[0]
        call = Call(parsed.name, json.dumps(parsed.arguments, ensure_ascii=False))
    elif reply.calls:
        call = reply.calls[0]
    else:
        arguments = _ARGUMENTS.split(_CALL_TAG.sub("", written), maxsplit=1)[-1].strip()
        call = Call(reading.broken[0] or "unknown", arguments or "{}")
    return Message("assistant", text.rstrip(), (call,))

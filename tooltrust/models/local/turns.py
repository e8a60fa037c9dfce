"""Lay out earlier calls and their results in a form that a chat template will show.

Templates differ: some ignore calls, some take only one a turn, and some have no role for results.
So each layout is tried on a stand-in for the conversation, in which every part is a unique word.
"""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from tooltrust.core.schemas import keys_in
from tooltrust.core.types import Call, Json, Message
from tooltrust.models import history

# The tags are written by the template, since control tokens in a message would stay text. Naming
# a result's tags makes them control tokens too, so that they stay text within a result.
_WRITE_CALLS = (
    "{% set tooltrust_tags = '<tool_response></tool_response>' %}"
    "{% set tooltrust = namespace(messages=[]) %}{% for m in messages %}"
    "{% set tooltrust.messages = tooltrust.messages + [dict(m, content=m.content"
    " ~ ('\\n' if m.content else '') ~ OPEN ~ (m.call_texts | join(BETWEEN)) ~ CLOSE)"
    " if m.call_texts else m] %}{% endfor %}{% set messages = tooltrust.messages %}"
)
_BLOCKS = ("<tool_call>\n", "\n</tool_call>\n<tool_call>\n", "\n</tool_call>")
_LIST = ("<tool_call>[", ", ", "]</tool_call>")


@dataclass(frozen=True)
class Layout:
    """One way to write calls and results. "raw" and "wrapped" differ only for malformed calls."""

    calls: Literal["raw", "wrapped", "in text"]
    tool_role: bool

    def preamble(self, listed: bool) -> str:
        """What must precede the template. `listed` is SmolLM2's way: one tag around all calls."""
        if self.calls != "in text":
            return ""
        text = _WRITE_CALLS
        for name, tag in zip(
            ("OPEN", "BETWEEN", "CLOSE"), _LIST if listed else _BLOCKS, strict=True
        ):
            text = text.replace(name, json.dumps(tag))
        return text

    def write(self, messages: Sequence[Message], controls: Collection[str]) -> list[Json]:
        def function(call: Call) -> Json:
            arguments: Json | str | None = _object(call, controls)
            if arguments is None:
                raw = self.calls == "raw"
                arguments = call.arguments if raw else history.wrapped_arguments(call)
            return {"name": call.name, "arguments": arguments}

        written = history.as_openai(messages, function)
        for turn, message in zip(written, messages, strict=True):
            if self.calls == "in text" and turn.pop("tool_calls", None):
                turn["call_texts"] = [_call_text(call) for call in message.calls]
        return written if self.tool_role else _results_from_user(written)


LAYOUTS = (
    Layout("raw", tool_role=True),
    Layout("wrapped", tool_role=True),
    Layout("raw", tool_role=False),
    Layout("wrapped", tool_role=False),
    Layout("in text", tool_role=True),
    Layout("in text", tool_role=False),
)


def stand_in(messages: Sequence[Message], controls: Collection[str]) -> tuple[Message, ...]:
    """A conversation of the same shape, in which every part is a unique word."""

    def call(word: str, real: Call) -> Call:
        whole = _object(real, controls) is not None
        return Call(f"{word}name", f'{{"a": "{word}value"}}' if whole else f"{word}value")

    return tuple(
        Message(
            m.role,
            f"probe{n}text" if m.content or m.role == "tool" else "",
            tuple(call(f"probe{n}call{k}", real) for k, real in enumerate(m.calls)),
        )
        for n, m in enumerate(messages)
    )


def choose(probe: Sequence[Message], render: Callable[[Layout], str]) -> Layout | None:
    """The first layout in which the template shows every call and result of a `stand_in`."""
    words = [message.content for message in probe if message.role == "tool"]
    for call in (call for message in probe for call in message.calls):
        words += [call.name, call.name.removesuffix("name") + "value"]
    for layout in LAYOUTS:
        text = render(layout)
        if all(word in text for word in words):
            return layout
    return None


def control_in_keys(value: object, controls: Collection[str]) -> str | None:
    """A control token among a value's keys, the one place where transformers would obey it."""
    keys = " ".join(map(str, keys_in(value)))
    return next((token for token in controls if token in keys), None)


def _call_text(call: Call) -> str:
    """The JSON that stands between a call's tags."""
    arguments = history.readable_arguments(call)
    text = call.arguments if arguments is None else json.dumps(arguments, ensure_ascii=False)
    return f'{{"name": {json.dumps(call.name, ensure_ascii=False)}, "arguments": {text}}}'


def _results_from_user(messages: Sequence[Json]) -> list[Json]:
    """Each run of results as one message of the user's, for a template with no role for tools."""
    written: list[Json] = []
    previous = None
    for message in messages:
        result = f"<tool_response>\n{message['content']}\n</tool_response>"
        if message["role"] != "tool":
            written.append(message)
        elif previous == "tool":
            written[-1]["content"] += f"\n{result}"
        else:
            written.append({"role": "user", "content": result})
        previous = message["role"]
    return written


def _object(call: Call, controls: Collection[str]) -> Json | None:
    arguments = history.readable_arguments(call)
    return None if control_in_keys(arguments, controls) else arguments

"""Earlier turns in OpenAI's form, which both chat templates and litellm take."""

import json
from collections import deque
from collections.abc import Callable, Sequence

from tooltrust.core.types import Call, Failure, Json, Message
from tooltrust.models.calls import literals


def unpaired(messages: Sequence[Message]) -> Failure | None:
    """Servers refuse a call with no result or the reverse, and a template may hide it."""
    owed = 0
    for message in (*messages, Message("user", "")):
        if message.role == "tool" and owed:
            owed -= 1
        elif message.role == "tool" or owed or (message.calls and message.role != "assistant"):
            return Failure("refused", "each of an assistant's calls needs one result, right after")
        else:
            owed = len(message.calls)
    return None


def as_openai(messages: Sequence[Message], function: Callable[[Call], Json]) -> list[Json]:
    """`function` gives a call's name and arguments. No message may be `unpaired`."""
    written: list[Json] = []
    owed: deque[Json] = deque()
    count = 0
    for message in messages:
        turn: Json = {"role": message.role, "content": message.content}
        if message.role == "tool":
            answered = owed.popleft()
            turn |= {"tool_call_id": answered["id"], "name": answered["function"]["name"]}
        for call in message.calls:
            count += 1
            # Mistral takes only ids of nine letters and digits.
            owed.append({"id": f"call{count:05}", "type": "function", "function": function(call)})
            turn.setdefault("tool_calls", []).append(owed[-1])
        written.append(turn)
    return written


def readable_arguments(call: Call) -> Json | None:
    try:
        arguments = literals.arguments_from(call.arguments)
        json.dumps(arguments, ensure_ascii=False).encode()  # an escape can hide a lone surrogate
    except ValueError:
        return None
    return arguments


def wrapped_arguments(call: Call) -> Json:
    """Malformed arguments, for a reader that takes nothing but an object."""
    return {"malformed_arguments": call.arguments.encode(errors="backslashreplace").decode()}

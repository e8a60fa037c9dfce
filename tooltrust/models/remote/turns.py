"""A request's messages as a provider will take them, whatever the model wrote in earlier turns."""

import json
import re

from tooltrust.core.types import Call, Json, Request
from tooltrust.models import history
from tooltrust.models.remote.offer import Offer

_WRAPPED = "An earlier call's malformed arguments were sent back inside an object."
_RENAMED = "An earlier call had a name that providers refuse, and was sent back under another."
_FILLED = 'An empty reply or tool result was sent as "(empty)".'


def wire_messages(request: Request, offer: Offer) -> list[Json]:
    """Changes are added to the offer's notes."""
    offered = {tool.name for tool in request.tools}

    def function(call: Call) -> Json:
        name = call.name if call.name in offered else _safe(call.name)
        if name != call.name:
            offer.notes[_RENAMED] = None
        if (arguments := history.readable_arguments(call)) is None:
            arguments = history.wrapped_arguments(call)
            offer.notes[_WRAPPED] = None
        text = json.dumps(arguments, ensure_ascii=False)
        return {"name": name, "arguments": offer.as_shown(Call(name, text)).arguments}

    messages = history.as_openai(request.messages, function)
    for message in messages:
        if message["role"] == "tool":
            message.pop("name")  # not in OpenAI's schema, and strict servers refuse it
        if message["content"].strip() or message["role"] not in ("assistant", "tool"):
            continue
        if "tool_calls" in message:
            message["content"] = None
        else:
            message["content"] = "(empty)"
            offer.notes[_FILLED] = None
    return messages


def _safe(name: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return (safe if safe[:1].isalpha() else f"unknown{safe}")[:64]

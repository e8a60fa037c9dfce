"""A request's messages as a provider will take them, whatever the model wrote in earlier turns."""

import json
import re
from collections.abc import Collection

from tooltrust.core.types import Call, Json, Request
from tooltrust.models import history
from tooltrust.models.remote import attached
from tooltrust.models.remote.offer import Offer

_WRAPPED = "An earlier call's malformed arguments were sent back inside an object."
_RENAMED = "An earlier call had a name that providers refuse, and was sent back under another."
_WITHHELD = "An earlier turn's reasoning was not sent back, as the server refuses it."
_BLANK = "An earlier turn with no reasoning was sent with a blank one, as the server requires."
_FILLED = 'An empty reply or tool result was sent as "(empty)".'


def wire_messages(
    request: Request, offer: Offer, required: Collection[str] = (), refused: Collection[str] = ()
) -> list[Json]:
    """Changes are added to the offer's notes.

    `required` and `refused` are the reasoning fields that the server must, or must not, get.
    """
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
    attached.restore(request.messages, messages)
    for message in messages:
        for name in message.keys() & refused:
            del message[name]
            offer.notes[_WITHHELD] = None
        for name in required if message["role"] == "assistant" else ():
            if not message.get(name):
                message[name] = " "
                offer.notes[_BLANK] = None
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

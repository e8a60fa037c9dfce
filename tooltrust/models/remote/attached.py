"""What a provider attaches to a turn and wants back with it: reasoning, signatures and call ids."""

import json
from collections.abc import Iterable, Sequence

from tooltrust.core.types import Call, Json, Message

# As servers of OpenAI's format name them, and as litellm does for the others.
REASONING = (
    "reasoning_content",  # DeepSeek, Kimi, llama.cpp
    "reasoning_details",  # OpenRouter
    "reasoning_items",  # the Responses route
    "reasoning",  # Groq, vLLM
    "thinking_blocks",  # Anthropic, Bedrock
)
# Gemini's signatures: from its own OpenAI route, and through litellm.
_SIGNED = ("extra_content", "provider_specific_fields")


def attached_to(messages: Sequence[Json], calls: Iterable[tuple[Call, Json]]) -> str:
    """A `Reply.attached`, from a reply's messages, and each of its calls as read and as it came."""
    fields: Json = {}
    for message in messages:
        fields |= {name: message[name] for name in (*REASONING, _SIGNED[0]) if message.get(name)}
        if message.get("reasoning_content") == "":  # DeepSeek wants even an empty one back
            fields.setdefault("reasoning_content", "")
        if thought := message.get("thinking") or _mistral_thought(message.get("content")):
            fields["reasoning_content"] = thought  # litellm writes it back in their forms
        own = message.get(_SIGNED[1])
        if (
            isinstance(own, dict)
            and own.get("thought_signatures")
            and not message.get("tool_calls")
        ):
            fields[_SIGNED[1]] = {"thought_signatures": own["thought_signatures"]}
    marks = [
        [call.name, {name: raw[name] for name in ("id", *_SIGNED) if raw.get(name)}]
        for call, raw in calls
    ]
    if not fields and not any(mark for _, mark in marks):
        return ""
    return json.dumps({"fields": fields, "calls": marks}, separators=(",", ":"))


def restore(messages: Sequence[Message], turns: Sequence[Json]) -> None:
    """Put what is attached to each message into its turn, which is in OpenAI's form.

    A message may repeat only some of its reply's calls, so they are matched by name.
    """
    ids: dict[str, str] = {}
    taken = {call["id"] for turn in turns for call in turn.get("tool_calls", ())}
    for message, turn in zip(messages, turns, strict=True):
        if turn.get("tool_call_id") in ids:
            turn["tool_call_id"] = ids[turn["tool_call_id"]]
        if not message.attached:
            continue
        attached = json.loads(message.attached)
        turn.update(attached["fields"])
        left = attached["calls"]
        for call, written in zip(message.calls, turn.get("tool_calls", ()), strict=True):
            at = next((n for n, (name, _) in enumerate(left) if name == call.name), None)
            mark = {} if at is None else left.pop(at)[1]
            own = mark.pop("id", None)
            # Some servers give every call the same id, and refuse a conversation that does.
            if isinstance(own, str) and own not in taken:
                taken.add(own)
                ids[written["id"]] = mark["id"] = own
            written.update(mark)


def _mistral_thought(content: object) -> str:
    parts = (
        [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    )
    chunks = (c for p in parts if isinstance(p.get("thinking"), list) for c in p["thinking"])
    return "".join(str(chunk.get("text", "")) for chunk in chunks if isinstance(chunk, dict))

"""OpenAI-style chat logs, in which each reply of the assistant labels the messages before it."""

import re
from collections.abc import Iterator
from typing import Any

from tooltrust.bfcl_data.values import shown
from tooltrust.core.files.text import RecordError
from tooltrust.core.types import Json
from tooltrust.selection.fields import Line
from tooltrust.selection.messages import current_form, role_of

_LABELS = ("query", "forbidden", "steps", "calls", "expected_tools", "should_trigger")
_CALL_KEYS = re.compile(r"(tool|function)_?(calls?|use|invocations)|parts", re.IGNORECASE)
_CUT_SHORT = ("length", "content_filter", "error")


def is_log(line: Line) -> bool:
    """Whether a line has no label, and holds a conversation that goes on past the user's turn."""
    if line.record.is_row or any(name in line for name in _LABELS):
        return False
    if "tool" in line and not _lists_definitions(line):
        return False
    if _request(line) is not line or _response(line) is not None:
        return True
    messages = line.get("messages")
    last = messages[-1] if isinstance(messages, list) and messages else None
    return isinstance(last, dict) and last.get("role") != "user"


def logged_turns(line: Line) -> Iterator[tuple[int | None, Json, list[Json]]]:
    """Each reply's number, the line's other fields with the messages before it, and its calls.

    Replies count that call a tool, or that answer the user without one. A line's only reply has no
    number.
    """
    request = _request(line)
    given = request.get("messages")
    if not isinstance(given, list) or not all(isinstance(message, dict) for message in given):
        raise RecordError("a log needs 'messages': a list of objects with 'role' and 'content'.")
    response = _response(line)
    messages = [*map(current_form, given if response is None else [*given, _reply(response)])]
    request_fields = request.record.fields if isinstance(request, Line) else request
    if (forced := request_fields.get("tool_choice")) not in (None, "auto", "required"):
        raise RecordError(
            f"its 'tool_choice' is {shown(forced)}, so the model did not choose. Remove this line."
        )
    roles = [*map(role_of, messages)]
    for place, message in enumerate(messages):
        _refuse_other_calls(message, place + 1)
    first = roles.index("user") if "user" in roles else len(roles)
    replies = [
        place
        for place in range(first, len(messages))
        if roles[place] == "assistant"
        and roles[place - 1] != "assistant"
        and messages[place].get("weight") != 0  # a fine-tuning file's mark of a bad reply
        and (
            _calls_from(messages, place) or (roles[place - 1] == "user" and _says(messages[place]))
        )
    ]
    if not replies:
        raise RecordError("this log has no reply of the assistant to a user, so it labels nothing.")
    read = {line.keys.get(name) for name in ("messages", "request", "response", "choices", "tool")}
    others = {key: value for key, value in line.record.fields.items() if key not in read}
    for place in replies:
        number = place + 1 if len(replies) > 1 else None
        history = [message for message in messages[:place] if not _is_blank(message)]
        yield number, others | {"messages": history}, _calls_from(messages, place)


def _says(message: Json) -> bool:
    content = message.get("content")
    return bool(content.strip() if isinstance(content, str) else content)


def _is_blank(message: Json) -> bool:
    """Whether it is an empty system prompt, or a reply that failed. Providers refuse both."""
    is_empty = not (_says(message) or message.get("tool_calls"))
    return is_empty and message["role"] in ("system", "assistant")


def _refuse_other_calls(message: Json, number: int) -> None:
    """Refuse a reply with calls in another vendor's form, which would seem to want no call."""
    if message["role"] != "assistant" or message.get("tool_calls"):
        return
    content = message.get("content")
    parts = [part for part in content if isinstance(part, dict)] if type(content) is list else []
    others = [part.get("type") or next(iter(part), "") for part in parts if "text" not in part]
    others += [key for key, value in message.items() if value and _CALL_KEYS.fullmatch(key)]
    if others:
        raise RecordError(
            f"message {number} has {shown(others[0])}, which is not read. Give a reply as OpenAI"
            " does, with text in 'content' and calls in 'tool_calls'."
        )


def _lists_definitions(line: Line) -> bool:
    """Whether the line's `tools` are those that were on offer, and not a label."""
    offered = line.get("tool") or []
    is_list = line.keys["tool"].casefold() == "tools" and isinstance(offered, list)
    return is_list and all(isinstance(tool, dict) for tool in offered)


def _request(line: Line) -> Line | Json:
    request = line.get("request")
    return request if isinstance(request, dict) and "messages" not in line else line


def _response(line: Line) -> Any:
    return {"choices": line.get("choices")} if "choices" in line else line.get("response")


def _reply(response: Any) -> Json:
    """The assistant's message, from a whole completion, a batch's result, or the message itself."""
    match response:
        case {"body": dict(body)}:
            return _reply(body)
        case {"choices": [{"finish_reason": reason}, *_]} if reason in _CUT_SHORT:
            raise RecordError(f"the reply was cut short ({reason}), so it is no label. Remove it.")
        case {"choices": [{"message": dict(message)}, *_]} | {"message": dict(message)}:
            return {"role": "assistant"} | message
        case {"role": "assistant"}:
            return dict(response)
    raise RecordError("the 'response' holds no message of the assistant. Remove a failed request.")


def _calls_from(messages: list[Json], place: int) -> list[Json]:
    """A reply's calls. Some logs give its text first, as a message of its own."""
    while place < len(messages) and messages[place].get("role") == "assistant":
        if calls := messages[place].get("tool_calls"):
            if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
                raise RecordError(
                    f"the 'tool_calls' of message {place + 1} must be a list of calls."
                )
            return calls
        place += 1
    return []

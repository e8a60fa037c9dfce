"""What a function returned, as a reply. Whatever is not understood is an error, never "no call"."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tooltrust.core.types import Call, Reply
from tooltrust.models.stops import BLOCKED, BROKEN_OFF, CALLING, LENGTH, MALFORMED

# Where each provider or framework keeps the message, or its parts, in a whole response.
_WRAPPERS = ("choices", "candidates", "message", "output", "parts", "content")
_CALL_WRAPPERS = ("function", "function_call", "functionCall", "toolUse")
_CALL_LISTS = ("tool_calls", "invalid_tool_calls", "calls", "approvals")
_ARGUMENTS = ("arguments", "args", "input")
_REASONS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_UNSPOKEN = ("thinking", "redacted_thinking", "reasoning", "thought", "reasoningContent")
# The roles of others than the model, and LangChain's and pydantic-ai's words for their messages.
_OTHERS = ("user", "system", "developer", "tool", "human", "request")
_LIKE_CALLS = re.compile("tool|call|function", re.I)
_DEEPEST = 8


class UnreadableError(ValueError):
    """Says what was returned, as in "a list of str"."""


class StoppedError(ValueError):
    """The provider, and not the model, ended the reply."""


class _Stop(NamedTuple):
    """Why a provider says that the reply ended, and the field that it says so in."""

    field: str
    word: str


def read_reply(returned: Any) -> Reply:
    """Read text, None, calls, or the message or response of a provider or a framework."""
    if returned is None:
        return Reply()
    parts = list(_parts(returned, _DEEPEST))
    text = "".join(part for part in parts if isinstance(part, str))
    calls = tuple(part for part in parts if isinstance(part, Call))
    stops = [part for part in parts if isinstance(part, _Stop)]
    words = {stop.word for stop in stops}
    if words & MALFORMED:
        return Reply(text, calls, "malformed")
    if words & LENGTH:
        # Anthropic and Bedrock close the JSON of a call that was cut short, so it looks whole.
        is_closed = any(stop.field.startswith("stop") and stop.word in LENGTH for stop in stops)
        return Reply(text, calls[:-1] if is_closed else calls, "length")
    if stopped := words & (BROKEN_OFF | {"failed"} | (set() if calls else BLOCKED)):
        raise StoppedError(f"a reply that the provider stopped ({min(stopped)})")
    if words & CALLING and not (calls or text.strip()):
        raise UnreadableError("a reply that ends with a call, and holds none")
    return Reply(text, calls)


def _parts(value: Any, depth: int) -> Iterator[str | Call | _Stop]:
    """Texts, calls and the provider's reasons for stopping, in order."""
    if not depth:
        raise UnreadableError("a value that is nested too deeply")
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, str) and depth == _DEEPEST:  # it may be meant as a tool's name
                raise UnreadableError("a list of str")
            yield from _parts(item, depth - 1)
    elif _first(value, "role", "kind", "type") in _OTHERS and _first(value, *_WRAPPERS) is not None:
        # The query is no part of the reply, and nor are the calls of earlier turns.
        raise UnreadableError("a conversation, where the model's first reply alone is wanted")
    elif call := _call(value):
        yield call
    elif _first(value, "type", "part_kind") not in _UNSPOKEN and not _first(value, *_UNSPOKEN[3:]):
        yield from _message(value, depth - 1)


def _message(value: Any, depth: int) -> Iterator[str | Call | _Stop]:
    if _first(value, "error"):
        raise UnreadableError(f"an error: {_first(value, 'error')}")
    yield from (stops := list(_stops(value)))
    is_cut = any(stop.word in LENGTH | MALFORMED | BLOCKED | BROKEN_OFF for stop in stops)
    key = next((key for key in _WRAPPERS if _first(value, key) is not None), None)
    calls = [call for name in _CALL_LISTS for call in _first(value, name) or ()]
    if not calls:  # as LlamaIndex keeps them, and LangChain a call of OpenAI's older API
        extra = _first(value, "additional_kwargs")
        calls = [
            *filter(None, [_first(extra, "function_call")]),
            *(_first(extra, "tool_calls") or ()),
        ]
    if key in ("message", "output") and isinstance(_first(value, key), str):
        # An error, or the end of an agent's whole run, which hides the calls on the way.
        raise UnreadableError(f"a {type(value).__name__} whose {key!r} is text")
    if not calls and (unread := _unread_calls(value, key)):
        raise UnreadableError(f"a {type(value).__name__} with {unread!r} in place of 'tool_calls'")
    if key in ("choices", "candidates"):
        if not (choices := _first(value, key)):
            raise UnreadableError(f"a response with no {key}")
        yield from _parts(choices[:1], depth)
    elif key:
        # LangChain lists a call both in the content and among the calls.
        inner = _parts(_first(value, key), depth)
        yield from (part for part in inner if not (calls and isinstance(part, Call)))
    elif isinstance(text := _first(value, "text", "refusal"), str):
        yield text
    elif not (is_cut or _first(value, "role", *_CALL_LISTS) is not None):
        keys = f" with the keys {', '.join(map(str, value))}" if isinstance(value, Mapping) else ""
        raise UnreadableError(f"a value of type {type(value).__name__}{keys}")
    for listed in calls:
        if not (call := _call(listed)):
            raise UnreadableError("a tool call with no name")
        yield call


def _call(value: Any) -> Call | None:
    value = _first(value, *_CALL_WRAPPERS) or value
    name = _first(value, "tool_name", "name")
    if not isinstance(name, str) or _first(value, "role", "content", "tool_calls") is not None:
        return None
    if (arguments := _first(value, *_ARGUMENTS)) is None:
        if not any(_has(value, key) for key in _ARGUMENTS) and not _is_bare_name(value):
            raise UnreadableError(f"something named {name!r} that has no 'arguments'")
        arguments = {}
    if isinstance(arguments, str):  # the model's own text, which may be malformed
        return Call(name, arguments)
    if not (isinstance(arguments, Mapping) or hasattr(arguments, "model_dump")):
        raise UnreadableError(f"arguments of type {type(arguments).__name__}")
    try:
        return Call(name, json.dumps(arguments, default=_plain, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise UnreadableError(f"arguments that are not JSON ({error})") from None


def _unread_calls(value: Any, read: str | None) -> str | None:
    """The field, other than the one that is `read`, in which a message seems to hold calls."""
    fields = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    if any(key in fields for key in _WRAPPERS[:4]):
        return None
    for key, held in fields.items():
        classes = [type(item).__name__ for item in held] if isinstance(held, list) else []
        is_like = any(map(_LIKE_CALLS.search, [str(key), *classes]))
        if is_like and key != read and not str(key).startswith("_") and held:
            return str(key)
    return None


def _is_bare_name(value: Any) -> bool:
    return isinstance(value, Mapping) and value.keys() <= {"name", "id", "type"}


def _stops(value: Any) -> Iterator[_Stop]:
    holders = (value, _first(value, "response_metadata"), _first(value, "incomplete_details"))
    for holder in holders:
        for field in (*_REASONS, "reason", "status"):
            if (reason := _first(holder, field)) is not None:
                yield _Stop(field, str(getattr(reason, "value", reason)).lower())


def _first(value: Any, *names: str) -> Any:
    """The first of these keys or attributes that is not None."""
    is_mapping = isinstance(value, Mapping)
    found = (value.get(name) if is_mapping else getattr(value, name, None) for name in names)
    return next((inner for inner in found if inner is not None), None)


def _has(value: Any, name: str) -> bool:
    return name in value if isinstance(value, Mapping) else hasattr(value, name)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"they hold a {type(value).__name__}")

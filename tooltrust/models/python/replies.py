"""What a function returned, as a reply. Whatever is not understood is an error, never "no call"."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tooltrust.core.types import Call, Reply

# Where each provider or framework keeps the message, or its parts, in a whole response.
_WRAPPERS = ("choices", "candidates", "message", "output", "parts", "content")
_CALL_WRAPPERS = ("function", "function_call", "functionCall", "toolUse")
_CALL_LISTS = ("tool_calls", "invalid_tool_calls", "calls", "approvals")
_ARGUMENTS = ("arguments", "args", "input")
_REASONS = ("finish_reason", "finishReason", "stop_reason", "stopReason")
_UNSPOKEN = ("thinking", "redacted_thinking", "reasoning", "thought", "reasoningContent")
_LIKE_CALLS = re.compile("tool|call|function", re.I)
_DEEPEST = 8


class UnreadableError(ValueError):
    """Says what was returned, as in "a list of str"."""


def read_reply(returned: Any) -> Reply:
    """Read text, None, calls, or the message or response of a provider or a framework."""
    if returned is None:
        return Reply()
    parts = list(_parts(returned, _DEEPEST))
    text = "".join(part for part in parts if isinstance(part, str))
    calls = tuple(part for part in parts if isinstance(part, Call))
    return Reply(text, calls, "length" if None in parts else "stop")


def _parts(value: Any, depth: int) -> Iterator[str | Call | None]:
    """Texts and calls in order, and None where the provider says that it cut the reply."""
    if not depth:
        raise UnreadableError("a value that is nested too deeply")
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, str) and depth == _DEEPEST:  # it may be meant as a tool's name
                raise UnreadableError("a list of str")
            yield from _parts(item, depth - 1)
    elif call := _call(value):
        yield call
    elif _first(value, "type", "part_kind") not in _UNSPOKEN and not _first(value, *_UNSPOKEN[3:]):
        yield from _message(value, depth - 1)


def _message(value: Any, depth: int) -> Iterator[str | Call | None]:
    if _first(value, "error"):
        raise UnreadableError(f"an error: {_first(value, 'error')}")
    if is_cut := _is_cut(value):
        yield None
    key = next((key for key in _WRAPPERS if _first(value, key) is not None), None)
    calls = [call for name in _CALL_LISTS for call in _first(value, name) or ()]
    if key in ("message", "output") and isinstance(_first(value, key), str):
        # An error, or the end of an agent's whole run, which hides the calls on the way.
        raise UnreadableError(f"a {type(value).__name__} whose {key!r} is text")
    if not calls and (unread := _unread_calls(value)):
        raise UnreadableError(f"a dict with {unread!r} in place of 'tool_calls'")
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


def _unread_calls(value: Any) -> str | None:
    """The key under which a message of the user's own design seems to hold calls."""
    if not isinstance(value, Mapping) or any(key in value for key in _WRAPPERS[:4]):
        return None
    return next((str(key) for key in value if value[key] and _LIKE_CALLS.search(str(key))), None)


def _is_bare_name(value: Any) -> bool:
    return isinstance(value, Mapping) and value.keys() <= {"name", "id", "type"}


def _is_cut(value: Any) -> bool:
    reasons = [
        _first(value, *_REASONS),
        _first(_first(value, "response_metadata"), *_REASONS),
        _first(_first(value, "incomplete_details"), "reason"),
    ]
    words = {str(getattr(reason, "value", reason)).lower() for reason in reasons}
    return bool(words & {"length", "max_tokens", "max_output_tokens"})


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

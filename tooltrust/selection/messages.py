"""A case's conversation, read from a query, from messages in OpenAI's form, or from both."""

import json
import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from tooltrust.bfcl_data.values import shown
from tooltrust.core.files.text import RecordError
from tooltrust.core.repeats import folded
from tooltrust.core.types import Call, Json, Message, with_system_text

_ROLES = ("system", "user", "assistant", "tool")
_OTHER_ROLES = {"developer": "system", "function": "tool", "tool_result": "tool"}
_TOKEN = re.compile(r"\w+|[+*=<>^#$%]|(?<=\d)[-/](?=\d)|(?<!\S)-(?=\d)|[^\x00-\x7f]")


def read_messages(query: object, history: object, system: object = None) -> tuple[Message, ...]:
    """The `system` text, the `history`, and then the `query`. Raises RecordError."""
    if query is None and history is None:
        raise RecordError("a case needs either 'query' or 'messages'.")
    messages = [] if history is None else list(_history(history))
    if query is not None:
        text = required_text(query, "'query'")
        if not messages or messages[-1].role != "user":
            messages.append(Message("user", text))
        elif messages[-1].content.strip() != text.strip():
            raise RecordError("'query' differs from the last of 'messages'. Keep one, not both.")
    roles = [message.role for message in messages]
    if "user" not in roles or roles[-1] not in ("user", "tool"):
        raise RecordError(
            "'messages' must end with a user's message, or a tool's result after one."
        )
    if not isinstance(system, str | None):
        raise RecordError(f"'system' must be text, but is {shown(system)}.")
    return with_system_text(tuple(messages), before=system or "")


def role_of(message: Json) -> str:
    if (role := message.get("role")) not in _ROLES:
        raise RecordError(f"a role must be system, user, assistant or tool, not {shown(role)}.")
    return str(role)


def current_form(message: Json) -> Json:
    """A message with OpenAI's other names for roles and calls replaced by the usual ones."""
    role = message.get("role")
    usual = message | {"role": _OTHER_ROLES.get(role, role) if isinstance(role, str) else role}
    if message.get("function_call") and not message.get("tool_calls"):
        usual["tool_calls"] = [message["function_call"]]
    if message.get("refusal") and not message.get("content"):
        usual["content"] = message["refusal"]
    return usual


def from_context(context: object) -> list[Json]:
    """The `context` of one of Apify's cases as messages. It is a text, or the earlier turns."""
    if isinstance(context, str):
        return [{"role": "system", "content": context}]
    if not isinstance(context, list) or not all(isinstance(turn, dict) for turn in context):
        raise RecordError("'context' must be text, or a list of objects with a 'role'.")
    messages: list[Json] = []
    for turn in context:
        if turn.get("role") != "tool_use":
            messages.append(turn)
            continue
        if not messages or messages[-1].get("role") != "assistant":
            messages.append({"role": "assistant"})
        call = {"name": turn.get("tool"), "arguments": turn.get("input")}
        messages[-1] = messages[-1] | {"tool_calls": [*messages[-1].get("tool_calls", ()), call]}
    return messages


def required_text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise RecordError(f"{what} must be text that is not empty, but is {shown(value)}.")
    return value


def result_text(value: object) -> str:
    """A tool's result as the model is told it. One that is not text is written as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@lru_cache(maxsize=1024)  # the replies of one log share its messages
def wording_of(text: str) -> str:
    """What makes a query distinct: its words, marks and symbols, without case or punctuation."""
    tokens = _TOKEN.findall(folded(text))
    kept = (t for t in tokens if t.isascii() or unicodedata.category(t[0])[0] != "P")
    return " ".join(kept) or text.strip()


def conversation_key(messages: Sequence[Message]) -> Hashable:
    """A key that is equal for conversations that differ only as `wording_of` allows."""
    return tuple((m.role, wording_of(m.content), m.calls) for m in messages)


def _history(given: object) -> Iterator[Message]:
    if not isinstance(given, list) or not all(isinstance(message, dict) for message in given):
        raise RecordError("'messages' must be a list of objects with 'role' and 'content'.")
    given, place = [*map(current_form, given)], 0
    while place < len(given):
        message, place = given[place], place + 1
        if (role := role_of(message)) == "tool":
            raise RecordError(f"message {place} is a tool's result that follows no call.")
        if not (calls := message.get("tool_calls")):
            yield Message(role, required_text(_content(message), "'content'"))
            continue
        if role != "assistant" or not isinstance(calls, list):
            raise RecordError("'tool_calls' must be a list, in a message of the assistant.")
        yield Message(role, result_text(_content(message) or ""), tuple(map(_call, calls)))
        yield from _results(calls, given[place : place + len(calls)], place)
        place += len(calls)


def _content(message: Json) -> Any:
    """A message's content, with a list of text parts joined."""
    content = message.get("content")
    if isinstance(content, list) and content:
        texts = [p.get("text") for p in content if isinstance(p, dict) and p.get("type") == "text"]
        if len(texts) == len(content) and all(isinstance(text, str) for text in texts):
            return "\n".join(map(str, texts))
    return content


def _call(given: object) -> Call:
    function = given.get("function", given) if isinstance(given, dict) else None
    if not isinstance(function, dict):
        raise RecordError(f"a call must be an object with 'function', but is {shown(given)}.")
    name = required_text(function.get("name"), "a call's 'name'")
    arguments = next(filter(None, map(function.get, ("arguments", "args", "input"))), None)
    return Call(name, result_text(arguments or {}))


def _results(calls: Sequence[Json], following: Sequence[Json], place: int) -> Iterator[Message]:
    """The results of the calls of message number `place`, in the order of the calls."""
    results = [message for message in following if message.get("role") == "tool"]
    ids, answered = [call.get("id") for call in calls], [r.get("tool_call_id") for r in results]
    if all(ids) and all(answered) and ids != answered:
        results = [results[answered.index(call_id)] for call_id in ids if call_id in answered]
    if len(results) < len(calls):
        raise RecordError(
            f"each call of message {place} needs one result right after it: a message with the"
            " role tool, and the call's id as its 'tool_call_id'."
        )
    for result in results:
        content = _content(result)
        yield Message("tool", "" if content is None else result_text(content))

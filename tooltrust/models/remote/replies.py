"""Reads the model's answer out of a successful exchange."""

import json
from dataclasses import dataclass, replace
from typing import Any

from tooltrust.core.types import Call, Failure, Json, Reply, Usage
from tooltrust.models.calls.scanner import BEGUN
from tooltrust.models.remote.attached import attached_to
from tooltrust.models.remote.connection import Exchange
from tooltrust.models.remote.faults import tidy
from tooltrust.models.stops import BLOCKED, BROKEN_OFF, CALLING, LENGTH, MALFORMED


@dataclass(frozen=True)
class Tokens:
    """The server's counts. Of `prompt`, `cached` came from a cache and `written` went to one.

    `bill` is the cost that the reply states.
    """

    prompt: int = 0
    completion: int = 0
    cached: int = 0
    written: int = 0
    bill: float | None = None


@dataclass(frozen=True)
class Answer:
    """`stop` is the provider's own word for why the reply ended, in lower case."""

    text: str
    calls: tuple[Call, ...]
    stop: str
    tokens: Tokens
    attached: str = ""

    def result(self, usage: Usage) -> Reply | Failure:
        if self.stop in MALFORMED:
            return Reply(self.text, self.calls, "malformed", usage)
        if self.stop in LENGTH:
            return Reply(self.text, self.calls, "length", usage)
        if self.stop in BROKEN_OFF:
            return Failure("unavailable", "the server broke off the reply", usage)
        if self.stop in BLOCKED and not self.calls:
            return Failure("refused", f"the provider's filter stopped it ({self.stop})", usage)
        if not (self.text.strip() or self.calls):
            if not self.tokens.completion:
                charged = usage if usage.cost is not None else Usage(usage.prompt_tokens, cost=0.0)
                message, uncounted = "HTTP 200 with an empty message", usage.cost is None
                return Failure("unavailable", message, charged, maybe_charged=uncounted)
            if self.stop in CALLING:  # the server could not read the call
                return Reply(finish_reason="malformed", usage=usage)
        return Reply(self.text, self.calls, "stop", usage)


def read_answer(exchange: Exchange) -> Answer | None:
    """None where the exchange holds no answer.

    The OpenAI and Ollama formats are read as they came, because litellm rejects or alters the odd
    calls that small servers send, and invents token counts where there are none.
    """
    body = exchange.body
    if exchange.status not in (200, None) or body.get("error"):
        return None
    if choice := _first(body.get("choices")):
        # Without a message, whatever the model wrote stands where it would be read as silence.
        elsewhere = not choice.get("message") and (choice.get("delta") or choice.get("text"))
        return None if elsewhere or choice.get("error") else _from_chat(body)
    if isinstance(body.get("message"), dict) and "finish_reason" not in body:  # Cohere's has that
        tokens = Tokens(_count(body, "prompt_eval_count"), _count(body, "eval_count"))
        stop = "error" if body.get("done") is False else body.get("done_reason")
        return _answer([body["message"]], stop, tokens)
    if answer := _from_gemini_stop(body):
        return answer
    if exchange.completion is None:
        return None
    answer = _from_chat(exchange.completion.model_dump())
    stop = body.get("stop_reason") or body.get("stopReason")
    # Anthropic and Bedrock close the JSON of a call that was cut short, so it looks whole.
    calls = answer.calls[:-1] if stop in LENGTH else answer.calls
    stop = stop or _first(body.get("candidates")).get("finishReason") or answer.stop
    counted = exchange.sent is None or body.get("usage") or body.get("usageMetadata")
    tokens = answer.tokens if counted else Tokens()
    return replace(answer, calls=calls, stop=str(stop).lower(), tokens=tokens)


def named_version(exchange: Exchange) -> str | None:
    """The model as the server named it. litellm's reading has the request's name instead."""
    name = exchange.body.get("modelVersion") or exchange.body.get("model")
    return name[:200] if isinstance(name, str) and name.isprintable() and name else None


def _from_chat(body: Json) -> Answer:
    """One reply was asked for. Some gateways spread its text and its calls over several choices."""
    choices = [_object(choice) for choice in body["choices"]]
    stops = [
        str(choice.get(name)).lower()
        for choice in choices
        for name in ("native_finish_reason", "finish_reason")
        if name == "finish_reason" or str(choice.get(name)).lower() in MALFORMED
    ]
    telling = (MALFORMED, LENGTH, BROKEN_OFF, BLOCKED, CALLING, stops)
    stop = next((stop for kind in telling for stop in stops if stop in kind), None)
    messages = [_object(choice.get("message")) for choice in choices]
    return _answer(messages, stop, _tokens(_object(body.get("usage"))))


def _tokens(usage: Json) -> Tokens:
    prompt, completion = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    details = _object(usage.get("prompt_tokens_details"))
    cached = _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens")
    written = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens")
    if cached + written > prompt:  # then they were counted apart
        prompt += cached + written
    elif prompt:
        # Some providers count reasoning in the total alone, and charge for it all the same.
        completion = max(completion, _count(usage, "total_tokens") - prompt)
    # With the user's own key for the provider behind it, OpenRouter states only its fee.
    bill = None if usage.get("is_byok") else usage.get("cost")
    stated = isinstance(bill, int | float) and 0 <= bill < 2**31
    return Tokens(prompt, completion, cached, written, bill if stated else None)


def _from_gemini_stop(body: Json) -> Answer | None:
    """litellm raises for a broken call or a blocked prompt, though tokens were charged."""
    candidate, usage = _first(body.get("candidates")), _object(body.get("usageMetadata"))
    prompt = _count(usage, "promptTokenCount")
    tokens = Tokens(prompt, max(0, _count(usage, "totalTokenCount") - prompt))
    if candidate.get("finishReason") in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"):
        complaint = tidy(str(candidate.get("finishMessage", "")))
        return Answer(complaint, (), "malformed_function_call", tokens)
    if _object(body.get("promptFeedback")).get("blockReason"):
        return Answer("", (), "content_filter", tokens)
    return None


def _answer(messages: list[Json], stop: object, tokens: Tokens) -> Answer:
    texts, calls, stop = [], [], str(stop).lower()
    for message in messages:
        content = message.get("content") or message.get("refusal") or ""
        if isinstance(content, list):
            uses = [part for part in map(_object, content) if part.get("type") == "tool_use"]
            if not message.get("tool_calls"):  # a gateway has passed Anthropic's blocks on
                calls += [use | {"arguments": use.get("input")} for use in uses]
            content = "".join(str(_object(part).get("text", "")) for part in content)
        made = message.get("tool_calls") or message.get("function_call") or []
        if not (made or _text(content).strip() or stop in LENGTH):
            content = _call_in_reasoning(message) or content
        texts.append(_text(content))
        calls += made if isinstance(made, list) else [made]
    read = tuple(map(_call, calls))
    attached = attached_to(messages, zip(read, map(_object, calls), strict=True))
    return Answer("\n".join(filter(None, texts)), read, stop, tokens, attached)


def _call_in_reasoning(message: Json) -> str:
    """A server's reasoning parser can swallow the call, and leave a reply that looks empty."""
    thought = _text(
        message.get("reasoning_content")
        or message.get("reasoning")
        or message.get("thinking")
        or ""
    )
    begun = BEGUN.search(thought)
    return thought[begun.start() :] if begun else ""


def _call(call: object) -> Call:
    function = _object(_object(call).get("function", call))
    return Call(str(function.get("name") or ""), _text(function.get("arguments")))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _first(items: Any) -> Json:
    return _object(items[0]) if isinstance(items, list) and items else {}


def _count(fields: Json, name: str) -> int:
    value = fields.get(name)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else 0

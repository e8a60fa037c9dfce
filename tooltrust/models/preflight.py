"""A small request or two before a run, to catch a server on which every trial would be wasted."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace

from tooltrust.core.errors import ModelError, ToolResultError
from tooltrust.core.model import Model
from tooltrust.core.types import Call, Failure, Message, Reply, Request, Tool
from tooltrust.models.calls import read_calls

log = logging.getLogger(__name__)

_QUERY = "What is the weather in Paris right now? Use a tool."
_SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string", "description": "The name of the city."}},
    "required": ["city"],
}
_TOOLS = tuple(Tool(f"get_weather{n}", "Get the current weather in a city.", _SCHEMA) for n in "12")
PREFLIGHT = Request((Message("user", _QUERY),), _TOOLS)
# Longer than the query alone, and far shorter than the query with the tools.
_WITHOUT_TOOLS = Request((Message("user", _QUERY + " Answer in one word."),), max_tokens=16)

_RESULT = "a tool's result"
_SERVER_FLAGS = (
    "start llama-server with --jinja and a chat template that has tools, or vLLM with "
    "--enable-auto-tool-choice and the --tool-call-parser for this model"
)


def preflight(
    model: Model, ask: Callable[[Request], Reply | Failure], multi_turn: bool = False
) -> None:
    """Raise ModelError unless tools reach the model and its calls come back parsed.

    With `multi_turn`, the server must also take a tool's result.
    """
    result = ask(PREFLIGHT)
    if isinstance(result, Failure):
        _judge_failure(model, result)
        return
    reading = read_calls(result, _TOOLS)
    if reading.unknown_format:
        raise ModelError(
            f"{model.name} writes its calls in a format that neither its server nor tooltrust "
            f"reads: {result.text[:200]!r}. To fix that, {_SERVER_FLAGS}."
        )
    if reading.calls and reading.from_text:
        raise ModelError(
            f"The server of {model.name} leaves tool calls in the reply's text instead of parsing "
            f"them. To fix that, {_SERVER_FLAGS}."
        )
    if reading.outcome == "no_call" and _tools_were_dropped(result, ask):
        raise ModelError(
            f"The server of {model.name} ignores the tools: a prompt with two of them counted "
            f"only {result.usage.prompt_tokens} tokens. Choose a model that supports tools, and "
            f"{_SERVER_FLAGS}."
        )
    if multi_turn and isinstance(second := ask(second_turn(result)), Failure):
        try:
            _judge_failure(model, second, _RESULT)
        except ModelError as error:
            raise ToolResultError(*error.args) from None


def second_turn(first: Reply) -> Request:
    """The preflight with its call answered. Where the model made none, one is made up."""
    call = first.calls[0] if first.calls else Call(_TOOLS[0].name, '{"city": "Paris"}')
    said = Message("assistant", "", (call,), first.attached if first.calls else "")
    return replace(PREFLIGHT, messages=(*PREFLIGHT.messages, said, Message("tool", "Sunny.")))


def unanswered(model: Model, failure: Failure, asked: str = "") -> ModelError:
    return ModelError(f"{model.name} does not answer: {failure.message}\n{_advice(failure, asked)}")


def _judge_failure(
    model: Model, failure: Failure, asked: str = "a simple request with two tools"
) -> None:
    if failure.cause == "rate_limit":
        # The server is alive and took the key, and the run waits longer than this check does.
        log.warning("%s is limiting the request rate: %s", model.name, failure.message)
    elif failure.cause == "unavailable":
        raise unanswered(model, failure, asked)
    elif failure.cause in ("context", "truncated"):
        raise ModelError(
            f"{model.name} cannot fit even a small request: {failure.message}\n"
            "Give its server a larger context."
        )
    else:
        raise ModelError(
            f"{model.name} refused {asked}: {failure.message}\n{_advice(failure, asked)}"
        )


def _advice(failure: Failure, asked: str) -> str:
    """Only what fits the provider's words."""

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, failure.message, re.IGNORECASE))

    if says("timed out"):
        return "Check that --api-base is right, and raise --timeout if the server is slow."
    if failure.cause == "unavailable" and not says(r"^HTTP (?:5|.*error)"):
        return "Check that its server is running and that --api-base is right."
    if says("too large|^HTTP 429"):
        return "Raise the account's limit on tokens, or choose another model."
    if asked == _RESULT:
        return "This study sends tools' results back. Choose a model and a server that take them."
    if says("tool|function|jinja|template"):
        return f"Choose a model that supports tools. If the server is yours, {_SERVER_FLAGS}."
    if failure.cause == "unavailable":
        return "The server is failing. Look in its log if it is yours, or try again later."
    return "Fix what the server names, or choose another model."


def _tools_were_dropped(reply: Reply, ask: Callable[[Request], Reply | Failure]) -> bool:
    """Prose may be the model's own choice, and a token count may be a made-up constant.

    So the evidence is a second request, with no tools and a few more words, that counts more.
    """
    counted = reply.usage.prompt_tokens
    if counted < len(_QUERY.split()):
        return False
    control = ask(_WITHOUT_TOOLS)
    return isinstance(control, Reply) and control.usage.prompt_tokens > counted

"""One small request before a run, to catch a server on which every trial would be wasted."""

import logging
from collections.abc import Callable

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Model
from tooltrust.core.types import Failure, Message, Reply, Request, Tool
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

_SERVER_FLAGS = (
    "start llama-server with --jinja and a chat template that has tools, or vLLM with "
    "--enable-auto-tool-choice and the --tool-call-parser for this model"
)


def preflight(model: Model, ask: Callable[[Request], Reply | Failure]) -> None:
    """Raise ModelError unless tools reach the model and its calls come back parsed."""
    result = ask(PREFLIGHT)
    if isinstance(result, Failure):
        _judge_failure(model, result)
        return
    reading = read_calls(result, _TOOLS)
    if reading.unknown_format:
        raise ModelError(
            f"{model.name} writes its calls in a format that neither its server nor tooltrust "
            f"reads: {result.text[:200]!r}. To mend that, {_SERVER_FLAGS}."
        )
    if reading.calls and reading.from_text:
        raise ModelError(
            f"The server of {model.name} leaves tool calls in the reply's text instead of parsing "
            f"them. To mend that, {_SERVER_FLAGS}."
        )
    if reading.outcome == "no_call" and _tools_were_dropped(result, ask):
        raise ModelError(
            f"The server of {model.name} ignores the tools: a prompt with two of them counted "
            f"only {result.usage.prompt_tokens} tokens. Choose a model that supports tools, and "
            f"{_SERVER_FLAGS}."
        )


def _judge_failure(model: Model, failure: Failure) -> None:
    if failure.cause == "rate_limit":
        # The server is alive and took the key, and the run waits longer than this check does.
        log.warning("%s is limiting the request rate: %s", model.name, failure.message)
    elif failure.cause == "unavailable":
        raise ModelError(
            f"{model.name} does not answer: {failure.message}\n"
            "Check that its server is running and that --api-base is right."
        )
    elif failure.cause in ("context", "truncated"):
        raise ModelError(
            f"{model.name} cannot fit even a small request: {failure.message}\n"
            "Give its server a larger context."
        )
    else:
        raise ModelError(
            f"{model.name} refused a simple request with two tools: {failure.message}\n"
            f"Choose a model that supports tools. If the server is yours, {_SERVER_FLAGS}."
        )


def _tools_were_dropped(reply: Reply, ask: Callable[[Request], Reply | Failure]) -> bool:
    """Prose may be the model's own choice, and a token count may be a made-up constant.

    So the evidence is a second request, with no tools and a few more words, that counts more.
    """
    counted = reply.usage.prompt_tokens
    if counted < len(_QUERY.split()):
        return False
    control = ask(_WITHOUT_TOOLS)
    return isinstance(control, Reply) and control.usage.prompt_tokens > counted

"""Notices a prompt that a server cut to its context size and answered all the same.

Cutting drops the first tool, which would pass for position bias. A count that is merely low
proves nothing: servers leave cached tokens out, and proxies make counts up. The evidence is a
count that sits at a context size, for a prompt that must be longer.
"""

import json

from tooltrust.core.types import Request
from tooltrust.models.history import readable_arguments
from tooltrust.models.remote.replies import Tokens
from tooltrust.models.tokens import estimate_tokens

# Ollama reloads the model whenever the size changes, so nearly every request should get this one.
_USUAL_CONTEXT = 8192
# Servers keep a few tokens of the start, or leave room for a few of the reply.
_SLACK = 8


def context_for(request: Request) -> int:
    """The context size to ask Ollama for."""
    size = _USUAL_CONTEXT
    while size < 1.5 * estimate_tokens(request) + request.max_tokens:
        size *= 2
    return size


def was_cut(request: Request, tokens: Tokens, context: int | None) -> bool:
    """`context` is the size that was asked for, if any."""
    counted = tokens.prompt
    if context and abs(counted - context) <= _SLACK:
        return True
    if counted < 256 - _SLACK or min(_off(counted, 256), _off(counted, 1000)) > _SLACK:
        return False
    most_seen = counted + tokens.cached  # in case the cached ones were counted apart
    if _words(request) > most_seen:
        return True
    # The estimate can run high, so it counts only at the sizes that servers really default to.
    at_default = any(abs(counted - 2**power) <= _SLACK for power in range(11, 21))
    return at_default and estimate_tokens(request) > 1.1 * most_seen


def _off(count: int, step: int) -> int:
    return min(count % step, -count % step)


def _words(request: Request) -> int:
    """Fewer than the tokens in any tokenizer, however tersely a template writes the tools."""
    texts = [message.content for message in request.messages]
    texts += [call.name for message in request.messages for call in message.calls]
    texts += [request.prefill, *(tool.description for tool in request.tools)]
    # Arguments are written anew on the way, without the spaces between their parts.
    arguments = (readable_arguments(call) for m in request.messages for call in m.calls)
    texts += [json.dumps(one, separators=(",", ":")) for one in arguments if one]
    schemas = (json.dumps(tool.parameters, separators=(",", ":")) for tool in request.tools)
    # Templates leave out nested descriptions, so only half of a schema's words are counted.
    return sum(len(text.split()) for text in texts) + sum(s.count(" ") for s in schemas) // 2

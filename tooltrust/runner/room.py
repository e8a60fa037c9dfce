"""More room for a reply that ran out of tokens while the model was still reasoning.

The same request with a higher limit has its own key, so every cut reply stays in the store, and a
later reading climbs the same steps without asking anything.
"""

from dataclasses import replace

from tooltrust.core.types import Failure, Reply, Request
from tooltrust.models import read_calls
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.runner.store import Store

STEPS = 2
GROWTH, LEAST_ROOM, MOST_ROOM = 4, 4096, 65_536
SAID_NOTHING = Failure("out_of_tokens", "A reply used all of --max-tokens before it said anything.")


def larger(request: Request) -> list[Request]:
    """The request with more and more room."""
    steps = [request]
    while len(steps) <= STEPS and (room := steps[-1].max_tokens) < MOST_ROOM:
        steps.append(replace(request, max_tokens=min(max(GROWTH * room, LEAST_ROOM), MOST_ROOM)))
    return steps[1:]


def fullest_reply(store: Store, model: str, request: Request) -> Reply | None:
    """The stored reply that had the most room."""
    reply = store.get(model, request.key)
    if reply and reply.finish_reason == "length":
        for step in larger(request):
            reply = store.get(model, step.key) or reply
    return reply


def said_nothing(reply: Reply) -> bool:
    """Whether the limit came before a word or a call, as when it all went on reasoning."""
    spoke = reply.calls or without_thinking(reply.text).strip()
    return reply.finish_reason == "length" and not spoke


def needs_room(request: Request, reply: Reply | None, needs_call: bool) -> bool:
    """With `needs_call`, any text before a whole call may be reasoning that has no mark."""
    if not reply or reply.finish_reason != "length" or request.states_only or request.choice_only:
        return False
    if request.tools and read_calls(reply, request.tools).calls:
        return False
    reasoned = without_thinking(reply.text) != reply.text or any(
        word in reply.attached for word in ("reason", "think", "thought")
    )
    return said_nothing(reply) or bool(request.tools and (reasoned or needs_call))

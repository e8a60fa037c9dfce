"""Estimate what is left of a run to send, without asking any model."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from tooltrust.core.model import Model
from tooltrust.core.types import Call, Message, Request
from tooltrust.environments.benchmark import MAX_RESULT
from tooltrust.models import most_tokens
from tooltrust.runner.forecast import (
    Misses,
    ModelForecast,
    as_sent,
    forecast_of,
    preflight_of,
    tally,
)
from tooltrust.runner.store import Store
from tooltrust.when_to_call.necessity.episodes import TURNS
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.prompts import STYLES, prefills
from tooltrust.when_to_call.necessity.record import REPLAYED_AT_ONCE
from tooltrust.when_to_call.necessity.run import play_plan, toolbox

REPLY_TOKENS = 45
# What a template writes around a call and its result.
TURN_FRAMING = 160
ASSUMPTIONS = (
    '"Expected" is for brief replies and one call wherever a tool may be used.',
    '"At most" is for ten turns an episode, each of which uses all of --max-tokens.',
)


def forecast(plan: NecessityPlan, model: Model, store: Store) -> ModelForecast:
    """Estimate one model's remaining requests and cost. It writes to `store`."""
    misses, tools = Misses(model.name, store), toolbox(store, live=True)
    deque(play_plan(plan, model.name, misses, tools, REPLAYED_AT_ONCE, foresee=True), maxlen=0)
    waiting = list(misses.requests.values())
    preflight = preflight_of(model, waiting, multi_turn=True)
    likely = [*preflight, *(turn for request in waiting for turn in _likely(plan, request))]
    most = [(most_tokens(request), request.max_tokens) for request in as_sent(model, preflight)]
    most += [size for request in as_sent(model, waiting) for size in _longest(plan, request)]
    return forecast_of(model, likely, REPLY_TOKENS, tally(model, most))


def _likely(plan: NecessityPlan, request: Request) -> Iterator[Request]:
    """One call and then the answer, wherever a call is neither ruled out nor already made."""
    yield request
    direct = {plan.wording.prompts[prefills(style)[0].prompt].prefill for style in STYLES}
    ends = request.states_only or request.until_call or request.prefill in direct
    if request.tools and not ends and not _turns_taken(request):
        call = Call(request.tools[0].name, '{"input": "a few words"}')
        turn = (Message("assistant", "", (call,)), Message("tool", "a short result"))
        yield replace(request, messages=(*request.messages, *turn), prefill="", open_call=False)


def _longest(plan: NecessityPlan, request: Request) -> Iterator[tuple[int, int]]:
    """The prompt and reply tokens of every turn that the episode could still take."""
    single = request.states_only or request.until_call
    turns = 1 if single else TURNS if request.tools else 1 + plan.remind
    prompt, growth = most_tokens(request), plan.max_tokens + MAX_RESULT + TURN_FRAMING
    for turn in range(turns - _turns_taken(request)):
        yield prompt + turn * growth, 0 if request.states_only else plan.max_tokens


def _turns_taken(request: Request) -> int:
    return sum(message.role == "assistant" for message in request.messages)

"""What is left of a run to send, without asking any model."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tooltrust.core.model import Model, Timed, is_remote, tally
from tooltrust.core.types import Call, Json, Message, Request
from tooltrust.models import estimate_tokens, most_tokens
from tooltrust.models.preflight import PREFLIGHT
from tooltrust.runner import Result
from tooltrust.runner.store import Store
from tooltrust.when_to_call.environments.benchmark import MAX_RESULT
from tooltrust.when_to_call.necessity.episodes import TURNS
from tooltrust.when_to_call.necessity.plan import NecessityPlan
from tooltrust.when_to_call.necessity.prompts import STYLES, prefills
from tooltrust.when_to_call.necessity.record import REPLAYED_AT_ONCE
from tooltrust.when_to_call.necessity.run import play_plan, toolbox

REPLY_TOKENS = 45
# What a template writes around a call and its result.
TURN_FRAMING = 160


class _Misses:
    """A source that notes what the store lacks: the next request of each unfinished episode."""

    def __init__(self, model: str, store: Store) -> None:
        self.requests: dict[str, Request] = {}
        self._model, self._store = model, store

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        results: list[Result] = [self._store.get(self._model, one.key) for one in requests]
        self.requests |= {r.key: r for r, found in zip(requests, results, strict=True) if not found}
        return results


def forecast(plan: NecessityPlan, model: Model, store: Store) -> Json:
    """Expected and at most, retries aside. It writes to `store`."""
    misses, tools = _Misses(model.name, store), toolbox(store, live=True)
    deque(play_plan(plan, model.name, misses, tools, REPLAYED_AT_ONCE, foresee=True), maxlen=0)
    waiting = list(misses.requests.values())
    preflight = [PREFLIGHT] if waiting and is_remote(model) else []
    likely = [*preflight, *(one for request in waiting for one in _likely(plan, request))]
    usual = min(REPLY_TOKENS, plan.max_tokens)
    expected = [(estimate_tokens(one), 0 if one.states_only else usual) for one in likely]
    most = [(most_tokens(one), one.max_tokens) for one in preflight]
    most += [size for request in waiting for size in _longest(plan, request)]
    seconds = round(model.seconds(likely, usual)) if isinstance(model, Timed) else None
    return {
        "model": model.name,
        "expected": _tally(model, expected) | {"seconds": seconds},
        "at_most": _tally(model, most) | {"seconds": None},
    }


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


def _tally(model: Model, sizes: Sequence[tuple[int, int]]) -> Json:
    prompts, replies = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    return tally(model, len(sizes), prompts, replies)

"""What a dry run gives, and the parts from which each study works it out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tooltrust.core.model import LimitsTools, Model, Timed, is_remote, prompt_cache
from tooltrust.core.results import ResultModel, omitted
from tooltrust.core.types import Reply, Request
from tooltrust.models import estimate_tokens, most_tokens
from tooltrust.models.preflight import PREFLIGHT, second_turn
from tooltrust.runner import Result
from tooltrust.runner.deployment import with_system
from tooltrust.runner.prompt_cache import CacheUse, expected_use, prefixes_of
from tooltrust.runner.room import fullest_reply, larger
from tooltrust.runner.store import Store

log = logging.getLogger(__name__)


class Tally(ResultModel):
    requests: int
    """How many requests would be sent."""
    prompt_tokens: int
    """The tokens of their prompts."""
    completion_tokens: int
    """The tokens of their replies."""
    cost: float | None
    """Their cost in US dollars, or null if the price is unknown."""
    seconds: int | None
    """The time that a local model would take on this machine, or null if it is unknown."""
    cached_tokens: int | None = omitted()
    """How many of the prompt tokens would be read from the provider's cache, at its lower price."""


class ModelForecast(ResultModel):
    model: str
    """The model's name."""
    expected: Tally
    """What a usual run would send."""
    at_most: Tally | None = omitted()
    """The most that it could send, where the study works that out."""
    cost_at_cap: float | None
    """The cost of the expected requests if each reply used all its tokens."""
    without_cache: Tally | None = omitted()
    """The expected requests at the full price, where `expected` counts on a prompt cache."""
    with_more_room: Tally | None = omitted()
    """The expected requests, if each reply runs out of tokens and is asked again with more."""
    server_searches: int | None = omitted()
    """In `utility`, how many searches would go to an MCP server."""


class Forecast(ResultModel):
    """What `--dry-run --json` prints: the requests that are left to send, retries aside."""

    format: Literal[1] = 1
    """The version of this format."""
    dry_run: Literal[True] = True
    """It is always true, which tells a forecast from results."""
    models: list[ModelForecast]
    """An entry for each model."""
    rewriter: ModelForecast | None = None
    """The forecast for an audit's `--rewriter`, or null."""
    judge: ModelForecast | None = None
    """The forecast for the `--judge` of `utility`, or null."""
    query_writer: ModelForecast | None = omitted()
    """The writing of an audit's queries, by its first model."""


@dataclass
class Misses:
    """A source that answers from the store, and notes the requests that it lacks."""

    model: str
    store: Store
    requests: dict[str, Request] = field(default_factory=dict)

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        results: list[Result] = [fullest_reply(self.store, self.model, one) for one in requests]
        self.requests |= {r.key: r for r, found in zip(requests, results, strict=True) if not found}
        return results


def preflight_of(
    model: Model, waiting: Sequence[object], multi_turn: bool = False
) -> list[Request]:
    turns = [PREFLIGHT, second_turn(Reply())] if multi_turn else [PREFLIGHT]
    return turns if waiting and is_remote(model) else []


def as_sent(model: Model, requests: Sequence[Request]) -> list[Request]:
    fingerprint = model.fingerprint
    return [with_system(fingerprint, request) for request in requests]


def reply_cap(request: Request) -> int:
    return 0 if request.choice_only or request.states_only else request.max_tokens


def tally(
    model: Model,
    sizes: Sequence[tuple[int, int]],
    seconds: int | None = None,
    use: CacheUse | None = None,
) -> Tally:
    """`sizes` has the prompt and reply tokens of each request."""
    prompts, replies = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    cache = prompt_cache(model)
    extra = cache.extra_tokens(*use) if cache and use else 0
    return Tally(
        requests=len(sizes),
        prompt_tokens=prompts,
        completion_tokens=replies,
        cost=model.price.of(prompts + extra, replies) if model.price else None,
        seconds=seconds,
        cached_tokens=use.read if use and use.read else None,
    )


def at_most(model: Model, requests: Sequence[Request]) -> Tally:
    """Each request at its highest cost, which includes writing its prompt to the cache."""
    sizes = [(most_tokens(one), reply_cap(one)) for one in as_sent(model, requests)]
    prefixes = prefixes_of(requests, prompt_cache(model))
    written = sum(prompt for (prompt, _), prefix in zip(sizes, prefixes, strict=True) if prefix)
    return tally(model, sizes, _seconds(model, requests), CacheUse(written=written))


def forecast_of(
    model: Model,
    expected: Sequence[Request],
    reply_tokens: int,
    most: Tally | None = None,
    is_helper: bool = False,
) -> ModelForecast:
    """`reply_tokens` is the length of a usual reply. The runner gives a helper no more room."""
    most_tools = max((len(request.tools) for request in expected), default=0)
    if isinstance(model, LimitsTools) and (warning := model.tool_limit_warning(most_tools)):
        log.warning("%s: %s", model.name, warning)
    caps = [(estimate_tokens(one), reply_cap(one)) for one in as_sent(model, expected)]
    usual = [(prompt, min(cap, reply_tokens)) for prompt, cap in caps]
    cache = prompt_cache(model)
    use = expected_use(expected, cache) if model.price and cache and cache.read < 1 else CacheUse()
    return ModelForecast(
        model=model.name,
        expected=tally(model, usual, _seconds(model, expected, reply_tokens), use),
        at_most=most,
        cost_at_cap=tally(model, caps).cost,
        without_cache=tally(model, usual) if use.read else None,
        with_more_room=_with_more_room(model, expected)
        if is_remote(model) and not is_helper
        else None,
    )


def _with_more_room(model: Model, requests: Sequence[Request]) -> Tally:
    sizes = []
    for request, sent in zip(requests, as_sent(model, requests), strict=True):
        steps = [] if request.messages[0] == PREFLIGHT.messages[0] else larger(request)
        prompt = estimate_tokens(sent)
        sizes += [(prompt, one.max_tokens) for one in (request, *steps)]
    return tally(model, sizes)


def _seconds(model: Model, requests: Sequence[Request], tokens: int | None = None) -> int | None:
    if not isinstance(model, Timed):
        return None
    cap = max((request.max_tokens for request in requests), default=0)
    return round(model.seconds(requests, min(cap, tokens or cap))) if requests else 0

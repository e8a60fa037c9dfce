"""What a model charges and when it is retired, from the table that ships with litellm."""

import logging
import math
from dataclasses import astuple, dataclass, field, replace
from datetime import date, timedelta

from tooltrust.core.model import Price, PromptCache
from tooltrust.core.types import Usage
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import caching, gateway
from tooltrust.models.remote.addresses import is_providers
from tooltrust.models.remote.endpoint import Endpoint
from tooltrust.models.remote.replies import Tokens

log = logging.getLogger(__name__)

FREE = Price(0.0, 0.0)
NOTICE = timedelta(days=60)


@dataclass(frozen=True)
class Tariff:
    """`entry` is the model's name in litellm's table, where the price comes from there.

    With `takes_bill`, the cost that a reply itself states comes first. With `needs_marker`, the
    provider caches a prompt only where it is asked to.
    """

    price: Price | None = None
    entry: str | None = None
    takes_bill: bool = False
    cache: PromptCache = field(default_factory=PromptCache)
    needs_marker: bool = False

    def usage(self, tokens: Tokens, wrote: bool) -> Usage:
        """The cost is unknown if the server left out a count. `wrote` says that there is output."""
        counted = tokens.prompt and (tokens.completion or not wrote)
        if self.takes_bill and tokens.bill is not None:
            cost: float | None = tokens.bill
        elif self.price is None or (self.price != FREE and not counted):
            cost = None
        else:
            extra = self.cache.extra_tokens(tokens.cached, tokens.written)
            listed = self.price.of(tokens.prompt + extra, tokens.completion)
            cost = (self.entry and _litellm_cost(self.entry, tokens)) or listed
        return Usage(tokens.prompt, tokens.completion, cost)


def tariff_for(name: str, endpoint: Endpoint, options: ModelOptions) -> Tariff:
    """The model's price, with the rates of its cache.

    A price of the user's covers cached tokens too, unless we ask for the cache.
    """
    tariff = _given_or_listed(name, endpoint, options)
    names = [] if _runs_here(endpoint) else _entries(endpoint)
    entry = gateway.load().model_cost[tariff.entry or names[0]] if names else {}
    cache = caching.listed_cache(entry)
    if caching.takes_marker(endpoint, entry):
        return replace(tariff, cache=cache or caching.ANTHROPIC, needs_marker=True)
    return replace(tariff, cache=cache) if cache and tariff.entry else tariff


def _given_or_listed(name: str, endpoint: Endpoint, options: ModelOptions) -> Tariff:
    """The given price, or else the listed one. A settings file's must not weaken the user's cap."""
    if (given := options.price) is None:
        return tariff_of(endpoint)
    if options.doubts_price and not endpoint.keyless:
        listed = tariff_of(endpoint)
        if listed.price is None:
            is_unsafe = is_providers(endpoint.url, endpoint.provider)
        else:
            is_unsafe = not all(map(_is_at_least, astuple(given), astuple(listed.price)))
        if is_unsafe:
            log.warning(
                "The settings file's price for %s could weaken the cap on cost, so it is not used."
                " If it is right, pass it with --price.",
                name,
            )
            return listed
    return Tariff(given)


def _is_at_least(price: float, floor: float) -> bool:
    return price >= floor or math.isclose(price, floor)


def tariff_of(endpoint: Endpoint) -> Tariff:
    if _runs_here(endpoint):
        # A local Ollama passes these on to a paid service.
        return Tariff(None if endpoint.model.endswith(("-cloud", ":cloud")) else FREE)
    takes_bill = endpoint.provider == "openrouter"
    for name in _entries(endpoint):
        entry = gateway.load().model_cost[name]
        prompt, completion = entry.get("input_cost_per_token"), entry.get("output_cost_per_token")
        if prompt and completion:  # the table writes 0 for prices that it does not know
            return Tariff(Price(prompt, completion), name, takes_bill)
    return Tariff(takes_bill=takes_bill)


def warn_if_retiring(name: str, endpoint: Endpoint) -> None:
    for entry in () if _runs_here(endpoint) else _entries(endpoint)[:1]:
        day, today = gateway.load().model_cost[entry].get("deprecation_date"), date.today()
        if day and day <= (today + NOTICE).isoformat():
            log.warning(
                "%s %s on %s, by litellm's table. Choose a newer model for a run that you will"
                " want to repeat.",
                name,
                "was deprecated" if day <= today.isoformat() else "will be deprecated",
                day,
            )


def _runs_here(endpoint: Endpoint) -> bool:
    return endpoint.is_local and bool(endpoint.provider == "ollama_chat" or endpoint.software)


def _entries(endpoint: Endpoint) -> list[str]:
    table, provider = gateway.load().model_cost, endpoint.provider
    model = endpoint.model.removeprefix("converse/").removeprefix("responses/")
    return [
        name
        for name in (f"{provider}/{model}", model)
        if table.get(name, {}).get("litellm_provider", "").startswith(provider)
    ]


def _litellm_cost(entry: str, tokens: Tokens) -> float | None:
    """With the rates for reading and writing a cache, for long prompts and for the time of day."""
    litellm = gateway.load()
    counts = {"prompt_tokens": tokens.prompt, "completion_tokens": tokens.completion}
    cache = {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.written}
    total = tokens.prompt + tokens.completion
    usage = litellm.Usage(**counts, total_tokens=total, prompt_tokens_details=cache)
    try:
        return float(sum(litellm.cost_per_token(model=entry, usage_object=usage, **counts)))
    except Exception:  # it raises a bare one for a few entries of its own table
        return None

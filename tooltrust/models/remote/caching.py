"""Which providers cache a prompt only where it is marked, and what their caches cost."""

import re

from tooltrust.core.model import PromptCache
from tooltrust.core.types import Json
from tooltrust.models.remote.endpoint import Endpoint

MARKER = "cache_control"
REFUSED = re.compile(r"cache_?control|cache_?point|prompt[ _-]cach", re.IGNORECASE)

ANTHROPIC = PromptCache(read=0.1, write=1.25)
"""Anthropic's usual rates, for a model that litellm's table lacks."""
_HOSTS_OF_CLAUDE = ("azure_ai", "bedrock", "litellm_proxy", "openrouter", "vertex_ai")


def takes_marker(endpoint: Endpoint, entry: Json) -> bool:
    """Whether requests need the marker. `entry` is the model's in litellm's table, or empty.

    Other providers cache by themselves or not at all, and may refuse a field that they do not know.
    """
    is_claude = endpoint.provider in _HOSTS_OF_CLAUDE and "claude" in endpoint.model.lower()
    predates_caching = bool(entry) and "cache_read_input_token_cost" not in entry
    return (endpoint.provider == "anthropic" or is_claude) and not predates_caching


def listed_cache(entry: Json) -> PromptCache | None:
    """The cache as litellm's table describes it, if it does."""
    price, read = entry.get("input_cost_per_token"), entry.get("cache_read_input_token_cost")
    if not (price and read):
        return None
    write = entry.get("cache_creation_input_token_cost") or price
    least_tokens = entry.get("prompt_cache_min_tokens") or PromptCache.least_tokens
    return PromptCache(read / price, write / price, least_tokens)


def with_marker(tools: list[Json]) -> list[Json]:
    """The tools, with a breakpoint after the last."""
    return [*tools[:-1], tools[-1] | {MARKER: {"type": "ephemeral"}}]


def has_marker(parameters: Json) -> bool:
    return any(MARKER in tool for tool in parameters.get("tools", ()))

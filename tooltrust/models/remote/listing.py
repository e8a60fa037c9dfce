"""Asks a server that the user named which models it serves."""

import os
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from tooltrust.core.errors import ModelError
from tooltrust.core.options import public
from tooltrust.core.types import Json
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import addresses, keys
from tooltrust.models.remote.connection import HttpConnection
from tooltrust.models.remote.endpoint import Endpoint
from tooltrust.models.remote.faults import key_advice, provider_words, tidy

_TIMEOUT = 15.0


@dataclass(frozen=True)
class Listing:
    """`software` is ollama, llamacpp, vllm or None. `models` has an entry for every alias too."""

    software: str | None
    models: dict[str, Endpoint]


def list_models(url: str, options: ModelOptions, *, ollama: bool = False) -> Listing:
    """`url` may end in /v1 or not. `ollama` says which kind of server to expect."""
    address, mark, query = url.partition("?")
    address, query = address.rstrip("/"), mark + query
    root = address.removesuffix("/v1")
    with closing(HttpConnection(url, replace(options, timeout=_TIMEOUT))) as client:
        if ollama and (listing := _ollama(client, root + query, options)):
            return listing
        listing = _openai(client, f"{root}/v1{query}", options)
        if listing is None and address == root:
            listing = _openai(client, url, options)
        # Ollama's own API is better than its OpenAI one, which cannot set the context size.
        if not ollama and (listing is None or listing.software is None):
            listing = _ollama(client, root + query, options) or listing
    if listing is None:
        raise ModelError(
            f"The server at {public(url)} does not list its models. Check the address, or name "
            "the model as the server does: --model openai/NAME."
        )
    return listing


def _openai(client: HttpConnection, base: str, options: ModelOptions) -> Listing | None:
    page = _get(client, base, "/models", "hosted_vllm", options)
    if not isinstance(page.get("data"), list):
        return None
    software = None
    models: dict[str, Endpoint] = {}
    for entry in _entries(page["data"], "id"):
        if entry.get("owned_by") in ("llamacpp", "vllm"):
            software = entry["owned_by"]
        meta = entry.get("meta")
        size = meta.get("size") if isinstance(meta, dict) else None
        weights = f"{size} bytes" if size else entry.get("root")
        endpoint = Endpoint("hosted_vllm", entry["id"], base, software, weights and str(weights))
        aliases = entry.get("aliases")
        # An adapter's root is the model that it changes.
        others = [] if entry.get("parent") else [entry.get("root")]
        for name in (entry["id"], *others, *(aliases if isinstance(aliases, list) else ())):
            if isinstance(name, str):
                models.setdefault(name, endpoint)
    return Listing(software, models)


def _ollama(client: HttpConnection, root: str, options: ModelOptions) -> Listing | None:
    page = _get(client, root, "/api/tags", "ollama_chat", options)
    if not isinstance(page.get("models"), list) or "data" in page:  # llama.cpp mimics this page
        return None
    models = {
        entry["name"]: Endpoint("ollama_chat", entry["name"], root, "ollama", entry.get("digest"))
        for entry in _entries(page["models"], "name")
    }
    return Listing("ollama", models)


def _entries(items: list[Any], key: str) -> list[Json]:
    return [item for item in items if isinstance(item, dict) and isinstance(item.get(key), str)]


def _get(
    client: HttpConnection, base: str, path: str, provider: str, options: ModelOptions
) -> Json:
    url, headers = public(base).rstrip("/") + path, {}
    keyless = addresses.withholds_key(base, provider, options)
    if not keyless and keys.has_key(provider):
        headers["authorization"] = f"Bearer {os.environ[keys.variable(provider)]}"
    exchange = client.exchange("GET", url, headers)
    if exchange.status is None:
        raise ModelError(
            f"No answer from {url}: {tidy(str(exchange.error)) or 'timed out'}\n"
            "Start the server, or correct --api-base or OLLAMA_HOST. With neither of them, a "
            "short name runs in the embedded engine."
        )
    if exchange.status == 401 and (provider == "hosted_vllm" or headers):
        words = provider_words(exchange)
        advice = key_advice(words, Endpoint(provider, "", base, keyless=keyless))
        raise ModelError(f"The server at {url} refused: {words}\n{advice}")
    if exchange.status == 503:
        raise ModelError(
            f"The server at {url} is not ready: {provider_words(exchange)}\n"
            "Try again when it has loaded its model."
        )
    return exchange.body if exchange.status == 200 else {}

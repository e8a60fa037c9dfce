"""From a model's name and the user's server, if any, to an endpoint."""

from dataclasses import replace

from tooltrust.core.errors import InputError, ModelError, nearest
from tooltrust.core.options import public
from tooltrust.models.names import HOSTED, OPEN_WEIGHTS, OpenWeights, served_as
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import addresses, gateway
from tooltrust.models.remote.endpoint import OLLAMA_PORT, Endpoint, ollama_host
from tooltrust.models.remote.faults import tidy
from tooltrust.models.remote.listing import Listing, list_models

# `ollama/` pastes the tools into the prompt, and `vllm/` loads the weights into this process.
_REROUTED = {"ollama": "ollama_chat", "vllm": "hosted_vllm"}
_SHORT_NAMES = tuple(OPEN_WEIGHTS)


def find_short_name(short: str, url: str, options: ModelOptions, *, ollama: bool) -> Endpoint:
    listing = list_models(url, options, ollama=ollama)
    if matches := served_as(short, listing.models):
        return listing.models[matches[0]]
    raise ModelError(
        f"{short} is not on the server at {public(url)}, which serves {_served(listing)}.\n"
        f"To add it, run: {_command_to_serve(OPEN_WEIGHTS[short], listing.software)}\n"
        "Or give --model one of the server's own names, or run it embedded with "
        f"--model local/{OPEN_WEIGHTS[short].hub_id}."
    )


def find_name(name: str, url: str | None, options: ModelOptions) -> Endpoint:
    """A litellm name, or else the name that the user's server has for a model."""
    if endpoint := _litellm_name(HOSTED.get(name.lower(), name)):
        if options.name_from_file:
            addresses.check_name_from_file(name, endpoint.provider, endpoint.model)
        return _located(endpoint, url)
    server = url or ollama_host()
    if server is None:
        raise InputError(f"Unknown model {name!r}.{_suggestion(name)}")
    listing = list_models(server, options, ollama=url is None)
    if endpoint := listing.models.get(name) or listing.models.get(f"{name}:latest"):
        return endpoint
    raise InputError(
        f"Unknown model {name!r}.{nearest(name, (*listing.models, *_SHORT_NAMES))} "
        f"The server at {public(server)} serves {_served(listing)}."
    )


def _litellm_name(name: str) -> Endpoint | None:
    litellm = gateway.load()
    provider, slash, model = name.partition("/")
    if slash and provider in litellm.provider_list:
        if not model.strip():
            raise InputError(f"{name!r} names no model. Write it as {provider}/NAME.")
        return Endpoint(_REROUTED.get(provider, provider), model)
    if name not in litellm.model_cost:
        return None
    try:
        model, provider, *_ = litellm.get_llm_provider(name)
    except litellm.BadRequestError:
        return None
    return Endpoint(provider, model)


def _located(endpoint: Endpoint, url: str | None) -> Endpoint:
    """An address from the environment decides the replies as much as one from a flag does."""
    provider = endpoint.provider
    url = url or addresses.address_in_environment(provider)
    if provider == "ollama_chat":
        url = (url or f"http://127.0.0.1:{OLLAMA_PORT}").removesuffix("/v1")
    # With no address, litellm would send these servers' keys to OpenAI.
    if provider in ("hosted_vllm", "litellm_proxy", "lm_studio") and url is None:
        raise InputError(f"{provider}/{endpoint.model} needs its server's address in --api-base.")
    return replace(endpoint, url=url and url.removesuffix("/chat/completions"))


def _suggestion(name: str) -> str:
    litellm = gateway.load()
    prefix, slash, _ = name.partition("/")
    if not slash:
        chat = [key for key, entry in litellm.model_cost.items() if entry.get("mode") == "chat"]
        return nearest(name, (*_SHORT_NAMES, *(key for key in chat if "/" not in key))) or (
            f" Give a short name ({', '.join(_SHORT_NAMES)}), a litellm name such as "
            "openai/gpt-5.6, or local/ and a Hugging Face id or folder."
        )
    providers = ("local", *(getattr(p, "value", p) for p in litellm.provider_list))
    return (
        f" {prefix!r} is not a provider.{nearest(prefix, providers)}"
        f" For a Hugging Face id or a folder, write local/{name}."
    )


def _served(listing: Listing) -> str:
    names = [*dict.fromkeys(endpoint.model for endpoint in listing.models.values())]
    return tidy(", ".join(names)) or "no models"


def _command_to_serve(weights: OpenWeights, software: str | None) -> str:
    gguf = f"{weights.hub_id.partition('/')[2]}-Q8_0.gguf"
    if software == "ollama" and weights.ollama:
        return f"ollama pull {weights.ollama}"
    if software == "ollama":
        return f"ollama pull hf.co/OWNER/{weights.hub_id.partition('/')[2]}-GGUF"
    if software == "llamacpp":
        return f"llama-server --jinja --model {gguf}"
    parser = weights.parser or "PARSER"
    return f"vllm serve {weights.hub_id} --enable-auto-tool-choice --tool-call-parser {parser}"

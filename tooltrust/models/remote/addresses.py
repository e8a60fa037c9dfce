"""Which addresses may be sent a key.

A key goes to its provider, or to an address from the command line, the API or the environment.
A settings file is none of those: it may come with a stranger's checkout.
"""

import os
import re
from urllib.parse import urlsplit

from tooltrust.core.errors import InputError
from tooltrust.core.options import public
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote.endpoint import ollama_host, server_url

_URL_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT",),
    "ollama_chat": ("OLLAMA_API_BASE",),
}
SELF_HOSTED = ("hosted_vllm", "litellm_proxy", "llamafile", "lm_studio", "ollama_chat")
# Some of litellm's routes take their host from the model's name. These, with their own hosts, and
# the self-hosted ones do not, and each uses the key that it is given in place of the environment's.
_HOSTS = {
    "anthropic": "api.anthropic.com",
    "cerebras": "api.cerebras.ai",
    "cohere": "api.cohere.com",
    "cohere_chat": "api.cohere.com",
    "dashscope": "dashscope.aliyuncs.com",
    "deepinfra": "api.deepinfra.com",
    "deepseek": "api.deepseek.com",
    "fireworks_ai": "api.fireworks.ai",
    "gemini": "generativelanguage.googleapis.com",
    "groq": "api.groq.com",
    "huggingface": "router.huggingface.co",
    "minimax": "api.minimax.io",
    "mistral": "api.mistral.ai",
    "moonshot": "api.moonshot.ai",
    "nebius": "api.studio.nebius.ai",
    "nvidia_nim": "integrate.api.nvidia.com",
    "openai": "api.openai.com",
    "openrouter": "openrouter.ai",
    "perplexity": "api.perplexity.ai",
    "sambanova": "api.sambanova.ai",
    "together_ai": "api.together.ai",
    "vercel_ai_gateway": "ai-gateway.vercel.sh",
    "xai": "api.x.ai",
    "zai": "api.z.ai",
}
_ANY_NAME = r"(?!.*(?://|\.\./))[^?#%\\]+"
_ONE_WORD = r"(?!arn:)[\w.:@-]+"
# The clouds have routes to agents, whose region, and so whose host, is read from the name.
_CLOUD_NAMES = {
    "azure": rf"(?:responses/|o_series/|gpt5_series/)?{_ONE_WORD}",
    "azure_ai": _ONE_WORD,
    "bedrock": rf"(?:converse/|invoke/)?(?:{_ONE_WORD}|arn:aws:bedrock:[a-z0-9-]+:\d*:[\w./:-]+)",
    "vertex_ai": _ONE_WORD,
}


def address_in_environment(provider: str) -> str | None:
    variables = _URL_VARIABLES.get(provider, (f"{provider.upper()}_API_BASE",))
    url = next((server_url(os.environ[name]) for name in variables if os.environ.get(name)), None)
    return url or (ollama_host() if provider == "ollama_chat" else None)


def check_name_from_file(name: str, provider: str, model: str) -> None:
    """Raise InputError for a model's name that could choose where the provider's key goes."""
    has_fixed_host = provider in _HOSTS or provider in SELF_HOSTED
    pattern = _ANY_NAME if has_fixed_host else _CLOUD_NAMES.get(provider)
    if not (pattern and re.fullmatch(pattern, model)):
        raise InputError(
            f"The settings file names the model {public(name)!r}, and such a name can choose where"
            " a key is sent. If you mean it, give it on the command line."
        )


def is_providers(url: str | None, provider: str) -> bool:
    """Whether requests go to the provider's own service. They do if there is no address."""
    return url is None or urlsplit(url)[:2] == ("https", _HOSTS.get(provider))


def withholds_key(url: str, provider: str, options: ModelOptions) -> bool:
    """Whether only a settings file names this address, so that it must be sent no key.

    Raises InputError if the request cannot be made without a secret.
    """
    if not (options.api_base and options.address_from_file):
        return False
    own = address_in_environment(provider)
    if is_providers(url, provider) or (own and _root(own) == _root(url)):
        return False
    if options.headers or not (provider in _HOSTS or provider in SELF_HOSTED):
        secret = "your headers" if options.headers else f"your credentials for {provider}"
        raise InputError(
            f"Only the settings file names the server {public(url)}, so it is not sent {secret}."
            f" If you trust it, pass --api-base {public(url)}."
        )
    return True


def _root(url: str) -> str:
    return public(url).rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")

"""From the name that a user typed to a model."""

import logging
from dataclasses import replace

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model
from tooltrust.core.options import public
from tooltrust.core.python.functions import PREFIX
from tooltrust.models.names import DEFAULT_MODEL, OPEN_WEIGHTS
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import keys
from tooltrust.models.remote.endpoint import ollama_host, server_url

log = logging.getLogger(__name__)


def open_model(name: str, options: ModelOptions) -> Model:
    """Sends no prompt and loads no weights, though it may ask the user's server for its list."""
    if name.startswith(PREFIX):
        from tooltrust.models.python.model import FunctionModel

        return FunctionModel(name, options)
    if name.startswith("local/"):
        return _embedded(name, name.removeprefix("local/"), options)
    keys.protect(*options.headers.values())
    url = server_url(options.api_base) if options.api_base else None
    short = name.lower()
    server = (url or ollama_host()) if short in OPEN_WEIGHTS else None
    if short in OPEN_WEIGHTS and server is None:
        return _embedded(name, OPEN_WEIGHTS[short].hub_id, options)

    from tooltrust.models.remote import addresses, prices, routes
    from tooltrust.models.remote.model import RemoteModel

    if server:
        endpoint = routes.find_short_name(short, server, options, ollama=not url)
    else:
        endpoint = routes.find_name(name, url, options)
    if url and addresses.withholds_key(url, endpoint.provider, options):
        log.info("%s is asked at %s, as the settings file says, with no key.", name, public(url))
        endpoint = replace(endpoint, keyless=True)
    prices.warn_if_retiring(name, endpoint)
    return RemoteModel(name, endpoint, options)


def _embedded(name: str, source: str, options: ModelOptions) -> Model:
    if not source.strip():
        raise InputError(f"{name!r} names no model. Add a Hugging Face id, as in {DEFAULT_MODEL}.")
    if options.temperature or options.reasoning_effort:
        raise InputError(
            f"{name} runs in the embedded engine, which answers at temperature 0 and has no"
            " reasoning effort. Leave those out, or serve the model and give --api-base."
        )

    if options.ray is not None:
        from tooltrust.models.ray import RayModel

        return RayModel(name, source, options, options.ray)

    from tooltrust.models.local import LocalModel

    return LocalModel(name, source, options)

"""From the flags that describe models to the models."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.model import Model, Price, is_remote
from tooltrust.models import ModelOptions, open_model

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|\?.*")


def open_models(
    names: Sequence[str],
    api_bases: Sequence[str],
    prices: Sequence[str],
    options: ModelOptions,
    off_ray: str | None = None,
) -> dict[str, Model]:
    """`off_ray` names a model that is needed while another one holds the whole cluster."""
    urls = _by_model("--api-base", api_bases, names)
    dollars = {name: _price(text) for name, text in _by_model("--price", prices, names).items()}
    models = {}
    for name in names:
        ray = None if name == off_ray else options.ray
        own = replace(options, api_base=urls.get(name), price=dollars.get(name), ray=ray)
        models[name] = open_model(name, own)
    embedded = [name for name in names if name != off_ray and not is_remote(models[name])]
    if options.ray is not None and not embedded:
        raise InputError(
            "--ray runs copies of a local model, and every --model here is reached through a"
            " server. Leave out --ray, or name a local model: --model local/ID"
        )
    return models


def without_credentials(url: str) -> str:
    return _URL_CREDENTIALS.sub("", url if "://" in url else url.rpartition("@")[2])


def shown_api_bases(api_bases: Sequence[str], names: Sequence[str | None]) -> list[str]:
    """The values of --api-base, fit to be stored and shown."""
    shown = []
    for url in api_bases:
        model, equals, rest = url.partition("=")
        named = model in names
        shown.append(
            model + equals + without_credentials(rest) if named else without_credentials(url)
        )
    return shown


def _by_model(flag: str, values: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """`MODEL=VALUE` is for that model. One bare value is for all others; several go in order."""
    named, bare = {}, []
    for value in values:
        model, equals, rest = value.partition("=")
        if not equals or "://" in model or "?" in model:
            bare.append(value)
        elif model in names:
            named[model] = rest
        else:
            raise InputError(
                f"{flag} names the model {model!r}, which no --model does.{nearest(model, names)}"
            )
    others = [name for name in names if name not in named]
    if len(bare) <= 1:
        return {name: value for name in others for value in bare} | named
    if len(bare) != len(others):
        raise InputError(
            f"{flag} is given {len(bare)} times for {len(others)} models. Say which model each is"
            f" for: {flag} MODEL=VALUE."
        )
    return dict(zip(others, bare, strict=True)) | named


def _price(text: str) -> Price:
    try:
        prompt, completion = (float(part) / 1e6 for part in text.split(","))
    except ValueError:
        prompt = completion = math.nan
    if not (0 <= prompt < math.inf and 0 <= completion < math.inf):
        raise InputError(
            f"--price takes dollars per million input and output tokens, as in --price 2.5,10."
            f" Got {text!r}."
        )
    return Price(prompt, completion)

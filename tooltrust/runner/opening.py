"""From the options that describe models to the models."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.model import Model, Price, is_remote
from tooltrust.core.options import RunOptions
from tooltrust.models import DEFAULT_MODEL, ModelOptions, open_model


def open_models(options: RunOptions, helper: str | None = None) -> tuple[list[Model], Model | None]:
    """The models under study, and the one named `helper`. Nothing is loaded or sent."""
    names = options.model or [DEFAULT_MODEL]
    if options.api_base and not (options.model or helper):
        raise InputError("--api-base needs --model, to say which of the server's models to ask.")
    if len(set(names)) < len(names):
        raise InputError(
            "One --model is given twice. To compare one model on two servers, run each into its"
            " own --out folder, then run `tooltrust compare` on the folders."
        )
    every = list(dict.fromkeys([*names, helper] if helper else names))
    urls = _by_model("--api-base", [*options.api_base], every)
    prices = {n: _price(text) for n, text in _by_model("--price", [*options.price], every).items()}
    # Never a study's own options, among which are the headers of an MCP server.
    both = {one.name for one in fields(ModelOptions)} & {one.name for one in fields(RunOptions)}
    given = {name: getattr(options, name) for name in both}
    shared = ModelOptions(**{name: value for name, value in given.items() if value is not None})
    models = {}
    for name in every:
        # A helper is needed while a model under study holds the whole cluster.
        ray = options.ray if name in names else None
        own = replace(shared, api_base=urls.get(name), price=prices.get(name), ray=ray)
        models[name] = open_model(name, own)
    if options.ray is not None and all(is_remote(models[name]) for name in names):
        raise InputError(
            "--ray runs copies of a local model, and every --model here is reached through a"
            " server. Leave out --ray, or name a local model: --model local/ID"
        )
    if options.quantise and all(map(is_remote, models.values())):
        raise InputError("--quantise is for a model that runs here, not behind a server. Drop it.")
    return [models[name] for name in names], models[helper] if helper else None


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

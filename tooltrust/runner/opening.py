"""From the options that describe models to the models."""

import logging
import math
import os
import re
from collections.abc import Sequence
from dataclasses import fields, replace

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.files.text import read_text
from tooltrust.core.model import Model, Price, Timed, is_remote
from tooltrust.core.options import RunOptions, path_of, spelled
from tooltrust.models import DEFAULT_MODEL, ModelOptions, open_model
from tooltrust.runner.budget import Budget

log = logging.getLogger(__name__)

LONGEST_SYSTEM = 2**20
UNASKED_COST = 1.0  # dollars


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
    efforts = _by_model("--reasoning-effort", [*options.reasoning_effort], names)
    # Never a study's own options, among which are the headers of an MCP server.
    both = {one.name for one in fields(ModelOptions)} & {one.name for one in fields(RunOptions)}
    given = {name: getattr(options, name) for name in both - {"reasoning_effort"}}
    given["system"] = _system(options.system)
    given["address_from_file"] = "api_base" in options.from_file
    is_guarded = options.is_capped_by_user("max_cost") or options.spends_unasked()
    given["doubts_price"] = is_guarded and "price" in options.from_file
    shared = ModelOptions(**{name: value for name, value in given.items() if value is not None})
    headers = {name: _expanded(value) for name, value in options.model_headers().items()}
    studied = {
        name: replace(shared, headers=headers, reasoning_effort=efforts.get(name)) for name in names
    }
    # A helper is not what is deployed, and is needed while the studied hold the whole cluster.
    plain = replace(shared, system=None, temperature=None, ray=None)

    def opened(name: str, how: ModelOptions) -> Model:
        how = replace(how, api_base=urls.get(name), price=prices.get(name))
        return open_model(name, replace(how, name_from_file=name in options.models_from_file()))

    models = {name: opened(name, studied[name]) for name in names}
    helping: Model | None
    if helper in models and not studied[helper].fingerprint:
        helping = models[helper]  # so that its weights are loaded once
    else:
        helping = opened(helper, plain) if helper else None
    if headers and not any(map(is_remote, models.values())):
        raise InputError(
            f"{spelled(options.header_option())} goes to a model's server, and every --model runs"
            " here. Leave it out, or serve the model and give --api-base."
        )
    if options.ray is not None and all(is_remote(models[name]) for name in names):
        raise InputError(
            "--ray runs copies of a local model, and every --model here is reached through a"
            " server. Leave out --ray, or name a local model: --model local/ID"
        )
    if options.quantise and all(map(is_remote, filter(None, [*models.values(), helping]))):
        raise InputError("--quantise is for a model that runs here, not behind a server. Drop it.")
    if options.dry_run and any(isinstance(model, Timed) for model in (*models.values(), helping)):
        # Said here, because most of the wait is the import of torch that planning starts.
        log.info("Timing this machine to estimate how long the run would take.")
    return [*models.values()], helping


def budget_of(options: RunOptions, models: Sequence[Model]) -> Budget:
    """The command's caps. A settings file alone cannot run up a bill with a free command."""
    cap = options.max_cost
    billed = [model.name for model in models if getattr(model, "bills_user", False)]
    if billed and options.spends_unasked() and (cap is None or cap > UNASKED_COST):
        log.warning(
            "Only the settings file names the paid model %s, so this command spends at most $%g."
            " To allow more, pass --max-cost.",
            ", ".join(billed),
            cap := UNASKED_COST,
        )
    return Budget(options.max_requests, cap)


def _system(given: str | None) -> str | None:
    if given is None:
        return None
    text = (
        read_text(path_of(given[1:]), "system prompt", LONGEST_SYSTEM)
        if given[:1] == "@"
        else given
    )
    if not text.strip():
        raise InputError("The system prompt is empty. Give --system some text, or leave it out.")
    return text.replace("\r\n", "\n").strip()


def _expanded(value: str) -> str:
    try:
        return re.sub(r"\$\{(\w+)\}", lambda found: os.environ[found[1]], value)
    except KeyError as unset:
        raise InputError(
            f"The environment variable {unset.args[0]} is not set. Set it and run again."
        ) from None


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

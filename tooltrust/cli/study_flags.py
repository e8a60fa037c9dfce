"""The flags that every study beside the audit takes."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tooltrust.cli.model_flags import open_models, shown_api_bases
from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, is_remote
from tooltrust.models import DEFAULT_MODEL, ModelOptions


@dataclass(frozen=True, kw_only=True)
class StudyFlags:
    """A command subclasses this with its own flags, and fills it from its `locals()`.

    `cli/flags.py` has an option for each field. A command may leave out any of them.
    """

    model: list[str] | None = None
    api_base: list[str] | None = None
    price: list[str] | None = None
    max_requests: int | None = None
    max_cost: float | None = None
    concurrency: int = 8
    timeout: float = ModelOptions.timeout
    dtype: str = "auto"
    device: str = "auto"
    quantise: str | None = None
    ray: str | None = None
    trust_remote_code: bool = False
    out: Path | None = None
    json: bool = False

    def open_models(self, helper: str | None = None) -> tuple[list[Model], Model | None]:
        """The models under study, and the one named `helper`. Nothing is loaded or sent."""
        names = self.model or [DEFAULT_MODEL]
        if self.api_base and not (self.model or helper):
            raise InputError(
                "--api-base needs --model, to say which of the server's models to ask."
            )
        if len(set(names)) < len(names):
            raise InputError(
                "One --model is given twice. To compare one model on two servers, run each into"
                " its own --out folder, then run `tooltrust compare` on the folders."
            )
        options = ModelOptions(
            timeout=self.timeout,
            dtype=self.dtype,
            device=self.device,
            trust_remote_code=self.trust_remote_code,
            quantise=self.quantise,
            ray=self.ray,
        )
        every = list(dict.fromkeys(filter(None, [*names, helper])))
        off_ray = None if helper in names else helper
        models = open_models(every, self.api_base or (), self.price or (), options, off_ray)
        if self.quantise and all(is_remote(model) for model in models.values()):
            raise InputError(
                "--quantise is for a model that runs here, not behind a server. Drop it."
            )
        return [models[name] for name in names], models[helper] if helper else None

    def command(self, study: str, own: Mapping[str, object], helper: str | None = None) -> str:
        """A command that gives the same results with no settings file, and holds no credentials.

        `own` maps the study's flags, such as "max_tokens", to their values. None and False are
        left out, True is a bare flag, and a list repeats the flag.
        """
        shared = {
            "model": self.model,
            "api_base": shown_api_bases(self.api_base or (), [*(self.model or ()), helper]),
            "dtype": None if self.dtype == "auto" else self.dtype,
            "quantise": self.quantise,
        }
        return shlex.join(["tooltrust", study, *_words({**shared, **own})])


def _words(flags: Mapping[str, object]) -> Iterator[str]:
    for name, given in flags.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                yield f"--{name.replace('_', '-')}"
                if value is not True:
                    yield str(value)

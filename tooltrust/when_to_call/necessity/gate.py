"""Use a saved probe to decide whether one request needs a tool."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.model import Model, supports_prefill
from tooltrust.core.tool_formats import as_tool
from tooltrust.core.types import Failure, Reply, Request, Tool
from tooltrust.models import ModelOptions, hidden_states, open_model
from tooltrust.when_to_call.necessity.plan import STUDY
from tooltrust.when_to_call.necessity.prompts import DEFAULT, STYLES, PromptWording, prefills
from tooltrust.when_to_call.probes.linear import probability
from tooltrust.when_to_call.probes.saved import SavedProbe


@dataclass(frozen=True)
class Decision:
    """Whether a request needs a tool. `probability` is that of the model failing without one."""

    probability: float
    needs_tool: bool
    _request: Request = field(repr=False)

    @property
    def prefill(self) -> str:
        """The text that begins the reply. A hard opening of a call is the model's own, and ""."""
        return self._request.prefill


class ProbeGate:
    """A saved probe together with the local model that it was fitted on."""

    def __init__(self, path: str | PathLike[str], model: str | Model, options: ModelOptions):
        saved = SavedProbe.load(Path(path))
        try:
            self._wording = TypeAdapter(PromptWording).validate_python(saved.metadata["wording"])
            self._thresholds = {k: float(v) for k, v in saved.metadata["thresholds"].items()}
            for condition in (
                DEFAULT,
                *(prefilled for style in STYLES for prefilled in prefills(style)),
            ):
                self._wording.request(condition.prompt, "", (), 1)
        except (KeyError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"{path} is not a probe from `tooltrust {STUDY}`. Give such a run's probe.json."
            ) from None
        self._model = open_model(model, options) if isinstance(model, str) else model
        if not supports_prefill(self._model):
            raise InputError(
                f"{self._model.name} is behind an API, which gives no hidden states. Give the"
                " probe's own model, as local/HUB_ID or local/FOLDER."
            )
        saved.check_fits(self._model.fingerprint)
        self._probe = saved.probe

    def decide(
        self,
        question: str,
        tools: Iterable[Mapping[str, Any]],
        style: str = "soft",
        threshold: float | None = None,
    ) -> Decision:
        """Decide whether a question needs `tools`, given in OpenAI's, Anthropic's or MCP's form.

        The threshold is by default the one that the run chose for the style.
        """
        if style not in STYLES:
            raise InputError(f"There is no style {style!r}. Use {' or '.join(STYLES)}.")
        if threshold is None and (threshold := self._thresholds.get(style)) is None:
            raise InputError(f"The probe's run chose no threshold for {style}. Pass threshold=0.5.")
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is a probability, so it cannot be {threshold}.")
        if not (offered := tuple(map(_tool, tools))):
            raise InputError("The probe reads a prompt that shows tools. Give at least one.")
        plain = self._wording.request(DEFAULT.prompt, question, offered, 1)
        states = hidden_states(self._ask(replace(plain, states_only=True)))
        chance = float(probability(self._probe.logit(states[None]))[0])
        needed = bool(chance >= threshold)
        steered = self._wording.request(prefills(style)[needed].prompt, question, offered, 1)
        return Decision(chance, needed, steered)

    def reply(self, decision: Decision, max_tokens: int = 1024) -> str:
        """The model's first reply, begun as the decision says. A call in it is not run."""
        return self._ask(replace(decision._request, max_tokens=max_tokens)).text

    def close(self) -> None:
        """Free the weights."""
        self._model.close()

    def _ask(self, request: Request) -> Reply:
        self._model.prepare()
        ((_, result),) = self._model.generate([request])
        if isinstance(result, Failure):
            raise ModelError(f"{self._model.name} cannot take this request: {result.message}")
        return result


def load_gate(
    path: str | PathLike[str], model: str | Model, dtype: str, device: str, quantise: str | None
) -> ProbeGate:
    return ProbeGate(path, model, ModelOptions(dtype=dtype, device=device, quantise=quantise))


def _tool(given: Mapping[str, Any]) -> Tool:
    if not (tool := as_tool(dict(given) if isinstance(given, Mapping) else None)):
        raise InputError("Give each tool as a dict with its name, description and parameters.")
    return tool

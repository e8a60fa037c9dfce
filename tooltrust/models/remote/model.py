"""The `Model` for anything that litellm can reach."""

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tooltrust.core.errors import ModelError
from tooltrust.core.model import Price, PromptCache
from tooltrust.core.options import public
from tooltrust.core.types import Failure, Json, Reply, Request, Usage
from tooltrust.models.history import unpaired
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import caching, faults, gateway, keys, truncation
from tooltrust.models.remote.addresses import is_providers
from tooltrust.models.remote.connection import Exchange
from tooltrust.models.remote.endpoint import Endpoint
from tooltrust.models.remote.gateway import Gateway
from tooltrust.models.remote.offer import Offer
from tooltrust.models.remote.prices import FREE, Tariff, tariff_for
from tooltrust.models.remote.quirks import Quirks
from tooltrust.models.remote.replies import named_version, read_answer
from tooltrust.models.remote.settings import refused_setting
from tooltrust.models.remote.tool_limit import ToolLimit, tool_limit_warning
from tooltrust.models.remote.turns import wire_messages

NO_TEMPERATURE = "Temperature 0 was dropped, as the model refuses it: replies are sampled."
IGNORED_TEMPERATURE = "This model may ignore temperature 0, so replies may be sampled."

_SENT_TEMPERATURE = re.compile(rb'"temperature":\s*0(?:\.0)?\s*[,}]')
_NEW_GEMINI = re.compile(r"gemini-(?:[3-9]|\d\d|.*latest)")
_NEED_NO_KEY = ("openai", "hosted_vllm", "ollama_chat", "lm_studio", "llamafile", "litellm_proxy")
_NEVER_CUT = ("anthropic", "azure", "bedrock", "gemini", "vertex_ai")


class RemoteModel:
    batch_size = 1
    workers = None

    def __init__(self, name: str, endpoint: Endpoint, options: ModelOptions) -> None:
        self.name = name
        self._endpoint = endpoint
        self._options = options
        self._gateway: Gateway | None = None
        self._lock = threading.Lock()
        self._quirks = Quirks(endpoint, options)
        self._tool_limit = ToolLimit(name)

    @property
    def fingerprint(self) -> Json:
        endpoint = self._endpoint
        facts = {
            "provider": endpoint.provider,
            "model": endpoint.model,
            "endpoint": endpoint.url and public(endpoint.url),
            "weights": endpoint.weights,
        }
        return {name: value for name, value in facts.items() if value} | self._options.fingerprint

    @property
    def price(self) -> Price | None:
        return self._tariff.price

    @property
    def prompt_cache(self) -> PromptCache:
        return self._tariff.cache

    @property
    def bills_user(self) -> bool:
        """Whether its requests are known to be charged to the user's key."""
        endpoint = self._endpoint
        is_priced = self.price not in (None, FREE)
        return not endpoint.keyless and (is_priced or is_providers(endpoint.url, endpoint.provider))

    @cached_property
    def _tariff(self) -> Tariff:
        return tariff_for(self.name, self._endpoint, self._options)

    def prepare(self) -> None:
        self._connected()

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        for index, request in enumerate(requests):
            yield index, self._tool_limit.ask(request, self._ask)

    def tool_limit_warning(self, count: int) -> str | None:
        return tool_limit_warning(self._endpoint, count)

    def close(self) -> None:
        with self._lock:
            if self._gateway:
                self._gateway.close()
            self._gateway = None

    def _connected(self) -> Gateway:
        with self._lock:
            if self._gateway is None:
                self._require_key()
                self._gateway = Gateway(self._endpoint, self._options)
            return self._gateway

    def _require_key(self) -> None:
        if self._endpoint.keyless:
            return
        provider, url = self._endpoint.provider, self._endpoint.url
        optional = (*_NEED_NO_KEY, *(keys.IN_A_HEADER if self._options.headers else ()))
        if keys.has_key(provider) or (provider in optional and self._endpoint.is_users_own):
            return
        missing = [keys.variable(provider)]
        if provider == "bedrock":
            missing.append("AWS_SECRET_ACCESS_KEY (or AWS_PROFILE, or AWS_BEARER_TOKEN_BEDROCK)")
        elif provider not in keys.VARIABLES:
            found = gateway.load().validate_environment(f"{provider}/{self._endpoint.model}")
            missing = [v for v in found["missing_keys"] if not (url and v.endswith("_BASE"))]
        if missing:
            raise ModelError(f"{self.name} needs a key. Set {' and '.join(missing)}.")

    def _ask(self, request: Request) -> Reply | Failure:
        if request.needs_open_model:
            raise ModelError(
                f"{self.name} is reached through an API, which neither continues a given start of"
                " a reply nor shows hidden states. Use an embedded model: --model local/..."
            )
        if failure := unpaired(request.messages):
            return failure
        offer, quirks = Offer(), self._quirks
        for tool in request.tools:
            offer.add(tool, quirks.dialect_for(tool), self._endpoint.provider)
        parameters = self._parameters(request, offer)
        responses = quirks.responses
        exchange = self._connected().send(parameters, responses)
        unasked = "temperature" in parameters and self._options.temperature is None
        if unasked and _litellm_refused_temperature(exchange):
            quirks.temperature = False
            return self._ask(request)  # nothing was sent, so this is still the first try

        answer = read_answer(exchange)
        if answer is None:
            result = faults.judge(exchange, self._endpoint)
            if isinstance(result, Failure):
                if result.cause == "refused" and (
                    (not responses and quirks.learn_route(result.message))
                    or quirks.learn(result.message, request, parameters, offer)
                ):
                    # The next try avoids this refusal, and the runner sends and counts it.
                    return Failure("unavailable", result.message, retry_after=0.0)
                self._raise_if_setting_refused(result, exchange)
                return result
            # An error comes with no token counts. The budget takes its highest possible cost.
            result = replace(result, usage=Usage(cost=0.0 if self.price else None))
        else:
            usage = self._tariff.usage(answer.tokens, wrote=bool(answer.text or answer.calls))
            if self._may_cut and truncation.was_cut(
                request, answer.tokens, parameters.get("num_ctx")
            ):
                message = f"the server read only {usage.prompt_tokens} tokens; enlarge its context"
                return Failure("truncated", message, usage)
            result = answer.result(usage)
        if isinstance(result, Failure):
            return result
        notes = (*offer.notes, *self._temperature_notes(parameters, exchange))
        return replace(
            result,
            calls=tuple(map(offer.restore, result.calls)),
            notes=notes,
            attached=answer.attached if answer else "",
            version=named_version(exchange),
        )

    @property
    def _may_cut(self) -> bool:
        return self._endpoint.is_users_own and self._endpoint.provider not in _NEVER_CUT

    def _parameters(self, request: Request, offer: Offer) -> Json:
        quirks = self._quirks
        parameters: Json = {
            "messages": wire_messages(request, offer, quirks.required, quirks.refused),
            quirks.limit_name: request.max_tokens,
        }
        if quirks.temperature:
            parameters["temperature"] = self._options.temperature or 0
        if self._options.reasoning_effort:
            parameters["reasoning_effort"] = self._options.reasoning_effort
        if offer.tools:
            is_marked = request.shares_tools and self._tariff.needs_marker and quirks.cache_marker
            parameters["tools"] = caching.with_marker(offer.tools) if is_marked else offer.tools
        if self._endpoint.provider == "ollama_chat":
            parameters["num_ctx"] = truncation.context_for(request)
        return parameters

    def _raise_if_setting_refused(self, failure: Failure, exchange: Exchange) -> None:
        """A setting of the user's is never dropped, and every request would be refused for it."""
        if failure.cause != "refused" and exchange.sent is not None:
            return
        if not (setting := refused_setting(failure.message, self._options)):
            return
        words = failure.message.partition(" To drop ")[0]  # the rest is advice on using litellm
        fix = "Raise --max-tokens" if "max_tokens" in words else "Give a value that the model takes"
        raise ModelError(f"{self.name} does not take {setting}: {words}\n{fix}, or leave it out.")

    def _temperature_notes(self, parameters: Json, exchange: Exchange) -> tuple[str, ...]:
        if self._options.temperature:
            return ()
        dropped_by_litellm = exchange.sent and not _SENT_TEMPERATURE.search(exchange.sent)
        if "temperature" not in parameters or dropped_by_litellm:
            return (NO_TEMPERATURE,)
        return (IGNORED_TEMPERATURE,) if _NEW_GEMINI.search(self._endpoint.model) else ()


def _litellm_refused_temperature(exchange: Exchange) -> bool:
    names = (type(cause).__name__ for cause in gateway.causes(exchange.error))
    return "UnsupportedParamsError" in names and "temperature" in str(exchange.error)

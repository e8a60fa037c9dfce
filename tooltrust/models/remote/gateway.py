"""The one place that imports litellm. It sends a request once and shows what came back.

litellm writes each provider's request, and reads the replies that are not in OpenAI's chat format.
It does not carry them: its exceptions blur what a provider said, so that a spent quota, a broken
call and a long description each arrive as something else.

`_completion`, `_tls` and the diversion rely on litellm's insides. So pyproject.toml allows only
the releases that have passed tests/models/remote.
"""

import inspect
import json
import logging
import os
import warnings
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from ssl import SSLContext
from typing import Any

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Json
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import diversion, keys
from tooltrust.models.remote.connection import Exchange, HttpConnection
from tooltrust.models.remote.endpoint import Endpoint
from tooltrust.models.remote.settings import lost_setting

_QUIET_ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",  # or it reads .env
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or it downloads these two tables
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "AWS_EC2_METADATA_DISABLED": "true",  # or boto3 asks the cloud's metadata address for a key
}
_OPENAI_FORMAT = ("openai", "azure", "groq", "mistral", "together_ai", "litellm_proxy")
# litellm fills other headers from the environment, as with OPENAI_ORGANIZATION.
_PUBLIC_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta")
# litellm cannot read a reply without its counts. These are in every provider's spelling.
_NO_USAGE = dict.fromkeys(
    (
        *("input_tokens", "output_tokens", "total_tokens"),
        *("inputTokens", "outputTokens", "totalTokens"),
        *("promptTokenCount", "candidatesTokenCount", "totalTokenCount"),
    ),
    0,
)


@cache
def load() -> Any:
    """litellm, set to contact no host but the model's and to print nothing."""
    for name, value in _QUIET_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").disabled = True
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    return litellm


@cache
def _completion() -> Callable[..., Any]:
    """`litellm.completion` without its decorator, which no public setting turns off.

    The decorator uses the calling program's cache and callbacks, and prices each reply. For Ollama
    that sends two more requests, without the user's timeout or headers.
    """
    bare = inspect.unwrap(load().completion)
    from litellm.litellm_core_utils.litellm_logging import Logging

    def complete(**parameters: Any) -> Any:
        record = Logging(
            model=parameters["model"],
            messages=parameters["messages"],
            stream=False,
            call_type="completion",
            start_time=datetime.now(),
            litellm_call_id="",
            function_id="",
        )
        return bare(litellm_logging_obj=record, **parameters)

    return complete


@cache
def _tls() -> SSLContext | bool:
    """As litellm's variables set it, with SSL_CERTIFICATE as the client's own certificate."""
    load()
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    context: SSLContext | bool = get_ssl_configuration()
    if isinstance(context, SSLContext) and (certificate := os.environ.get("SSL_CERTIFICATE")):
        context.load_cert_chain(certificate)
    return context


class Gateway:
    """Safe to use from many threads.

    Each request in flight has a connection of its own, kept for the next: one shared httpx pool
    polls every idle connection on every request.
    """

    def __init__(self, endpoint: Endpoint, options: ModelOptions) -> None:
        self._endpoint = endpoint
        self._options = options
        self._plain = _is_plain(endpoint)
        # Here, so that the imports precede the threads.
        self._complete = _completion()
        self._idle = [HttpConnection(endpoint.url, options, _tls())]
        diversion.install()

    def send(self, parameters: Json, responses: bool = False) -> Exchange:
        """`responses` takes OpenAI's Responses route in place of chat completions."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = HttpConnection(self._endpoint.url, self._options, _tls())
        try:
            if self._plain and not responses:
                return self._post(connection, parameters)
            return self._through_litellm(connection, self._route(responses) | parameters)
        finally:
            self._idle.append(connection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _post(self, connection: HttpConnection, parameters: Json) -> Exchange:
        """Without litellm, which takes CPU time and whose vLLM route edits schemas.

        That route deletes any property named "strict".
        """
        headers = {"content-type": "application/json"}
        key = os.environ.get(keys.variable(self._endpoint.provider))
        if key and not self._endpoint.keyless:
            headers["authorization"] = f"Bearer {key}"
        body = json.dumps({"model": self._endpoint.model} | parameters).encode()
        return connection.exchange("POST", f"{self._endpoint.base}/chat/completions", headers, body)

    def _route(self, responses: bool) -> Json:
        provider, model = self._endpoint.provider, self._endpoint.model
        route: Json = {
            "model": f"{provider}/{model}",
            "api_base": self._endpoint.base,
            "timeout": self._options.timeout,
            "num_retries": 0,
            "max_retries": 0,
        }
        if responses:
            route["model"] = f"{'azure' if provider == 'azure' else 'openai'}/responses/{model}"
        # The user's server may need no key, or take it in one of the user's headers.
        if self._endpoint.keyless:
            route["api_key"] = "none"  # or litellm looks for one in the environment
        elif route["model"].startswith("openai/") or (
            self._options.headers and provider in keys.IN_A_HEADER and not keys.has_key(provider)
        ):
            route["api_key"] = os.environ.get(keys.variable(provider)) or "none"
        if self._options.reasoning_effort and provider in _OPENAI_FORMAT:
            # The provider knows its newest models, and litellm's table may not.
            route["allowed_openai_params"] = ["reasoning_effort"]
        return route

    def _through_litellm(self, connection: HttpConnection, parameters: Json) -> Exchange:
        exchange, lost = Exchange(), None

        def carry(url: str, headers: Mapping[str, str], body: bytes) -> str:
            nonlocal exchange, lost
            if exchange.sent is not None or (lost := lost_setting(body, self._options)):
                raise diversion.Finished  # only the runner may send a request again
            if self._endpoint.keyless:
                headers = {name: headers[name] for name in headers if name in _PUBLIC_HEADERS}
            signed = headers.get("authorization", "").startswith("AWS4")
            if url.partition("?")[0].endswith("/responses") and not signed:
                body = _not_strict(body)
            exchange = connection.exchange("POST", url, headers, body)
            answer = exchange.body
            if exchange.status != 200 or not answer or answer.get("error") or "choices" in answer:
                raise diversion.Finished
            counts = "usageMetadata" if "candidates" in answer else "usage"
            return json.dumps(answer | {counts: answer.get(counts) or _NO_USAGE})

        with diversion.diverted(carry):
            try:
                completion = self._complete(**parameters)
                exchange.completion = completion
            except Exception as error:
                exchange.error = error
        if lost:
            raise ModelError(
                f"litellm would not send {lost} to {parameters['model']} as it is. Give a value"
                " that the model takes, or leave it out."
            )
        return exchange


def _is_plain(endpoint: Endpoint) -> bool:
    """Whether the user's server takes OpenAI's format as it stands, with nothing to translate."""
    if endpoint.provider != "openai":
        return endpoint.provider == "hosted_vllm"
    facts = load().model_cost.get(endpoint.model, {})
    special = facts.get("supports_reasoning") or facts.get("mode") == "responses"
    return endpoint.is_users_own and not special and not endpoint.model.startswith("responses/")


def _not_strict(body: bytes) -> bytes:
    """Unless told not to, the Responses route makes every property of a schema required."""
    request = json.loads(body)
    for tool in request.get("tools") or ():
        tool["strict"] = False
    return json.dumps(request).encode()


def causes(error: BaseException | None) -> list[BaseException]:
    """An error and those that led to it, the root last."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain
